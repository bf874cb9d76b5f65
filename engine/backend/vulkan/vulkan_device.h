#pragma once
#include "engine/backend/backend.h"
#include "resources/runtime/hone_gpu.h"

#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace hone {

/// Mesa's software driver silently leaves a shader's loops after so many iterations in all.
inline constexpr Int lavapipeLoopLimit = 65535;

/// The devices of a started `gpu`.
struct DeviceList {
    explicit DeviceList(const hone_gpu& gpu);

    std::vector<VkPhysicalDevice> handles;
    std::vector<Target> targets; ///< One for each.
};

/// Throws Error, or DeviceLost, unless `result` is a success. `attempt` follows "cannot".
void checkVulkan(VkResult result, const std::string& attempt);

/// A function of an extension that is enabled on the started `gpu`, or on its device.
template <typename Function>
[[nodiscard]] Function extensionFunction(const hone_gpu& gpu, const char* name) {
    return reinterpret_cast<Function>(
        gpu.handles.get_instance_proc_addr(gpu.handles.instance, name));
}

/// An open device, for one thread at a time. Its functions throw as `checkVulkan` does.
class VulkanDevice {
public:
    using Recorder = std::function<void(VkCommandBuffer)>;

    /// With `validated`, the Khronos validation layer watches it, synchronisation included.
    /// Throws Error if this machine lacks the device, or that layer.
    VulkanDevice(const Target& target, bool validated);
    VulkanDevice(const VulkanDevice&) = delete;
    VulkanDevice& operator=(const VulkanDevice&) = delete;
    ~VulkanDevice();

    [[nodiscard]] const Target& target() const { return m_target; }
    [[nodiscard]] hone_gpu* gpu() { return &m_gpu; }

    /// Runs the commands after all earlier ones, and waits for them.
    void submit(const Recorder& record);
    /// Like `submit`, and returns the seconds that the device took for `timed`; never 0. If the
    /// queue has no timestamps, that is wall time. `warmUp` may be empty.
    [[nodiscard]] double time(const Recorder& warmUp, const Recorder& timed);
    /// The same for each of up to `mostLaps` recorders, which run in order.
    [[nodiscard]] std::vector<double> timeLaps(const Recorder& warmUp,
                                               std::span<const Recorder> laps);
    static constexpr std::uint32_t mostLaps = 256;

    /// What the validation layer has said since the last call.
    [[nodiscard]] std::string takeComplaints() { return std::exchange(m_complaints, {}); }

private:
    /// Once this has run, the destructor cleans up after a constructor that throws.
    explicit VulkanDevice(Target target) : m_target(std::move(target)) {}
    void startValidated();
    void open();

    Target m_target;
    hone_gpu m_gpu{};
    VkDebugUtilsMessengerEXT m_messenger = VK_NULL_HANDLE;
    VkQueryPool m_timestamps = VK_NULL_HANDLE;
    std::uint64_t m_tickMask = 0;
    double m_tickSeconds = 0;
    std::string m_complaints;
};

/// This process's one VulkanDevice for `target`, which is opened on first use and never closed.
/// It is validated if HONE_VULKAN_VALIDATE is 1.
[[nodiscard]] VulkanDevice& sharedDevice(const Target& target);

} // namespace hone
