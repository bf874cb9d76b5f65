#pragma once
#include "engine/support/arithmetic.h"

#include <array>
#include <string>

namespace hone {

enum class GpuKind : std::uint8_t {
    Discrete,
    Integrated,
    Other,    ///< Virtual, or it does not say.
    Software, ///< A driver that runs shaders on the CPU. Its times say nothing about GPUs.
};

/// A Vulkan device, as its driver describes it. The defaults are the least that Vulkan 1.1 allows.
struct Gpu {
    std::string driver; ///< Name and version: "NVIDIA 550.54.15".
    int index = 0;      ///< Its place in the loader's list when it was described.
    GpuKind kind = GpuKind::Other;
    Int vendorId = 0; ///< The PCI vendor id.
    Int deviceId = 0;

    Int sharedBytes = 16384; ///< Per workgroup.
    Int invocations = 128;   ///< Threads per workgroup.
    std::array<Int, 3> workgroupSize{128, 128, 64};
    std::array<Int, 3> workgroupCount{65535, 65535, 65535};
    Int bufferBytes = Int{1} << 27; ///< The longest storage buffer that can be bound.
    Int storageBuffers = 4;         ///< The most that one shader may bind.

    /// The usual size. A driver may give a shader any power of two from `leastSubgroupSize` to
    /// `mostSubgroupSize`, so unless those are equal, code must be right for each.
    Int subgroupSize = 1;
    Int leastSubgroupSize = 1;
    Int mostSubgroupSize = 1;
    bool subgroupArithmetic = false; ///< Both mean support in compute shaders.
    bool subgroupShuffle = false;
    bool f64 = false;
    bool i64 = false;

    /// The limit on a thread's iterations, summed over all loops. Beyond it lavapipe silently
    /// leaves the loops, and a GPU risks its watchdog. 0 for no limit.
    Int loopLimit = 0;
    Int computeUnits = 0; ///< Multiprocessors, each of which runs whole workgroups. 0 if unknown.

    bool operator==(const Gpu&) const = default;
};

/// So many bytes are well past the caches of such a device, whose sizes Vulkan does not tell.
[[nodiscard]] constexpr Int uncachedBytesOf(GpuKind kind) {
    return Int{kind == GpuKind::Discrete ? 256 : kind == GpuKind::Software ? 4 : 64} << 20;
}

/// "discrete", "integrated", "other" or "software". Stored, so they never change.
[[nodiscard]] std::string nameOf(GpuKind kind);

} // namespace hone
