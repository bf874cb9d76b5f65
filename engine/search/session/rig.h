#pragma once
/// What every kind of run needs before its first trial.
#include "engine/measure/builder.h"
#include "engine/measure/runner.h"
#include "engine/search/own_words.h"
#include "engine/search/run_events.h"
#include "engine/search/run_options.h"

namespace hone {

/// A Session's parts.
struct Rig {
    const std::filesystem::path& database;
    Builder& builder;
    Runner& runner;
};

inline constexpr const char* stoppedByUser = "stopped by the user";

/// Throws Error for a bad tolerance, and for a workload that is too large.
[[nodiscard]] MeasureTask checkedTask(const Rig& rig, const Workload& workload,
                                      const Target& target, std::optional<double> tolerance,
                                      const GivenInputs& inputs = {});
/// The tolerance that a task's trials are stored with.
[[nodiscard]] double toleranceOf(const MeasureTask& task);

/// Throws Error, about `subject`, unless the runner's machine is that of `target`.
void requireMachineOf(const Rig& rig, const Target& target, const std::string& subject);

[[nodiscard]] std::optional<Roof> storedRoof(const Rig& rig, const Target& target);

/// Does all that can still refuse the task, and stores nothing. Nothing if interrupted.
[[nodiscard]] std::optional<Roof> prepareTask(const Rig& rig, const MeasureTask& task,
                                              const Interruption& interruption);
/// The outcome of a run that was interrupted in that.
[[nodiscard]] RunOutcome neverStarted(const std::stop_token& stop);

/// Checks and times one schedule by itself. Nothing if interrupted.
[[nodiscard]] std::optional<RunResult> buildAndRun(const Rig& rig, const MeasureTask& task,
                                                   const Trace& trace,
                                                   const Interruption& interruption);

[[nodiscard]] RunStart beginStoredRun(Database& database, const Workload& workload,
                                      const Target& target, const Roof& roof, RunOptions options);

} // namespace hone
