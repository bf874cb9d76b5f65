#pragma once
#include "engine/ir/program.h"

#include <set>

namespace hone::glsl {

/// "float" or "double"; with a `width` above 1, the vector of so many.
[[nodiscard]] std::string typeName(ScalarType type, Int width = 1);

/// Exactly `value` rounded to `type`, infinities and NaN included.
[[nodiscard]] std::string numberText(double value, ScalarType type);

/// The name of the function that computes `op`, which is Divide or what the language writes as a
/// call.
[[nodiscard]] std::string functionName(Op op);

/// The definitions that the functions of `ops` need. GLSL's own are too inexact, lack f64, and
/// leave infinities and NaN undefined.
[[nodiscard]] std::string functionDefinitions(const std::set<Op>& ops, ScalarType type);

} // namespace hone::glsl
