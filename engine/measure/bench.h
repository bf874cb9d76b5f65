#pragma once
#include "engine/measure/timing.h"

namespace hone {

/// A Runner's work for one task, done in this process, which a bad kernel can bring down.
/// Kernels are timed as an exported library runs them, and all on the same inputs and outputs.
class Bench {
public:
    virtual ~Bench() = default;

    virtual void prepare() = 0;
    [[nodiscard]] RunResult run(const CompiledKernel& candidate,
                                const std::optional<TimedKernel>& incumbent);
    [[nodiscard]] std::vector<LeaderTime> retime(std::span<const TimedKernel> leaders,
                                                 double budgetSeconds);

protected:
    /// A longer call warms the caches itself, at little cost to its time.
    static constexpr double longestWarmUpSeconds = 5e-3;

    struct Checked {
        std::string fault; ///< Empty if the kernel passed.
        double seconds = 0;
    };

private:
    /// Gives the inputs values, if `prepare` has not.
    virtual void fillInputs() = 0;
    /// Unloads all kernels but `kept`.
    virtual void keepOnly(std::span<const TimedKernel> kept) = 0;
    /// Runs it on poisoned memory, and judges what it leaves there.
    [[nodiscard]] virtual Checked check(const CompiledKernel& kernel) = 0;
    /// It lasts until the kernel is unloaded.
    [[nodiscard]] virtual Sampler samplerOf(const CompiledKernel& kernel, double roughSeconds) = 0;
    /// What is wrong with the outputs, if the latest sample was of `kernel`; else empty.
    [[nodiscard]] virtual std::string mismatchAfterSampling(const CompiledKernel& kernel) = 0;
};

} // namespace hone
