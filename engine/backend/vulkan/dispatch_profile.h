#pragma once
#include "engine/backend/kernel_profile.h"
#include "engine/backend/vulkan/device_kernel.h"

namespace hone {

/// The dispatches of a run, with the occupancy that the analytic model's registers give.
[[nodiscard]] KernelProfile inspectDispatches(const Program& scheduled, const Target& target);

/// The same with their times, and with what the driver tells. `code` is that of `scheduled`.
[[nodiscard]] KernelProfile profileDispatches(const Program& scheduled, VulkanDevice& device,
                                              DeviceKernel& code);

} // namespace hone
