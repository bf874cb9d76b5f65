#include "engine/backend/vulkan/vulkan_device.h"

#include "engine/backend/host.h"
#include "engine/lower/gpu/kernel.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone {
namespace {

/// Each part is zero unless the device has its extension.
struct DeviceProperties {
    DeviceProperties(const hone_gpu& gpu, VkPhysicalDevice device) {
        const auto ask = [&](auto& part, VkStructureType type, const char* extension) {
            if (extension != nullptr && !hone_gpu_offers(&gpu, device, extension))
                return;
            part.sType = type;
            VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &part};
            gpu.vkGetPhysicalDeviceProperties2(device, &all);
        };
        gpu.vkGetPhysicalDeviceProperties(device, &core);
        gpu.vkGetPhysicalDeviceFeatures(device, &features);
        ask(subgroup, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, nullptr);
        ask(memory, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES, nullptr);
        ask(driver, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
            VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME);
        ask(sizes, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES,
            VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
        ask(nvidia, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV,
            VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME);
        ask(amd, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD,
            VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME);
    }

    [[nodiscard]] bool subgroupsCan(VkSubgroupFeatureFlags operations) const {
        operations |= VK_SUBGROUP_FEATURE_BASIC_BIT;
        return (subgroup.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
               (subgroup.supportedOperations & operations) == operations;
    }

    /// Each buffer is one allocation, which also holds the check's canaries and the driver's
    /// padding.
    [[nodiscard]] Int longestBuffer() const {
        constexpr VkDeviceSize margin = 1 << 20;
        return static_cast<Int>(std::min<VkDeviceSize>(core.limits.maxStorageBufferRange,
                                                       memory.maxMemoryAllocationSize - margin));
    }

    [[nodiscard]] std::string driverText() const {
        if (driver.driverName[0] == '\0')
            return fmt::format("driver {:#x}", core.driverVersion);
        if (driver.driverInfo[0] == '\0')
            return fmt::format("{} {:#x}", driver.driverName, core.driverVersion);
        if (std::string_view(core.deviceName).starts_with(driver.driverName))
            return driver.driverInfo;
        return fmt::format("{} {}", driver.driverName, driver.driverInfo);
    }

    VkPhysicalDeviceProperties core{};
    VkPhysicalDeviceFeatures features{};
    VkPhysicalDeviceSubgroupProperties subgroup{};
    VkPhysicalDeviceMaintenance3Properties memory{};
    VkPhysicalDeviceDriverProperties driver{};
    VkPhysicalDeviceSubgroupSizeControlProperties sizes{};
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{};
    VkPhysicalDeviceShaderCoreProperties2AMD amd{};
};

GpuKind kindOfDevice(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return GpuKind::Discrete;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return GpuKind::Integrated;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return GpuKind::Software;
    default:
        return GpuKind::Other;
    }
}

Target targetOfDevice(const DeviceProperties& device, int index) {
    const VkPhysicalDeviceLimits& limits = device.core.limits;
    const Int subgroup = std::max(device.subgroup.subgroupSize, 1U);
    const bool sizeVaries = device.sizes.minSubgroupSize > 0;
    Gpu gpu{
        .driver = device.driverText(),
        .index = index,
        .kind = kindOfDevice(device.core.deviceType),
        .vendorId = device.core.vendorID,
        .deviceId = device.core.deviceID,
        .sharedBytes = limits.maxComputeSharedMemorySize,
        .invocations = limits.maxComputeWorkGroupInvocations,
        .bufferBytes = device.longestBuffer(),
        .storageBuffers = std::min(limits.maxPerStageDescriptorStorageBuffers,
                                   limits.maxDescriptorSetStorageBuffers),
        .subgroupSize = subgroup,
        .leastSubgroupSize = sizeVaries ? device.sizes.minSubgroupSize : subgroup,
        .mostSubgroupSize = sizeVaries ? device.sizes.maxSubgroupSize : subgroup,
        .subgroupArithmetic = device.subgroupsCan(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT),
        .subgroupShuffle = device.subgroupsCan(VK_SUBGROUP_FEATURE_SHUFFLE_BIT),
        .f64 = device.features.shaderFloat64 == VK_TRUE,
        .i64 = device.features.shaderInt64 == VK_TRUE,
        .loopLimit = device.driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE ? lavapipeLoopLimit
                                                                          : gpu::watchdogLoopLimit,
        .computeUnits = std::max(device.nvidia.shaderSMCount, device.amd.activeComputeUnitCount)};
    std::ranges::copy(limits.maxComputeWorkGroupSize, gpu.workgroupSize.begin());
    std::ranges::copy(limits.maxComputeWorkGroupCount, gpu.workgroupCount.begin());
    if (gpu.kind == GpuKind::Software)
        gpu.computeUnits = availableCores();
    return gpuTarget(device.core.deviceName, std::move(gpu));
}

} // namespace

DeviceList::DeviceList(const hone_gpu& gpu) : handles(HONE_MOST_DEVICES) {
    handles.resize(hone_gpu_list(&gpu, handles.data()));
    for (VkPhysicalDevice device : handles)
        targets.push_back(targetOfDevice(DeviceProperties(gpu, device), countOf(targets)));
}

} // namespace hone
