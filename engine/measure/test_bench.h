#pragma once
#include "engine/measure/bench.h"
#include "engine/measure/kernel_memory.h"
#include "engine/measure/output_check.h"

namespace hone {

/// The Bench of the CPU.
class TestBench final : public Bench {
public:
    explicit TestBench(MeasureTask task);
    ~TestBench() override;

    void prepare() override;

private:
    struct Instance;

    void fillInputs() override;
    void keepOnly(std::span<const TimedKernel> kept) override;
    Checked check(const CompiledKernel& kernel) override;
    Sampler samplerOf(const CompiledKernel& kernel, double roughSeconds) override;
    std::string mismatchAfterSampling(const CompiledKernel& kernel) override;

    void fillTensors(const TensorValues& inputs);
    Instance& load(const CompiledKernel& kernel);
    void createState(Instance& instance);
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
