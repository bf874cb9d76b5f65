#include "engine/ir/sensitivity.h"

#include "engine/ir/extremum_search.h"
#include "engine/ir/subexpressions.h"

namespace hone {
namespace {

/// The epsilon that stands for a step of unknown size: that of an i8 which fills its range.
constexpr double epsilonOfAStep = 0x1p-7;
constexpr double straysAfterNarrow = 0.01;
constexpr double straysAfterWide = 0.001;

Sensitivity worstOf(const Sensitivity& a, const Sensitivity& b) {
    return {a.hasFloats || b.hasFloats, std::max(a.tolerance, b.tolerance),
            std::max(a.drift, b.drift), std::max(a.strays, b.strays),
            a.steps || b.steps,         a.picks || b.picks};
}

/// Errors of successive roundings are independent, so they add as squares.
Sensitivity drifted(Sensitivity value, double epsilon) {
    constexpr double epsilons = 4;
    if (value.tolerance > 0)
        value.drift = std::min(farOff, std::hypot(value.drift, epsilons * epsilon));
    return value;
}

Sensitivity madeWhole(Sensitivity value) {
    if (value.tolerance > 0) {
        value.steps = true;
        value.strays = straysAfterNarrow;
    }
    return drifted(value, epsilonOfAStep);
}

/// What is chosen by `chooser` is either right or another value altogether.
Sensitivity pickedBy(const Sensitivity& chooser) {
    if (chooser.tolerance == 0)
        return chooser;
    const double strays = chooser.drift > 0 ? straysAfterNarrow : straysAfterWide;
    return {true, chooser.tolerance, 0, std::max(chooser.strays, strays), false, true};
}

/// A cast of an exact value gives every kernel the same result.
Sensitivity afterCast(Sensitivity value, ScalarType from, ScalarType to) {
    value.hasFloats = value.hasFloats || isFloat(to);
    if (value.tolerance == 0 || keepsValues(from, to))
        return value;
    if (isWhole(to))
        return isFloat(from) ? madeWhole(value) : value;
    value.tolerance = value.toleranceAs(to);
    return isNarrow(to) ? drifted(value, traitsOf(to).limits.epsilon) : value;
}

Sensitivity ofLiteral(double value, ScalarType type) {
    const bool rounds = std::isfinite(value) && convertedTo(type, value) != value;
    return {isFloat(type), rounds ? traitsOf(type).tolerance : 0};
}

/// `stored` is by stage, as its readers see it.
Sensitivity ofValue(const Expr& node, const std::vector<Sensitivity>& stored) {
    using enum Op;
    Sensitivity value{isFloat(node->type)};
    for (const Expr& operand : node->operands) {
        const Sensitivity own = ofValue(operand, stored);
        const bool chooses = node->op == Read || (isWhole(node->type) && isCondition(operand->op) &&
                                                  own.tolerance > 0 && !own.steps);
        value = worstOf(value, chooses ? pickedBy(own) : own);
    }
    if (node->op == Literal || node->op == Read)
        value = worstOf(value, ofLiteral(node->outside.value_or(node->literal), node->type));
    if (node->op == Read)
        return worstOf(value, stored[node->source]);
    if (node->op == Cast)
        return afterCast(value, node->operands[0]->type, node->type);
    if (roundsToWhole(node->op))
        return madeWhole(value);
    // The rounding of a large angle or exponent is not small beside the result.
    if (node->op == Sin || node->op == Cos)
        value = drifted(value, epsilonOfAStep);
    if (node->op == Exp)
        value = drifted(value, value.drift);
    constexpr std::array exact{Literal, Negate, Abs, Max, Min, Select};
    if (std::ranges::count(exact, node->op) == 0)
        value.tolerance = value.toleranceAs(node->type);
    return value;
}

} // namespace

std::vector<Sensitivity> sensitivitiesOf(const Program& workload) {
    std::vector<Sensitivity> all;
    std::vector<Sensitivity> stored;
    for (int number = 0; number < workload.size(); ++number) {
        const Stage& stage = workload[number];
        Sensitivity value{isFloat(stage.type)};
        for (const double entry : stage.values)
            value = worstOf(value, ofLiteral(entry, stage.type));
        ScalarType from = stage.type;
        if (stage.isComputed()) {
            const bool endsInCast = stage.reduction == Reduction::None &&
                                    stage.body->op == Op::Cast && stage.body->type == stage.type;
            const Expr& result = endsInCast ? stage.body->operands[0] : stage.body;
            from = result->type;
            value = worstOf(value, ofValue(result, stored));
            if (stage.reduction == Reduction::Sum)
                value.tolerance = value.toleranceAs(from);
            if (isSearch(workload, stage))
                value = pickedBy(value);
        }
        stored.push_back(afterCast(value, from, stage.type));
        value.steps = stored.back().steps;
        all.push_back(value);
    }
    return all;
}

} // namespace hone
