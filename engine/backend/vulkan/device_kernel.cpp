#include "engine/backend/vulkan/device_kernel.h"

#include "engine/measure/kernel_memory.h"
#include "engine/support/lists.h"

namespace hone {

DeviceKernel::Pass::Pass(VulkanDevice& device, const std::vector<Dispatch>& dispatches,
                         const std::map<std::string, Spirv>& modules,
                         const std::vector<DeviceBuffer*>& buffers)
    : m_device(device) {
    for (const Dispatch& dispatch : dispatches) {
        std::vector<std::uint32_t>& numbers = m_bufferNumbers.emplace_back();
        for (const ShaderBinding& binding : dispatch.bindings) {
            if (binding.buffer < 0 || binding.buffer >= countOf(buffers))
                throw Error("a shader binds a buffer that does not exist");
            numbers.push_back(binding.buffer);
        }
        const Spirv& module = modules.at(dispatch.name);
        m_dispatches.push_back({.code = module.data(),
                                .code_bytes = module.size() * sizeof module[0],
                                .operations = dispatch.operations,
                                .binding_count = static_cast<std::uint32_t>(numbers.size()),
                                .buffers = numbers.data()});
        std::ranges::copy(dispatch.grid, m_dispatches.back().grid);
    }
    hone_pass* pass = nullptr;
    const VkResult created =
        hone_pass_create(device.gpu(), m_dispatches.data(), m_dispatches.size(), &pass);
    m_pass.reset(pass);
    checkVulkan(created, "build the shaders' pipelines");

    std::vector<VkDescriptorBufferInfo> places;
    for (const DeviceBuffer* buffer : buffers)
        places.push_back(buffer->binding());
    hone_binding* binding = nullptr;
    const VkResult bound = hone_pass_bind(pass, places.data(), &binding);
    m_binding.reset(binding);
    checkVulkan(bound, "bind the shaders' buffers");
}

double DeviceKernel::Pass::run(Int calls, bool warmUp) {
    const auto next = [&](Int count, hone_part last) {
        return hone_pass_next(m_pass.get(), count, last);
    };
    // A device may idle between submissions, so the warm-up and the calls share one if they fit.
    VulkanDevice::Recorder before;
    if (const hone_part all = next(calls + 1, {});
        warmUp && all.count == (calls + 1) * m_dispatches.size())
        before = [&](VkCommandBuffer commands) { hone_pass_record(m_binding.get(), commands); };
    else if (warmUp)
        run(1, false);
    double total = 0;
    for (hone_part part = next(calls, {}); part.count > 0; part = next(calls, part)) {
        const double seconds =
            m_device.time(std::exchange(before, nullptr), [&](VkCommandBuffer commands) {
                hone_pass_record_part(m_binding.get(), part, commands);
            });
        hone_pass_learn(m_pass.get(), part, seconds);
        total += seconds;
    }
    return total;
}

std::vector<std::vector<double>> DeviceKernel::Pass::timeDispatches(Int calls) {
    const std::size_t count = m_dispatches.size();
    std::vector seconds(count, std::vector<double>(calls));
    for (hone_part part{}; (part = hone_pass_next(m_pass.get(), calls, part)).count > 0;) {
        part.count = std::min<std::uint64_t>(part.count, VulkanDevice::mostLaps);
        std::vector<VulkanDevice::Recorder> laps;
        for (std::uint64_t lap = 0; lap < part.count; ++lap) {
            const hone_part one{part.first + lap, 1, part.first_workgroup, part.workgroups};
            laps.emplace_back([this, one](VkCommandBuffer commands) {
                hone_pass_record_part(m_binding.get(), one, commands);
            });
        }
        const std::vector<double> times = m_device.timeLaps({}, laps);
        for (std::uint64_t lap = 0; lap < part.count; ++lap)
            seconds[(part.first + lap) % count][(part.first + lap) / count] += times[lap];
        hone_pass_learn(m_pass.get(), part, sumOver(times, std::identity()));
    }
    return seconds;
}

DeviceKernel::DeviceKernel(VulkanDevice& device, const CompiledShaders& compiled,
                           std::deque<DeviceBuffer>& tensors) {
    using Kind = ShaderBuffer::Kind;
    const Shaders& shaders = compiled.shaders;
    std::vector<DeviceBuffer*> scratch;
    for (const ShaderBuffer& buffer : shaders.buffers) {
        const std::size_t number = m_buffers.size();
        if ((buffer.kind == Kind::Tensor) != (number < tensors.size()) ||
            (buffer.kind == Kind::Tensor && buffer.bytes != tensors[number].bytes()))
            throw Error("the kernel was built for another workload");
        m_buffers.push_back(
            buffer.kind == Kind::Tensor
                ? &tensors[number]
                : &m_own.emplace_back(device, "'" + buffer.name + "'", buffer.bytes));
        if (buffer.kind == Kind::Scratch)
            scratch.push_back(m_buffers.back());
        if (buffer.kind == Kind::Table)
            m_buffers.back()->upload(
                bytesOfValues(buffer.type, buffer.values, buffer.bytes).data());
    }
    if (!shaders.creation.empty()) {
        Pass(device, shaders.creation, compiled.modules, m_buffers).run(1, false);
        for (DeviceBuffer* buffer : scratch)
            if (buffer->damage().empty())
                buffer->poison();
    }
    m_run.emplace(device, shaders.run, compiled.modules, m_buffers);
}

double DeviceKernel::run(Int calls, bool warmUp) {
    return m_run->run(calls, warmUp) / static_cast<double>(calls);
}

std::string DeviceKernel::damage() const {
    for (const DeviceBuffer* buffer : m_buffers)
        if (std::string fault = buffer->damage(); !fault.empty())
            return fault;
    return {};
}

} // namespace hone
