#pragma once
#include "engine/frontend/onnx/graph.h"

#include <filesystem>

namespace hone::onnx {

/// The model's graph, with its own functions inlined and its nodes sorted.
/// Throws Error, which says what the file is instead, if it is no whole and valid model.
[[nodiscard]] Graph readGraph(const std::filesystem::path& path);

} // namespace hone::onnx
