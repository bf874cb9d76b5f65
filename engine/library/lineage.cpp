#include "engine/library/lineage.h"

#include "engine/library/experiments.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace hone {
namespace {

/// The trial that the report of `run` began from, or 0.
RecordId reportedStartOf(const StoredExperiments& experiments, RecordId run) {
    if (const auto sweep = std::ranges::find(experiments.sweeps, run, &Sweep::run);
        sweep != experiments.sweeps.end())
        return sweep->trial;
    const auto explanation = std::ranges::find(experiments.explanations, run, &Explanation::run);
    return explanation == experiments.explanations.end() ? 0 : explanation->ends.first.trial;
}

} // namespace

std::vector<LineageStep> lineageOf(Database& database, RecordId trial) {
    std::vector<LineageStep> steps;
    std::set<RecordId> met; // The parents of imported trials may form a ring.
    while (met.insert(trial).second) {
        std::optional<TuningRecord> record = database.tuningRecord(trial);
        if (!record)
            break;
        trial = record->parent.value_or(trial);
        steps.push_back({*std::move(record)});
    }
    std::ranges::reverse(steps);
    for (std::size_t step = 1; step < steps.size(); ++step) {
        const TuningRecord& parent = steps[step - 1].trial;
        steps[step].changes = differingDecisions(parent, steps[step].trial);
        const std::optional<double> before = reportedSeconds(parent);
        if (const std::optional<double> after = reportedSeconds(steps[step].trial); before && after)
            steps[step].speedUp = *before / *after;
    }
    return steps;
}

std::string describe(const DecisionDifference& change) {
    return fmt::format("{} {} → {}", change.knob, change.first.value_or("–"),
                       change.second.value_or("–"));
}

std::map<RecordId, RunOrigin> originsOf(Database& database, std::span<const RunSummary> runs,
                                        const std::map<RecordId, RunOrigin>& known) {
    std::map<RecordId, RunOrigin> origins;
    std::map<std::pair<RecordId, RecordId>, StoredExperiments> experiments;
    for (const RunSummary& summary : runs) {
        const RunRecord& run = summary.run;
        if (const auto old = known.find(run.id); old != known.end() && old->second.isFinal) {
            origins.insert(*old);
            continue;
        }
        if (isSearch(run))
            continue;
        const RunOptions options = runOptionsOf(run);
        RunOrigin& origin = origins[run.id] = {options.kind, options.knob};
        RecordId start = 0;
        if (options.kind == RunKind::Sweep || options.kind == RunKind::Explain) {
            const auto [stored, isNew] = experiments.try_emplace({run.workload, run.target});
            if (isNew)
                stored->second = storedExperiments(database, run.workload, run.target);
            start = reportedStartOf(stored->second, run.id);
        }
        if (start == 0) {
            // The first trial may be a stale leader that was timed again.
            const std::vector<TuningRecord> trials = database.trialsOfRun(run.id, 0);
            start = trials.empty() ? 0 : trials.back().parent.value_or(0);
        }
        if (const std::optional<TuningRecord> trial = database.tuningRecord(start)) {
            origin.isFinal = run.state != RunState::Running;
            origin.trial = trial->id;
            origin.run = trial->run;
        }
    }
    return origins;
}

std::string describe(const RunOrigin& origin) {
    const std::string of = origin.trial == 0 ? "" : fmt::format(" of #{}", origin.trial);
    switch (origin.kind) {
    case RunKind::Sweep:
        // No knob has a space in its name, and the remedies of a finding do.
        return (origin.knob.find(' ') == std::string::npos ? "Sweep of " : "Try ") + origin.knob;
    case RunKind::Explain:
        return "Explanation";
    case RunKind::Check:
        return "Check" + of;
    case RunKind::Measure:
        return origin.trial == 0 ? "Schedule by hand" : "Edit" + of;
    default:
        return "";
    }
}

} // namespace hone
