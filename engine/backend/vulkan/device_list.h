#pragma once
#include "engine/target/target.h"
#include "resources/runtime/hone_gpu.h"

#include <vector>

namespace hone {

/// The devices of a started `gpu`.
struct DeviceList {
    explicit DeviceList(const hone_gpu& gpu);

    std::vector<VkPhysicalDevice> handles;
    std::vector<Target> targets; ///< One for each.
};

} // namespace hone
