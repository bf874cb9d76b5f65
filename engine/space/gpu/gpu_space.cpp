#include "engine/space/gpu/gpu_estimate.h"
#include "engine/space/gpu/gpu_rules.h"
#include "engine/space/rules.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <cmath>

namespace hone::space {
namespace {

void walkGpuSpace(Walk& walk) {
    const GpuMachine machine(*walk.target().gpu);
    // A GPU has many operations for each byte of memory, and a shader binds its result too.
    const Inlining inlining{
        .storingCost = 24, .oncePerRow = true, .mostSources = machine.gpu.storageBuffers - 1};
    normalize(walk, inlining);
    chooseInlining(walk, inlining);
    const std::vector<GpuJob> jobs = chooseDispatches(walk, machine);
    for (const GpuJob& job : jobs) {
        if (isTiledContraction(walk.program()[job.stage]) && job.rows.attached.empty())
            chooseContractionLoops(walk, machine, job);
        else
            chooseStreamLoops(walk, machine, job);
    }
    for (const GpuJob& job : jobs) {
        if (walk.program().isConstant(job.stage) &&
            walk.program()[job.stage].site.kind != Site::Kind::Creation)
            walk.fix(siteKnob.of(job.name), "once", {{"precompute", {StageRef{job.stage}}}});
    }
}

Features gpuFeaturesOf(const Program& scheduled, const Target& target) {
    constexpr std::size_t dispatchSlots = 4;
    std::vector<DispatchCost> costs = dispatchCostsOf(scheduled, *target.gpu);
    Features features{sumOver(costs, &DispatchCost::seconds), {static_cast<float>(costs.size())}};
    std::ranges::stable_sort(costs, std::greater(), &DispatchCost::work);
    for (std::size_t slot = 0; slot < dispatchSlots; ++slot) {
        const DispatchCost cost = slot < costs.size() ? costs[slot] : DispatchCost{};
        const double threads = cost.threads * cost.workgroups;
        const double points = cost.work / threads;
        const double cycles = cost.issueCycles + cost.passCycles + cost.cacheCycles +
                              cost.memoryCycles + cost.latencyCycles;
        for (const double value : {cost.seconds / features.estimate,
                                   cost.threads,
                                   cost.workgroups,
                                   cost.sharedBytes,
                                   cost.registers,
                                   cost.occupancy,
                                   cost.accumulators,
                                   cost.reducingThreads,
                                   cost.unrolledInstructions,
                                   cost.attachedVisits,
                                   static_cast<double>(cost.staging),
                                   cost.bySubgroups ? 1.0 : 0.0,
                                   cost.instructions / points,
                                   cost.barriers / points,
                                   cost.globalAccesses / points,
                                   cost.sharedAccesses / points,
                                   cost.globalPasses / cost.globalAccesses,
                                   cost.usefulBytes / cost.globalAccesses,
                                   cost.sectorBytes / cost.usefulBytes,
                                   cost.sharedPasses / cost.sharedAccesses,
                                   cost.issueCycles / cycles,
                                   cost.passCycles / cycles,
                                   cost.cacheCycles / cycles,
                                   cost.memoryCycles / cycles,
                                   cost.latencyCycles / cycles})
            features.values.push_back(slot < costs.size() ? static_cast<float>(value) : NAN);
    }
    return features;
}

} // namespace

const Rules gpuRules{
    &gpuHardware,
    walkGpuSpace,
    walkPlainGpuSchedule,
    gpuFeaturesOf,
    gpuDiagnosisOf,
    nullptr,
    {&normalizeKnob,     &inlineKnob,        &algorithmKnob,        &siteKnob,
     &loopsKnob,         &fuseRowsKnob,      &joinAxesKnob,         &partsKnob,
     &threadTileKnob,    &workgroupTileKnob, &subgroupTileKnob,     &stagingKnob,
     &reductionStepKnob, &loadWidthKnob,     &threadUnrollKnob,     &workgroupOrderKnob,
     &copyKnob,          &layoutKnob,        &reductionThreadsKnob, &workgroupKnob,
     &combineKnob},
    "gpu-schedules.md"};

} // namespace hone::space
