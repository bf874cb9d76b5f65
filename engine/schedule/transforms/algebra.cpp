#include "engine/ir/conditions.h"
#include "engine/ir/magnitudes.h"
#include "engine/ir/subexpressions.h"
#include "engine/schedule/step.h"
#include "engine/schedule/transforms/editing.h"
#include "engine/schedule/transforms/transforms.h"
#include "engine/support/error.h"
#include "engine/support/refusal.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::transforms {
namespace {

/// Whether `expr` is a product with a factor that a select sets to zero all over `ranges`.
bool vanishes(const Expr& expr, Ranges ranges) {
    if (expr->op == Op::Multiply)
        return vanishes(expr->operands[0], ranges) || vanishes(expr->operands[1], ranges);
    if (expr->op == Op::Select) {
        const auto holds = decide(expr->operands[0], ranges);
        return holds && vanishes(expr->operands[*holds ? 1 : 2], ranges);
    }
    return expr->op == Op::Literal && expr->literal == 0;
}

/// Whether every term vanishes but those whose tap is `sign * phase + shift`, modulo the stride.
/// The stage's position and tap are given as `stride * axis + remainder`.
bool keepsOnePhase(const Stage& stage, int position, int tap, Int stride, Int sign, Int shift) {
    const std::vector<Interval> ranges = stage.axisRanges();
    for (Int phase = 0; phase < stride; ++phase) {
        for (Int remainder = 0; remainder < stride; ++remainder) {
            std::vector<Index> values = variables(countOf(stage.axes));
            values[position] = values[position] * stride + phase;
            values[tap] = values[tap] * stride + remainder;
            if (remainder != floorMod(sign * phase + shift, stride) &&
                !vanishes(substitute(stage.body, values), ranges))
                return false;
        }
    }
    return true;
}

} // namespace

void hoist(Program& program, StageRef stage) {
    Stage changed = program[stage.stage];
    Expr result = accumulator(changed.accumulatorType());
    if (changed.reduction == Reduction::Sum)
        changed.body = pullFactors(changed, changed.body, result);
    if (result->op == Op::Accumulator)
        throw Refusal(fmt::format(
            "'{}' is not a sum with a factor that its reduction axes leave alone", changed.name));
    bool divides = false;
    forEachNode(program[stage.stage].body,
                [&](const Expr& node) { divides = divides || node->op == Op::Divide; });
    if (divides && isFloat(result->type) && needsExactQuotients(program))
        throw Refusal(fmt::format("'{}' must divide as it is written, since the workload makes "
                                  "whole numbers of floats",
                                  changed.name));
    changed.epilogue = withAccumulator(changed.storedValue(), result);
    program.replace(stage.stage, std::move(changed));
}

void splitReduction(Program& program, AxisRef axis, Int innerExtent) {
    if (!program[axis.stage].axes[axis.axis].reduces)
        throw Error(fmt::format("'{}' is not a reduction axis", toText(axis, program)));
    factor(program, axis, innerExtent);
    Stage stage = program[axis.stage];
    const int rank = stage.rank();

    // The partial results have the outer part of the axis as their first dimension.
    std::vector<Axis> axes = stage.axes;
    std::rotate(axes.begin(), axes.begin() + axis.axis, axes.begin() + axis.axis + 1);
    axes.front().reduces = false;
    std::vector<Index> values = variables(countOf(axes));
    std::rotate(values.begin(), values.begin() + 1, values.begin() + axis.axis + 1);
    const int partial = appendStage(program, stage.name + "_partial", axes,
                                    substitute(stage.body, values), stage.reduction);

    std::vector<Index> indices = variables(rank + 1);
    std::rotate(indices.begin(), indices.end() - 1, indices.end());
    stage.axes[rank] = Axis(stage.axes[axis.axis]);
    stage.axes.resize(rank + 1);
    stage.body = readOf(program, partial, indices);
    stage.loops = defaultLoops(stage.axes);
    program.replace(axis.stage, std::move(stage));
}

void splitPhases(Program& program, AxisRef position, AxisRef tap, Int stride) {
    requireUnscheduled(program, position.stage, "split the phases of");
    const Stage before = program[position.stage];
    constexpr Int largestStride = 16;
    const bool fits = position.stage == tap.stage && before.reduction == Reduction::Sum &&
                      !before.axes[position.axis].reduces && before.axes[tap.axis].reduces &&
                      stride > 1 && stride <= largestStride;
    for (Int attempt = 0; fits && attempt < 2 * stride; ++attempt) {
        const Int sign = attempt < stride ? 1 : -1;
        if (!keepsOnePhase(before, position.axis, tap.axis, stride, sign, attempt))
            continue;
        factor(program, position, stride);
        Stage stage = program[position.stage];
        const int tapAxis = tap.axis + 1;
        const Int taps = stage.axes[tapAxis].extent;
        stage.axes[tapAxis].extent = ceilDiv(taps, stride);
        const std::vector<Interval> ranges = stage.axisRanges();

        // Spelt without %, the remainder cancels against the phase in the body's indices.
        const Index phase = Index::variable(position.axis + 1) * sign + attempt;
        std::vector<Index> values = variables(countOf(stage.axes));
        values[tapAxis] = values[tapAxis] * stride + phase - floorDiv(phase, stride) * stride;
        stage.body = dropSettled(substitute(stage.body, values), ranges);
        // Padding taps count for nothing: a select keeps even an infinite input out of the sum.
        if (taps % stride != 0)
            stage.body = operation(Op::Select, {nonNegative(Index(taps - 1) - values[tapAxis]),
                                                guardReads(program, stage.body, ranges),
                                                literal(0, stage.body->type)});
        tidy(program, stage);
        program.replace(position.stage, std::move(stage));
        return;
    }
    throw Refusal(fmt::format("'{}' is not a sum whose terms a select sets to zero at all but one "
                              "in {} values of '{}'",
                              before.name, stride, toText(tap, program)));
}

} // namespace hone::transforms
