#pragma once
/// Why a node is in no task.
#include "engine/frontend/network.h"
#include "engine/frontend/onnx/call.h"

namespace hone::onnx {

/// A reason that holds whatever the operator is: a constant result, control flow, quantisation or
/// a narrow floating type. None if there is no such reason.
[[nodiscard]] std::optional<SkippedNode> generalReason(const Call& call);

/// Why a node whose operator begins tasks cannot begin one: its types or its shapes.
[[nodiscard]] std::optional<SkippedNode> headReason(const Call& call);

/// Why any other node was left over.
[[nodiscard]] SkippedNode leftOverReason(const Call& call);

/// Each node within the subgraphs of `node`.
[[nodiscard]] std::vector<SkippedNode> innerNodes(const Node& node);

} // namespace hone::onnx
