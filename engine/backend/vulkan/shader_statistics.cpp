// The shaders are built once more on a device of their own, so that the device and the pipelines
// that are timed stay those of an exported library.
#include "engine/backend/vulkan/shader_statistics.h"

#include "engine/backend/vulkan/vulkan_device.h"
#include "engine/support/lists.h"
#include "engine/support/parse_whole.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace hone {
namespace {

constexpr const char* statisticsExtension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;

/// Stands in for vkCreateComputePipelines while the runtime builds a pipeline.
struct PipelineCapture {
    static inline thread_local PFN_vkCreateComputePipelines original = nullptr;
    static inline thread_local VkPipeline latest = VK_NULL_HANDLE;

    static VKAPI_ATTR VkResult VKAPI_CALL create(VkDevice device, VkPipelineCache cache,
                                                 std::uint32_t /*count*/,
                                                 const VkComputePipelineCreateInfo* info,
                                                 const VkAllocationCallbacks* allocator,
                                                 VkPipeline* pipeline) {
        VkComputePipelineCreateInfo capturing = *info;
        capturing.flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
        const VkResult result = original(device, cache, 1, &capturing, allocator, pipeline);
        latest = *pipeline;
        return result;
    }
};

VkDevice deviceWithStatistics(const hone_gpu& gpu) {
    VkPhysicalDeviceFeatures offered;
    gpu.vkGetPhysicalDeviceFeatures(gpu.handles.physical_device, &offered);
    const VkPhysicalDeviceFeatures features{.shaderFloat64 = offered.shaderFloat64};
    // Every driver with the extension has this feature.
    const VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
        .pipelineExecutableInfo = VK_TRUE};
    const std::array extensions{statisticsExtension, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME};
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = gpu.handles.queue_family,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &executables,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = gpu.preserved_widths != 0 ? 2U : 1U,
                                  .ppEnabledExtensionNames = extensions.data(),
                                  .pEnabledFeatures = &features};
    VkDevice device = VK_NULL_HANDLE;
    checkVulkan(gpu.vkCreateDevice(gpu.handles.physical_device, &info, nullptr, &device),
                "open the device for the shaders' statistics");
    return device;
}

std::string textOf(const VkPipelineExecutableStatisticKHR& statistic) {
    switch (statistic.format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
        return statistic.value.b32 != 0 ? "yes" : "no";
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR:
        return std::to_string(statistic.value.i64);
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR:
        return fmt::format("{:g}", statistic.value.f64);
    default:
        return std::to_string(statistic.value.u64);
    }
}

/// Those of the pipeline's first executable, if it has any.
ShaderStatistics statisticsOfPipeline(const hone_gpu& gpu, VkPipeline pipeline) {
    const auto list = extensionFunction<PFN_vkGetPipelineExecutablePropertiesKHR>(
        gpu, "vkGetPipelineExecutablePropertiesKHR");
    const auto query = extensionFunction<PFN_vkGetPipelineExecutableStatisticsKHR>(
        gpu, "vkGetPipelineExecutableStatisticsKHR");
    const auto check = [](VkResult result) { checkVulkan(result, "read a shader's statistics"); };
    const VkPipelineInfoKHR whole{.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR,
                                  .pipeline = pipeline};
    std::uint32_t count = 0;
    check(list(gpu.handles.device, &whole, &count, nullptr));
    if (count == 0)
        return {};
    const VkPipelineExecutableInfoKHR first{.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                            .pipeline = pipeline};
    check(query(gpu.handles.device, &first, &count, nullptr));
    std::vector<VkPipelineExecutableStatisticKHR> told(
        count, {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
    check(query(gpu.handles.device, &first, &count, told.data()));

    // The names are each driver's own: NVIDIA's, RADV's and AMD's.
    constexpr auto registerNames =
        std::to_array<std::string_view>({"Register Count", "VGPRs", "numUsedVgprs"});
    ShaderStatistics statistics;
    for (const VkPipelineExecutableStatisticKHR& statistic : told) {
        const auto& [name, value] = statistics.all.emplace_back(statistic.name, textOf(statistic));
        if (std::ranges::count(registerNames, name) > 0)
            statistics.registers = parseWhole<Int>(value);
    }
    return statistics;
}

} // namespace

std::vector<ShaderStatistics> statisticsOf(const hone_gpu& gpu,
                                           std::span<const hone_dispatch> dispatches) {
    if (!hone_gpu_offers(&gpu, gpu.handles.physical_device, statisticsExtension))
        return std::vector<ShaderStatistics>(dispatches.size());
    hone_gpu capturing = gpu;
    const std::shared_ptr<VkDevice_T> device(
        deviceWithStatistics(gpu), [&](VkDevice done) { gpu.vkDestroyDevice(done, nullptr); });
    capturing.handles.device = device.get();
    PipelineCapture::original =
        std::exchange(capturing.vkCreateComputePipelines, PipelineCapture::create);
    return listOf(dispatches, [&](const hone_dispatch& dispatch) {
        hone_pass* pass = nullptr;
        const VkResult created = hone_pass_create(&capturing, &dispatch, 1, &pass);
        const std::unique_ptr<hone_pass, void (*)(hone_pass*)> owner(pass, hone_pass_destroy);
        checkVulkan(created, "build a shader's pipeline for its statistics");
        return statisticsOfPipeline(capturing, PipelineCapture::latest);
    });
}

} // namespace hone
