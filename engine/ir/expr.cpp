#include "engine/ir/expr.h"

#include <algorithm>
#include <bit>

namespace hone {
namespace {

std::optional<std::uint64_t> bitsOf(std::optional<double> value) {
    if (!value)
        return std::nullopt;
    return std::bit_cast<std::uint64_t>(*value);
}

} // namespace

Expr::Expr(Node node) : m_node(std::make_shared<const Node>(std::move(node))) {}

bool Expr::operator==(const Expr& other) const {
    if (m_node == other.m_node || !m_node || !other.m_node)
        return m_node == other.m_node;
    const Node& a = *m_node;
    const Node& b = *other.m_node;
    return a.op == b.op && a.type == b.type && a.source == b.source &&
           bitsOf(a.literal) == bitsOf(b.literal) && bitsOf(a.outside) == bitsOf(b.outside) &&
           a.indices == b.indices && a.extents == b.extents && a.operands == b.operands;
}

Expr literal(double value, ScalarType type) {
    return Expr({.op = Op::Literal, .type = type, .literal = value});
}

Expr readOf(int source, ScalarType type, std::vector<Index> indices,
            std::optional<double> outside) {
    return Expr({.op = Op::Read,
                 .type = type,
                 .source = source,
                 .indices = std::move(indices),
                 .outside = outside});
}

Expr withOutside(const Expr& read, std::optional<double> outside) {
    if (!read->outside && !outside)
        return read;
    return withPositionsOf(read, readOf(read->source, read->type, read->indices, outside));
}

Expr withPositionsOf(const Expr& gather, const Expr& read) {
    if (!isGather(*gather))
        return read;
    Node node = *read;
    node.operands = gather->operands;
    node.extents = gather->extents;
    node.literal = gather->literal;
    return Expr(std::move(node));
}

Expr indexValue(Index index) {
    return Expr({.op = Op::IndexValue, .type = ScalarType::I32, .indices = {std::move(index)}});
}

Expr accumulator(ScalarType type) {
    return Expr({.op = Op::Accumulator, .type = type});
}

Expr nonNegative(Index index) {
    return Expr({.op = Op::NonNegative, .type = ScalarType::Bool, .indices = {std::move(index)}});
}

Expr operation(Op op, std::vector<Expr> operands) {
    const ScalarType type = isCondition(op) ? ScalarType::Bool : operands.back()->type;
    return Expr({.op = op, .type = type, .operands = std::move(operands)});
}

Expr cast(ScalarType type, Expr value) {
    if (value->type == type)
        return value;
    return Expr({.op = Op::Cast, .type = type, .operands = {std::move(value)}});
}

void forEachNode(const Expr& expr, const std::function<void(const Expr&)>& visit) {
    if (!expr)
        return;
    for (const Expr& operand : expr->operands)
        forEachNode(operand, visit);
    visit(expr);
}

std::vector<Expr> readsOf(const Expr& expr) {
    std::vector<Expr> reads;
    forEachNode(expr, [&](const Expr& node) {
        if (node->op == Op::Read && std::ranges::find(reads, node) == reads.end())
            reads.push_back(node);
    });
    return reads;
}

Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& change) {
    if (!expr)
        return expr;
    std::vector<Expr> operands;
    bool changed = false;
    for (const Expr& operand : expr->operands) {
        operands.push_back(rewrite(operand, change));
        changed = changed || &*operands.back() != &*operand;
    }
    if (!changed)
        return change(expr);
    Node node = *expr;
    node.operands = std::move(operands);
    return change(Expr(std::move(node)));
}

Expr mapIndices(const Expr& expr, const std::function<Index(const Index&)>& change) {
    return rewrite(expr, [&](const Expr& old) {
        if (old->indices.empty())
            return old;
        Node node = *old;
        for (Index& index : node.indices)
            index = change(index);
        return Expr(std::move(node));
    });
}

Expr substitute(const Expr& expr, std::span<const Index> values) {
    return mapIndices(expr, [&](const Index& index) { return substitute(index, values); });
}

bool uses(const Expr& expr, int variable) {
    return expr &&
           (std::ranges::any_of(expr->indices, [&](const Index& i) { return i.uses(variable); }) ||
            std::ranges::any_of(expr->operands, [&](const Expr& e) { return uses(e, variable); }));
}

Expr computedIn(ScalarType type, const Expr& expr) {
    return rewrite(expr, [&](const Expr& old) {
        if (!isFloat(old->type) || isNarrow(old->type))
            return old;
        if (old->op == Op::Cast)
            return cast(type, cast(old->type, old->operands.front()));
        if (old->type == type)
            return old;
        Node node = *old;
        node.type = type;
        return Expr(std::move(node));
    });
}

Expr withAccumulator(const Expr& expr, const Expr& value) {
    return rewrite(expr,
                   [&](const Expr& node) { return node->op == Op::Accumulator ? value : node; });
}

} // namespace hone
