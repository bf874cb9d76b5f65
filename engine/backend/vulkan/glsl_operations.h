#pragma once
#include "engine/lower/gpu/kernel.h"

namespace hone::glsl {

/// "float", "double" and so on, or the vector type if `width` is above 1.
[[nodiscard]] std::string typeName(ScalarType type, Int width = 1);

/// Exactly `value` rounded to `type`, infinities and NaN included.
[[nodiscard]] std::string numberText(double value, ScalarType type);

/// GLSL's own operator or function for `node`, applied to `operands`.
[[nodiscard]] std::string operationText(const Node& node, const std::vector<std::string>& operands);

/// Gives `kernel` routines for the transcendental functions. GLSL's own are too inexact, lack f64,
/// and leave infinities and NaN undefined.
void expandMath(gpu::Kernel& kernel);

/// The name of the function that a shader defines for `op`, which is Max, Min, Divide or that of a
/// routine.
[[nodiscard]] std::string functionName(Op op);

/// The definitions of the functions that `kernel`'s operations need.
[[nodiscard]] std::string functionDefinitions(const gpu::Kernel& kernel, bool exactQuotients);

} // namespace hone::glsl
