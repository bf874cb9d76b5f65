#pragma once
#include <llvm-c/Error.h>

#include <algorithm>
#include <string>

namespace hone::cpu {

/// Registers LLVM's x86, AArch64 and ARM back ends, once.
void initializeLlvm();

/// Throws Error, as "`action`: LLVM's message", if there is an `error`.
void check(LLVMErrorRef error, const std::string& action);

/// For the lines and names that LLVM prints.
[[nodiscard]] inline bool startsWithAny(std::string_view text,
                                        std::initializer_list<const char*> starts) {
    return std::ranges::any_of(starts, [&](const char* start) { return text.starts_with(start); });
}

} // namespace hone::cpu
