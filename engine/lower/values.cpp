#include "engine/lower/values.h"

#include "engine/ir/conditions.h"
#include "engine/ir/magnitudes.h"

#include <algorithm>

namespace hone::loop {
namespace {

/// A Read of `offset` under `guards`; empty if one of them never holds.
Expr guardedRead(int stage, Index offset, std::vector<Index> guards, double outside,
                 Ranges ranges) {
    if (std::ranges::any_of(guards,
                            [&](const Index& guard) { return bounds(guard, ranges).max < 0; }))
        return {};
    std::erase_if(guards, [&](const Index& guard) { return bounds(guard, ranges).min >= 0; });
    Node node{.op = Op::Read, .source = stage, .indices = {std::move(offset)}};
    if (!guards.empty()) {
        node.operands = {allNonNegative(guards)};
        node.outside = outside;
    }
    return Expr(std::move(node));
}

Expr lowerRead(const Context& context, const Expr& read) {
    const Ranges ranges = context.kernel.ranges;
    const Stage& source = context.program[read->source];
    std::vector<Index> guards = guardsOf(context.program, read, ranges);
    // An output's padding has no memory. Whatever stands in for it reaches no result.
    std::ranges::copy(paddingGuards(source, read->indices, ranges), std::back_inserter(guards));
    const double outside = read->outside.value_or(0);
    Expr load =
        guardedRead(read->source, context.layouts[read->source]->offsetOf(read->indices, ranges),
                    std::move(guards), outside, ranges);
    if (!load)
        return literal(outside);
    const Index& offset = load->indices.front();
    if (source.role != Role::Table || !offset.isConstant() || !load->operands.empty())
        return load;
    const double entry = source.values.at(offset.constant());
    return source.sparse && entry == 0 ? Expr() : literal(entry);
}

Expr lowerNode(const Context& context, const Expr& expr) {
    if (expr->op == Op::Read)
        return lowerRead(context, expr);
    if (expr->operands.empty())
        return expr;
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
        const Expr lowered = lowerNode(context, operand);
        if (!lowered && expr->op == Op::Multiply)
            return {};
        operands.push_back(lowered ? lowered : literal(0));
    }
    // The plain reciprocal is the soonest ready, and each row of a norm waits for it.
    const bool inVector = context.kernel.ranges[laneVariable].size() > 1;
    if (expr->op == Op::Divide && inVector && isUniform(operands[1]) &&
        isNormaliser(context.program, expr->operands[1]))
        return operation(Op::Multiply,
                         {operands[0], operation(Op::Divide, {literal(1), operands[1]})});
    return operation(expr->op, std::move(operands));
}

} // namespace

bool isUniform(const Expr& value) {
    bool readsRegister = false;
    forEachNode(value, [&](const Expr& node) { readsRegister |= node->op == Op::Accumulator; });
    return !readsRegister && !uses(value, laneVariable);
}

Expr lowerValue(const Context& context, const Expr& expr, std::span<const Index> coordinates) {
    const Ranges ranges = context.kernel.ranges;
    const Expr placed = mapIndices(
        expr, [&](const Index& index) { return simplify(substitute(index, coordinates), ranges); });
    return lowerNode(context, dropSettled(placed, ranges));
}

Expr lowerPlace(const Context& context, int stage, std::span<const Index> coordinates) {
    const Ranges ranges = context.kernel.ranges;
    return guardedRead(stage, context.layouts[stage]->offsetOf(coordinates, ranges),
                       paddingGuards(context.program[stage], coordinates, ranges), 0, ranges);
}

} // namespace hone::loop
