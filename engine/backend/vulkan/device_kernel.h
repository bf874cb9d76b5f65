#pragma once
#include "engine/backend/vulkan/device_buffer.h"
#include "engine/backend/vulkan/spirv.h"
#include "resources/runtime/hone_pass.h"

#include <deque>
#include <memory>

namespace hone {

/// Shaders on a device, with the buffers that are their own, as an exported library holds them.
class DeviceKernel {
public:
    /// Runs the dispatches of creation. `tensors` are the first of the shaders' buffers, with the
    /// constants in place, and must outlive it. Throws Error if the shaders have other tensors.
    DeviceKernel(VulkanDevice& device, const CompiledShaders& compiled,
                 std::deque<DeviceBuffer>& tensors);

    /// The seconds of one of `calls` in a row, after an untimed one if `warmUp` is set.
    /// Some drivers compile a shader in its first call.
    double run(Int calls = 1, bool warmUp = false);

    /// For each dispatch of a run, its seconds in each of `calls` in a row.
    [[nodiscard]] std::vector<std::vector<double>> timeDispatches(Int calls) {
        return m_run->timeDispatches(calls);
    }
    [[nodiscard]] std::span<const hone_dispatch> dispatches() const { return m_run->dispatches(); }

    /// What the canaries of all its buffers show; empty if they are intact.
    [[nodiscard]] std::string damage() const;

private:
    /// Dispatches with their pipelines, tied to buffers.
    class Pass {
    public:
        Pass(VulkanDevice& device, const std::vector<Dispatch>& dispatches,
             const std::map<std::string, Spirv>& modules,
             const std::vector<DeviceBuffer*>& buffers);
        /// The seconds of `calls` in all, over as many submissions as keep each of them short.
        double run(Int calls, bool warmUp);
        [[nodiscard]] std::vector<std::vector<double>> timeDispatches(Int calls);
        [[nodiscard]] std::span<const hone_dispatch> dispatches() const { return m_dispatches; }

    private:
        VulkanDevice& m_device;
        std::deque<std::vector<std::uint32_t>> m_bufferNumbers;
        std::vector<hone_dispatch> m_dispatches;
        std::unique_ptr<hone_pass, void (*)(hone_pass*)> m_pass{nullptr, hone_pass_destroy};
        std::unique_ptr<hone_binding, void (*)(hone_binding*)> m_binding{nullptr, hone_pass_unbind};
    };

    std::deque<DeviceBuffer> m_own;
    std::vector<DeviceBuffer*> m_buffers; ///< As in `Shaders::buffers`.
    std::optional<Pass> m_run;
};

[[nodiscard]] std::unique_ptr<Executor> makeDeviceExecutor(const MeasureTask& task,
                                                           VulkanDevice& device);

/// The rates of shaders that only multiply and add, and of ones that only copy. Each is the best
/// of several samples. Without f64, that rate is 0.
[[nodiscard]] Roof probeDeviceRoof(VulkanDevice& device);

} // namespace hone
