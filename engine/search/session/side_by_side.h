#pragma once
/// What the experiments share: given schedules are stored as a short run, and stored trials are
/// rebuilt and timed in turn with them.
#include "engine/search/callbacks.h"
#include "engine/search/session/leaders.h"
#include "engine/search/session/measurer.h"

namespace hone {

/// A trial with its own run's spelling. Throws Error if it failed, or is from another machine.
[[nodiscard]] Trial loadValidTrial(const Measurer& measurer, Database& database, RecordId id);
/// Also throws Error unless both have one workload and target.
[[nodiscard]] std::pair<Trial, Trial> loadRivals(const Measurer& measurer, RecordId first,
                                                 RecordId second);
/// Throws Error unless it has this workload and target. It may have failed.
[[nodiscard]] Trial loadParent(Database& database, RecordId id, const Workload& workload,
                               const Target& target);

/// The task of `trial`, with the tolerance that it passed.
[[nodiscard]] MeasureTask taskOfTrial(const Measurer& measurer, const Trial& trial,
                                      const GivenInputs& inputs = {});

/// The kernels of valid trials, named for the task's data, so that their samples count for a trial
/// only if it ran on that data. Nothing if stopped. Throws Error if one no longer builds.
[[nodiscard]] std::optional<std::vector<Contender>>
rebuildTrials(const Measurer& measurer, const MeasureTask& task,
              const std::vector<const Trial*>& trials, const std::stop_token& stop);

/// The valid trial at `index` of a batch that still has its code.
[[nodiscard]] Contender contenderOf(const Batch& batch, std::size_t index);

/// Times the kernels in turn, each distinct one once, and stores nothing. Without `budgetSeconds`,
/// the time grows with their number. Nothing if it is interrupted.
[[nodiscard]] std::optional<SittingRecord>
timeSideBySide(const Measurer& measurer, const MeasureTask& task, std::span<const Contender> field,
               std::optional<double> budgetSeconds, const Interruption& interruption);

/// Times `field` in turn, and stores the sitting with what `report` makes of the task's new fit.
/// False if it is stopped.
bool runExperiment(const Measurer& measurer, const MeasureTask& task,
                   std::span<const Contender> field, const std::stop_token& stop,
                   const std::function<std::string(Database&, const Fit&)>& report = {});

/// A run of given schedules: a measurement by hand, a sweep, an explanation or a check on data.
struct ShortRun {
    const Workload& workload;
    MeasureTask task;
    RunOptions options;
    std::vector<Proposal> proposals;
    std::string reason; ///< Of its end, if all goes well.
    decltype(Interruption::deadline) deadline = Interruption().deadline;
    std::vector<Contender> rivals; ///< Earlier trials that join its re-timing.
    /// May be empty. Called once all proposals are measured, before the run's result is stored.
    std::function<void(RecordId run, const Batch&)> conclude;
};

/// Stores the run and a trial for each proposal. One that takes the lead, and that of a Measure, is
/// re-timed beside the best so far, so that a faster trial becomes the best; each earlier run keeps
/// its own. The result of a Measure is its trial, and it fails with that.
RunOutcome perform(const Measurer& measurer, ShortRun plan, const RunEvents& events,
                   const std::stop_token& stop);

} // namespace hone
