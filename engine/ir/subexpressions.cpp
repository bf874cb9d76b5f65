#include "engine/ir/subexpressions.h"

#include <algorithm>
#include <bit>
#include <map>

namespace hone {

bool isTranscendental(Op op) {
    return op == Op::Exp || op == Op::Log || op == Op::Tanh || op == Op::Erf || op == Op::Erfc ||
           op == Op::Expm1 || op == Op::Log1p || op == Op::Sin || op == Op::Cos ||
           op == Op::Sigmoid || op == Op::Pow;
}

bool roundsToWhole(Op op) {
    return op == Op::Floor || op == Op::Ceil || op == Op::Round;
}

Int positionCount(const Expr& gather, Ranges ranges) {
    Int count = 1;
    for (int axis = 0; axis < countOf(ranges); ++axis) {
        if (std::ranges::any_of(gather->operands, [&](const Expr& one) { return uses(one, axis); }))
            count *= ranges[axis].size();
    }
    return count;
}

bool givesPosition(const Stage& stage, const Expr& read) {
    return std::ranges::any_of(stage.reads(), [&](const Expr& other) {
        return isGather(*other) && other != read && std::ranges::count(readsOf(other), read) > 0;
    });
}

std::vector<Expr> transcendentalsOf(const Expr& expr) {
    std::vector<Expr> calls;
    forEachNode(expr, [&](const Expr& node) {
        if (isTranscendental(node->op) && std::ranges::find(calls, node) == calls.end())
            calls.push_back(node);
    });
    return calls;
}

bool usesReductionAxis(const Stage& stage, const Expr& expr) {
    for (int axis = stage.rank(); axis < countOf(stage.axes); ++axis) {
        if (uses(expr, axis))
            return true;
    }
    return false;
}

Expr pullFactors(const Stage& stage, const Expr& product, Expr& result) {
    if (product->op != Op::Multiply && product->op != Op::Divide)
        return product;
    const Expr& left = product->operands[0];
    const Expr& right = product->operands[1];
    if (!usesReductionAxis(stage, right)) {
        result = operation(product->op, {result, right});
        return pullFactors(stage, left, result);
    }
    if (product->op == Op::Divide)
        return operation(Op::Divide, {pullFactors(stage, left, result), right});
    if (!usesReductionAxis(stage, left)) {
        result = operation(Op::Multiply, {result, left});
        return pullFactors(stage, right, result);
    }
    const Expr first = pullFactors(stage, left, result);
    return operation(Op::Multiply, {first, pullFactors(stage, right, result)});
}

std::vector<Subexpression> subexpressionsOf(const Expr& expr, Ranges ranges) {
    using Key =
        std::tuple<Op, ScalarType, int, std::uint64_t, std::vector<Index>, std::vector<int>>;
    std::map<Key, int> places;
    std::vector<Subexpression> parts;
    std::vector<int> stack;
    forEachNode(expr, [&](const Expr& node) {
        Subexpression part{node, {stack.end() - countOf(node->operands), stack.end()}};
        stack.resize(stack.size() - part.operands.size());
        const auto number = std::bit_cast<std::uint64_t>(
            isGather(*node) ? node->literal : node->outside.value_or(node->literal));
        Key key{node->op, node->type, node->source, number, node->indices, part.operands};
        if (node->op == Op::Add || node->op == Op::Multiply)
            std::ranges::sort(std::get<std::vector<int>>(key));
        const auto [place, isNew] = places.try_emplace(std::move(key), countOf(parts));
        stack.push_back(place->second);
        if (!isNew)
            return;
        for (int axis = 0; axis < countOf(ranges); ++axis) {
            const bool used =
                std::ranges::any_of(node->indices, [&](const Index& i) { return i.uses(axis); }) ||
                std::ranges::any_of(part.operands, [&](int at) { return parts[at].axes[axis]; });
            part.axes.push_back(used);
            part.values *= used ? static_cast<double>(ranges[axis].size()) : 1;
        }
        parts.push_back(std::move(part));
    });
    return parts;
}

bool Detached::hasValuesOf(const Detached& other) const {
    return body == other.body &&
           std::ranges::equal(axes, other.axes, {}, &Axis::extent, &Axis::extent);
}

Detached detach(const Stage& stage, const Expr& part) {
    Detached detached;
    std::vector<Index> renumbered(stage.axes.size());
    for (int axis = 0; axis < countOf(stage.axes); ++axis) {
        if (!uses(part, axis))
            continue;
        renumbered[axis] = Index::variable(countOf(detached.axes));
        detached.indices.push_back(Index::variable(axis));
        detached.axes.push_back({stage.axes[axis].name, stage.axes[axis].extent});
    }
    detached.body = substitute(part, renumbered);
    return detached;
}

} // namespace hone
