#include "tests/support/workload_writer.h"

#include "engine/ir/spelling.h"
#include "tests/support/kernel_check.h"

#include <fmt/format.h>

namespace hone::test {
namespace {

using Axes = WorkloadWriter::Axes;
using Tensor = WorkloadWriter::Tensor;
using Value = WorkloadWriter::Value;

std::string listOf(const Axes& axes, bool withExtents) {
    std::vector<std::string> items;
    for (const auto& [name, extent] : axes)
        items.push_back(withExtents ? fmt::format("{}: {}", name, extent) : name);
    return fmt::format("{}", fmt::join(items, ", "));
}

} // namespace

WorkloadWriter::WorkloadWriter(Dice& dice)
    : m_dice(dice), m_type(dice.percent(30) ? "f64" : "f32") {}

void WorkloadWriter::switchType() {
    m_type = writesF32() ? "f64" : "f32";
    m_tensors.clear();
}

Tensor WorkloadWriter::add(char letter, Value element, const std::vector<Int>& shape) {
    element.text = fmt::format("{}{}", letter, m_names++);
    return m_tensors.emplace_back(Tensor{std::move(element), shape});
}

Tensor WorkloadWriter::input(const std::vector<Int>& shape, int constantPercent) {
    const bool isConstant = m_dice.percent(constantPercent);
    Tensor tensor = add(isConstant ? 'F' : 'X', {.bound = largestInput}, shape);
    m_declarations +=
        fmt::format("{} {}: {}[{}]{}\n", isConstant ? "const" : "in", tensor.element.text, m_type,
                    fmt::join(shape, ", "), m_dice.percent(5) ? " range(0.5, 3)" : "");
    return tensor;
}

std::string WorkloadWriter::tableText(std::span<const Int> shape, double unit) {
    if (shape.empty())
        return fmt::format("{}", unit * static_cast<double>(m_dice.between(-2, 2)));
    std::vector<std::string> rows(shape.front());
    for (std::string& row : rows)
        row = tableText(shape.subspan(1), unit);
    return fmt::format("[{}]", fmt::join(rows, ", "));
}

Tensor WorkloadWriter::table(const std::vector<Int>& shape) {
    const bool isWhole = m_dice.percent(80);
    Tensor tensor = add('T', {.bound = 2, .exact = isWhole}, shape);
    m_declarations += fmt::format("table {}: {}[{}] = {}\n", tensor.element.text, m_type,
                                  fmt::join(shape, ", "), tableText(shape, isWhole ? 1 : 0.75));
    return tensor;
}

Value WorkloadWriter::operand(const Axes& axes, int constantPercent) {
    return read(input(extentsOf(axes), constantPercent), axes);
}

std::string WorkloadWriter::hints(const Axes& axes) {
    std::string text;
    for (const Axis& axis : axes) {
        if (axis.extent <= 5 && m_dice.percent(6))
            text += fmt::format(
                "@{}({})\n", hintSpellings[m_dice.below(countOf(hintSpellings))].text, axis.name);
    }
    return text;
}

Tensor WorkloadWriter::stage(const Axes& spatial, const Value& body, std::string_view reduction,
                             const Axes& reduced) {
    Value element = body;
    element.bound *= reduction == "sum" ? static_cast<double>(pointsOf(reduced)) : 1;
    Tensor tensor = add('S', element, extentsOf(spatial));
    const std::string head =
        reduced.empty() ? "" : fmt::format("{}({}) ", reduction, listOf(reduced, true));
    m_definitions.push_back({tensor.element.text, hints(joined(spatial, reduced)),
                             fmt::format("{}[{}] = {}{}\n", tensor.element.text,
                                         listOf(spatial, true), head, body.text)});
    return tensor;
}

Value WorkloadWriter::read(const Tensor& tensor, std::string_view indices) {
    Value value = tensor.element;
    value.text += fmt::format("[{}]", indices);
    return value;
}

Value WorkloadWriter::read(const Tensor& tensor, const Axes& axes) {
    return read(tensor, listOf(axes, false));
}

std::string WorkloadWriter::finish() {
    std::string stages;
    for (int number = countOf(m_definitions) - 1; number >= 0; --number) {
        const Definition& stage = m_definitions[number];
        const bool isRead = stages.find(stage.name + "[") != std::string::npos;
        const bool isOutput = stages.empty() || m_dice.percent(isRead ? 10 : 90);
        stages.insert(0, stage.hints + (isOutput ? "out " : "") + stage.text);
    }
    return m_declarations + stages;
}

std::vector<Int> extentsOf(const Axes& axes) {
    std::vector<Int> extents;
    for (const WorkloadWriter::Axis& axis : axes)
        extents.push_back(axis.extent);
    return extents;
}

Axes joined(Axes first, const Axes& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Int pointsOf(const Axes& axes) {
    Int points = 1;
    for (const WorkloadWriter::Axis& axis : axes)
        points *= axis.extent;
    return points;
}

} // namespace hone::test
