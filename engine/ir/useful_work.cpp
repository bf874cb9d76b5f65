#include "engine/ir/useful_work.h"

#include "engine/ir/masks.h"
#include "engine/ir/subexpressions.h"
#include "engine/support/lists.h"

namespace hone {
namespace {

/// The share of a sum's terms in which `factor` is not a zero that a select inserts between the
/// elements of a tensor. By convention, each element of a transposed convolution's input meets
/// every tap, even at the border.
double shareBetweenZeros(const Program& program, const Stage& sum, const Expr& factor) {
    if (factor->op == Op::Multiply)
        return shareBetweenZeros(program, sum, factor->operands[0]) *
               shareBetweenZeros(program, sum, factor->operands[1]);
    const Stage* source =
        factor->op == Op::Read && !isGather(*factor) ? &program[factor->source] : nullptr;
    if (source && source->isComputed() && source->reduction == Reduction::None &&
        source->body->op == Op::Select)
        return shareBetweenZeros(program, sum, substitute(source->body, factor->indices));
    if (factor->op != Op::Select || factor->operands[1]->op != Op::Read ||
        factor->operands[2] != literal(0, factor->type))
        return 1;
    const Expr& read = factor->operands[1];
    double share = 1;
    for (int dimension = 0; dimension < countOf(read->indices); ++dimension) {
        const Index& index = read->indices[dimension];
        // The first axis under a division is the output's position, since spatial axes come first.
        for (int axis = 0; axis < countOf(sum.axes); ++axis) {
            if (index.isLinearIn(axis) || !uses(factor->operands[0], axis))
                continue;
            share *=
                std::min(1.0, static_cast<double>(program[read->source].axes[dimension].extent) /
                                  static_cast<double>(sum.axes[axis].extent));
            break;
        }
    }
    return share;
}

/// The operations of `expr` that depend on an input. `stageVaries` says which stages do.
double varyingOperations(const Expr& expr, const Stage& stage,
                         const std::vector<bool>& stageVaries) {
    double operations = 0;
    std::vector<bool> varies;
    for (const Subexpression& part : subexpressionsOf(expr, stage.axisRanges())) {
        const Op op = part.node->op;
        varies.push_back((op == Op::Read && stageVaries[part.node->source]) ||
                         std::ranges::any_of(part.operands, [&](int at) { return varies[at]; }));
        const bool isArithmetic = !part.operands.empty() && op != Op::Read && op != Op::Cast &&
                                  op != Op::Select && op != Op::And && op != Op::Or &&
                                  op != Op::Not;
        operations += varies.back() && isArithmetic ? part.values : 0;
    }
    return operations;
}

} // namespace

double flopCount(const Program& workload) {
    std::vector<bool> varies(workload.size());
    double flops = 0;
    for (int number = 0; number < workload.size(); ++number) {
        const Stage& stage = workload[number];
        varies[number] =
            stage.role == Role::Input ||
            std::ranges::any_of(workload.sources(number), [&](int at) { return varies[at]; });
        if (!stage.isComputed() || !varies[number])
            continue;
        const double active = activeShareOf(stage);
        if (stage.reduction != Reduction::Sum) {
            flops += active * (varyingOperations(stage.body, stage, varies) +
                               (stage.reduction == Reduction::None ? 0 : stage.pointCount()));
            continue;
        }
        Expr scaled = resultOf(workload, number);
        const Expr term = pullFactors(stage, stage.body, scaled);
        flops += varyingOperations(scaled, stage, varies) +
                 (varyingOperations(term, stage, varies) + stage.pointCount()) *
                     (active < 1 ? active : shareBetweenZeros(workload, stage, term));
    }
    return std::round(flops);
}

double usefulBytes(const Program& workload) {
    return sumOver(externalTensors(workload), [&](int number) {
        const Stage& tensor = workload[number];
        double share = tensor.role == Role::Output || workload.readers(number).empty() ? 1 : 0;
        for (const int reader : workload.readers(number)) {
            for (const Expr& read : workload[reader].reads()) {
                if (read->source == number)
                    share +=
                        static_cast<double>(positionCount(read, workload[reader].axisRanges())) /
                        productOver(read->extents, std::identity());
            }
        }
        return std::ceil(std::min(share, 1.0) * static_cast<double>(tensorBytes(tensor)));
    });
}

double externalBytes(const Program& workload) {
    return sumOver(externalTensors(workload), [&](int at) { return tensorBytes(workload[at]); });
}

} // namespace hone
