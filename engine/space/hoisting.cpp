#include "engine/space/hoisting.h"

#include "engine/ir/magnitudes.h"
#include "engine/ir/subexpressions.h"
#include "engine/space/accesses.h"

#include <cmath>

namespace hone::space {
namespace {

/// The factors and divisors that `hoist` would move.
struct FixedFactors {
    std::vector<Expr> factors;
    /// Whether all are applied last, so that what stays in the sum is computed as it is written.
    bool outermost = true;

    void collect(const Stage& stage, const Expr& product, bool isOutermost) {
        if (product->op != Op::Multiply && product->op != Op::Divide)
            return;
        const Expr& left = product->operands[0];
        const Expr& right = product->operands[1];
        const bool movesRight = !usesReductionAxis(stage, right);
        if (movesRight || (product->op == Op::Multiply && !usesReductionAxis(stage, left))) {
            factors.push_back(movesRight ? right : left);
            outermost = outermost && isOutermost;
            return collect(stage, movesRight ? left : right, isOutermost);
        }
        collect(stage, left, false);
        if (product->op == Op::Multiply)
            collect(stage, right, false);
    }
};

double octavesOfTerms(const Stage& sum) {
    return std::log2(sum.pointCount() / static_cast<double>(sum.elementCount()));
}

/// How far from 1 the magnitude of `factor` can be, whatever the inputs are.
double octavesOfFactor(const Program& program, const Expr& factor) {
    if (factor->op == Op::Literal)
        return std::abs(std::log2(std::abs(factor->literal)));
    if (factor->op == Op::Multiply || factor->op == Op::Divide)
        return octavesOfFactor(program, factor->operands[0]) +
               octavesOfFactor(program, factor->operands[1]);
    if (factor->op != Op::Read || factor->outside)
        return HUGE_VAL;
    const Stage& source = program[factor->source];
    return isSoftmaxTotal(program, source) ? octavesOfTerms(source) : HUGE_VAL;
}

} // namespace

bool isSafeToHoist(const Program& program, const Stage& stage) {
    if (stage.reduction != Reduction::Sum)
        return false;
    FixedFactors fixed;
    fixed.collect(stage, stage.body, true);
    if (fixed.factors.empty())
        return false;
    if (fixed.outermost && isContraction(stage))
        return true;
    // The factor of a mean, and a little more.
    double allowed = octavesOfTerms(stage) + 8;
    for (const Expr& factor : fixed.factors)
        allowed -= octavesOfFactor(program, factor);
    return allowed >= 0;
}

} // namespace hone::space
