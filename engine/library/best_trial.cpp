#include "engine/library/best_trial.h"

#include "engine/library/pin_names.h"
#include "engine/library/queries.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {
namespace {

/// "passed on your data of run 3 and has Y.algorithm=direct, as fixed in run 2".
std::string clauseOf(const Conditions& conditions) {
    std::vector<std::string> clauses;
    if (!conditions.data.empty())
        clauses.push_back("passed on " + describeData(conditions));
    if (!conditions.pins.empty())
        clauses.push_back(fmt::format("has {}, as fixed in run {}", describe(conditions.pins),
                                      conditions.pinnedIn));
    return fmt::to_string(fmt::join(clauses, " and "));
}

/// Why the best may differ from what the latest run reported, or may yet change.
std::string remarkOnTiming(Database& database, std::span<const RunSummary> runs,
                           const TuningRecord& best) {
    const RunRecord own = database.run(best.run);
    const RunRecord* latest = nullptr;
    std::optional<TuningRecord> outdated;
    for (const RunSummary& summary : runs) {
        if (summary.run.workload != best.workload || summary.run.target != best.target)
            continue;
        if (summary.run.result && summary.run.id >= own.id)
            latest = &summary.run;
        if (summary.bestTrial && summary.bestSeconds < reportedSeconds(best)) {
            if (auto other = database.tuningRecord(*summary.bestTrial); other && other->outdated)
                outdated = std::move(other);
        }
    }
    std::string remark;
    if (latest) {
        const RecordId result = database.findTrial(latest->result.value().trial).value_or(best.id);
        if (result != best.id && !best.statedRetiming)
            remark = fmt::format(" Run {} ended with trial {} as its result.", latest->id, result);
    } else if (own.state != RunState::Finished && !best.statedRetiming) {
        remark = fmt::format(" It leads run {}, which {}.", own.id,
                             own.state == RunState::Running ? "is still running"
                                                            : "ended before its final re-timing");
    }
    if (outdated)
        remark += fmt::format(
            " Trial {} took less, but with an older code generator or a looser tolerance.",
            outdated->id);
    if (timeOf(best).value().disturbed)
        remark += " It has been timed only on a busy machine; close other programs and tune again.";
    return remark;
}

Best bestUnder(Database& database, std::span<const RunSummary> runs,
               std::span<const TuningRecord> trials, const Conditions& stored,
               const Workload* words) {
    const DataVerdicts verdicts(runs, trials);
    const PinCheck pins(database, stored.pins, stored.pinnedIn);
    const Conditions conditions = words ? withPinNamesOf(database, *words, stored) : stored;
    const auto isAllowed = [&](const TuningRecord& trial) {
        const auto passed = [&](const auto& held) { return verdicts.passed(trial, held.first); };
        return pins.keptBy(trial) && std::ranges::all_of(conditions.data, passed);
    };
    const auto meets = [&](const TuningRecord& trial) {
        // A later copy of the best that ran on random values is no reason to change the answer.
        return isAllowed(trial) &&
               (conditions.data.empty() || conditions.data.contains(verdicts.dataOf(trial)));
    };
    const TuningRecord* best = bestAmong(trials, meets);
    if (!best) {
        const bool anyValid = bestAmong(trials, [](const TuningRecord&) { return true; });
        return {{}, conditions, anyValid ? fmt::format("No trial {}.", clauseOf(conditions)) : ""};
    }
    std::string why = fmt::format("It is the fastest trial that {}.{}", clauseOf(conditions),
                                  remarkOnTiming(database, runs, *best));
    const TuningRecord* barred = bestAmong(trials, std::not_fn(isAllowed));
    if (barred && reportedSeconds(*barred) < reportedSeconds(*best)) {
        why +=
            fmt::format(" Trial {} takes {}, but {}.", barred->id,
                        formatSeconds(reportedSeconds(*barred).value()),
                        !pins.keptBy(*barred)                     ? "has other decisions"
                        : verdicts.failed(*barred, conditions, 0) ? "failed on that data"
                                                                  : "was not checked on that data");
    }
    return {*best, conditions, why};
}

} // namespace

const TuningRecord* bestAmong(std::span<const TuningRecord> trials,
                              const std::function<bool(const TuningRecord&)>& eligible) {
    const auto rank = [](const TuningRecord& trial) {
        return std::pair(trial.outdated, reportedSeconds(trial));
    };
    const TuningRecord* best = nullptr;
    for (const TuningRecord& trial : trials) {
        if (reportedSeconds(trial) && (!best || rank(trial) < rank(*best)) && eligible(trial))
            best = &trial;
    }
    return best;
}

Best bestOf(Database& database, std::span<const RunSummary> runs, RecordId workload,
            RecordId target, Conditions conditions, const Workload* words) {
    if (!conditions.empty())
        return bestUnder(database, runs, database.trialsOfTask(workload, target), conditions,
                         words);
    Best best{.conditions = std::move(conditions)};
    for (TuningRecord& head : database.topK(workload, target, 1)) {
        best.why = "It is the fastest valid trial." + remarkOnTiming(database, runs, head);
        best.trial = std::move(head);
    }
    return best;
}

Best bestOf(Database& database, std::span<const RunSummary> runs, RecordId workload,
            RecordId target, const Workload* words) {
    return bestOf(database, runs, workload, target, conditionsOf(runs, workload, target), words);
}

Best bestOf(Database& database, const Workload& workload, const Target& target) {
    const std::optional<RecordId> id = findWorkload(database, workload);
    return id ? bestOf(database, database.runs(), *id, targetIdOf(database, target), &workload)
              : Best{};
}

std::vector<TaskSummary> tasksWithBests(Database& database, std::span<const RunSummary> runs) {
    std::vector<TaskSummary> tasks = database.tasks();
    for (TaskSummary& task : tasks) {
        task.workload = recounted(std::move(task.workload));
        const RecordId workload = task.workload.id;
        const RecordId target = task.target.id;
        Conditions conditions = conditionsOf(runs, workload, target);
        if (conditions.empty())
            continue;
        const Best best = bestOf(database, runs, workload, target, std::move(conditions));
        task.bestTrial = best.trial ? std::optional(best.trial->id) : std::nullopt;
        task.bestSeconds = best.trial ? reportedSeconds(*best.trial) : std::nullopt;
    }
    return tasks;
}

} // namespace hone
