#include "engine/frontend/onnx/call.h"

#include <fmt/core.h>

namespace hone::onnx {

const Tensor& Scope::operator[](const std::string& name) const {
    static const Tensor missing{.unknownBecause = "a node reads a tensor that nothing writes"};
    if (const auto found = tensors.find(name); found != tensors.end())
        return found->second;
    return outer ? (*outer)[name] : missing;
}

bool Call::has(int input) const {
    return input < inputCount() && !node.inputs[input].empty();
}

const Tensor& Call::tensor(int input) const {
    if (!has(input))
        throw Error(fmt::format("input {} is missing", input + 1));
    return scope[node.inputs[input]];
}

const Shape& Call::shape(int input, int leastRank) const {
    const Tensor& given = tensor(input);
    if (!given.shape)
        throw UnknownShape(given.unknownBecause);
    if (countOf(*given.shape) < leastRank)
        throw Error(fmt::format("input {} is {}, but needs at least {} axes", input + 1,
                                shapeText(*given.shape), leastRank));
    return *given.shape;
}

const std::vector<double>& Call::values(int input) const {
    std::ignore = shape(input);
    const Tensor& given = tensor(input);
    if (!given.values)
        throw UnknownShape(fmt::format("the shape after {} depends on values that {}", node.op,
                                       given.constant ? "Hone cannot read or compute"
                                                      : "are known only at run time"));
    return *given.values;
}

double Call::scalar(int input) const {
    if (values(input).size() != 1)
        throw Error(fmt::format("input {} is not a single number", input + 1));
    return values(input).front();
}

std::vector<Int> Call::integers(int input, const std::string& attribute,
                                std::vector<Int> otherwise) const {
    return has(input) ? toIntegers(values(input)) : node.integers(attribute, std::move(otherwise));
}

int Call::axis(Int otherwise) const {
    return axisIn(node.integer("axis", otherwise), shape(0).size());
}

bool Call::passesThrough() const {
    if (!has(0) || node.outputs.empty())
        return false;
    if (node.op == "Dropout")
        return !has(2) || (tensor(2).constant && tensor(2).values == std::vector{0.0});
    const bool casts = node.op == "Cast" || node.op == "CastLike";
    return node.op == "Identity" || (casts && scope[node.outputs[0]].type == tensor(0).type);
}

int Call::firstAxisOf(int input, int rank) const {
    const int last = rank - countOf(shape(input));
    // Before opset 7, the second operand could be aligned with any axis of the first.
    if (node.opset >= 7 || input != 1 || last <= 0 || elementsOf(shape(input)) == 1)
        return last;
    const Int first = node.op == "PRelu" ? 1 : node.integer("axis", last);
    require(first >= 0 && first <= last, "its operand does not fit at its axis");
    return static_cast<int>(first);
}

void require(bool holds, std::string_view cause) {
    if (!holds)
        throw Error(std::string(cause));
}

} // namespace hone::onnx
