#pragma once
#include "engine/measure/reference.h"
#include "engine/measure/timing.h"

namespace hone {

/// A Runner's work for one task, done in this process, which a bad kernel can bring down.
/// Kernels are timed as an exported library runs them, and all on the same inputs and outputs.
class Bench {
public:
    virtual ~Bench() = default;

    /// Computes the references, unless it has.
    void prepare();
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

    /// `keepsNonFinite` is false for a device that may take all values for finite.
    explicit Bench(MeasureTask task, bool keepsNonFinite = true)
        : m_task(std::move(task)), m_keepsNonFinite(keepsNonFinite) {}

    [[nodiscard]] const MeasureTask& task() const { return m_task; }

private:
    /// Gives the inputs the values that kernels are timed on. It is called once.
    virtual void fillInputs(const TestData& data) = 0;
    /// Unloads all kernels but `kept`.
    virtual void keepOnly(std::span<const TimedKernel> kept) = 0;
    /// Runs it on the timed data in poisoned memory, and judges what it leaves there.
    [[nodiscard]] virtual Checked check(const CompiledKernel& kernel,
                                        const Reference& reference) = 0;
    /// The same on each of `others` in turn, up to the first fault. Later samples are unaffected.
    [[nodiscard]] virtual std::string faultOn(const CompiledKernel& kernel,
                                              std::span<const Reference> others) = 0;
    /// It lasts until the kernel is unloaded.
    [[nodiscard]] virtual Sampler samplerOf(const CompiledKernel& kernel, double roughSeconds) = 0;
    /// What is wrong with the outputs, if the latest sample was of `kernel`; else empty.
    [[nodiscard]] virtual std::string mismatchAfterSampling(const CompiledKernel& kernel,
                                                            const Reference& reference) = 0;

    void fillInputsOnce();

    MeasureTask m_task;
    bool m_keepsNonFinite;
    bool m_filled = false;
    References m_references;
    CompiledKernel m_proven; ///< The latest that has passed on all data.
};

} // namespace hone
