#include "engine/ir/magnitudes.h"

#include "engine/ir/subexpressions.h"

#include <algorithm>

namespace hone {
namespace {

/// The least and the greatest value, if nothing wrapped, of an i32 of axes and integers alone.
std::optional<std::pair<double, double>> unwrappedRange(const Expr& value, Ranges ranges) {
    if (!isWhole(value->type) || value->op == Op::Read || value->op == Op::Cast)
        return std::nullopt;
    if (value->op == Op::Literal)
        return std::pair(value->literal, value->literal);
    if (value->op == Op::IndexValue) {
        const Interval range = bounds(value->indices.front(), ranges);
        return std::pair(static_cast<double>(range.min), static_cast<double>(range.max));
    }
    const std::span operands = std::span(value->operands).subspan(value->op == Op::Select ? 1 : 0);
    const auto first = operands.empty() ? std::nullopt : unwrappedRange(operands.front(), ranges);
    const auto last = operands.size() == 2 ? unwrappedRange(operands.back(), ranges) : first;
    if (!first || !last)
        return std::nullopt;
    const auto [a, b] = *first;
    const auto [c, d] = *last;
    // clang-format off
    switch (value->op) {
    case Op::Negate: return std::pair(-b, -a);
    case Op::Abs: return std::pair(std::max({a, -b, 0.0}), std::max(-a, b));
    case Op::Add: return std::pair(a + c, b + d);
    case Op::Subtract: return std::pair(a - d, b - c);
    case Op::Multiply: return std::minmax({a * c, a * d, b * c, b * d});
    case Op::Max: return std::pair(std::max(a, c), std::max(b, d));
    case Op::Min: return std::pair(std::min(a, c), std::min(b, d));
    default: return std::pair(std::min(a, c), std::max(b, d));
    }
    // clang-format on
}

} // namespace

bool isSoftmaxTotal(const Program& program, const Stage& total) {
    if (total.reduction != Reduction::Sum || total.epilogue)
        return false;
    Expr term = total.body;
    while (isPlainRead(term) && program[term->source].isComputed() &&
           program[term->source].reduction == Reduction::None)
        term = substitute(program[term->source].body, term->indices);
    if (term->op != Op::Exp || term->operands[0]->op != Op::Subtract)
        return false;
    const Expr& shift = term->operands[0]->operands[1];
    if (!isPlainRead(shift) || usesReductionAxis(total, shift))
        return false;
    const Stage& top = program[shift->source];
    if (top.reduction != Reduction::Max || top.epilogue ||
        !std::ranges::equal(std::span(top.axes).subspan(top.rank()),
                            std::span(total.axes).subspan(total.rank()), {}, &Axis::extent,
                            &Axis::extent))
        return false;
    std::vector<Index> point = shift->indices;
    for (int axis = total.rank(); axis < countOf(total.axes); ++axis)
        point.push_back(Index::variable(axis));
    return substitute(top.body, point) == term->operands[0]->operands[0];
}

bool isNormaliser(const Program& program, const Expr& value) {
    if (!isPlainRead(value))
        return value->op == Op::Sqrt;
    const Stage& source = program[value->source];
    const Expr& stored = source.reduction == Reduction::None ? source.body : source.epilogue;
    return stored ? stored->op == Op::Sqrt : isSoftmaxTotal(program, source);
}

bool needsExactQuotients(const Program& program) {
    bool found = false;
    const auto visit = [&](const Expr& node) {
        found = found || roundsToWhole(node->op) ||
                (node->op == Op::Cast && isWhole(node->type) && isFloat(node->operands[0]->type));
    };
    for (int number = 0; number < program.size() && !found; ++number) {
        if (const Stage& stage = program[number]; stage.isComputed()) {
            forEachNode(stage.body, visit);
            forEachNode(stage.storedValue(), visit);
        }
    }
    return found;
}

bool mayLeaveI32(const Expr& value, Ranges ranges) {
    const auto range =
        value->type == ScalarType::I32 ? unwrappedRange(value, ranges) : std::nullopt;
    return range && (range->first < INT32_MIN || range->second > INT32_MAX);
}

} // namespace hone
