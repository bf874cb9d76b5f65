#include "engine/lower/values.h"

#include "engine/ir/conditions.h"
#include "engine/ir/magnitudes.h"

#include <algorithm>

namespace hone::loop {
namespace {

Expr lowerNode(const Program& program, const Expr& expr, const Placement& at);

/// A gather keeps its operands, even if they make no difference to the element that it reads.
Expr lowerGather(const Program& program, const Expr& gather, const Placement& at) {
    // Conditions in the operands are placed already, so `load` must not see them.
    Node bare = *gather;
    for (Expr& operand : bare.operands)
        operand = literal(0, operand->type);
    const Expr load = at.load(Expr(std::move(bare)));
    if (!load)
        return literal(gather->outside.value_or(0), gather->type);
    Node node = *withPositionsOf(gather, load);
    for (Expr& operand : node.operands) {
        const Expr lowered = lowerNode(program, operand, at);
        operand = lowered ? lowered : literal(0, operand->type);
    }
    return Expr(std::move(node));
}

Expr lowerRead(const Stage& source, const Expr& read, const Placement& at) {
    Expr load = at.load(read);
    if (!load)
        return literal(read->outside.value_or(0), read->type);
    if (source.role != Role::Table || load->outside || !load->indices.front().isConstant())
        return load;
    const double entry = source.values.at(load->indices.front().constant());
    return source.sparse && entry == 0 ? Expr() : literal(entry, read->type);
}

Expr lowerNode(const Program& program, const Expr& expr, const Placement& at) {
    if (isGather(*expr))
        return lowerGather(program, expr, at);
    if (expr->op == Op::IndexValue)
        return indexValue(at.value(expr->indices.front()));
    if (expr->op == Op::Rsqrt)
        return lowerNode(
            program,
            operation(Op::Divide, {literal(1, expr->type), operation(Op::Sqrt, expr->operands)}),
            at);
    if (expr->op == Op::Read)
        return lowerRead(program[expr->source], expr, at);
    if (expr->operands.empty())
        return expr;
    Node node = *expr;
    for (Expr& operand : node.operands) {
        const Expr lowered = lowerNode(program, operand, at);
        if (!lowered && (node.op == Op::Multiply || node.op == Op::Cast))
            return {};
        operand = lowered ? lowered : literal(0, operand->type);
    }
    // glslang would fold this cast without first rounding the number to its own type.
    if (const Expr& first = node.operands.front(); node.op == Op::Cast && first->op == Op::Literal)
        return literal(convertedTo(node.type, convertedTo(first->type, first->literal)), node.type);
    // Each row of a norm waits for this division, and a plain reciprocal has the least latency.
    if (node.op == Op::Divide && at.inVector && isUniform(node.operands[1]) &&
        isNormaliser(program, expr->operands[1]) && !needsExactQuotients(program)) {
        node.op = Op::Multiply;
        node.operands[1] = operation(Op::Divide, {literal(1, node.type), node.operands[1]});
    }
    return Expr(std::move(node));
}

} // namespace

Expr lowerValue(const Program& program, const Expr& expr, const Placement& at) {
    const Expr placed = rewrite(expr, [&](const Expr& node) {
        return node->op == Op::NonNegative ? nonNegative(at.condition(node->indices[0])) : node;
    });
    return lowerNode(program, dropSettled(placed, at.ranges), at);
}

bool settle(std::vector<Index>& guards, Ranges ranges) {
    std::erase_if(guards, [&](const Index& guard) { return bounds(guard, ranges).min >= 0; });
    return std::ranges::none_of(guards,
                                [&](const Index& guard) { return bounds(guard, ranges).max < 0; });
}

Expr access(int array, ScalarType type, Index offset, std::vector<Index> guards, double outside,
            Ranges ranges) {
    if (!settle(guards, ranges))
        return {};
    const bool guarded = !guards.empty();
    guards.insert(guards.begin(), std::move(offset));
    return readOf(array, type, std::move(guards), guarded ? std::optional(outside) : std::nullopt);
}

void emitIf(std::vector<Index> conditions, Block body, Ranges ranges, Block& out) {
    if (!settle(conditions, ranges) || body.empty())
        return;
    if (conditions.empty())
        std::ranges::move(body, std::back_inserter(out));
    else
        out.push_back({If{allNonNegative(conditions), std::move(body)}});
}

bool isUniform(const Expr& value) {
    bool readsRegister = false;
    forEachNode(value, [&](const Expr& node) { readsRegister |= node->op == Op::Accumulator; });
    return !readsRegister && !uses(value, laneVariable);
}

} // namespace hone::loop
