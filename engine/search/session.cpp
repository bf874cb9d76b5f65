#include "engine/search/session.h"

#include "db/error.h"
#include "engine/backend/cpu/host.h"
#include "engine/search/run.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

/// Without a budget, a search ends after so many trials without a real gain.
constexpr Int plateauTrials = 150;
constexpr Int largestBatch = 1024;
constexpr double longestBudget = 1e8;
/// The final re-timing gets this share of the time, within these bounds.
constexpr double retimingShare = 0.06;
constexpr double briefRetiming = 0.2;
constexpr double fullRetiming = 1.5;
/// What starting, storing and reporting take beyond the measurements.
constexpr double overheadSeconds = 0.15;

constexpr const char* stoppedByUser = "stopped by the user";
constexpr const char* timeIsSpent = "the time budget is spent";

void checkTolerance(std::optional<double> tolerance) {
    if (tolerance && (!std::isfinite(*tolerance) || *tolerance < 0))
        throw Error(fmt::format("the tolerance must be zero or more, not {}", *tolerance));
}

std::string optionsJson(const char* kind, const TuneOptions& options) {
    nlohmann::json json{{"version", 1}, {"kind", kind}};
    const auto put = [&](const char* key, const auto& value) {
        if (value)
            json[key] = *value;
    };
    put("seconds", options.seconds);
    put("trials", options.trials);
    put("early_stop", options.earlyStop);
    put("batch", options.batch);
    put("tolerance", options.tolerance);
    if (!options.policy.empty())
        json["policy"] = options.policy;
    if (!options.pins.empty())
        json["fix"] = options.pins;
    return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// When a search ends, and how long its re-timing may take.
class Budget {
public:
    Budget(const TuneOptions& options, Clock::time_point began, std::stop_token stop)
        : m_options(options), m_began(began), m_stop(std::move(stop)),
          m_open(!options.seconds && !options.trials) {}

    [[nodiscard]] std::optional<double> seconds() const {
        return m_open ? defaultTuneSeconds : m_options.seconds;
    }

    /// Leaves time for a re-timing that needs at least `shortestRetiming`.
    [[nodiscard]] Interruption interruption(double shortestRetiming = 0) const {
        const std::optional<double> total = seconds();
        if (!total)
            return {m_stop};
        const double reserve = std::min(overheadSeconds, *total / 10) +
                               std::max(retimingWithin(*total), shortestRetiming);
        const std::chrono::duration<double> search(*total - reserve);
        return {m_stop, m_began + std::chrono::duration_cast<Clock::duration>(search)};
    }

    /// A short search earns a short re-timing.
    [[nodiscard]] double retimingSeconds(double elapsed) const {
        const double earned = std::clamp(elapsed * retimingShare, briefRetiming, fullRetiming);
        return std::min(m_stop.stop_requested() ? briefRetiming : earned,
                        retimingWithin(seconds().value_or(longestBudget)));
    }

    [[nodiscard]] std::size_t nextBatch(const Run& run) const {
        const Int batch = m_options.batch.value_or(std::clamp(2 * availableCores(), 4, 16));
        return m_options.trials ? std::min(batch, *m_options.trials - run.trials()) : batch;
    }

    /// Why the search ends now, if it does.
    [[nodiscard]] std::optional<std::string> end(const Run& run) const {
        if (m_stop.stop_requested())
            return stoppedByUser;
        if (m_options.trials && run.trials() >= *m_options.trials)
            return "the trial budget is spent";
        if (m_options.earlyStop && run.trialsSinceBest() >= *m_options.earlyStop)
            return fmt::format("no new best in {} trials", *m_options.earlyStop);
        if (m_open && !m_options.earlyStop && run.trialsOnPlateau() >= plateauTrials)
            return fmt::format("a plateau: under 1% gained in {} trials", plateauTrials);
        if (interruption(run.shortestRetiming()).isDue())
            return timeIsSpent;
        return std::nullopt;
    }

private:
    static double retimingWithin(double total) {
        return std::clamp(total * retimingShare, std::min(briefRetiming, total / 5), fullRetiming);
    }

    const TuneOptions& m_options;
    Clock::time_point m_began;
    std::stop_token m_stop;
    bool m_open;
};

/// Returns why it ended.
std::string search(Run& run, SearchPolicy& policy, const Budget& budget) {
    Run::Preloaded preloaded = run.preload(budget.interruption());
    for (const Observation& observation : preloaded.observations)
        policy.observe(observation);
    std::vector<Proposal> round = std::move(preloaded.stale);
    Int known = std::ssize(preloaded.observations);
    while (true) {
        const auto wanted = [&] { return !budget.end(run); };
        for (const Observation& observation :
             run.measure(round, budget.interruption(run.shortestRetiming()), wanted)) {
            policy.observe(observation);
            ++known;
        }
        if (std::optional<std::string> reason = budget.end(run))
            return *std::move(reason);
        round = policy.propose(budget.nextBatch(run));
        if (round.empty()) {
            return known == 1
                       ? "the space holds only 1 schedule, and it has been tried"
                       : fmt::format("the space holds no schedule beyond the {} tried", known);
        }
    }
}

std::optional<Roof> storedRoof(const std::filesystem::path& path, const Target& target) {
    const auto stored = openDatabase(path, IfMissing::ReadEmpty)->findTarget(identityOf(target));
    return stored ? roofOf(*stored) : std::nullopt;
}

Roof higherOf(const Roof& a, const Roof& b) {
    return {std::max(a.f32FlopsPerSecond, b.f32FlopsPerSecond),
            std::max(a.f64FlopsPerSecond, b.f64FlopsPerSecond),
            std::max(a.l1BytesPerSecond, b.l1BytesPerSecond),
            std::max(a.l2BytesPerSecond, b.l2BytesPerSecond),
            std::max(a.l3BytesPerSecond, b.l3BytesPerSecond),
            std::max(a.memoryBytesPerSecond, b.memoryBytesPerSecond)};
}

/// Does all that can still refuse the task, and stores nothing. Nothing if interrupted.
std::optional<Roof> prepare(const std::filesystem::path& path, Runner& runner,
                            const MeasureTask& task, const Interruption& interruption) {
    const std::optional<Roof> roof = storedRoof(path, task.target);
    if (!runner.prepare(task, interruption))
        return std::nullopt;
    return roof ? roof : runner.measureRoof(task.target, interruption);
}

RunStart beginRun(Database& database, const Workload& workload, const Target& target,
                  const Roof& roof, const std::string& options, std::uint64_t seed) {
    const RecordId workloadId = commitWorkload(database, workload);
    const RecordId targetId = commitTarget(database, target, roof);
    return {database.beginRun(workloadId, targetId, options, seed), workloadId, targetId, roof};
}

RunOutcome neverStarted(const std::stop_token& stop) {
    if (stop.stop_requested())
        return {.state = RunState::Stopped, .reason = stoppedByUser};
    return {.state = RunState::Failed, .reason = "the time budget ran out before the first trial"};
}

/// An Error ends the run as failed, and goes on to the caller.
RunOutcome guarded(Run& run, const std::function<RunOutcome()>& work) {
    try {
        return work();
    } catch (const Error& error) {
        run.finish(RunState::Failed, error.cause());
        throw;
    }
}

MeasureTask checkedTask(const Workload& workload, const Target& target,
                        std::optional<double> tolerance) {
    checkTolerance(tolerance);
    checkFitsInMemory(workload.program);
    return {workload.program, target, tolerance};
}

} // namespace

void checkOptions(const TuneOptions& options) {
    if (const double seconds = options.seconds.value_or(defaultTuneSeconds);
        std::isnan(seconds) || seconds <= 0 || seconds > longestBudget) {
        throw Error(
            fmt::format("the time budget must be above 0 and at most {:.0f} seconds, not {}",
                        longestBudget, seconds));
    }
    for (const auto& [name, count] : {std::pair("the number of trials", options.trials),
                                      std::pair("the early stop", options.earlyStop),
                                      std::pair("the batch size", options.batch)}) {
        if (count && *count < 1)
            throw Error(fmt::format("{} must be at least 1, not {}", name, *count));
    }
    if (options.batch > largestBatch) {
        throw Error(
            fmt::format("the batch size must be at most {}, not {}", largestBatch, *options.batch));
    }
    checkTolerance(options.tolerance);
}

Session::Session(std::filesystem::path database, std::unique_ptr<Builder> builder,
                 std::unique_ptr<Runner> runner)
    : m_database(std::move(database)), m_builder(std::move(builder)), m_runner(std::move(runner)) {}

RunOutcome Session::tune(const Workload& workload, const Target& target, const TuneOptions& options,
                         const RunEvents& events, const std::stop_token& stop) {
    const Clock::time_point began = Clock::now();
    checkOptions(options);
    const MeasureTask task = checkedTask(workload, target, options.tolerance);
    const auto policy = makePolicy(
        options.policy, searchSpaceOf(workload.program, target, options.pins), options.seed);
    const Budget budget(options, began, stop);
    const std::optional<Roof> roof = prepare(m_database, *m_runner, task, budget.interruption());
    if (!roof)
        return neverStarted(stop);

    const auto database = openDatabase(m_database);
    RunStart start =
        beginRun(*database, workload, target, *roof, optionsJson("tune", options), options.seed);
    start.budgetSeconds = budget.seconds();
    Run run({*database, *m_builder, *m_runner, task, options.pins, events, began}, start);
    return guarded(run, [&] {
        const std::string reason = search(run, *policy, budget);
        run.retime(budget.retimingSeconds(run.elapsedSeconds()));
        if (reason == stoppedByUser)
            return run.finish(RunState::Stopped, reason);
        if (run.hasResult())
            return run.finish(RunState::Finished, reason);
        return run.finish(RunState::Failed,
                          fmt::format("no valid candidate: {}",
                                      run.firstFailure().empty() ? reason : run.firstFailure()));
    });
}

RunOutcome Session::measure(const Workload& workload, const Target& target, const Trace& trace,
                            std::optional<double> tolerance, const RunEvents& events,
                            const std::stop_token& stop) {
    const Clock::time_point began = Clock::now();
    const MeasureTask task = checkedTask(workload, target, tolerance);
    checkSchedule(trace.result());
    const std::optional<Roof> roof = prepare(m_database, *m_runner, task, {stop});
    if (!roof)
        return neverStarted(stop);

    const auto database = openDatabase(m_database);
    const std::string options = optionsJson("measure", {.policy = {}, .tolerance = tolerance});
    Run run({*database, *m_builder, *m_runner, task, {}, events, began},
            beginRun(*database, workload, target, *roof, options, 0));
    return guarded(run, [&] {
        // The earlier winner must be in the re-timing, or the new trial would replace it unseen.
        std::vector<Proposal> round = run.preload({stop}).stale;
        round.push_back({trace});
        const std::vector<Observation> trials = run.measure(round, {stop});
        if (trials.size() < round.size())
            return run.finish(RunState::Stopped, stoppedByUser);
        const Observation& trial = trials.back();
        if (!trial.seconds)
            return run.finish(RunState::Failed, "the schedule failed", trial.trial);
        run.retime(fullRetiming / 2, true);
        return run.finish(RunState::Finished, "the schedule is measured", trial.trial);
    });
}

Roof Session::roof(const Target& target) {
    const Roof stored = storedRoof(m_database, target).value_or(Roof{});
    const Roof roof = higherOf(stored, m_runner->measureRoof(target, {}).value());
    commitTarget(*openDatabase(m_database), target, roof);
    return roof;
}

void Session::checkForExport(const Trial& trial, std::optional<double> tolerance) {
    const TuningRecord& record = trial.record;
    checkTolerance(tolerance);
    if (record.status != TrialStatus::Ok) {
        throw Error(fmt::format("trial {} cannot be exported: it ended as '{}': {}", record.id,
                                nameOf(record.status), record.message));
    }
    const MeasureTask task{trial.workload.program, trial.target, tolerance};
    if (record.generatorVersion == generatorVersion && record.tolerance == toleranceOf(task))
        return;
    Target host = hostTarget(trial.target.threads);
    host.cold = trial.target.cold;
    if (identityOf(host) != identityOf(trial.target)) {
        throw Error(fmt::format("trial {} must be checked again, which needs its own machine: {}",
                                record.id, describe(trial.target)));
    }
    checkFitsInMemory(task.workload);
    const std::vector<std::vector<Step>> schedules(1, trial.trace.steps());
    const BuildResult build = m_builder->build(task, schedules, {}).front().value();
    const RunResult result = build.status == TrialStatus::Ok
                                 ? m_runner->run(task, build.kernel, nullptr, {}).value()
                                 : RunResult{build.status, build.message};
    if (result.status != TrialStatus::Ok) {
        throw Error(fmt::format("trial {} does not pass today's check ({}): {}", record.id,
                                nameOf(result.status), result.message),
                    fmt::format("tune again, or export with the tolerance that it passed: {}",
                                record.tolerance));
    }
}

} // namespace hone
