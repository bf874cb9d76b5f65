#include "engine/space/space.h"

#include "engine/space/accesses.h"
#include "engine/space/estimate.h"
#include "engine/space/point.h"
#include "engine/space/rules.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace hone {
namespace {

using namespace space;

/// To keep the space small, a stage with a smaller share of the work is not tuned.
constexpr double leastTunedShare = 0.02;

double workOf(const Stage& stage) {
    return stage.pointCount() * std::max(1.0, operationCount(stage.body)) *
           (isContraction(stage) ? 1 : 2);
}

/// Consumers come first, because their loops are where their producers can be computed.
void scheduleStages(Walk& walk) {
    const Dataflow dataflow(walk.program());
    double total = 0;
    for (const int stage : dataflow.order())
        total += walk.program().isConstant(stage) ? 0 : workOf(walk.program()[stage]);
    for (const int number : dataflow.order() | std::views::reverse) {
        const Stage stage = walk.program()[number];
        if (walk.program().isConstant(number)) {
            if (stage.site.kind != Site::Kind::Creation)
                walk.fix(siteKnob.of(stage.name), "once", {{"precompute", {StageRef{number}}}});
            chooseLoops(walk, number, false);
            continue;
        }
        if (stage.role == Role::Intermediate)
            chooseSite(walk, number);
        const bool tuned = workOf(stage) >= leastTunedShare * total || stage.role == Role::Output;
        chooseLoops(walk, number, tuned);
        if (tuned) {
            choosePacking(walk, number);
            choosePrefetch(walk, number);
        }
    }
}

void walkCpuSpace(Walk& walk) {
    normalize(walk);
    chooseInlining(walk);
    // Consumers first, because a rewrite changes how its stage is read.
    const Dataflow dataflow(walk.program());
    for (const int stage : dataflow.order() | std::views::reverse) {
        if (!walk.program().isConstant(stage))
            chooseAlgorithm(walk, stage);
    }
    scheduleStages(walk);
}

void walkPlainCpuSchedule(Walk& walk) {
    const Dataflow dataflow(walk.program());
    for (const int stage : dataflow.order())
        chooseLoops(walk, stage, false);
}

} // namespace

std::span<const Rules> space::allRules() {
    static const std::array all{
        Rules{&cpuHardware,
              walkCpuSpace,
              walkPlainCpuSchedule,
              cpuFeaturesOf,
              cpuDiagnosisOf,
              cpuEditsAgainst,
              {&normalizeKnob, &inlineKnob, &algorithmKnob, &flattenKnob, &splitReductionKnob,
               &siteKnob, &tileAxesKnob, &registerTileKnob, &orderKnob, &parallelKnob, &blockKnob,
               &unrollKnob, &loopsKnob, &packKnob, &prefetchKnob},
              "schedules.md"},
        gpuRules};
    return all;
}

const Rules& space::rulesOf(const Target& target) {
    return *std::ranges::find(allRules(), &hardwareOf(target), &Rules::hardware);
}

double estimateSeconds(const Program& scheduled, const Target& target) {
    return featuresOf(scheduled, target).estimate;
}

Features featuresOf(const Program& scheduled, const Target& target) {
    return rulesOf(target).features(scheduled, target);
}

Trace complete(const Program& workload, const Target& target, const Assignment& assignment,
               std::mt19937_64* random) {
    Walk walk(workload, target, assignment, random);
    rulesOf(target).walk(walk);
    return std::move(walk).finish();
}

Assignment assignmentOf(const Trace& trace) {
    return Point(trace.entries()).preferences();
}

double distance(const Decision& a, const Decision& b) {
    const std::size_t shared = std::min(a.coordinates.size(), b.coordinates.size());
    auto sum = static_cast<double>(a.coordinates.size() + b.coordinates.size() - 2 * shared);
    for (std::size_t at = 0; at < shared; ++at)
        sum += std::abs(
            std::log2((1 + std::abs(a.coordinates[at])) / (1 + std::abs(b.coordinates[at]))));
    return sum;
}

Trace plainTrace(const Program& workload, const Target& target) {
    const Assignment nothing;
    Walk walk(workload, target, nothing, nullptr);
    rulesOf(target).walkPlain(walk);
    return std::move(walk).finish();
}

} // namespace hone
