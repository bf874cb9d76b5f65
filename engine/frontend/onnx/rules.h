#pragma once
/// A rule gives the types and shapes of an operator's results, and their values where shapes can
/// depend on them. It may give fewer results than the node has.
#include "engine/frontend/onnx/call.h"

#include <functional>

namespace hone::onnx {

using Results = std::vector<Tensor>;
using Rule = std::function<Results(const Call&)>;
using Rules = std::map<std::string, Rule>;

void addArithmeticRules(Rules& rules);
void addMovementRules(Rules& rules);
void addLayerRules(Rules& rules);

/// Gives `rule` to each of the space-separated `ops`.
void addRule(Rules& rules, std::string_view ops, const Rule& rule);

/// One result with the type of the first input.
[[nodiscard]] Results shapedAs(const Call& call, Shape shape);

/// A tensor whose values, if `known` and few, are `valueAt` each position, rounded to `type`.
[[nodiscard]] Tensor tabulated(ElementType type, Shape shape, bool known,
                               const std::function<double(const Shape&)>& valueAt);

/// The element of `tensor` at the last axes of `position`; an axis of extent 1 is broadcast.
[[nodiscard]] double elementAt(const Tensor& tensor, std::span<const Int> position);

/// As NumPy does. Throws Error if the shapes do not fit.
[[nodiscard]] Shape broadcast(const Shape& a, const Shape& b);

} // namespace hone::onnx
