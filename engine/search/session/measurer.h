#pragma once
/// What every kind of run needs before its first trial.
#include "engine/library/run_events.h"
#include "engine/library/run_options.h"
#include "engine/library/run_workload.h"
#include "engine/measure/builder.h"
#include "engine/measure/runner.h"

namespace hone {

/// A Session's parts.
struct Measurer {
    std::filesystem::path database;
    Builder& builder;
    Runner& runner;

    /// Opens the database, and creates nothing if it is missing.
    [[nodiscard]] std::unique_ptr<Database> read() const {
        return openDatabase(database, IfMissing::ReadEmpty);
    }
};

inline constexpr const char* stoppedByUser = "stopped by the user";

/// Throws Error for a bad tolerance, and for a workload that is too large.
[[nodiscard]] MeasureTask checkedTask(const Measurer& measurer, const Workload& workload,
                                      const Target& target, std::optional<double> tolerance,
                                      const GivenInputs& inputs = {});
/// The tolerance that a task's trials are stored with.
[[nodiscard]] double toleranceOf(const MeasureTask& task);

/// The `TuningRecord::data` of what is timed on the task's inputs.
[[nodiscard]] std::string dataOf(const MeasureTask& task);

/// Throws Error, about `subject`, unless the runner's machine is that of `target`.
void requireMachineOf(const Measurer& measurer, const Target& target, const std::string& subject);

/// Measures the roof, and keeps each stored rate that is higher. Nothing if interrupted.
[[nodiscard]] std::optional<Roof> measuredRoof(const Measurer& measurer, const Target& target,
                                               const Interruption& interruption);
/// The stored roof, unless it was not measured on a quiet machine or the best kernel of `workload`
/// is above it, and there is time. Then as `measuredRoof`.
[[nodiscard]] std::optional<Roof> roofFor(const Measurer& measurer, const Program& workload,
                                          const Target& target, const Interruption& interruption);

/// Does all that can still refuse the task, and stores nothing. Nothing if interrupted.
[[nodiscard]] std::optional<Roof> prepareTask(const Measurer& measurer, const MeasureTask& task,
                                              const Interruption& interruption);
/// The outcome of a run that was interrupted in `prepareTask`.
[[nodiscard]] RunOutcome neverStarted(const std::stop_token& stop);

/// Checks and times one schedule by itself. Nothing if interrupted.
[[nodiscard]] std::optional<RunResult> buildAndRun(const Measurer& measurer,
                                                   const MeasureTask& task, const Trace& trace,
                                                   const Interruption& interruption);

[[nodiscard]] RunStart beginStoredRun(Database& database, const Workload& workload,
                                      const Target& target, const Roof& roof, RunOptions options,
                                      const std::optional<NetworkRecord>& network = {});

} // namespace hone
