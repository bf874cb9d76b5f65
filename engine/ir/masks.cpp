#include "engine/ir/masks.h"

#include "engine/ir/conditions.h"
#include "engine/ir/exact_bounds.h"
#include "engine/support/stable_hash.h"

#include <algorithm>
#include <ranges>

namespace hone {
namespace {

/// The last axis that `limit` uses, if it falls by one as that axis rises; else -1.
int limitedAxisOf(const Index& limit, int axisCount) {
    int axis = axisCount - 1;
    while (axis >= 0 && !limit.uses(axis))
        --axis;
    return axis >= 0 && limit.isLinearIn(axis) && limit.coefficientOf(axis) == -1 ? axis : -1;
}

bool collectLimits(const Expr& condition, const Stage& stage, std::vector<Index>& limits) {
    if (condition->op == Op::And)
        return collectLimits(condition->operands[0], stage, limits) &&
               collectLimits(condition->operands[1], stage, limits);
    if (condition->op != Op::NonNegative)
        return false;
    limits.push_back(condition->indices.front());
    return limitedAxisOf(limits.back(), countOf(stage.axes)) >= stage.rank();
}

bool isNeverNegative(const Index& index, Ranges ranges, Int& budget) {
    const Interval wanted{0, std::max<Int>(0, bounds(index, ranges).max)};
    return exactBounds(index, ranges, budget, wanted) == wanted;
}

bool isNonNegativeUnder(const Index& index, std::span<const Index> limits, Ranges ranges,
                        Int& budget) {
    // An index that falls along a limited axis is least at that axis's end.
    Index atEnds = index;
    // Where a limit fails, this adds enough to make up for any shortfall.
    Index excused = index;
    const Int shortfall = std::max<Int>(0, -bounds(index, ranges).min);
    for (const Index& limit : limits | std::views::reverse) {
        if (const int axis = limitedAxisOf(limit, countOf(ranges)); axis >= 0)
            atEnds = atEnds + limit * std::min<Int>(0, atEnds.coefficientOf(axis));
        excused = excused - minOf(maxOf(limit, -1), 0) * shortfall;
    }
    return isNeverNegative(atEnds, ranges, budget) || isNeverNegative(excused, ranges, budget);
}

Expr maskedValue(Reduction reduction, ScalarType type) {
    return literal(convertedTo(type, identityOf(reduction)), type);
}

} // namespace

Expr bodyOf(const MaskedTerm& masked, Reduction reduction) {
    if (masked.limits.empty())
        return masked.term;
    return operation(Op::Select, {allNonNegative(masked.limits), masked.term,
                                  maskedValue(reduction, masked.term->type)});
}

MaskedTerm maskedTermOf(const Stage& stage) {
    const Expr& body = stage.body;
    std::vector<Index> limits;
    if (stage.reduction != Reduction::None && body->op == Op::Select &&
        body->operands[2] == maskedValue(stage.reduction, body->type) &&
        collectLimits(body->operands[0], stage, limits))
        return {std::move(limits), body->operands[1]};
    return {{}, body};
}

double activeShareOf(const Stage& stage) {
    const std::vector<Index> limits = maskedTermOf(stage).limits;
    if (limits.empty())
        return 1;
    // The last limited axis is counted by formula, at a sample of the other axes' points.
    const int count = countOf(stage.axes);
    int last = 0;
    for (const Index& limit : limits)
        last = std::max(last, limitedAxisOf(limit, count));
    std::vector<Int> extents(count, 1);
    Int points = 1;
    for (int axis = 0; axis < last; ++axis) {
        if (std::ranges::any_of(limits, [&](const Index& limit) { return limit.uses(axis); }))
            points *= extents[axis] = stage.axes[axis].extent;
    }
    constexpr Int mostSamples = 1 << 14;
    const Int samples = std::min(points, mostSamples);
    double active = 0;
    std::vector<Int> point(count);
    for (Int sample = 0; sample < samples; ++sample) {
        Int rest = points == samples ? sample : static_cast<Int>(splitMix64(0, sample) % points);
        for (int axis = 0; axis < last; rest /= extents[axis++])
            point[axis] = rest % extents[axis];
        Int terms = stage.axes[last].extent;
        for (const Index& limit : limits) {
            const Int room = evaluate(limit, point);
            terms = room < 0 ? 0 : limit.uses(last) ? std::min(terms, room + 1) : terms;
        }
        active += static_cast<double>(terms);
    }
    return active / static_cast<double>(samples) / static_cast<double>(stage.axes[last].extent);
}

bool staysInside(const Index& index, Int extent, std::span<const Index> limits, Ranges ranges,
                 Int& budget) {
    return isNonNegativeUnder(index, limits, ranges, budget) &&
           isNonNegativeUnder(Index(extent - 1) - index, limits, ranges, budget);
}

} // namespace hone
