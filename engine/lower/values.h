#pragma once
#include "engine/lower/loop_ir.h"

// The translation of a stage's expressions into values of the loop IR, for both loop builders.
namespace hone::loop {

/// The point of a stage at which an expression is wanted.
struct Placement {
    Ranges ranges; ///< Of the kernel's variables.
    /// An index that a condition tests, in terms of those variables.
    std::function<Index(const Index&)> condition;
    /// The `access` that a read becomes.
    std::function<Expr(const Expr&)> load;
    /// An index that is used as a value, likewise.
    std::function<Index(const Index&)> value;
    bool inVector = false; ///< Whether `laneVariable` takes several values.
};

/// `expr` as a value whose Reads name stages. Conditions that the ranges settle are gone, and so
/// are reads of tables at known places. The result is empty if it is a product with an absent
/// entry of a sparse table.
[[nodiscard]] Expr lowerValue(const Program& program, const Expr& expr, const Placement& at);

/// Drops the `guards` that are never negative. False if one of them always is.
[[nodiscard]] bool settle(std::vector<Index>& guards, Ranges ranges);

/// A Read of `array` under those of `guards` that may fail; empty if one of them always does.
[[nodiscard]] Expr access(int array, ScalarType type, Index offset, std::vector<Index> guards,
                          double outside, Ranges ranges);

/// Adds `body` to `out`, to run where none of `conditions` is negative.
void emitIf(std::vector<Index> conditions, Block body, Ranges ranges, Block& out);

/// Whether all lanes of a vector hold the same value.
[[nodiscard]] bool isUniform(const Expr& value);

} // namespace hone::loop
