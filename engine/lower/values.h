#pragma once
#include "engine/lower/context.h"

namespace hone::loop {

/// `expr` of a stage at the point `coordinates`, as a value of the loop IR whose Reads name stages.
/// Conditions that the variables' ranges settle are gone, and so are reads of tables at known
/// places. The result is empty if it is a product with an absent entry of a sparse table.
[[nodiscard]] Expr lowerValue(const Context& context, const Expr& expr,
                              std::span<const Index> coordinates);

/// Whether all lanes of a vector hold the same value.
[[nodiscard]] bool isUniform(const Expr& value);

/// Where the element of `stage` at `coordinates` lies; empty if it is known to be padding.
[[nodiscard]] Expr lowerPlace(const Context& context, int stage,
                              std::span<const Index> coordinates);

} // namespace hone::loop
