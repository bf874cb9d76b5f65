#pragma once
#include "engine/measure/builder.h"
#include "engine/measure/runner.h"
#include "engine/search/policy.h"
#include "engine/search/queries.h"

namespace hone {

/// With no `seconds` and no `trials`, a search ends on a plateau or after `defaultTuneSeconds`.
struct TuneOptions {
    std::optional<double> seconds; ///< For everything, the final re-timing included.
    std::optional<Int> trials;
    std::optional<Int> earlyStop; ///< Ends after so many trials in a row without a new best.
    std::optional<Int> batch;     ///< Trials a round; by default from the number of cores.
    std::string policy = defaultPolicy;
    std::uint64_t seed = 0;
    Pins pins;
    std::optional<double> tolerance;
};

inline constexpr double defaultTuneSeconds = 60;

/// Throws Error for a number out of range.
void checkOptions(const TuneOptions& options);

struct RunStart {
    RecordId run = 0;
    RecordId workload = 0;
    RecordId target = 0;
    Roof roof;
    Int preloaded = 0;                   ///< Earlier trials that will not be repeated.
    std::optional<double> budgetSeconds; ///< None if only trials are counted.
};

/// Each may be empty. They are called on the session's thread, between measurements.
struct RunEvents {
    std::function<void(const RunStart&)> started;
    std::function<void(const TuningRecord&)> trial;   ///< Once it is stored.
    std::function<void(const TuningRecord&)> newBest; ///< After `trial`, for the same record.
    std::function<void()> retiming;                   ///< The search is over; leaders come next.
};

struct CurvePoint {
    double wallSeconds = 0;
    double kernelSeconds = 0;
};

struct RunOutcome {
    RunStart start;
    RunState state = RunState::Finished; ///< Finished, Stopped, or Failed if nothing was valid.
    std::string reason;                  ///< For people: "the time budget is spent".
    Int trials = 0;                      ///< Of this run, as are `failed` and `wrong`.
    Int failed = 0;
    Int wrong = 0;
    /// Of `tune`: the winner, from this run or an earlier one, among trials that keep the pins.
    /// Of `measure`: the new trial, even if it failed.
    std::optional<TuningRecord> result;
    std::vector<CurvePoint> curve; ///< At each new best.
    std::optional<double> firstTrialSeconds;
    double wallSeconds = 0;
};

/// Everything that builds, times and stores. It works on the caller's thread, and a stop request
/// from any other ends the work early and keeps all trials. Bad input throws Error before anything
/// is stored, or the database is even created.
class Session {
public:
    explicit Session(std::filesystem::path database,
                     std::unique_ptr<Builder> builder = makeWorkerBuilder(),
                     std::unique_ptr<Runner> runner = makeWorkerRunner());

    /// Searches on from the stored trials of every workload with this structure.
    RunOutcome tune(const Workload& workload, const Target& target, const TuneOptions& options,
                    const RunEvents& events = {}, const std::stop_token& stop = {});

    /// Checks `trace`, times it beside the best so far, and stores it as a run of one trial.
    RunOutcome measure(const Workload& workload, const Target& target, const Trace& trace,
                       std::optional<double> tolerance = {}, const RunEvents& events = {},
                       const std::stop_token& stop = {});

    /// Measures the roof again and stores the higher of each figure, since noise only lowers them.
    [[nodiscard]] Roof roof(const Target& target);

    /// Throws Error unless `trial` is fit to ship. One that passed under another tolerance or
    /// generator version than today's is built and checked again.
    void checkForExport(const Trial& trial, std::optional<double> tolerance = {});

private:
    std::filesystem::path m_database;
    std::unique_ptr<Builder> m_builder;
    std::unique_ptr<Runner> m_runner;
};

} // namespace hone
