#pragma once
/// Making ONNX files, and reading the numbers that the importer leaves in them.
#include "engine/frontend/onnx/graph.h"

#include <filesystem>

namespace hone::test {

using ModelTensors = std::map<std::string, onnx::Tensor>;

/// The file of a graph in ONNX's textual syntax, followed by any functions. An input whose name
/// begins with "w" becomes a weight in an external file that does not exist. Each node is named
/// after its first output.
[[nodiscard]] std::string modelBytes(const std::string& graph, int opset = 17);

/// The same model, with its first input passed through an Einsum that copies it.
[[nodiscard]] std::string withCopiedInput(const std::string& model);

/// One of ONNX's own test cases, with all the values of its numeric tensors.
struct OnnxCase {
    std::string name; ///< "node/test_relu".
    std::filesystem::path model;
    ModelTensors given; ///< Inputs and initializers.
    ModelTensors expected;
};

/// The folders of Debian's libonnx-testdata, as `OnnxCase::name`. None if it is not installed.
[[nodiscard]] std::vector<std::string> onnxCaseNames();
/// Leaves out sequences and optionals.
[[nodiscard]] OnnxCase readOnnxCase(const std::string& name);

} // namespace hone::test
