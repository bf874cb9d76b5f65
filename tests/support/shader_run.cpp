#include "tests/support/shader_run.h"

#include "engine/backend/vulkan/device_kernel.h"
#include "engine/measure/kernel_memory.h"
#include "engine/measure/machine.h"

namespace hone::test {

VulkanDevice& validatedDevice() {
    static auto& device = *new VulkanDevice(localTarget({"vulkan"}), true);
    return device;
}

ShaderRun runShaders(const Shaders& shaders, const TensorValues& inputs) {
    TensorBytes bytes;
    for (const ShaderBuffer& buffer : shaders.buffers) {
        if (const auto given = inputs.find(buffer.stage); given != inputs.end())
            bytes[buffer.stage] = bytesOfValues(buffer.type, given->second, buffer.bytes);
    }
    return runShadersOnBytes(shaders, bytes);
}

ShaderRun runShadersOnBytes(const Shaders& shaders, const TensorBytes& inputs) {
    VulkanDevice& device = validatedDevice();
    const CompiledShaders compiled = compileShaders(shaders);
    std::deque<DeviceBuffer> tensors;
    std::vector<int> outputs;
    for (const ShaderBuffer& buffer : shaders.buffers) {
        if (buffer.kind != ShaderBuffer::Kind::Tensor)
            break;
        tensors.emplace_back(device, "'" + buffer.name + "'", buffer.bytes);
        if (const auto given = inputs.find(buffer.stage); given != inputs.end())
            tensors.back().upload(given->second.data());
        else
            outputs.push_back(countOf(tensors) - 1);
    }
    DeviceKernel kernel(device, compiled, tensors);
    const auto outputsOfRun = [&] {
        kernel.run();
        std::map<int, std::string> bytes;
        for (const int number : outputs) {
            bytes[number].resize(tensors[number].bytes());
            tensors[number].download(bytes[number].data());
        }
        return bytes;
    };
    ShaderRun run;
    const std::map<int, std::string> first = outputsOfRun();
    for (const auto& [number, bytes] : first) {
        const ShaderBuffer& buffer = shaders.buffers[number];
        run.bytes[buffer.stage] = bytes;
        run.outputs[buffer.stage] =
            valuesIn(buffer.type, bytes.data(), buffer.bytes / bytesOf(buffer.type));
    }
    if (outputsOfRun() != first)
        run.fault = "a second run gave other results; ";
    run.fault += kernel.damage() + device.takeComplaints();
    return run;
}

} // namespace hone::test
