#pragma once
/// How much of ONNX Hone knows.
#include "engine/frontend/onnx/graph.h"

namespace hone::onnx {

inline constexpr Int newestOpset = 29;

/// The attributes of a node that no opset up to `newestOpset` gives its operator, or not with such
/// a value. None for an operator that is custom or has no shape rule.
[[nodiscard]] std::vector<std::string> unknownAttributes(const Node& node);

} // namespace hone::onnx
