#pragma once
#include <llvm-c/Error.h>

#include <string>

namespace hone::cpu {

/// Registers LLVM's x86, AArch64 and ARM back ends, once.
void initializeLlvm();

/// Throws Error, as "`action`: LLVM's message", if there is an `error`.
void check(LLVMErrorRef error, const std::string& action);

} // namespace hone::cpu
