#pragma once
#include "engine/ir/program.h"
#include "engine/target/target.h"

namespace hone {

/// Machine code with the calling convention of resources/runtime/hone_kernel.h.
struct CompiledKernel {
    std::string object; ///< ELF, position-independent unless Thumb. Equal code gives equal bytes.
    Int persistentBytes = 0;
    Int scratchBytes = 0; ///< For all of the target's threads.
    /// For each of `externalTensors`: whether `compute` touches it. A constant that it does not
    /// touch is needed during `prepare` only. `prepare` touches nothing but constants.
    std::vector<bool> usedByCompute;

    bool operator==(const CompiledKernel&) const = default;
};

inline constexpr std::string_view defaultKernelSymbol = "hone_kernel";

/// Throws Error if the schedule cannot be lowered or its code would be too large.
[[nodiscard]] CompiledKernel compileForCpu(const Program& scheduled, const Target& target,
                                           std::string_view symbol = defaultKernelSymbol);

enum class Listing : std::uint8_t { Loops, LlvmIr, Assembly };

/// The same kernel as text.
[[nodiscard]] std::string listingOf(const Program& scheduled, const Target& target, Listing listing,
                                    std::string_view symbol = defaultKernelSymbol);

/// So many bytes at the start of its persistent memory are needed during `prepare` only.
[[nodiscard]] Int spentBytesOf(const Program& scheduled, const Target& target);

} // namespace hone
