#pragma once
#include "engine/frontend/onnx/shapes.h"

namespace hone::onnx {

/// Puts each node of `graph` into one of `network`'s tasks, or among its skipped nodes.
/// The network has its name and layout already.
void collectTasks(const Graph& graph, const Inference& inference, Network& network);

} // namespace hone::onnx
