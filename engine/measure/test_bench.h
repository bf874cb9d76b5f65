#pragma once
#include "engine/measure/kernel_memory.h"
#include "engine/measure/output_check.h"
#include "engine/measure/timing.h"

namespace hone {

/// A Runner's work for one task, done in this process, which a bad kernel can bring down.
/// Kernels are timed as an exported library runs them, and all on the same inputs and outputs.
class TestBench {
public:
    explicit TestBench(MeasureTask task);
    ~TestBench();

    void prepare();
    [[nodiscard]] RunResult run(const CompiledKernel& candidate,
                                const std::optional<TimedKernel>& incumbent);
    [[nodiscard]] std::vector<LeaderTime> retime(std::span<const TimedKernel> leaders,
                                                 double budgetSeconds);

private:
    struct Instance;

    void fillTensors(const TensorValues& inputs);
    /// Unloads all kernels but `kept`.
    void keepOnly(std::span<const TimedKernel> kept);
    Instance& load(const CompiledKernel& kernel);
    void createState(Instance& instance);
    Sampler samplerOf(Instance& instance, double roughSeconds);
    double sample(Instance& instance);

    MeasureTask m_task;
    ThreadPool m_pool;
    std::vector<Block> m_blocks;
    std::vector<void*> m_tensors; ///< Into `m_blocks`, in the order of `externalTensors`.
    bool m_filled = false;
    std::optional<OutputCheck> m_check;
    std::vector<std::unique_ptr<Instance>> m_instances;
    const Instance* m_warm = nullptr; ///< The kernel whose data the caches hold.
};

} // namespace hone
