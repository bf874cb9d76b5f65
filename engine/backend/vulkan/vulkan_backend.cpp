#include "engine/backend/vulkan/device_kernel.h"
#include "engine/backend/vulkan/dispatch_profile.h"
#include "engine/backend/vulkan/shader_listings.h"
#include "engine/measure/bench.h"
#include "engine/support/units.h"

#include <fmt/core.h>

namespace hone {
namespace {

/// The devices with Vulkan 1.1. None if there is no loader or driver.
std::vector<Target> vulkanTargets() {
    static const std::vector<Target> targets = [] {
        hone_gpu gpu{};
        std::vector<Target> found;
        if (hone_gpu_start(&gpu, nullptr) == VK_SUCCESS)
            found = DeviceList(gpu).targets;
        hone_gpu_close(&gpu);
        return found;
    }();
    return targets;
}

Error whyNoVulkan() {
    if (hone_gpu_loader() == nullptr)
        return Error("this machine has no Vulkan loader (libvulkan.so.1)",
                     "install it and a driver; on Debian: libvulkan1, and mesa-vulkan-drivers or "
                     "nvidia-vulkan-icd");
    return Error("this machine has no device with Vulkan 1.1 or later",
                 "install your GPU's driver; on Debian: nvidia-vulkan-icd, or "
                 "mesa-vulkan-drivers for AMD, Intel and a software driver that needs no GPU");
}

void checkFitsOnDevice(const Program& workload, const Target& target) {
    for (const int number : externalTensors(workload)) {
        const Stage& tensor = workload[number];
        if (!hasType(*target.gpu, tensor.type))
            throw Error(fmt::format("'{}' is {}, which {} does not have", tensor.name,
                                    nameOf(tensor.type), target.model),
                        isFloat(tensor.type) ? "use f32, or another target"
                                             : "use i32, or another target");
        if (const Int bytes = tensorBytes(tensor); bytes > target.gpu->bufferBytes)
            throw Error(fmt::format("'{}' takes {}, and {} binds at most {} at once", tensor.name,
                                    formatBytes(static_cast<double>(bytes)), target.model,
                                    formatBytes(static_cast<double>(target.gpu->bufferBytes))),
                        "choose smaller sizes, or another target");
    }
}

std::optional<Target> sameDeviceHere(const Target& target) {
    return indexOfSameDevice(vulkanTargets(), target) ? std::optional(target) : std::nullopt;
}

CompiledKernel compileForVulkan(const Program& scheduled, const Target& target) {
    return packShaders(compileShaders(generateShaders(scheduled, target)));
}

} // namespace

void addVulkanBackend(std::vector<Backend>& all) {
    all.push_back(
        {.name = "vulkan",
         .title = "Vulkan",
         .targets = vulkanTargets,
         .whyNoTarget = whyNoVulkan,
         .checkSupports = checkFitsOnDevice,
         .standInFor = sameDeviceHere,
         .compile = compileForVulkan,
         .listings = shaderListings(),
         .printLoopIr = loopIrListing,
         .inspect = inspectDispatches,
         .makeExecutor =
             [](const MeasureTask& task) {
                 return makeDeviceExecutor(task, sharedDevice(task.target));
             },
         .probeRoof = [](const Target& target) { return probeDeviceRoof(sharedDevice(target)); },
         .mayLoseDevice = true,
         .loadSeconds = 20,
         // A device may have far less memory than its host. Its tensors are a third of this.
         .mostBenchBytes = 4e9});
}

} // namespace hone
