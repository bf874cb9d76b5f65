#include "engine/backend/vulkan/vulkan_device.h"

#include "engine/measure/timing.h"
#include "engine/support/lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <list>

namespace hone {
namespace {

VKAPI_ATTR VkBool32 VKAPI_CALL noteComplaint(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                             VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                             const VkDebugUtilsMessengerCallbackDataEXT* data,
                                             void* complaints) {
    constexpr std::size_t enoughText = 2000;
    if (auto& text = *static_cast<std::string*>(complaints); text.size() < enoughText)
        text += fmt::format("{}\n", data->pMessage);
    return VK_FALSE;
}

} // namespace

void checkVulkan(VkResult result, const std::string& attempt) {
    const std::string cannot = "cannot " + attempt + ": ";
    switch (result) {
    case VK_SUCCESS:
        return;
    case VK_ERROR_DEVICE_LOST:
        throw DeviceLost(cannot + "the device was lost");
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
        throw Error(cannot + "the device is out of memory");
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        throw Error(cannot + "the driver is out of memory");
    case VK_ERROR_INCOMPATIBLE_DRIVER:
        throw Error(cannot + "there is no loader or driver for Vulkan 1.1");
    case VK_ERROR_LAYER_NOT_PRESENT:
        throw Error(cannot + "the validation layer is not installed",
                    "on Debian, install vulkan-validationlayers");
    default:
        throw Error(
            fmt::format("{}the driver reports VkResult {}", cannot, static_cast<int>(result)));
    }
}

VulkanDevice::VulkanDevice(const Target& target, bool validated) : VulkanDevice(target) {
    if (validated)
        startValidated();
    else
        checkVulkan(hone_gpu_start(&m_gpu, nullptr), "start Vulkan");
    open();
}

void VulkanDevice::startValidated() {
    const char* layer = "VK_LAYER_KHRONOS_validation";
    const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    const VkValidationFeatureEnableEXT hazards =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT features{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                           .enabledValidationFeatureCount = 1,
                                           .pEnabledValidationFeatures = &hazards};
    const VkInstanceCreateInfo extras{.pNext = &features,
                                      .enabledLayerCount = 1,
                                      .ppEnabledLayerNames = &layer,
                                      .enabledExtensionCount = extensions.size(),
                                      .ppEnabledExtensionNames = extensions.data()};
    checkVulkan(hone_gpu_start(&m_gpu, &extras), "start Vulkan");
    const VkDebugUtilsMessengerCreateInfoEXT messenger{
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = noteComplaint,
        .pUserData = &m_complaints};
    const auto create = extensionFunction<PFN_vkCreateDebugUtilsMessengerEXT>(
        m_gpu, "vkCreateDebugUtilsMessengerEXT");
    checkVulkan(create(m_gpu.handles.instance, &messenger, nullptr, &m_messenger),
                "listen to the validation layer");
}

void VulkanDevice::open() {
    const DeviceList devices(m_gpu);
    const std::optional<int> index = indexOfSameDevice(devices.targets, m_target);
    if (!index)
        throw Error("the worker's machine does not have " + describe(m_target));
    checkVulkan(hone_gpu_open(&m_gpu, devices.handles[*index]), "open " + m_target.model);

    const std::uint32_t bits = hone_gpu_timestamp_bits(&m_gpu);
    if (bits == 0)
        return;
    VkPhysicalDeviceProperties properties;
    m_gpu.vkGetPhysicalDeviceProperties(m_gpu.handles.physical_device, &properties);
    m_tickSeconds = 1e-9 * properties.limits.timestampPeriod;
    m_tickMask = ~std::uint64_t{0} >> (64 - bits);
    const VkQueryPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = mostLaps + 1};
    checkVulkan(m_gpu.vkCreateQueryPool(m_gpu.handles.device, &pool, nullptr, &m_timestamps),
                "create timestamps");
}

VulkanDevice::~VulkanDevice() {
    if (m_timestamps != VK_NULL_HANDLE)
        m_gpu.vkDestroyQueryPool(m_gpu.handles.device, m_timestamps, nullptr);
    if (m_messenger != VK_NULL_HANDLE)
        extensionFunction<PFN_vkDestroyDebugUtilsMessengerEXT>(
            m_gpu, "vkDestroyDebugUtilsMessengerEXT")(m_gpu.handles.instance, m_messenger, nullptr);
    hone_gpu_close(&m_gpu);
}

void VulkanDevice::submit(const Recorder& record) {
    checkVulkan(hone_gpu_begin(&m_gpu), "record commands");
    record(m_gpu.commands);
    checkVulkan(hone_gpu_finish(&m_gpu), "run the kernel");
}

double VulkanDevice::time(const Recorder& warmUp, const Recorder& timed) {
    return timeLaps(warmUp, {&timed, 1}).front();
}

std::vector<double> VulkanDevice::timeLaps(const Recorder& warmUp, std::span<const Recorder> laps) {
    if (m_timestamps == VK_NULL_HANDLE) {
        if (warmUp)
            submit(warmUp);
        return listOf(laps, [&](const Recorder& lap) { return secondsOf([&] { submit(lap); }); });
    }
    const auto count = static_cast<std::uint32_t>(laps.size() + 1);
    submit([&](VkCommandBuffer commands) {
        m_gpu.vkCmdResetQueryPool(commands, m_timestamps, 0, count);
        if (warmUp)
            warmUp(commands);
        for (std::uint32_t query = 0; query < count; ++query) {
            if (query > 0)
                laps[query - 1](commands);
            // At this stage, each is written once all commands before it are done.
            m_gpu.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, m_timestamps,
                                      query);
        }
    });
    std::vector<std::uint64_t> ticks(count);
    checkVulkan(m_gpu.vkGetQueryPoolResults(m_gpu.handles.device, m_timestamps, 0, count,
                                            count * sizeof ticks[0], ticks.data(), sizeof ticks[0],
                                            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                "read timestamps");
    return listOf(numbersBetween(0, countOf(laps)), [&](int lap) {
        const std::uint64_t passed = (ticks[lap + 1] - ticks[lap]) & m_tickMask;
        return std::max(static_cast<double>(passed) * m_tickSeconds, 1e-9);
    });
}

VulkanDevice& sharedDevice(const Target& target) {
    // Not destroyed at exit, when the driver's own destructors may already have run.
    static auto& devices = *new std::list<VulkanDevice>;
    if (const auto open = std::ranges::find(devices, target, &VulkanDevice::target);
        open != devices.end())
        return *open;
    const char* validate = std::getenv("HONE_VULKAN_VALIDATE");
    return devices.emplace_back(target, validate != nullptr && std::string_view(validate) == "1");
}

} // namespace hone
