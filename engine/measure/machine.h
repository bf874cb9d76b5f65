#pragma once
#include "engine/target/target.h"

#include <vector>

namespace hone {

/// What the user asks for, before it is known of which machine.
struct TargetWish {
    bool vulkan = false;
    std::optional<int> device; ///< By default the likely fastest.
    int threads = 0;           ///< By default all that the worker may use.
    bool cold = false;
};

/// What a worker reports of itself.
struct Machine {
    std::string version;  ///< Of Hone.
    std::string compiler; ///< Equal compilers turn a schedule into the same code.
    Target cpu;           ///< Warm, with as many threads as it may use cores.
    std::vector<Target> devices;

    /// Nothing if it has no such device, or too few cores.
    [[nodiscard]] std::optional<Target> targetFor(const TargetWish& wish) const;
    /// Whether its times may be ranked with those of `target`.
    [[nodiscard]] bool has(const Target& target) const;
    /// Its CPU, or its devices, for a message.
    [[nodiscard]] std::string offer(bool vulkan) const;
};

/// Listing the devices loads their drivers.
[[nodiscard]] Machine thisMachine(bool withDevices);

} // namespace hone
