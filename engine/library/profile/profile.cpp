#include "engine/library/profile/profile.h"

#include "engine/library/profile/findings.h"
#include "engine/library/queries.h"
#include "engine/space/diagnosis/reuse.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"
#include "engine/target/hardware.h"

#include <algorithm>

namespace hone {
namespace {

using Shares = std::map<std::pair<int, int>, double>; ///< By stage and loop.

int rootOf(const Program& program, int stage) {
    const std::optional<LoopPlace> site = siteOf(program, stage);
    return site ? rootOf(program, site->stage) : stage;
}

/// Samples count the time of all threads, but a call waits for its slowest. So the stages of each
/// root are weighted to take as long together as their busiest thread does.
Shares measuredShares(const Program& program, const KernelProfile& kernel) {
    std::map<int, double> longest;
    std::map<int, double> total;
    for (const KernelProfile::ThreadShare& thread : kernel.threads) {
        std::map<int, double> own;
        for (const auto& [place, share] : thread.workingIn) {
            if (place.stage >= 0)
                own[rootOf(program, place.stage)] += share;
        }
        for (const auto& [root, share] : own) {
            longest[root] = std::max(longest[root], share);
            total[root] += share;
        }
    }
    Shares shares;
    for (const auto& [place, share] : kernel.places) {
        if (place.stage < 0)
            continue;
        const int root = rootOf(program, place.stage);
        shares[{place.stage, place.loop}] +=
            share * (total[root] > 0 ? longest[root] / total[root] : 1);
    }
    return shares;
}

Shares estimatedShares(const Program& program, const std::vector<StageDiagnosis>& diagnosis) {
    Shares shares;
    for (const StageDiagnosis& stage : diagnosis)
        shares[{stage.stage, countOf(program[stage.stage].loops)}] = stage.seconds;
    return shares;
}

/// Writes `Profile::nest`.
class NestProfiler {
public:
    NestProfiler(Profile& profile, Shares shares)
        : m_profile(profile), m_program(profile.program), m_dataflow(m_program),
          m_footprints(m_program), m_shares(std::move(shares)) {}

    void write() {
        for (const int stage : m_dataflow.order()) {
            if (m_program[stage].site.kind == Site::Kind::Root)
                addStage(stage, -1);
        }
        std::vector<NestProfile>& nest = m_profile.nest;
        for (int line = countOf(nest) - 1; line >= 0; --line) {
            if (nest[line].parent >= 0)
                nest[nest[line].parent].share += nest[line].share;
        }
    }

private:
    int addLine(CodePlace place, std::string label, int parent) {
        m_profile.nest.push_back(
            {place, std::move(label), parent, m_shares[{place.stage, place.loop}]});
        return countOf(m_profile.nest) - 1;
    }

    void addStage(int number, int parent) {
        const Stage& stage = m_program[number];
        parent = addLine({number}, stage.name, parent);
        std::vector<Int> extents = space::extentsOf(m_footprints.boxOf(number));
        for (int position = 0; position < countOf(stage.loops); ++position) {
            const LoopPlace loop{number, position};
            parent = addLine({number, position}, space::loopName(m_program, loop), parent);
            Int& extent = extents[stage.loops[position].axis];
            describeLoop(loop, extent, m_profile.nest.back());
            extent = std::min(extent, stage.loops[position].step);
            for (const int attached : m_dataflow.stagesAt(loop))
                addStage(attached, parent);
        }
        addLine({number, countOf(stage.loops)},
                stage.name + (stage.reduction == Reduction::Sum ? " += …" : " = …"), parent);
    }

    void describeLoop(LoopPlace loop, Int extent, NestProfile& line) {
        const Loop& own = m_program[loop.stage].loops[loop.position];
        line.isLoop = true;
        line.kind = own.kind;
        line.trips = static_cast<double>(ceilDiv(extent, own.step));
        // The threads of a workgroup touch their data together.
        const auto outer = std::span(m_program[loop.stage].loops).first(loop.position + 1);
        if (std::ranges::count(outer, LoopKind::Thread, &Loop::kind) > 0)
            return;
        for (const auto& [tensor, bytes] : m_footprints.bytesTouched(m_dataflow, loop))
            line.tensorBytes.emplace_back(m_program[tensor].name, bytes);
        std::ranges::stable_sort(line.tensorBytes, std::greater(),
                                 &std::pair<std::string, double>::second);
        line.workingSetBytes = m_footprints.workingSet(m_dataflow, loop);
        const auto cache = std::ranges::find_if(m_profile.caches, [&](const Profile::Cache& one) {
            return line.workingSetBytes <= one.bytes;
        });
        if (!m_profile.caches.empty())
            line.level = cache == m_profile.caches.end() ? "memory" : cache->name;
    }

    Profile& m_profile;
    const Program& m_program;
    Dataflow m_dataflow;
    space::Footprints m_footprints;
    Shares m_shares;
};

/// Samples are too few to show that a stage which seems a little past its limit is not at it.
std::optional<double> stageShareOf(const MachineLimit& limit, double seconds) {
    constexpr double samplingError = 1.1;
    if (limit.seconds > samplingError * seconds)
        return std::nullopt;
    return std::min(1.0, limit.seconds / seconds);
}

void addStages(Profile& profile, const Shares& shares, const Target& target,
               const std::optional<Roof>& roof) {
    ExecutedWork executed = executedWork(profile.program);
    if (roof && profile.seconds > 0)
        profile.limit = limitOf(executed.total, target, *roof);
    if (profile.limit)
        profile.ofLimit = profile.limit->shareAt(profile.seconds);
    for (const NestProfile& line : profile.nest) {
        const int number = line.place.stage;
        if (line.place.loop >= 0)
            continue;
        StageProfile stage{.stage = number, .name = line.label, .work = executed.byStage[number]};
        for (auto own = shares.lower_bound({number, -1});
             own != shares.end() && own->first.first == number; ++own)
            stage.share += own->second;
        stage.seconds = stage.share * profile.seconds;
        if (roof)
            stage.limit = limitOf(stage.work, target, *roof);
        if (stage.limit)
            stage.ofLimit = stageShareOf(*stage.limit, stage.seconds);
        profile.stages.push_back(std::move(stage));
    }
    const Dataflow dataflow(profile.program);
    std::vector<int> turns(profile.program.size());
    for (int turn = 0; const int stage : dataflow.order())
        turns[stage] = turn++;
    std::ranges::sort(profile.stages, {},
                      [&](const StageProfile& one) { return turns[one.stage]; });
}

/// The dispatches that store one stage, as those of its guard do, divide its share evenly.
void estimateDispatchShares(Profile& profile) {
    std::vector<DispatchProfile>& dispatches = profile.kernel.dispatches;
    const auto stored = [](const DispatchProfile& one) {
        return one.stages.empty() ? -1 : one.stages.back();
    };
    for (DispatchProfile& dispatch : dispatches) {
        const auto stage =
            std::ranges::find(profile.stages, stored(dispatch), &StageProfile::stage);
        const auto sharers = std::ranges::count(dispatches, stored(dispatch), stored);
        dispatch.share =
            stage == profile.stages.end() ? 0 : stage->share / static_cast<double>(sharers);
    }
}

} // namespace

std::vector<std::string> Profile::cautions() const {
    std::vector<std::string> sentences;
    if (!whyEstimated.empty())
        sentences.push_back(whyEstimated + " The shares are estimates.");
    if (kernel.onOtherData)
        sentences.push_back("It was profiled on other data than it was timed on, and took " +
                            formatSeconds(seconds) + " on that.");
    if (kernel.busy)
        sentences.emplace_back("Other programs took cores meanwhile, so threads may seem idle.");
    return sentences;
}

std::map<InstructionKind, int> countsByKind(const HotLoop& loop) {
    std::map<InstructionKind, int> counts;
    for (const HotLoop::Instruction& instruction : loop.instructions)
        ++counts[instruction.kind];
    return counts;
}

Profile::Verdict Profile::verdict() const {
    if (limit && ofLimit.value_or(1) >= nearTheLimit)
        return {"Nothing holds it back",
                "The " + limit->name +
                    " bounds this kernel, and no known cause wastes much of its time. "
                    "Only a schedule that executes less work could be much faster.",
                true};
    return {"No known cause stands out",
            "None of the faults that Hone looks for costs this kernel much. A longer search, or a "
            "sweep of a knob, may still find a faster one."};
}

Profile profileOf(const Trial& trial, const std::optional<Roof>& roof, KernelProfile kernel,
                  std::string whyEstimated) {
    Profile profile{.trial = trial.record.id,
                    .program = trial.trace.result(),
                    .seconds = kernel.onOtherData ? kernel.seconds
                                                  : reportedSeconds(trial.record).value_or(0),
                    .whyEstimated = std::move(whyEstimated),
                    .kernel = std::move(kernel)};
    for (const MemoryLevel& level :
         hardwareOf(trial.target).memoryLevels(trial.target, roof.value_or(Roof{}))) {
        if (level.bytes > 0)
            profile.caches.push_back({level.name, static_cast<double>(level.bytes)});
    }
    const std::vector<StageDiagnosis> diagnosis = diagnose(profile.program, trial.target);
    const auto totalOf = [](const Shares& shares) {
        return sumOver(std::views::values(shares), std::identity());
    };
    Shares shares = measuredShares(profile.program, profile.kernel);
    if (totalOf(shares) == 0) {
        shares = estimatedShares(profile.program, diagnosis);
        if (profile.whyEstimated.empty())
            profile.whyEstimated = "No sample fell in the kernel's own code.";
    }
    const double total = totalOf(shares);
    for (auto& [place, share] : shares)
        share /= total;
    NestProfiler(profile, shares).write();
    addStages(profile, shares, trial.target, roof);
    if (!profile.whyEstimated.empty())
        estimateDispatchShares(profile);
    profile.findings = findingsOf(profile, diagnosis, trial);
    return profile;
}

} // namespace hone
