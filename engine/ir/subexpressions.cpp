#include "engine/ir/subexpressions.h"

#include <algorithm>

namespace hone {

bool isTranscendental(Op op) {
    return op == Op::Exp || op == Op::Log || op == Op::Tanh || op == Op::Erf || op == Op::Erfc ||
           op == Op::Expm1 || op == Op::Log1p;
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
