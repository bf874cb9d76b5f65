#include "engine/frontend/onnx/reasons.h"

#include "engine/frontend/onnx/attributes.h"
#include "engine/frontend/onnx/epilogue.h"
#include "engine/frontend/onnx/shapes.h"
#include "engine/support/source_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::onnx {
namespace {

SkippedNode because(const Node& node, std::string reason, bool free = false) {
    return {node.label(), node.op, std::move(reason), free};
}

std::vector<const Tensor*> tensorsNamed(const Scope& scope, const std::vector<std::string>& names) {
    std::vector<const Tensor*> tensors;
    for (const std::string& name : names) {
        if (!name.empty())
            tensors.push_back(&scope[name]);
    }
    return tensors;
}

bool isQuantised(const Call& call) {
    for (const char* mark :
         {"QLinear", "uantizeLinear", "DynamicQuantize", "Integer", "NBits", "QGemm"}) {
        if (call.node.op.find(mark) != std::string::npos)
            return true;
    }
    return std::ranges::any_of(tensorsNamed(call.scope, call.node.inputs), &Tensor::dequantised);
}

bool onlyRenames(const Call& call) {
    const std::string& op = call.node.op;
    return op == "Reshape" || op == "Flatten" || op == "Squeeze" || op == "Unsqueeze" ||
           call.passesThrough();
}

std::string typeReason(ElementType type) {
    return fmt::format("it computes in {}, and Hone in f32 and f64", typeName(type));
}

} // namespace

std::optional<SkippedNode> generalReason(const Call& call) {
    const Node& node = call.node;
    const std::vector<const Tensor*> results = tensorsNamed(call.scope, node.outputs);
    if (!node.subgraphs().empty())
        return because(node, "control flow is not covered");
    if (const std::vector<std::string> unknown = unknownAttributes(node); !unknown.empty())
        return because(node, "Hone does not understand its attribute " +
                                 inQuotes(displayName(unknown.front())));
    if (!results.empty() && std::ranges::all_of(results, &Tensor::constant))
        return because(node, "its result is a constant", true);
    if (onlyRenames(call))
        return because(node, "it leaves its input's elements as they are", true);
    if (isQuantised(call))
        return because(node, "quantised operators are not covered");
    for (const Tensor* input : tensorsNamed(call.scope, node.inputs)) {
        if (input->type == ElementType::F16 || input->type == ElementType::BF16)
            return because(node, typeReason(input->type));
    }
    return std::nullopt;
}

std::optional<SkippedNode> headReason(const Call& call) {
    std::vector<const Tensor*> tensors = tensorsNamed(call.scope, call.node.inputs);
    if (!call.has(0) || call.node.outputs.empty() || call.node.outputs.front().empty())
        return because(call.node, "it lacks an input or a result");
    tensors.push_back(&call.scope[call.node.outputs.front()]);
    for (const Tensor* tensor : tensors) {
        if (!tensor->shape)
            return because(call.node,
                           "the shape of an input is unknown: " + tensor->unknownBecause);
        if (tensor->type != ElementType::F32 && tensor->type != ElementType::F64)
            return because(call.node, typeReason(tensor->type));
        if (tensor->type != tensors.front()->type)
            return because(call.node, "its inputs differ in type");
        if (elementsOf(*tensor->shape) == 0)
            return because(call.node, "one of its tensors has no elements");
    }
    return std::nullopt;
}

SkippedNode leftOverReason(const Call& call) {
    const Node& node = call.node;
    if (node.op == "BatchNormalization" &&
        (node.integer("training_mode", 0) != 0 || node.outputs.size() > 1))
        return because(node, "it is in training mode");
    if (isEpilogueOperator(node.op))
        return because(node, "it follows no task that it can be fused into");
    if (node.op.find('.') != std::string::npos)
        return because(node, "custom operators are not covered");
    return because(node, isKnownOperator(node.op) ? "Hone makes no task of this operator"
                                                  : "this operator is unknown to Hone");
}

std::vector<SkippedNode> innerNodes(const Node& node) {
    std::vector<SkippedNode> skipped;
    for (const Graph* graph : node.subgraphs()) {
        for (const Node& inner : graph->nodes) {
            skipped.push_back(because(inner, fmt::format("it is inside control flow ({})", node.op),
                                      inner.op == "Constant"));
            std::ranges::move(innerNodes(inner), std::back_inserter(skipped));
        }
    }
    return skipped;
}

} // namespace hone::onnx
