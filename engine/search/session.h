#pragma once
#include "engine/library/kernel_checker.h"
#include "engine/search/run_control.h"
#include "engine/search/session/measurer.h"
#include "engine/search/tune_job.h"

namespace hone {

struct Profile;
struct Remedy;

/// A search that its caller drives one round at a time. It must not outlive its Session.
/// Dropping it before `finish` leaves its runs as if they had been killed.
class Search {
public:
    virtual ~Search() = default;
    /// Proposes, builds and times one batch, which a request or the budget may cut short. It waits
    /// while the search is paused. Nothing once the search is over, until it is extended.
    [[nodiscard]] virtual std::optional<Batch> nextRound() = 0;
    /// Re-times the leaders and stores the end. Call it once; early, it counts as a stop.
    virtual JobOutcome finish() = 0;
};

/// Everything that builds, times and stores. It works on the caller's thread, and a stop request
/// from any other ends the work early and keeps all trials. Bad input throws Error before anything
/// is stored, or the database is even created. Whatever takes a stored trial also throws Error if
/// that was timed on another machine.
class Session final : public KernelChecker {
public:
    explicit Session(std::filesystem::path database,
                     std::unique_ptr<Builder> builder = makeWorkerBuilder(),
                     std::unique_ptr<Runner> runner = makeWorkerRunner());

    [[nodiscard]] const std::filesystem::path& database() const override {
        return m_measurer.database;
    }

    /// A task without pins keeps those that bind its workload and target.
    [[nodiscard]] std::unique_ptr<Search> begin(TuneJob job, RunEvents events = {},
                                                const RunControl& control = {});
    /// All rounds of `begin`, and `finish`.
    JobOutcome tune(TuneJob job, const RunEvents& events = {}, const RunControl& control = {});

    /// Checks `trace`, times it beside the best so far and `parent`, a trial of the same workload
    /// and target, and stores it as a run of one trial.
    RunOutcome measure(const Workload& workload, const Target& target, const Trace& trace,
                       std::optional<double> tolerance = {}, const RunEvents& events = {},
                       const std::stop_token& stop = {}, std::optional<RecordId> parent = {},
                       const GivenInputs& inputs = {}) override;

    // Each of the next six gives nothing if it is stopped. Two trials must be valid, and of one
    // workload and target. Samples count towards a trial's time only if it ran on `inputs` too.

    /// Times two trials in turn for about a second, and stores the sitting.
    [[nodiscard]] std::optional<Comparison> compare(RecordId first, RecordId second,
                                                    const std::stop_token& stop = {},
                                                    const GivenInputs& inputs = {});

    /// Moves from `first` to `second` a decision at a time, stores each step as a trial, and times
    /// them all in turn.
    std::optional<Explanation> explain(RecordId first, RecordId second,
                                       const RunEvents& events = {},
                                       const std::stop_token& stop = {},
                                       const GivenInputs& inputs = {});

    /// Stores a trial for each other decision of `knob`, with the rest of a valid trial held, and
    /// times them all in turn.
    std::optional<Sweep> sweep(RecordId trial, const std::string& knob,
                               const RunEvents& events = {}, const std::stop_token& stop = {},
                               const GivenInputs& inputs = {});

    /// Where a trial's time goes, and why. It stores nothing. The shares are estimates for a trial
    /// that failed or is from another machine. Throws Error if it cannot be replayed.
    [[nodiscard]] std::optional<Profile> profile(RecordId id, const std::stop_token& stop = {},
                                                 const GivenInputs& inputs = {});

    /// Like `sweep`, over the edits of a remedy from the trial's profile. The trial itself is the
    /// first point.
    std::optional<Sweep> tryRemedy(RecordId trial, const Remedy& remedy,
                                   const RunEvents& events = {}, const std::stop_token& stop = {},
                                   const GivenInputs& inputs = {});

    /// The seconds of `plainTrace`, which is stored as a baseline and timed again only if
    /// disturbed. Throws Error if that kernel fails.
    std::optional<double> timeUntuned(const Workload& workload, const Target& target,
                                      const std::stop_token& stop = {});

    /// Measures the roof again and stores the higher of each rate, since noise only lowers them.
    [[nodiscard]] Roof roof(const Target& target);

    // In session/export_check.cpp.

    /// Makes `data` a condition of the workload's best. Unless that has passed on it already, it
    /// tries stored trials, the best first, until one does, and stores the verdicts as runs.
    /// With `only`, it tries that trial.
    void checkOnData(const Workload& workload, const Target& target, const DataSets& data,
                     std::optional<double> tolerance = {}, std::optional<RecordId> only = {},
                     const Interruption& interruption = {}) override;
    /// Throws Error unless `trial` is fit to ship. One that passed under another tolerance or
    /// generator version than today's is built and checked again. If data is a condition of its
    /// workload, that check is on `data`, which must then have it.
    void checkForExport(const Trial& trial, std::optional<double> tolerance = {},
                        const DataSets& data = {}) override;
    /// Builds `trace` and checks its outputs on each of `data`, or else on the task's own, as far
    /// as the first failure. Stores nothing.
    [[nodiscard]] RunResult check(MeasureTask task, const Trace& trace,
                                  const DataSets& data = {}) override;

private:
    std::unique_ptr<Builder> m_builder;
    std::unique_ptr<Runner> m_runner;
    Measurer m_measurer;
};

} // namespace hone
