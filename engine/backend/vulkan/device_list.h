#pragma once
#include "engine/target/target.h"
#include "resources/runtime/hone_gpu.h"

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

} // namespace hone
