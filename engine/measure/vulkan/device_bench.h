#pragma once
#include "engine/measure/bench.h"
#include "engine/measure/reference.h"
#include "engine/measure/vulkan/device_kernel.h"

#include <list>

namespace hone {

/// The Bench of a Vulkan device. Tensors stay in its memory, so no time includes a copy.
class DeviceBench final : public Bench {
public:
    DeviceBench(MeasureTask task, VulkanDevice& device);

    void prepare() override;

private:
    struct Loaded {
        Loaded(CompiledKernel packed, const CompiledShaders& shaders, DeviceBench& bench)
            : kernel(std::move(packed)), code(bench.m_device, shaders, bench.m_tensors) {}

        CompiledKernel kernel;
        DeviceKernel code;
        bool hasRun = false;
        double fastestSeconds = 0;
    };

    void fillInputs() override;
    void keepOnly(std::span<const TimedKernel> kept) override;
    Checked check(const CompiledKernel& kernel) override;
    Sampler samplerOf(const CompiledKernel& kernel, double roughSeconds) override;
    std::string mismatchAfterSampling(const CompiledKernel& kernel) override;

    void setInputs(const TensorValues& values);
    void restoreInputs();
    [[nodiscard]] Loaded& load(const CompiledKernel& kernel);
    [[nodiscard]] double sample(Loaded& loaded);
    [[nodiscard]] std::string faultAfter(const Loaded& loaded);

    MeasureTask m_task;
    VulkanDevice& m_device;
    std::vector<int> m_stages;
    std::deque<DeviceBuffer> m_tensors;  ///< One for each of `m_stages`.
    std::map<int, std::string> m_inputs; ///< Their bytes, by place in `m_tensors`.
    std::map<int, ExpectedOutput> m_expected;
    std::string m_output; ///< Where an output is compared.
    std::list<Loaded> m_loaded;
    const Loaded* m_sampled = nullptr; ///< The latest.
};

} // namespace hone
