#include "engine/search/session/side_by_side.h"

#include "engine/search/session/run.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"
#include "engine/target/target_json.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone {
namespace {

constexpr double secondsEach = 0.15;
constexpr double shortestSideBySide = 1;
constexpr double longestSideBySide = 4;

} // namespace

Trial loadValidTrial(const Measurer& measurer, Database& database, RecordId id) {
    const TuningRecord record = requireTrial(database, id);
    if (!reportedSeconds(record)) {
        throw Error(fmt::format("trial {} cannot be timed: it ended as '{}': {}", id,
                                nameOf(record.status), record.message));
    }
    Trial trial = loadTrial(database, id, workloadOfRun(database, database.run(record.run)));
    requireMachineOf(measurer, trial.target, fmt::format("trial {}", id));
    return trial;
}

std::pair<Trial, Trial> loadRivals(const Measurer& measurer, RecordId first, RecordId second) {
    const auto database = measurer.read();
    Trial one = loadValidTrial(measurer, *database, first);
    Trial other = loadValidTrial(measurer, *database, second);
    if (one.record.workload != other.record.workload) {
        throw Error(fmt::format("trials {} and {} belong to different workloads: {} and {}", first,
                                second, describe(one.workload), describe(other.workload)));
    }
    if (one.record.target != other.record.target) {
        throw Error(fmt::format("trials {} and {} belong to different targets: {} and {}", first,
                                second, describe(one.target), describe(other.target)));
    }
    other = loadTrial(*database, second, one.workload);
    return {std::move(one), std::move(other)};
}

Trial loadParent(Database& database, RecordId id, const Workload& workload, const Target& target) {
    Trial parent = loadTrial(database, id, workload);
    if (identityOf(parent.target) != identityOf(target)) {
        throw Error(fmt::format("trial {} was timed on {}, not on {}", id, describe(parent.target),
                                describe(target)));
    }
    return parent;
}

MeasureTask taskOfTrial(const Measurer& measurer, const Trial& trial, const GivenInputs& inputs) {
    MeasureTask task = checkedTask(measurer, trial.workload, trial.target, std::nullopt, inputs);
    if (trial.record.tolerance != toleranceOf(task))
        task.tolerance = trial.record.tolerance;
    return task;
}

std::optional<std::vector<Contender>> rebuildTrials(const Measurer& measurer,
                                                    const MeasureTask& task,
                                                    const std::vector<const Trial*>& trials,
                                                    const std::stop_token& stop) {
    const auto schedules = listOf(trials, [](const Trial* trial) { return trial->trace.steps(); });
    std::vector<Contender> kernels;
    for (std::optional<BuildResult>& build : measurer.builder.build(task, schedules, {stop})) {
        const TuningRecord& record = trials[kernels.size()]->record;
        if (!build)
            return std::nullopt;
        if (build->status != TrialStatus::Ok)
            throw Error(fmt::format("trial {} no longer builds: {}", record.id, build->message));
        kernels.push_back({record.id, record.codeHash + dataOf(task), std::move(build->kernel),
                           timeOf(record).value()});
    }
    return kernels;
}

Contender contenderOf(const Batch& batch, std::size_t index) {
    const TuningRecord& trial = batch.trials[index];
    return {trial.id, kernelOf(trial), batch.builds[index].kernel, timeOf(trial).value()};
}

std::optional<SittingRecord> timeSideBySide(const Measurer& measurer, const MeasureTask& task,
                                            std::span<const Contender> field,
                                            std::optional<double> budgetSeconds,
                                            const Interruption& interruption) {
    SittingRecord record;
    std::vector<std::string> names;
    std::vector<TimedKernel> kernels;
    for (const Contender& each : field) {
        record.trial = std::max(record.trial, each.trial);
        if (std::ranges::count(names, each.name) > 0)
            continue;
        names.push_back(each.name);
        kernels.push_back(each.timed());
    }
    const double usual =
        std::clamp(secondsEach * countOf(kernels), shortestSideBySide, longestSideBySide);
    std::optional<Sitting> sitting =
        measurer.runner.retime(task, kernels, budgetSeconds.value_or(usual), interruption);
    if (!sitting)
        return std::nullopt;
    record.sitting = *std::move(sitting);
    for (std::size_t at = 0; at < names.size(); ++at)
        record.sitting.series.at(at).kernel = names[at];
    return record;
}

bool runExperiment(const Measurer& measurer, const MeasureTask& task,
                   std::span<const Contender> field, const std::stop_token& stop,
                   const std::function<std::string(Database&, const Fit&)>& report) {
    std::optional<SittingRecord> record = timeSideBySide(measurer, task, field, {}, {stop});
    if (!record)
        return false;
    const auto database = openDatabase(measurer.database);
    database->atomically([&] {
        if (report) {
            const TuningRecord first = requireTrial(*database, field.front().trial);
            Evidence evidence = database->evidence(first.workload, first.target);
            evidence.add(record->sitting);
            record->report = report(*database, Fit(std::move(evidence)));
        }
        database->commitSitting(*record);
    });
    return true;
}

RunOutcome perform(const Measurer& measurer, ShortRun plan, const RunEvents& events,
                   const std::stop_token& stop) {
    constexpr double retimingSeconds = 0.75;
    const RunClock clock;
    const Interruption interruption{stop, plan.deadline};
    const std::optional<Roof> roof = prepareTask(measurer, plan.task, interruption);
    if (!roof)
        return neverStarted(stop);
    const auto database = openDatabase(measurer.database);
    plan.options.tune.tolerance = plan.task.tolerance;
    plan.options.inputs = digestOf(plan.task.inputs);
    if (!plan.task.inputs.empty())
        plan.options.heldInputs = {plan.options.inputs};
    const RunStart start =
        beginStoredRun(*database, plan.workload, plan.task.target, *roof, plan.options);
    const Pins pins = withPinNamesOf(*database, plan.workload,
                                     conditionsOf(database->runs(), start.workload, start.target))
                          .pins;
    const std::vector callbacks{addToDatabase()};
    Run::Context context{measurer, *database, plan.task, pins, events, clock, callbacks};
    context.revivedLeaders = 1;
    Run run(std::move(context), start);
    try {
        std::vector<Proposal> stale =
            run.startFrom(database->trialsOfTask(start.workload, start.target), interruption);
        notify(events.started, run.outcome().start);
        if (plan.options.kind == RunKind::Check)
            stale.clear(); // It has chosen its own.
        const bool renewsLeader = !stale.empty();
        run.measure(stale, interruption);
        const std::size_t wanted = plan.proposals.size();
        const Batch batch = run.measure(plan.proposals, interruption);
        if (batch.trials.size() < wanted)
            return run.finish(RunState::Stopped,
                              stop.stop_requested() ? stoppedByUser : "the time budget is spent");
        std::optional<RecordId> result;
        if (plan.options.kind == RunKind::Measure)
            result = batch.trials.back().id;
        if (result && !timeOf(batch.trials.back()))
            return run.finish(RunState::Failed, "the schedule failed", result);
        const bool tookTheLead = run.trialsSinceBest() < run.outcome().trials;
        std::vector<Contender> also = plan.rivals;
        if (result)
            also.push_back(contenderOf(batch, batch.trials.size() - 1));
        if (result || tookTheLead || renewsLeader) {
            notify(events.retiming);
            run.retime(retimingSeconds * (plan.rivals.empty() ? 1 : 2), interruption, also);
        }
        notify(plan.conclude, start.run, batch);
        return run.finish(RunState::Finished, plan.reason, result);
    } catch (const Error& error) {
        run.finish(RunState::Failed, error.cause());
        throw;
    }
}

} // namespace hone
