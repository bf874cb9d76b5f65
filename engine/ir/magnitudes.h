#pragma once
#include "engine/ir/program.h"

// What the form of a value says about its size, whatever the inputs are.
namespace hone {

/// Whether `total` sums exp(x - top), where top is the largest x. It is then NaN, or at least 1 and
/// at most its number of terms.
[[nodiscard]] bool isSoftmaxTotal(const Program& program, const Stage& total);

/// Whether `value` is a square root or reads one, or reads a softmax's total. Such a number is
/// rounded already, and its reciprocal neither overflows nor underflows.
[[nodiscard]] bool isNormaliser(const Program& program, const Expr& value);

/// Whether `program` casts a float to an integer, or has floor, ceil or round. The last bit of a
/// quotient may then be worth a whole unit, so no division takes a shortcut.
[[nodiscard]] bool needsExactQuotients(const Program& program);

/// Whether `value` is made of axes and integers alone, and may leave i32 over these `ranges`.
[[nodiscard]] bool mayLeaveI32(const Expr& value, Ranges ranges);

} // namespace hone
