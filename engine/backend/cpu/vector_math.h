#pragma once
#include <llvm/IR/IRBuilder.h>

// Branch-free functions of f32 or f64 scalars and vectors, with the C library's answers for zeros,
// infinities and NaN. tst_special_values bounds their errors.
namespace hone::cpu {

[[nodiscard]] llvm::Value* emitExp(llvm::IRBuilder<>& ir, llvm::Value* x);
[[nodiscard]] llvm::Value* emitLog(llvm::IRBuilder<>& ir, llvm::Value* x);
[[nodiscard]] llvm::Value* emitTanh(llvm::IRBuilder<>& ir, llvm::Value* x);
[[nodiscard]] llvm::Value* emitErf(llvm::IRBuilder<>& ir, llvm::Value* x);
[[nodiscard]] llvm::Value* emitErfc(llvm::IRBuilder<>& ir, llvm::Value* x);
[[nodiscard]] llvm::Value* emitExpm1(llvm::IRBuilder<>& ir, llvm::Value* x);
[[nodiscard]] llvm::Value* emitLog1p(llvm::IRBuilder<>& ir, llvm::Value* x);
/// For a processor without the instruction, where LLVM would call the C library.
[[nodiscard]] llvm::Value* emitSqrt(llvm::IRBuilder<>& ir, llvm::Value* x);

/// x / divisor for a divisor that serves many x, at three multiplications each: LLVM moves the rest
/// out of loops. It is the nearest number to the quotient, unless that is all but a tie or close to
/// underflow, where it may be the next. Expects a processor that fuses multiplication and addition.
[[nodiscard]] llvm::Value* emitSharedQuotient(llvm::IRBuilder<>& ir, llvm::Value* x,
                                              llvm::Value* divisor);

/// The larger or smaller operand, or NaN if either is.
[[nodiscard]] llvm::Value* emitExtremum(llvm::IRBuilder<>& ir, llvm::Value* a, llvm::Value* b,
                                        bool larger);

} // namespace hone::cpu
