#include "engine/ir/extremum_search.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace hone {
namespace {

/// Whether `stage` is a search, after any steps of a schedule.
bool mayBeSearch(const Stage& stage) {
    bool found = false;
    forEachNode(stage.reduction == Reduction::Min ? stage.body : Expr(),
                [&](const Expr& node) { found = found || node->op == Op::IndexValue; });
    return found;
}

} // namespace

Expr searchBody(const Program& program, int extremum, const MaskedTerm& masked) {
    const Stage& stage = program[extremum];
    const Expr& term = masked.term;
    Expr position;
    Int stride = 1;
    for (int axis = countOf(stage.axes) - 1; axis >= stage.rank(); --axis) {
        Expr part = indexValue(Index::variable(axis));
        if (position) {
            part =
                operation(Op::Multiply, {part, literal(static_cast<double>(stride), part->type)});
            part = operation(Op::Add, {part, position});
        }
        position = part;
        stride *= stage.axes[axis].extent;
    }
    if (term->op == Op::Literal)
        return bodyOf({masked.limits, position}, Reduction::Min);
    Expr matches = operation(Op::Equal, {term, resultOf(program, extremum)});
    // Interval arithmetic can decide this test for NaN, which it cannot for `term != term`.
    if (isFloat(term->type)) {
        const Expr ordered = operation(Op::LessEqual, {term, literal(HUGE_VAL, term->type)});
        matches = operation(Op::Or, {matches, operation(Op::Not, {ordered})});
    }
    return bodyOf({masked.limits,
                   operation(Op::Select, {matches, position, literal(noPosition, position->type)})},
                  Reduction::Min);
}

bool isSearch(const Program& workload, const Stage& stage) {
    return mayBeSearch(stage) && std::ranges::any_of(stage.reads(), [&](const Expr& read) {
               const Stage& source = workload[read->source];
               if ((source.reduction != Reduction::Max && source.reduction != Reduction::Min) ||
                   source.axes != stage.axes)
                   return false;
               return stage.body == searchBody(workload, read->source, maskedTermOf(source)) ||
                      stage.body == searchBody(workload, read->source, {{}, source.body});
           });
}

bool isReproducible(const Expr& expr) {
    using enum Op;
    constexpr std::array exact{Literal, Read,   Negate, Abs,  Cast, Max,
                               Min,     Select, Floor,  Ceil, Round};
    bool all = true;
    forEachNode(expr, [&](const Expr& node) {
        all = all && (!isFloat(node->type) || std::ranges::count(exact, node->op) > 0);
    });
    return all;
}

bool feedsSearch(const Program& program, int stage) {
    std::set<int> seen;
    for (std::vector<int> open{stage}; !open.empty();) {
        const int next = open.back();
        open.pop_back();
        for (const int number : program.consumers(next)) {
            const Stage& consumer = program[number];
            if (mayBeSearch(consumer))
                return true;
            if (consumer.reduction == Reduction::None && isReproducible(consumer.body) &&
                seen.insert(number).second)
                open.push_back(number);
        }
    }
    return false;
}

} // namespace hone
