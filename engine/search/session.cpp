#include "engine/search/session.h"

#include "engine/library/baselines.h"
#include "engine/library/best_trial.h"
#include "engine/search/session/search_loop.h"
#include "engine/search/session/side_by_side.h"
#include "engine/support/refusal.h"

#include <fmt/core.h>

namespace hone {
namespace {

void requireKeepable(const Workload& workload, const Target& target, const Conditions& conditions) {
    try {
        std::ignore = searchSpaceOf(workload.program, target, conditions.pins).firstWalk();
    } catch (const Refusal& error) {
        throw Error(fmt::format("{} cannot keep {}, as fixed in run {}: {}", describe(workload),
                                describe(conditions.pins), conditions.pinnedIn, error.cause()),
                    "give other pins with --fix, or drop these with 'hone drop --pins'");
    }
}

/// Gives each task without pins those that bind its workload and target. Returns a warning for
/// each task that takes over pins, replaces some, or lacks data that its best must pass on.
std::vector<std::string> applyStandingConditions(Database& database, TuneJob& job) {
    const std::vector<RunSummary> runs = database.runs();
    const RecordId target = targetIdOf(database, job.target);
    std::vector<std::string> warnings;
    for (WeightedWorkload& task : job.tasks) {
        Conditions conditions = withPinNamesOf(
            database, task.workload,
            conditionsOf(runs, findWorkload(database, task.workload).value_or(0), target));
        const std::string name = describe(task.workload);
        const Pins own = job.pinsOf(task);
        task.inheritsPins = own.empty() || (job.resumes && own == conditions.pins);
        if (own.empty() && !conditions.pins.empty()) {
            requireKeepable(task.workload, job.target, conditions);
            task.pins = conditions.pins;
            warnings.push_back(fmt::format("the search of {} keeps {}, as fixed in run {}", name,
                                           describe(task.pins), conditions.pinnedIn));
        } else if (!conditions.pins.empty() && own != conditions.pins) {
            warnings.push_back(fmt::format("for {}, {} takes the place of {}, as fixed in run {}",
                                           name, describe(own), describe(conditions.pins),
                                           conditions.pinnedIn));
        }
        std::erase_if(conditions.data,
                      [&](const auto& held) { return covers(task.data(), held.first); });
        if (!conditions.data.empty()) {
            warnings.push_back(
                fmt::format("this search of {} lacks {}, and no trial becomes the best until it "
                            "has passed on that",
                            name, describeData(conditions)));
        }
    }
    return warnings;
}

} // namespace

Session::Session(std::filesystem::path database, std::unique_ptr<Builder> builder,
                 std::unique_ptr<Runner> runner)
    : m_builder(std::move(builder)), m_runner(std::move(runner)),
      m_measurer{std::move(database), *m_builder, *m_runner} {}

std::unique_ptr<Search> Session::begin(TuneJob job, RunEvents events, const RunControl& control) {
    try {
        const std::vector<std::string> warnings = applyStandingConditions(*m_measurer.read(), job);
        const auto warn = events.warning;
        auto search = std::make_unique<SearchLoop>(*this, m_measurer, std::move(job),
                                                   std::move(events), control);
        for (const std::string& warning : warnings)
            notify(warn, warning);
        return search;
    } catch (...) {
        control.close();
        throw;
    }
}

JobOutcome Session::tune(TuneJob job, const RunEvents& events, const RunControl& control) {
    const Target target = job.target;
    const std::optional<double> tolerance = job.options.tolerance;
    const std::unique_ptr<Search> search = begin(std::move(job), events, control);
    while (search->nextRound()) {
    }
    JobOutcome outcome = search->finish();
    const Interruption interruption{control.token(), outcome.deadline};
    for (const auto& [task, run] : outcome.tasks) {
        if (!run.result || task.furtherInputs.empty())
            continue;
        checkOnData(task.workload, target, task.data(), tolerance, {}, interruption);
        if (interruption.isDue() &&
            !bestOf(*openDatabase(m_measurer.database), task.workload, target).trial)
            notify(events.warning, fmt::format("{} is not yet checked on all your data; 'hone "
                                               "export' with the same --input finishes that",
                                               describe(task.workload)));
    }
    return outcome;
}

RunOutcome Session::measure(const Workload& workload, const Target& target, const Trace& trace,
                            std::optional<double> tolerance, const RunEvents& events,
                            const std::stop_token& stop, std::optional<RecordId> parent,
                            const GivenInputs& inputs) {
    const MeasureTask task = checkedTask(m_measurer, workload, target, tolerance, inputs);
    checkSchedule(trace.result());
    std::optional<Trial> before;
    if (parent) {
        before = loadParent(*m_measurer.read(), *parent, workload, target);
        requireMachineOf(m_measurer, target, fmt::format("trial {}", *parent));
    }
    ShortRun plan{
        workload, task, {.kind = RunKind::Measure}, {{trace, parent}}, "the schedule is measured"};
    const bool hasRival = before && timeOf(before->record);
    if (hasRival)
        plan.rivals = rebuildTrials(m_measurer, task, {&*before}, stop).value_or(plan.rivals);
    RunOutcome outcome = perform(m_measurer, std::move(plan), events, stop);
    if (hasRival && outcome.state == RunState::Finished) {
        const auto database = m_measurer.read();
        outcome.againstParent =
            storedComparison(*database, requireTrial(*database, *parent), outcome.result.value());
    }
    return outcome;
}

std::optional<Comparison> Session::compare(RecordId first, RecordId second,
                                           const std::stop_token& stop, const GivenInputs& inputs) {
    const auto [one, other] = loadRivals(m_measurer, first, second);
    const MeasureTask task = taskOfTrial(m_measurer, one, inputs);
    const auto field = rebuildTrials(m_measurer, task, {&one, &other}, stop);
    if (!field || !runExperiment(m_measurer, task, *field, stop))
        return std::nullopt;
    const auto database = m_measurer.read();
    return storedComparison(*database, requireTrial(*database, first),
                            requireTrial(*database, second));
}

std::optional<double> Session::timeUntuned(const Workload& workload, const Target& target,
                                           const std::stop_token& stop) {
    const auto stored = m_measurer.read();
    const auto known = storedBaseline(*stored, findWorkload(*stored, workload).value_or(0),
                                      targetIdOf(*stored, target), Baseline::Untuned);
    if (known && !known->disturbed)
        return known->seconds;
    requireMachineOf(m_measurer, target, "the untuned kernel");
    const MeasureTask task = checkedTask(m_measurer, workload, target, std::nullopt);
    const std::optional<Roof> roof = prepareTask(m_measurer, task, {stop});
    Trace plain(workload.program);
    if (!roof || !runUntil({stop}, [&] { plain = plainTrace(workload.program, target); }))
        return std::nullopt;
    const std::optional<RunResult> result = buildAndRun(m_measurer, task, plain, {stop});
    if (!result)
        return std::nullopt;
    if (result->status != TrialStatus::Ok) {
        throw Error(fmt::format("the untuned kernel of {} ended as '{}': {}", describe(workload),
                                nameOf(result->status), result->message));
    }
    const auto database = openDatabase(m_measurer.database);
    return commitBaseline(*database, commitWorkload(*database, workload),
                          commitTarget(*database, target, *roof), Baseline::Untuned,
                          {{{"", result->samples}}, result->busy});
}

Roof Session::roof(const Target& target) {
    const Roof roof = measuredRoof(m_measurer, target, {}).value();
    commitTarget(*openDatabase(m_measurer.database), target, roof);
    return roof;
}

} // namespace hone
