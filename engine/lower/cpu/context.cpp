#include "engine/lower/cpu/context.h"

#include "engine/ir/conditions.h"
#include "engine/ir/size.h"
#include "engine/lower/values.h"
#include "engine/support/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::loop {
namespace {

constexpr Int maxStageStatements = 100'000;
constexpr Int maxKernelOperations = 2'000'000;
/// A stage whose body is unrolled more often than this gets no separate code for its borders.
constexpr double mostUnrolledForBorders = 512;
constexpr Int widestBorder = 8;

/// How many times the unrolled loops of `stage` repeat its body.
double unrolledPoints(const Stage& stage) {
    std::vector<Interval> ranges = stage.axisRanges();
    double points = 1;
    for (const Loop& loop : stage.loops) {
        Interval& range = ranges[loop.axis];
        if (loop.kind == LoopKind::Unrolled)
            points *= static_cast<double>(ceilDiv(range.size(), loop.step));
        range.max = std::min(range.max, loop.step - 1);
    }
    return points;
}

/// The indices, over a stage's axes, whose signs its reads, selects and stores depend on.
const std::vector<Index>& borderConditionsOf(Context& context, int number) {
    const Stage& stage = context.program[number];
    const auto [entry, isNew] = context.borderConditions.try_emplace(number);
    std::vector<Index>& conditions = entry->second;
    if (!isNew || unrolledPoints(stage) > mostUnrolledForBorders)
        return conditions;
    conditions = stage.view ? stage.view->inside : std::vector<Index>();
    const std::vector<Interval> ranges = stage.axisRanges();
    const auto collect = [&](const Expr& node) {
        if (node->op == Op::NonNegative)
            conditions.push_back(node->indices.front());
        else if (node->op == Op::Read)
            std::ranges::copy(guardsOf(context.program, node, ranges),
                              std::back_inserter(conditions));
    };
    forEachNode(stage.body, collect);
    forEachNode(stage.epilogue, collect);
    return conditions;
}

/// How many of the first and of the last of `count` full iterations differ from the middle ones.
std::pair<Int, Int> borders(const Loop& loop, Int count, const Box& box,
                            const std::vector<Index>& conditions, Ranges ranges) {
    if (conditions.empty())
        return {0, 0};
    std::vector<Interval> axisRanges;
    for (const Span& span : box) {
        const Interval base = bounds(span.base, ranges);
        axisRanges.push_back({base.min, base.max + span.extent - 1});
    }
    const Interval base = bounds(box[loop.axis].base, ranges);
    const auto signsOver = [&](Int first, Int last) {
        axisRanges[loop.axis] = {base.min + first * loop.step,
                                 base.max + (last + 1) * loop.step - 1};
        std::vector<int> signs;
        for (const Index& condition : conditions) {
            const Interval range = bounds(condition, axisRanges);
            signs.push_back(range.min >= 0 ? 1 : range.max < 0 ? -1 : 0);
        }
        return signs;
    };
    const Int middle = count / 2;
    const std::vector<int> usual = signsOver(middle, middle);
    Int front = 0;
    while (front <= widestBorder && signsOver(front, middle) != usual)
        ++front;
    Int back = 0;
    while (back <= widestBorder && signsOver(middle, count - 1 - back) != usual)
        ++back;
    return {front > widestBorder ? 0 : front, back > widestBorder ? 0 : back};
}

} // namespace

int Context::newVariable(Interval range) {
    kernel.ranges.push_back(range);
    return countOf(kernel.ranges) - 1;
}

void Context::countPoint(int stage) {
    constexpr const char* hint = "split long loops before unrolling or vectorizing them";
    if (++pointsEmitted[stage] > maxStageStatements)
        throw Error(fmt::format("'{}' unrolls into more than {} statements", program[stage].name,
                                maxStageStatements),
                    hint);
    operationsEmitted += sizeOf(program[stage].body).nodes + sizeOf(program[stage].epilogue).nodes;
    if (operationsEmitted > maxKernelOperations)
        throw Error(fmt::format("with '{}', the kernel unrolls into more than {} operations",
                                program[stage].name, maxKernelOperations),
                    hint);
}

Expr Context::valueAt(const Expr& expr, std::span<const Index> coordinates) const {
    const auto place = [&](const Index& index) {
        return simplify(substitute(index, coordinates), kernel.ranges);
    };
    const auto load = [&](const Expr& written) {
        const Expr read = mapIndices(written, place);
        return placeOf(read->source, read->indices, guardsOf(program, read, kernel.ranges),
                       read->outside.value_or(0));
    };
    return lowerValue(program, expr,
                      {kernel.ranges, place, load, place, kernel.ranges[laneVariable].size() > 1});
}

Expr Context::placeOf(int stage, std::span<const Index> coordinates, std::vector<Index> guards,
                      double outside) const {
    // An output's padding has no memory. The value that is read in its place reaches no result.
    std::ranges::copy(paddingGuards(program[stage], coordinates, kernel.ranges),
                      std::back_inserter(guards));
    return access(stage, program[stage].type, layouts[stage]->offsetOf(coordinates, kernel.ranges),
                  std::move(guards), outside, kernel.ranges);
}

std::vector<Piece> affordablePieces(Context& context, int stage, const Loop& loop, const Box& box) {
    if (loop.kind == LoopKind::Unrolled && box[loop.axis].extent / loop.step > maxStageStatements)
        throw Error(
            fmt::format("a loop of '{}' is too long to unroll", context.program[stage].name));
    const Int full = box[loop.axis].extent / loop.step;
    const Int tail = box[loop.axis].extent % loop.step;
    std::vector<Int> cuts{0};
    if (loop.kind == LoopKind::Unrolled) {
        for (Int iteration = 1; iteration < full; ++iteration)
            cuts.push_back(iteration);
    } else if (full > 1 && context.copies <= mostCopiesForBorders) {
        const auto [front, back] =
            borders(loop, full, box, borderConditionsOf(context, stage), context.kernel.ranges);
        cuts.push_back(front);
        cuts.push_back(full - back);
    }
    cuts.push_back(full);

    std::vector<Piece> pieces;
    for (std::size_t cut = 1; cut < cuts.size(); ++cut) {
        if (cuts[cut] > cuts[cut - 1])
            pieces.push_back({{cuts[cut - 1], cuts[cut] - 1}, loop.step});
    }
    if (tail > 0)
        pieces.push_back({{full, full}, tail});
    return pieces;
}

Box narrow(Box box, const Loop& loop, const Piece& piece, const Index& iteration) {
    box[loop.axis] = {box[loop.axis].base + iteration * loop.step, piece.extent};
    return box;
}

void emitLoop(Context& context, int stage, const Loop& loop, const Box& box, Block& out,
              const BodyEmitter& emitBody) {
    const std::vector<Piece> pieces = affordablePieces(context, stage, loop, box);
    const Int copies = context.copies;
    context.copies = std::min(maxStageStatements, copies * countOf(pieces));
    for (const Piece& piece : pieces) {
        if (piece.iterations.size() == 1) {
            emitBody(narrow(box, loop, piece, piece.iterations.min), out);
            continue;
        }
        For emitted{context.newVariable(piece.iterations), piece.iterations.min,
                    piece.iterations.max + 1};
        emitBody(narrow(box, loop, piece, Index::variable(emitted.variable)), emitted.body);
        out.push_back({std::move(emitted)});
    }
    context.copies = copies;
}

} // namespace hone::loop
