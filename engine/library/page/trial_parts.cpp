#include "engine/library/page/trial_parts.h"

#include "engine/library/conditions.h"
#include "engine/library/knob_guide.h"
#include "engine/library/page/charts.h"
#include "engine/library/picture/schedule_drawing.h"
#include "engine/library/reports/profile_report.h"
#include "engine/measure/machine.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"
#include "engine/target/hardware.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

namespace hone::page {
namespace {

/// Stages and loops with a smaller share of the time are left out.
constexpr double leastListedShare = 0.005;

Html shareBar(double share) {
    return bar(share, formatShare(share));
}

Html findingsOf(const Profile& profile) {
    Html findings;
    for (const Finding& finding : profile.findings) {
        Html text =
            tag("b", finding.title) +
            tag("span class=note", " · about " + formatShare(finding.cost) + " of the time") +
            tag("p", finding.message);
        if (finding.remedy)
            text += tag("p class=note",
                        finding.remedy->title + ": " + tag("code", howToTry(profile, finding)));
        findings += tag("div class=finding", text);
    }
    return findings.empty() ? tag("p", profile.verdict().message) : findings;
}

Html stagesOf(const Profile& profile) {
    std::vector<Cells> rows{{"Stage", "Share of the call", "Time", "Of its own limit"}};
    for (const StageProfile& stage : profile.stages) {
        if (stage.share >= leastListedShare)
            rows.push_back({tag("code", stage.name), shareBar(stage.share),
                            formatSeconds(stage.seconds),
                            stage.limit && stage.ofLimit
                                ? shareBar(*stage.ofLimit) + " of the " + stage.limit->name
                                : "-"});
    }
    return tableOf(rows);
}

Html workingSetsOf(const Profile& profile) {
    std::vector<Cells> rows{{"Loop", "Trips", "One iteration touches", "Held by", "Most of it"}};
    for (const NestProfile& line : profile.nest) {
        if (line.isLoop && line.share >= leastListedShare && line.trips > 1 &&
            line.workingSetBytes > 0)
            rows.push_back({tag("code", line.label), fmt::format("{:.4g}", line.trips),
                            formatBytes(line.workingSetBytes),
                            line.level.empty() ? "-" : line.level,
                            line.tensorBytes.empty() ? "" : line.tensorBytes.front().first});
    }
    const auto sizes = listOf(profile.caches, [](const Profile::Cache& cache) {
        return cache.name + " holds " + formatBytes(cache.bytes);
    });
    return tag("p class=note", fmt::format("{}", fmt::join(sizes, " · "))) + tableOf(rows);
}

Html hotLoopOf(const HotLoop& loop) {
    std::string summary =
        fmt::format("It takes {} of the time, in {} instructions with {} accumulators.",
                    formatShare(loop.share), loop.instructions.size(), loop.accumulators);
    if (loop.cycles > 0)
        summary += fmt::format(" By LLVM's model of {}, an iteration takes {} cycles, and its "
                               "multiply-adds alone {}.",
                               loop.model, formatNumber(loop.cycles),
                               formatNumber(loop.multiplyAddCycles));
    std::string listing;
    for (const HotLoop::Instruction& instruction : loop.instructions) {
        listing +=
            fmt::format("{:>6}  {}\n", instruction.share > 0 ? formatShare(instruction.share) : "",
                        instruction.text);
    }
    std::vector<Cells> rows{{"Kind", "Instructions"}};
    for (const auto& [kind, count] : countsByKind(loop))
        rows.push_back({nameOf(kind), bar(static_cast<double>(count) / countOf(loop.instructions),
                                          fmt::format("{}", count))});
    return tag("p", summary) + tableOf(rows) + folded("Its instructions", tag("pre", listing));
}

Html dispatchesOf(const Profile& profile) {
    std::vector<Cells> rows{
        {"Stores", "Workgroups", "Threads", "Shared memory", "Registers", "Occupancy"}};
    for (const DispatchProfile& each : profile.kernel.dispatches)
        rows.push_back(
            {tag("code", profile.program[each.stages.back()].name), std::to_string(each.workgroups),
             std::to_string(each.threads), formatBytes(static_cast<double>(each.sharedBytes)),
             each.registers ? std::to_string(*each.registers) : "-",
             each.occupancy ? shareBar(*each.occupancy) + ", by " + each.occupancyLimit : "-"});
    return tableOf(rows);
}

Html threadsOf(const KernelProfile& kernel) {
    std::vector<Cells> rows{{"Thread", "Works during"}};
    for (const KernelProfile::ThreadShare& thread : kernel.threads)
        rows.push_back(
            {std::to_string(rows.size() - 1), shareBar(thread.working) + " of the call"});
    return kernel.threads.size() > 1 ? tableOf(rows) : Html();
}

} // namespace

Html machineLine(const TargetRecord& target) {
    const bool isSoftware = canBuildFor(target) && isSoftwareDriver(targetFromJson(target.json));
    return tag("p class=note", target.description) + tag("p", isSoftware ? softwareDriverNote : "");
}

std::string targetOptions(const Target& target) {
    return hardwareOf(target).hasThreads
               ? fmt::format(" --threads {}{}", target.threads, target.cold ? " --cold" : "")
               : " --target " + targetArgument(target);
}

std::string checkingOptions(Database& database, const std::vector<const Trial*>& winners) {
    const std::vector<RunSummary> runs = database.runs();
    bool needsData = false;
    std::optional<double> tolerance;
    for (const Trial* trial : winners) {
        const TuningRecord& winner = trial->record;
        needsData = needsData || !conditionsOf(runs, winner.workload, winner.target).data.empty();
        const Program& program = trial->workload.program;
        const auto isDefaultOf = [&](int output) {
            return traitsOf(program[output].type).tolerance == winner.tolerance;
        };
        if (winner.tolerance > 0 &&
            std::ranges::none_of(program.withRole(Role::Output), isDefaultOf))
            tolerance = std::max(tolerance.value_or(0), winner.tolerance);
    }
    return (needsData ? " --input NAME=FILE.npy" : "") +
           (tolerance ? fmt::format(" --tolerance {}", *tolerance) : "");
}

Html profilePart(const Trial& trial, const TargetRecord& target, const Profiler& profiler,
                 bool isBrief) {
    std::optional<Profile> taken;
    try {
        taken = profiler(trial.record.id);
    } catch (const Error& error) {
        return tag("p class=note", "It could not be profiled: " + error.cause());
    }
    if (!taken)
        return tag("p class=note", "Profiling was stopped.");
    // The trial's own run may have had other names than this page.
    const Profile profile = profileOf(trial, roofOf(target), taken->kernel, taken->whyEstimated);
    Html part;
    for (const std::string& caution : profile.cautions())
        part += tag("p class=note", caution);
    part += findingsOf(profile) + titled("h3", "Time over the loop nest", icicleOf(profile.nest)) +
            titled("h3", "Stages", stagesOf(profile));
    if (isBrief)
        return part;
    if (!profile.kernel.hotLoops.empty())
        part += titled("h3", "The hot loop", hotLoopOf(profile.kernel.hotLoops.front()));
    return part + titled("h3", "Dispatches", dispatchesOf(profile)) +
           titled("h3", "Working sets", workingSetsOf(profile)) +
           titled("h3", "Threads", threadsOf(profile.kernel));
}

Html picturePart(const Trial& trial, int mostStages) {
    picture::Patcher patcher(trial.trace.result());
    const std::vector<int> stages = picture::picturedStages(patcher);
    Html part;
    for (int at = 0; at < std::min(mostStages, countOf(stages)); ++at) {
        const picture::Tiling tiling = picture::tilingOf(patcher, stages[at], trial.target);
        const Html figure = figureOf([&](double width) {
            return picture::drawSchedule(tiling,
                                         {.width = width, .height = width < 500 ? 900.0 : 640.0})
                .drawing;
        });
        part += at == 0 ? figure : folded("Stage " + tag("code", tiling.tensors[0].name), figure);
    }
    if (countOf(stages) > mostStages)
        part += tag("p class=note", fmt::format("{} of {} stages drawn, by the most work.",
                                                mostStages, stages.size()));
    return part;
}

Html decisionsPart(const std::vector<DecisionRecord>& decisions, const TargetRecord& target) {
    const KnobGuide guide(target);
    std::vector<Cells> rows{{"Decision", "Means"}};
    for (const DecisionRecord& each : decisions)
        rows.push_back({tag("code", each.knob) + " = " +
                            tag("b", picture::Lettering().elided(each.decision, 260)),
                        tag("span class=wraps", guide.decision(each))});
    return tableOf(rows);
}

} // namespace hone::page
