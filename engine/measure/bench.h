#pragma once
#include "engine/measure/reference.h"
#include "engine/measure/timing.h"

#include <list>

namespace hone {

/// A back end's part of a Bench: one task's tensors in a target's memory, and kernels that run on
/// them as they do in an exported library. Its constructor gives the inputs their `timedData`.
class Executor {
public:
    struct Checked {
        std::string fault; ///< Empty if the kernel passed.
        double seconds = 0;
    };

    /// A loaded kernel. It ends before its Executor.
    class Kernel {
    public:
        virtual ~Kernel() = default;
        /// Runs it on the reference's data in poisoned memory, and judges what it leaves there.
        /// Only the `timed` data needs `seconds`, and other data must not affect later samples.
        [[nodiscard]] virtual Checked check(const Reference& reference, bool timed) = 0;
        /// The mean seconds of up to `calls` in a row, after an untimed one if `warmUp` is set.
        [[nodiscard]] virtual double sample(Int calls, bool warmUp) = 0;
        /// What is wrong with the outputs of the latest sample; empty if nothing is.
        [[nodiscard]] virtual std::string mismatch(const Reference& reference) = 0;
    };

    explicit Executor(MeasureTask measured) : task(std::move(measured)) {}
    virtual ~Executor() = default;

    /// Throws Error if `kernel` was not built for this task.
    [[nodiscard]] virtual std::unique_ptr<Kernel> load(const CompiledKernel& kernel) = 0;
    /// Builds a schedule of this task, and watches it run on the timed data.
    [[nodiscard]] virtual KernelProfile profile(const Program& scheduled) = 0;
    /// False for a device that may take all values for finite.
    [[nodiscard]] virtual bool keepsNonFinite() const { return true; }

    [[nodiscard]] const Stage& tensor(int slot) const { return task.workload[stages[slot]]; }
    [[nodiscard]] TestData timedData() const { return {task.workload, {}, task.inputs}; }

    const MeasureTask task;
    const std::vector<int> stages = externalTensors(task.workload); ///< By slot.
};

/// A Runner's work for one task, done in this process, which a bad kernel can bring down.
/// All kernels are timed on the same inputs and outputs.
class Bench {
public:
    explicit Bench(std::unique_ptr<Executor> executor) : m_executor(std::move(executor)) {}

    /// Computes the references, unless that is done already.
    void prepare();
    [[nodiscard]] RunResult run(const CompiledKernel& candidate,
                                const std::optional<TimedKernel>& incumbent);
    [[nodiscard]] Sitting retime(std::span<const TimedKernel> leaders, double budgetSeconds);
    [[nodiscard]] KernelProfile profile(const Program& scheduled);

private:
    struct Loaded {
        CompiledKernel kernel;
        std::unique_ptr<Executor::Kernel> code;
        double fastestSeconds = 0;
    };

    /// Unloads all kernels but `kept`.
    void keepOnly(std::span<const TimedKernel> kept);
    [[nodiscard]] Loaded& load(const CompiledKernel& kernel);
    /// The first fault on `others`, which are not the timed data.
    [[nodiscard]] std::string faultOn(const CompiledKernel& kernel,
                                      std::span<const Reference> others);
    /// The sampler is valid until the kernel is unloaded.
    [[nodiscard]] Sampler samplerOf(const CompiledKernel& kernel, double roughSeconds);

    std::unique_ptr<Executor> m_executor;
    std::list<Loaded> m_loaded;
    const Loaded* m_sampled = nullptr; ///< The kernel that ran last, whose data is cached.
    References m_references;
    CompiledKernel m_proven; ///< The latest kernel that passed on all data.
};

} // namespace hone
