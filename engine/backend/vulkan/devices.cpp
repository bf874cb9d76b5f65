#include "engine/backend/vulkan/devices.h"

#include "engine/backend/cpu/host.h"
#include "engine/backend/vulkan/device_list.h"
#include "engine/target/target_json.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone {

const std::vector<Target>& vulkanTargets() {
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

Target vulkanTarget(std::optional<int> index) {
    const std::vector<Target>& devices = vulkanTargets();
    if (devices.empty())
        throw whyNoVulkan();
    if (!index)
        return preferredDevice(devices);
    if (*index >= 0 && *index < countOf(devices))
        return devices[*index];
    std::string known;
    for (const Target& device : devices)
        known += fmt::format("{}{} ({})", known.empty() ? "" : ", ", targetArgument(device),
                             device.model);
    throw Error(fmt::format("this machine has no device vulkan:{}", *index), "it has " + known);
}

std::optional<int> indexOfSameDevice(const std::vector<Target>& devices, const Target& wanted) {
    std::optional<int> found;
    for (int index = 0; index < countOf(devices); ++index)
        if (identityOf(devices[index]) == identityOf(wanted) &&
            (!found || index == wanted.gpu->index))
            found = index;
    return found;
}

const Target& preferredDevice(const std::vector<Target>& devices) {
    return *std::ranges::min_element(devices, {},
                                     [](const Target& device) { return device.gpu->kind; });
}

std::string targetArgument(const Target& target) {
    if (!target.gpu)
        return "cpu";
    return fmt::format("vulkan:{}",
                       indexOfSameDevice(vulkanTargets(), target).value_or(target.gpu->index));
}

bool isOfThisMachine(const Target& target) {
    if (target.gpu)
        return indexOfSameDevice(vulkanTargets(), target).has_value();
    Target host = hostTarget(target.threads);
    host.cold = target.cold;
    return identityOf(host) == identityOf(target);
}

} // namespace hone
