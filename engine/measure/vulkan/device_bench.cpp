#include "engine/measure/vulkan/device_bench.h"

#include "engine/backend/vulkan/packed_shaders.h"
#include "engine/measure/kernel_memory.h"
#include "engine/measure/timing.h"

#include <algorithm>
#include <cmath>

namespace hone {

DeviceBench::DeviceBench(MeasureTask task, VulkanDevice& device)
    : m_task(std::move(task)), m_device(device), m_stages(externalTensors(m_task.workload)) {
    for (const int number : m_stages) {
        const Stage& stage = m_task.workload[number];
        m_tensors.emplace_back(device, "'" + stage.name + "'", tensorBytes(stage));
    }
}

void DeviceBench::prepare() {
    if (!m_expected.empty())
        return;
    Reference reference = computeReference(m_task);
    setInputs(reference.inputs);
    m_expected = std::move(reference.outputs);
}

void DeviceBench::fillInputs() {
    if (m_inputs.empty())
        setInputs(drawInputs(m_task.workload, 0, m_task.inputs));
}

void DeviceBench::setInputs(const TensorValues& values) {
    keepOnly({}); // Their buffers were made from other constants.
    for (int slot = 0; slot < countOf(m_stages); ++slot)
        if (const auto given = values.find(m_stages[slot]); given != values.end())
            m_inputs[slot] = bytesOfValues(m_task.workload[m_stages[slot]].type, given->second,
                                           m_tensors[slot].bytes());
    restoreInputs();
}

void DeviceBench::restoreInputs() {
    for (const auto& [slot, bytes] : m_inputs) {
        m_tensors[slot].poison();
        m_tensors[slot].upload(bytes.data());
    }
}

void DeviceBench::keepOnly(std::span<const TimedKernel> kept) {
    m_sampled = nullptr;
    m_loaded.remove_if([&](const Loaded& loaded) {
        return std::ranges::find(kept, loaded.kernel, &TimedKernel::kernel) == kept.end();
    });
}

DeviceBench::Loaded& DeviceBench::load(const CompiledKernel& kernel) {
    if (const auto known = std::ranges::find(m_loaded, kernel, &Loaded::kernel);
        known != m_loaded.end())
        return *known;
    const CompiledShaders compiled = unpackShaders(kernel);
    // A device cannot guard a page as a processor does.
    for (const Dispatch& dispatch : allDispatches(compiled.shaders))
        for (const ShaderBinding& binding : dispatch.bindings)
            if (binding.written && m_inputs.contains(binding.buffer))
                throw Error("the kernel writes to its input '" +
                            m_task.workload[m_stages[binding.buffer]].name + "'");
    return m_loaded.emplace_back(kernel, compiled, *this);
}

Bench::Checked DeviceBench::check(const CompiledKernel& kernel) {
    Loaded& loaded = load(kernel);
    for (int slot = 0; slot < countOf(m_tensors); ++slot)
        if (!m_inputs.contains(slot))
            m_tensors[slot].poison();
    loaded.code.run(); // Its time may hold the driver's compilation.
    loaded.hasRun = true;
    if (std::string fault = faultAfter(loaded); !fault.empty())
        return {std::move(fault)};
    // A GPU lowers its clock while the host compiles and compares.
    constexpr double clockRiseSeconds = 0.03;
    for (double spent = 0; !isSoftwareDriver(m_task.target) && spent < clockRiseSeconds;)
        spent += secondsOf([&] { std::ignore = loaded.code.run(); });
    return {.seconds = loaded.code.run()};
}

std::string DeviceBench::faultAfter(const Loaded& loaded) {
    std::string fault = m_device.takeComplaints();
    if (fault.empty())
        fault = loaded.code.damage();
    for (int slot = 0; slot < countOf(m_stages) && fault.empty(); ++slot) {
        const auto expected = m_expected.find(m_stages[slot]);
        if (expected == m_expected.end())
            continue;
        m_output.resize(m_tensors[slot].bytes());
        m_tensors[slot].download(m_output.data());
        fault = expected->second.mismatch(
            m_output.data(),
            m_task.tolerance.value_or(defaultTolerance(m_task.workload[m_stages[slot]].type)));
    }
    // What one kernel has spoilt must not fail the next.
    if (!fault.empty())
        restoreInputs();
    return fault;
}

Sampler DeviceBench::samplerOf(const CompiledKernel& kernel, double roughSeconds) {
    Loaded& loaded = load(kernel);
    loaded.fastestSeconds = roughSeconds;
    return [this, &loaded] { return sample(loaded); };
}

double DeviceBench::sample(Loaded& loaded) {
    constexpr double mostCalls = 256; // Recording more would take longer than running them.
    const bool warmUp =
        !loaded.hasRun || (m_sampled != &loaded && loaded.fastestSeconds < longestWarmUpSeconds);
    const double calls = std::clamp(sampleSeconds / loaded.fastestSeconds, 1.0, mostCalls);
    const double seconds = loaded.code.run(std::lround(calls), warmUp);
    loaded.hasRun = true;
    loaded.fastestSeconds = std::min(loaded.fastestSeconds, seconds);
    m_sampled = &loaded;
    return seconds;
}

std::string DeviceBench::mismatchAfterSampling(const CompiledKernel& kernel) {
    return m_sampled != nullptr && m_sampled->kernel == kernel ? faultAfter(*m_sampled) : "";
}

} // namespace hone
