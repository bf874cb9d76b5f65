#pragma once
#include "engine/backend/backend.h"
#include "engine/ir/linked_listing.h"

namespace hone {

inline constexpr std::string_view defaultKernelSymbol = "hone_kernel";

/// An ELF object, position-independent unless Thumb, with the calling convention of
/// resources/runtime/hone_kernel.h. Throws Error if the schedule cannot be lowered or its code
/// would be too large.
[[nodiscard]] CompiledKernel compileForCpu(const Program& scheduled, const Target& target,
                                           std::string_view symbol = defaultKernelSymbol);

/// A kernel whose machine code says where it comes from. It has the instructions that
/// `compileForCpu` makes, except that no tile function serves two stages.
struct AnnotatedKernel {
    // Both are in bytes from the start of `code`, in that order, and leave `end` out.
    struct Function {
        std::string name;
        Int begin = 0;
        Int end = 0;
    };
    struct Range {
        Int begin = 0;
        Int end = 0;
        CodePlace place;
    };

    CompiledKernel kernel; ///< With the default symbol.
    std::string code;      ///< The object's one section of code, before it is linked.
    std::vector<Function> functions;
    std::vector<Range> ranges;

    /// The place of the instruction at `offset` in `code`; one without a stage if there is none.
    [[nodiscard]] CodePlace placeAt(Int offset) const;
};

/// Throws as `compileForCpu` does.
[[nodiscard]] AnnotatedKernel compileAnnotated(const Program& scheduled, const Target& target);

enum class Listing : std::uint8_t { Loops, LoopsWithMath, LlvmIr, Assembly };

/// The kernel that `compileForCpu` would make, as text.
[[nodiscard]] std::string listingOf(const Program& scheduled, const Target& target, Listing listing,
                                    std::string_view symbol = defaultKernelSymbol);

/// The same for the kernel that `compileAnnotated` would make, with the place of each line.
[[nodiscard]] LinkedListing linkedListingOf(const Program& scheduled, const Target& target,
                                            Listing listing);

/// How many bytes at the start of the kernel's persistent memory only `prepare` needs.
[[nodiscard]] Int spentBytesOf(const Program& scheduled, const Target& target);

} // namespace hone
