#pragma once
#include "engine/target/target.h"

#include <vector>

namespace hone {

/// This machine's devices with Vulkan 1.1, by index. None if it has no loader or driver.
/// The first call loads the drivers.
[[nodiscard]] const std::vector<Target>& vulkanTargets();

/// The device of that index, or without one the likely fastest: a discrete GPU before an integrated
/// one, and a software driver last. Throws Error, saying what to install, if there is none.
[[nodiscard]] Target vulkanTarget(std::optional<int> index = {});

/// Which of `devices` may be ranked with `wanted`; of several, the one with its index.
[[nodiscard]] std::optional<int> indexOfSameDevice(const std::vector<Target>& devices,
                                                   const Target& wanted);

/// Expects some devices.
[[nodiscard]] const Target& preferredDevice(const std::vector<Target>& devices);

/// What `--target` takes for it: "cpu", or "vulkan:1" with its index on this machine, if it is
/// here.
[[nodiscard]] std::string targetArgument(const Target& target);

/// Whether `target` describes this machine's CPU or one of its Vulkan devices.
[[nodiscard]] bool isOfThisMachine(const Target& target);

} // namespace hone
