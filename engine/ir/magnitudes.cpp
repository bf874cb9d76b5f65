#include "engine/ir/magnitudes.h"

#include "engine/ir/subexpressions.h"

#include <algorithm>

namespace hone {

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

} // namespace hone
