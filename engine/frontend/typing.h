#pragma once
#include "engine/ir/program.h"

// The types of the language's values: what reads give, promotion, literals and casts.
//
// A number in the text has no type of its own, and neither has what is made of such numbers alone.
// These values are loose until they meet a typed one. No Expr that `settled` returns is loose.
// Functions throw Error without a place.
namespace hone::language {

[[nodiscard]] Expr wholeNumber(Int value);
/// One beyond 64 bits, which only a float may meet.
[[nodiscard]] Expr hugeWholeNumber(double value);
[[nodiscard]] Expr realNumber(double value);
/// The value of a constant, if `value` is one.
[[nodiscard]] std::optional<Exact> numberIn(const Expr& value);

/// `op` on operands that are first brought to one type. Constants are folded. Loose values that
/// are compared get `usual`, as in `settled`.
[[nodiscard]] Expr typedOperation(Op op, std::vector<Expr> operands, ScalarType usual);

/// A read of an element, or a cast to a narrow type, as a value to compute with.
[[nodiscard]] Expr promotedValue(const Expr& stored);
/// `pow(base, exponent)`. A small whole or half exponent becomes products and a square root.
[[nodiscard]] Expr powerValue(const Expr& base, const Expr& exponent, ScalarType usual);
/// The value of `read`, which has no `else`, or the constant `outside` where it leaves its tensor.
/// `ranges` are those of the axes.
[[nodiscard]] Expr readOrElse(const Program& program, const Expr& read, const Expr& outside,
                              Ranges ranges);

/// `value` with a type, ready to be cast to `type`.
[[nodiscard]] Expr castOperand(ScalarType type, const Expr& value, ScalarType usual);
/// The value of the cast that the text writes as `type(value)`.
[[nodiscard]] Expr castValue(ScalarType type, const Expr& value, ScalarType usual);

/// `value`, in `usual` if it is loose. A fraction takes f32 if `usual` is an integer type.
[[nodiscard]] Expr settled(const Expr& value, ScalarType usual);
/// The `usual` type of a statement that reads tensors of `types`: the widest float, or else the
/// widest integer, or else f32.
[[nodiscard]] ScalarType usualType(std::span<const ScalarType> types);

} // namespace hone::language
