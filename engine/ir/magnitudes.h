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

} // namespace hone
