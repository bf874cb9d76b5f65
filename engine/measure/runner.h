#pragma once
#include "db/records.h"
#include "engine/backend/backend.h"
#include "engine/backend/kernel_profile.h"
#include "engine/measure/task.h"
#include "engine/measure/worker.h"
#include "engine/target/roof.h"
#include "engine/timing/sitting.h"

namespace hone {

/// A kernel that has passed the check, and about how long one call takes.
struct TimedKernel {
    CompiledKernel kernel;
    double seconds = 0;
};

/// The outcome of one trial. Times are seconds for one call, and are there only if it is Ok.
struct RunResult {
    TrialStatus status = TrialStatus::Ok; ///< Ok, RunError, WrongOutput or Timeout.
    std::string message;                  ///< Why not, unless Ok.
    std::vector<double> samples;          ///< As the clock gave them, the machine's noise included.
    /// Taken in turn with `samples`. None without an incumbent, and for a kernel so slow that it
    /// was dropped at once.
    std::vector<double> incumbentSamples;
    bool busy = false;     ///< As `Sitting::busy`.
    bool contends = false; ///< It came near the incumbent, and so was checked on all data.
};

/// Checks and times kernels. For one thread at a time, which may work beside a Builder's only in
/// `prepare`. Each function gives no result once interrupted, and throws Error if the task cannot
/// be measured at all: no worker starts, memory is short, or its outputs are all zero.
class Runner {
public:
    virtual ~Runner() = default;

    /// False if `target` describes another machine than the one that runs the kernels.
    [[nodiscard]] virtual bool isMachineOf(const Target& /*target*/) const { return true; }

    /// Throws Error if it is plain already that the machine has too little memory for `workload`.
    virtual void checkFits(const Program& workload) const { checkFitsInMemory(workload); }

    /// How many machines it has for `target`. So many threads may call `run` at once.
    [[nodiscard]] virtual int width(const Target& /*target*/) const { return 1; }

    /// Draws inputs and computes the reference, which otherwise the first `run` of a task does.
    /// Returns false if interrupted.
    virtual bool prepare(const MeasureTask& task, const Interruption& interruption) = 0;

    /// Checks `candidate`, then times it in turn with `incumbent`, which may be null.
    [[nodiscard]] virtual std::optional<RunResult> run(const MeasureTask& task,
                                                       const CompiledKernel& candidate,
                                                       const TimedKernel* incumbent,
                                                       const Interruption& interruption) = 0;

    /// Times checked kernels in turn for about `budgetSeconds`, but calls each at least twice.
    /// The sitting has an unnamed series for each, in order. Also throws Error if one of them
    /// crashes or hangs.
    [[nodiscard]] virtual std::optional<Sitting> retime(const MeasureTask& task,
                                                        std::span<const TimedKernel> leaders,
                                                        double budgetSeconds,
                                                        const Interruption& interruption) = 0;

    /// Builds `schedule`, and watches it run for under a second, or one call. Its outputs are not
    /// checked. Places refer to `schedule.result()`. Also throws Error if it cannot be built, or
    /// crashes or hangs.
    [[nodiscard]] virtual std::optional<KernelProfile>
    profile(const MeasureTask& task, const Trace& schedule, const Interruption& interruption) = 0;

    /// Takes about 0.3 s, and leaves a prepared task in place.
    [[nodiscard]] virtual std::optional<Roof> measureRoof(const Target& target,
                                                          const Interruption& interruption) = 0;
};

/// Runs kernels on the options' pool, or else in one worker process, which starts when first needed
/// and again after it is lost.
[[nodiscard]] std::unique_ptr<Runner> makeWorkerRunner(const WorkerOptions& options = {});

} // namespace hone
