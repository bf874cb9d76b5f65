#include "tests/support/onnx_model.h"

#include "engine/support/text_file.h"

#include <fmt/core.h>
#include <onnx/defs/parser.h>

#include <algorithm>
#include <climits>
#include <cstring>

namespace hone::test {
namespace {

namespace proto = ::onnx;

const std::filesystem::path onnxCases = HONE_ONNX_CASES;

template <typename Message>
Message messageIn(const std::filesystem::path& path) {
    Message message;
    if (!message.ParseFromString(readTextFile(path, INT_MAX)))
        throw Error("cannot parse " + path.string());
    return message;
}

template <typename Element, typename Typed>
std::vector<double> numbersIn(const std::string& raw, const Typed& typed) {
    std::vector<Element> elements(typed.begin(), typed.end());
    if (!raw.empty()) {
        elements.resize(raw.size() / sizeof(Element));
        std::memcpy(elements.data(), raw.data(), raw.size());
    }
    return {elements.begin(), elements.end()};
}

onnx::Tensor wholeTensor(const proto::TensorProto& stored) {
    onnx::Tensor tensor{.type = onnx::elementTypeOf(stored.data_type()),
                        .shape = onnx::Shape(stored.dims().begin(), stored.dims().end())};
    if (tensor.type == onnx::ElementType::F32)
        tensor.values = numbersIn<float>(stored.raw_data(), stored.float_data());
    if (tensor.type == onnx::ElementType::F64)
        tensor.values = numbersIn<double>(stored.raw_data(), stored.double_data());
    if (tensor.type == onnx::ElementType::I64)
        tensor.values = numbersIn<std::int64_t>(stored.raw_data(), stored.int64_data());
    if (tensor.type == onnx::ElementType::I32)
        tensor.values = numbersIn<std::int32_t>(stored.raw_data(), stored.int32_data());
    if (tensor.type == onnx::ElementType::Bool)
        tensor.values = numbersIn<std::uint8_t>(stored.raw_data(), stored.int32_data());
    return tensor;
}

void addMissingWeight(proto::GraphProto& graph, const proto::ValueInfoProto& input) {
    proto::TensorProto& weight = *graph.add_initializer();
    weight.set_name(input.name());
    weight.set_data_type(input.type().tensor_type().elem_type());
    for (const auto& extent : input.type().tensor_type().shape().dim())
        weight.add_dims(extent.dim_value());
    weight.set_data_location(proto::TensorProto::EXTERNAL);
    proto::StringStringEntryProto& location = *weight.add_external_data();
    location.set_key("location");
    location.set_value("absent.weights");
}

} // namespace

std::string modelBytes(const std::string& graph, int opset) {
    const std::string text =
        fmt::format("<ir_version: 8, opset_import: [\"\" : {}]>\n{}", opset, graph);
    proto::ModelProto model;
    if (const auto status = proto::OnnxParser::Parse(model, text.c_str()); !status.IsOK())
        throw Error(status.ErrorMessage());
    auto& inputs = *model.mutable_graph()->mutable_input();
    for (auto input = inputs.begin(); input != inputs.end();) {
        const bool isWeight = input->name().starts_with('w');
        if (isWeight)
            addMissingWeight(*model.mutable_graph(), *input);
        input = isWeight ? inputs.erase(input) : input + 1;
    }
    for (proto::NodeProto& node : *model.mutable_graph()->mutable_node())
        node.set_name(node.output(0));
    return model.SerializeAsString();
}

std::string withCopiedInput(const std::string& model) {
    proto::ModelProto edited;
    edited.ParseFromString(model);
    proto::GraphProto& graph = *edited.mutable_graph();
    const std::string input = graph.input(0).name();
    for (proto::NodeProto& node : *graph.mutable_node())
        std::ranges::replace(*node.mutable_input(), input, std::string("copy"));
    proto::NodeProto& copy = *graph.add_node();
    std::ignore = proto::OnnxParser::Parse(copy, "copy = Einsum<equation = \"...->...\">(input)");
    copy.set_input(0, input);
    return edited.SerializeAsString();
}

std::vector<std::string> onnxCaseNames() {
    std::vector<std::string> names;
    for (const std::string group : {"node", "pytorch-converted", "pytorch-operator", "simple"}) {
        std::error_code absent;
        for (const auto& folder : std::filesystem::directory_iterator(onnxCases / group, absent))
            names.push_back(group + "/" + folder.path().filename().string());
    }
    std::ranges::sort(names);
    return names;
}

OnnxCase readOnnxCase(const std::string& name) {
    OnnxCase read{.name = name, .model = onnxCases / name / "model.onnx"};
    const auto model = messageIn<proto::ModelProto>(read.model);
    for (const proto::TensorProto& tensor : model.graph().initializer())
        read.given[tensor.name()] = wholeTensor(tensor);
    const auto add = [&](const auto& declared, std::string_view kind, ModelTensors& tensors) {
        int number = 0;
        for (const proto::ValueInfoProto& info : declared) {
            if (tensors.contains(info.name()))
                continue;
            const std::string file = fmt::format("test_data_set_0/{}_{}.pb", kind, number++);
            if (info.type().has_tensor_type())
                tensors[info.name()] =
                    wholeTensor(messageIn<proto::TensorProto>(onnxCases / name / file));
        }
    };
    add(model.graph().input(), "input", read.given);
    add(model.graph().output(), "output", read.expected);
    return read;
}

} // namespace hone::test
