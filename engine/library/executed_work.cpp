#include "engine/library/executed_work.h"

#include "engine/ir/interpreter.h"
#include "engine/ir/subexpressions.h"
#include "engine/lower/routines.h"
#include "engine/space/footprints.h"
#include "engine/target/cache_line.h"

namespace hone {
namespace {

/// Whether `condition`, which compares only indices, holds at `point`.
bool holdsAt(const Expr& condition, std::span<const Int> point) {
    if (condition->op == Op::NonNegative)
        return evaluate(condition->indices.front(), point) >= 0;
    const bool first = holdsAt(condition->operands.front(), point);
    if (condition->op == Op::Not)
        return !first;
    return first == (condition->op == Op::Or) ? first : holdsAt(condition->operands.back(), point);
}

/// The share of `stage`'s points at which a condition holds; none if that depends on data.
std::optional<double> shareWhere(const Subexpression& condition, const Stage& stage) {
    bool onIndices = true;
    forEachNode(condition.node, [&](const Expr& node) { onIndices &= isCondition(node->op); });
    if (!onIndices)
        return std::nullopt;
    // Steps of a large prime visit every point of a small box, and a fair sample of a large one.
    constexpr Int prime = 1'000'000'007;
    constexpr double mostSamples = 4096;
    const double samples =
        std::min(subexpressionsOf(condition.node, stage.axisRanges()).back().values, mostSamples);
    double holding = 0;
    std::vector<Int> point(stage.axes.size());
    for (Int sample = 0; sample < static_cast<Int>(samples); ++sample) {
        for (Int axis = 0, rest = sample * prime; axis < countOf(point); ++axis) {
            const Int extent = condition.axes[axis] ? stage.axes[axis].extent : 1;
            point[axis] = rest % extent;
            rest /= extent;
        }
        holding += holdsAt(condition.node, point) ? 1 : 0;
    }
    return holding / samples;
}

/// The subexpressions of `expr`, less the values that no kernel needs: lowering drops the side of a
/// select that the indices rule out.
std::vector<Subexpression> neededParts(const Expr& expr, Ranges ranges, const Stage& stage) {
    std::vector<Subexpression> parts = subexpressionsOf(expr, ranges);
    std::vector<double> shares(parts.size());
    for (int at = countOf(parts) - 1; at >= 0; --at) {
        Subexpression& part = parts[at];
        const double share = at + 1 == countOf(parts) ? 1 : shares[at];
        std::array<double, 3> sides{1, 1, 1};
        if (part.node->op == Op::Select) {
            if (const std::optional<double> holds = shareWhere(parts[part.operands[0]], stage))
                sides = {0, *holds, 1 - *holds};
        }
        for (int side = 0; side < countOf(part.operands); ++side)
            shares[part.operands[side]] =
                std::max(shares[part.operands[side]], share * sides[side]);
        part.values *= share;
    }
    return parts;
}

Instructions instructionsOfFunction(const Expr& call);

/// `count` additions of `term`. Those of a product fuse with its multiplications.
Instructions sumsOf(double count, const Subexpression& term) {
    const double fused = term.node->op == Op::Multiply ? std::min(count, term.values) : 0;
    return {.fused = fused, .others = count - fused};
}

/// Changes of sign, selects and casts are free, since other units than the arithmetic ones may do
/// them.
void addOperations(const std::vector<Subexpression>& parts, double times, Work& work) {
    for (const Subexpression& part : parts) {
        if (part.operands.empty() || part.node->op == Op::Read)
            continue;
        const Subexpression& first = parts[part.operands.front()];
        const Subexpression& last = parts[part.operands.back()];
        // Of integer work only true products count, since many units can add and shift.
        const bool isProduct = part.node->op == Op::Multiply && first.node->op != Op::Literal &&
                               last.node->op != Op::Literal;
        if (isNarrow(last.node->type) || !(isFloat(last.node->type) || isProduct))
            continue;
        Instructions& counted = work.instructions[last.node->type];
        const Op op = part.node->op;
        const auto isOne = [](const Expr& node) {
            return node->op == Op::Literal && std::abs(node->literal) == 1;
        };
        if ((op == Op::Multiply && isOne(first.node)) ||
            ((op == Op::Multiply || op == Op::Divide) && isOne(last.node)))
            continue; // The compiler drops it.
        if (op == Op::Add || op == Op::Subtract)
            counted.add(sumsOf(part.values, first.node->op == Op::Multiply ? first : last), times);
        else if (op == Op::Intrinsic && part.node->source == static_cast<int>(loop::Intrinsic::Fma))
            counted.add({.multiplies = 1, .fused = 1}, times * part.values);
        else if (op == Op::Multiply)
            counted.multiplies += times * part.values;
        else if (op == Op::Divide && last.axes != part.axes) // By the divisor's reciprocal.
            counted.add({.multiplies = part.values,
                         .divisions = last.node->op == Op::Literal ? 0 : last.values},
                        times);
        else if (op == Op::Divide || op == Op::Sqrt || op == Op::Rsqrt)
            counted.divisions += times * part.values;
        else if (isTranscendental(op))
            counted.add(instructionsOfFunction(part.node), times * part.values);
        else if (op == Op::Max || op == Op::Min || isCondition(op))
            counted.others += times * part.values;
    }
}

/// Those of the routine that lowering writes for a transcendental function.
Instructions instructionsOfFunction(const Expr& call) {
    const std::vector<Expr> arguments(call->operands.size(), loop::registerOf(0, call->type));
    loop::Block use{{loop::Assign{0, operation(call->op, arguments)}}};
    loop::Routines routines;
    loop::expandMath(
        use,
        {.has = [&](const Expr& node, loop::Lanes) { return node->op != call->op; }, .fuses = true},
        routines);
    Work work;
    for (const loop::Statement& statement : routines.begin()->second)
        addOperations(subexpressionsOf(loop::valueOf(statement), {}), 1, work);
    return work.instructions[call->type];
}

/// The elements of its tensor that `read` touches, with those between them in the same cache lines.
double elementsRead(const Subexpression& read, const Stage& source, Ranges ranges) {
    double elements = 1;
    double spacing = 1; // Along the last axis.
    for (int dimension = 0; dimension < source.rank(); ++dimension) {
        const Index& index = read.node->indices[dimension];
        const Interval reach = bounds(index, ranges);
        const auto span = static_cast<double>(
            std::max<Int>(1, std::min(reach.max, source.axes[dimension].extent - 1) -
                                 std::max<Int>(reach.min, 0) + 1));
        const double values =
            std::min(span, index.usesPosition()
                               ? static_cast<double>(positionCount(read.node, ranges))
                               : subexpressionsOf(nonNegative(index), ranges).back().values);
        elements *= values;
        spacing = std::min(span / values, 8.0 * cacheLineBytes / traitsOf(source.type).bits);
    }
    return std::min(elements, read.values) * spacing;
}

/// What a stage covers each time that it is computed, and how many times that is. A block that is
/// cut short counts for its share.
struct Coverage {
    std::vector<Int> extents;
    double visits = 1;
};

/// The multiplications by a table's zeros and ones are left out when its loops are unrolled.
void addTransform(const Stage& table, double points, double elements, Instructions& counted) {
    const auto shareOf = [&](const auto& test) {
        return static_cast<double>(std::ranges::count_if(table.values, test)) /
               countOf(table.values);
    };
    const double terms = points * shareOf([](double entry) { return entry != 0; });
    const double products =
        points * shareOf([](double entry) { return entry != 0 && std::abs(entry) != 1; });
    const double sums = std::max(terms - elements, 0.0);
    counted.add({products, std::min(products, sums), sums - std::min(products, sums)});
}

void addInstructions(const Program& program, const Stage& stage, const Coverage& covered,
                     Work& work) {
    std::vector<Interval> ranges;
    double points = 1;
    double elements = 1;
    for (int axis = 0; axis < countOf(stage.axes); ++axis) {
        ranges.push_back({0, std::min(covered.extents[axis], stage.axes[axis].extent) - 1});
        points *= static_cast<double>(ranges.back().size());
        elements = stage.axes[axis].reduces ? elements : points;
    }
    // As a read, the accumulator depends on every spatial axis.
    const Expr result = readOf(-1, stage.accumulatorType(), variables(stage.rank()));
    addOperations(neededParts(withAccumulator(stage.epilogue, result), ranges, stage),
                  covered.visits, work);
    Instructions& counted = work.instructions[stage.accumulatorType()];
    for (const Expr& factor : stage.body->op == Op::Multiply && stage.reduction == Reduction::Sum
                                  ? stage.body->operands
                                  : std::vector<Expr>()) {
        if (factor->op == Op::Read && program[factor->source].role == Role::Table)
            return addTransform(program[factor->source], covered.visits * points,
                                covered.visits * elements, counted);
    }
    const std::vector<Subexpression> parts = neededParts(stage.body, ranges, stage);
    addOperations(parts, covered.visits, work);
    if (stage.reduction == Reduction::None)
        return;
    // Where a select gives a literal instead, there may be no term.
    const Subexpression* term = &parts.back();
    while (term->node->op == Op::Select) {
        const std::optional<double> holds = shareWhere(parts[term->operands[0]], stage);
        const int side = parts[term->operands[1]].node->op == Op::Literal ? 2 : 1;
        if (!holds || parts[term->operands[3 - side]].node->op != Op::Literal)
            break;
        points *= side == 1 ? *holds : 1 - *holds;
        term = &parts[term->operands[side]];
    }
    const double steps = std::max(points - elements, 0.0);
    counted.add(stage.reduction == Reduction::Sum ? sumsOf(steps, *term)
                                                  : Instructions{.others = steps},
                covered.visits);
}

/// By tensor, the bytes that `stage` reads or writes.
std::map<int, double> bytesTouched(const Program& program, int number, const Coverage& covered) {
    const Stage& stage = program[number];
    const std::vector<Interval> ranges = stage.axisRanges();
    double computed = covered.visits / stage.pointCount();
    for (const Int extent : covered.extents)
        computed *= static_cast<double>(extent);
    std::map<int, double> bytes;
    for (const Expr& expr : {stage.body, stage.epilogue}) {
        for (const Subexpression& part : neededParts(expr, ranges, stage)) {
            const int source = part.node->source;
            if (part.node->op != Op::Read || siteOf(program, source) ||
                program[source].role == Role::Table)
                continue;
            const double elements =
                std::min(computed, 1.0) * elementsRead(part, program[source], ranges);
            bytes[source] = std::max(bytes[source], elements * traitsOf(part.node->type).bits / 8);
        }
    }
    if (!siteOf(program, number))
        bytes[number] = static_cast<double>(
            bytesOf(stage.type, stage.view ? stage.view->elementCount : stage.elementCount()));
    return bytes;
}

} // namespace

void Instructions::add(const Instructions& more, double times) {
    multiplies += times * more.multiplies;
    fused += times * more.fused;
    others += times * more.others;
    divisions += times * more.divisions;
}

double Work::flops() const {
    double sum = 0;
    for (const auto& [type, counted] : instructions)
        sum += counted.multiplies + counted.fused + counted.others + counted.divisions;
    return sum;
}

ExecutedWork executedWork(const Program& scheduled) {
    ExecutedWork executed;
    std::map<int, double> allBytes;
    space::Footprints footprints(scheduled);
    const Dataflow dataflow(scheduled);
    for (const int number : dataflow.order()) {
        if (runsAtCreation(scheduled, number))
            continue;
        const Coverage covered{space::extentsOf(footprints.boxOf(number)),
                               footprints.visitsOf(number)};
        Work& work = executed.byStage[number];
        addInstructions(scheduled, scheduled[number], covered, work);
        for (const auto& [type, counted] : work.instructions)
            executed.total.instructions[type].add(counted);
        for (const auto& [tensor, bytes] : bytesTouched(scheduled, number, covered)) {
            work.bytes += bytes;
            work.writtenBytes += tensor == number ? bytes : 0;
            allBytes[tensor] = std::max(allBytes[tensor], bytes);
        }
        executed.total.writtenBytes += work.writtenBytes;
    }
    for (const auto& [tensor, bytes] : allBytes)
        executed.total.bytes += bytes;
    return executed;
}

} // namespace hone
