#pragma once
#include <llvm/IR/IRBuilder.h>

// Branch-free functions of f32 or f64 scalars and vectors, with the C library's answers for zeros,
// infinities and NaN. tst_vector_math bounds their errors.
namespace hone::cpu {

[[nodiscard]] llvm::Value* emitExp(llvm::IRBuilder<>& ir, llvm::Value* x);
[[nodiscard]] llvm::Value* emitLog(llvm::IRBuilder<>& ir, llvm::Value* x);
[[nodiscard]] llvm::Value* emitTanh(llvm::IRBuilder<>& ir, llvm::Value* x);
[[nodiscard]] llvm::Value* emitErf(llvm::IRBuilder<>& ir, llvm::Value* x);
/// For a processor without the instruction, where LLVM would call the C library.
[[nodiscard]] llvm::Value* emitSqrt(llvm::IRBuilder<>& ir, llvm::Value* x);

/// The larger or smaller operand, or NaN if either is.
[[nodiscard]] llvm::Value* emitExtremum(llvm::IRBuilder<>& ir, llvm::Value* a, llvm::Value* b,
                                        bool larger);

} // namespace hone::cpu
