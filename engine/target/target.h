#pragma once
#include "engine/support/arithmetic.h"
#include "engine/target/gpu.h"

#include <optional>
#include <string>
#include <string_view>

namespace hone {

/// Thumb is that of Cortex-M microcontrollers, whose registers hold one number each.
enum class InstructionSet : std::uint8_t { Sse2, Avx2, Avx512, Neon, Thumb };

/// A CPU or GPU, and the way kernels run on it. Times of different targets are never ranked
/// together.
struct Target {
    std::string model;  ///< For people: "AMD EPYC 7763".
    std::string triple; ///< LLVM's triple, processor name and "+a,-b" feature list.
    std::string cpu;
    std::string features;
    InstructionSet instructionSet = InstructionSet::Avx2;
    int vectorBytes = 32;
    int vectorRegisters = 16;
    Int l1Bytes = Int{32} << 10; ///< Data caches; L1 and L2 are one core's.
    Int l2Bytes = Int{512} << 10;
    Int l3Bytes = Int{8} << 20;
    int threads = 1;
    bool cold = false; ///< Caches are flushed before each timed call.
    /// With one, `model` is its name and the members that describe a CPU keep their defaults.
    std::optional<Gpu> gpu;

    bool operator==(const Target&) const = default;
};

/// A typical processor with `instructionSet`, for code that is not built for this machine.
[[nodiscard]] Target genericTarget(InstructionSet instructionSet, int threads = 1);

[[nodiscard]] Target gpuTarget(std::string name, Gpu gpu);

/// Whether it is a Vulkan driver that runs on the CPU, which must be said wherever its times are.
[[nodiscard]] bool isSoftwareDriver(const Target& target);

/// Whether `target.features` has this entry, such as "-avx512f".
[[nodiscard]] bool listsFeature(const Target& target, std::string_view entry);

/// "sse2", "avx2", "avx512", "neon" or "thumb".
[[nodiscard]] std::string nameOf(InstructionSet instructionSet);

/// One line for people: "AMD EPYC (avx2), 2 threads", or
/// "llvmpipe (vulkan, software driver), Mesa 22.3.6".
[[nodiscard]] std::string describe(const Target& target);

} // namespace hone
