#include "engine/lower/guards.h"

#include "engine/ir/dataflow.h"
#include "engine/ir/lanes.h"
#include "engine/schedule/step.h"
#include "engine/schedule/transforms/editing.h"
#include "engine/schedule/transforms/transforms.h"
#include "engine/space/accesses.h"
#include "engine/space/rules.h"
#include "engine/target/hardware.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace hone {
namespace {

/// Appends a stage of a guard, whose first monitor has become stage number `first`.
int appendGuardStage(Program& program, Stage stage, int first) {
    stage.name = transforms::freshStageName(program, stage.name);
    stage.loops.clear();
    const Expr body = rewrite(stage.body, [&](const Expr& node) {
        if (node->op != Op::Read || node->source >= 0)
            return node;
        return readOf(first + Guard::sourceOf(node->source), node->type, node->indices);
    });
    // The axes may have gained padding since the guard was made.
    stage.body = transforms::guardReads(program, body, stage.axisRanges());
    transforms::tidy(program, stage);
    return program.append(std::move(stage));
}

/// Appends the largest element of `source`, as a scalar.
Expr appendLargest(Program& program, int source) {
    const Stage stage = program[source];
    if (stage.rank() == 0)
        return resultOf(program, source);
    std::vector<Axis> axes(stage.axes.begin(), stage.axes.begin() + stage.rank());
    for (Axis& axis : axes)
        axis.reduces = true;
    return resultOf(program, transforms::appendStage(program, stage.name + "_any", axes,
                                                     resultOf(program, source), Reduction::Max));
}

Fallback expandGuard(Program& program, int number) {
    Stage stage = program[number];
    Guard guard = *std::exchange(stage.guard, std::nullopt);
    const Expr own = stage.storedValue();
    guard.stages.back().type = stage.type;
    guard.stages.back().epilogue = stage.epilogue;
    const int first = program.size();
    Fallback fallback{.ownEpilogue = own->op == Op::Accumulator ? Expr() : own};
    for (const Stage& part : guard.stages)
        fallback.direct = appendGuardStage(program, part, first);

    const int verdicts = first + Guard::sourceOf(guard.fails->source);
    std::vector<Index> indices;
    for (const Index& index : guard.fails->indices) {
        const Int last = program[verdicts].axes[indices.size()].extent - 1;
        indices.push_back(simplify(minOf(index, last), stage.axisRanges()));
    }
    fallback.fails = readOf(program, verdicts, std::move(indices));
    fallback.anyFails = appendLargest(program, verdicts);
    const auto isZero = [](const Expr& read) {
        return operation(Op::Equal, {read, literal(0, read->type)});
    };
    stage.epilogue = operation(
        Op::Select, {operation(Op::Or, {isZero(fallback.anyFails), isZero(fallback.fails)}), own,
                     resultOf(program, fallback.direct)});
    program.replace(number, std::move(stage));
    return fallback;
}

/// Takes stages out of the loops that no longer enclose all their readers.
void computeWholeWhereNeeded(Program& program) {
    const Dataflow dataflow(program);
    for (const int number : dataflow.order() | std::views::reverse) {
        const std::optional<LoopPlace> site = siteOf(program, number);
        if (!site || std::ranges::all_of(program.consumers(number), [&](int consumer) {
                return runsInside(program, consumer, *site);
            }))
            continue;
        transforms::setSite(
            program, number,
            {runsAtCreation(program, number) ? Site::Kind::Creation : Site::Kind::Root});
    }
}

/// Gives a monitor short code that streams through its first operand in vectors.
void arrangeMonitor(Program& program, int number, const Target& target) {
    constexpr Int vectors = 4;
    constexpr double leastPointsToShare = 1e5;
    Stage stage = program[number];
    const std::vector<Int> strides = space::accessesOf(program, number).operands.front().strides;
    int vectorAxis = stage.rank() - 1;
    for (int axis = 0; axis < countOf(stage.axes); ++axis)
        vectorAxis = strides[axis] == 1 && stage.axes[axis].extent > 1 ? axis : vectorAxis;
    const Int width =
        lanesOf(target, stage.type) * (stage.reduction == Reduction::None ? 1 : vectors);
    const bool shares = target.threads > 1 && stage.pointCount() >= leastPointsToShare &&
                        stage.site.kind == Site::Kind::Root;
    std::vector<Loop> tasks;
    stage.loops.clear();
    for (Int axis = 0, wanted = shares ? 4 * target.threads : 1; axis < countOf(stage.axes);
         ++axis) {
        const Loop loop{static_cast<int>(axis), axis == vectorAxis ? width : 1};
        const Int trips = ceilDiv(stage.axes[axis].extent, loop.step);
        const bool unrolls = axis >= stage.rank() && trips == 2;
        stage.loops.push_back(
            {loop.axis, loop.step, unrolls ? LoopKind::Unrolled : LoopKind::Serial});
        if (wanted > 1 && axis < stage.rank())
            tasks.push_back(
                {loop.axis, loop.step * std::max<Int>(trips / wanted, 1), LoopKind::Parallel});
        wanted = ceilDiv(wanted, trips);
    }
    stage.loops.insert(stage.loops.begin(), tasks.begin(), tasks.end());
    if (vectorAxis >= 0)
        stage.loops.push_back({vectorAxis, 1, LoopKind::Vector});
    program.replace(number, std::move(stage));
}

/// Schedules the fallback for short code and fair speed: one register tile, inside the loops whose
/// iteration decides whether it is needed.
void arrangeFallback(Program& program, int guarded, Fallback& fallback, const Target& target) {
    constexpr Int mostRows = 4;
    Stage direct = program[fallback.direct];
    const bool parallel = target.threads > 1 && !isInParallelLoop(program, guarded);
    std::vector<int> inner;
    direct.loops.clear();
    for (int axis = 0; axis < direct.rank(); ++axis) {
        if (uses(fallback.fails, axis))
            direct.loops.push_back({axis, 1, parallel ? LoopKind::Parallel : LoopKind::Serial});
        else
            inner.push_back(axis);
    }
    fallback.outerLoops = countOf(direct.loops);

    const auto extentOf = [&](int axis) { return direct.axes[axis].extent; };
    const int vectorAxis = inner.empty() ? -1 : std::ranges::max(inner, {}, extentOf);
    std::erase(inner, vectorAxis);
    if (vectorAxis >= 0) {
        // Scattered results take a store for each lane, so one vector is enough code.
        const bool scatters = space::accessesOf(program, guarded).result.strides[vectorAxis] != 1;
        const Int vectors = scatters ? 1 : target.vectorRegisters / (2 * mostRows);
        if (const Int width = vectors * lanesOf(target, direct.type); width > 1)
            direct.loops.push_back({vectorAxis, width});
    }
    std::vector<Loop> rows;
    for (Int count = 1; !inner.empty() && count * extentOf(inner.back()) <= mostRows;
         inner.pop_back()) {
        count *= extentOf(inner.back());
        rows.push_back({inner.back(), 1, LoopKind::Unrolled});
    }
    for (int axis = direct.rank(); axis < countOf(direct.axes); ++axis)
        inner.push_back(axis);
    for (const int axis : inner)
        direct.loops.push_back({axis});
    direct.loops.insert(direct.loops.end(), rows.begin(), rows.end());
    if (vectorAxis >= 0)
        direct.loops.push_back({vectorAxis, 1, LoopKind::Vector});
    program.replace(fallback.direct, std::move(direct));
}

/// Copies, at creation, each constant operand of `direct` that it would otherwise gather.
void packConstants(Program& program, int direct) {
    const Stage stage = program[direct];
    if (stage.loops.back().kind != LoopKind::Vector)
        return;
    const int vectorAxis = stage.loops.back().axis;
    for (const space::Access& operand : space::accessesOf(program, direct).operands) {
        if (!operand.constant || !operand.uses(vectorAxis) || operand.strides[vectorAxis] == 1)
            continue;
        const std::vector<Expr> reads = program[direct].reads();
        const int copy = program.size();
        transforms::pack(program, {direct},
                         std::ranges::find(reads, operand.read) - reads.begin() + 1);
        program = applyStep(program, space::storageFor(stage, operand.read, copy));
    }
}

} // namespace

CodePlace GuardedProgram::inSchedule(CodePlace place) const {
    const auto owner = [&](int stage) {
        return stage < firstAdded ? stage : owners.at(stage - firstAdded);
    };
    return {owner(place.stage), place.stage < firstAdded ? place.loop : -1, owner(place.tensor)};
}

GuardedProgram expandGuards(const Program& scheduled, const Target& target) {
    GuardedProgram expanded{scheduled, scheduled.size()};
    Program& program = expanded.program;
    for (int number = 0; number < scheduled.size(); ++number) {
        if (scheduled[number].guard && scheduled.isLive(number))
            expanded.fallbacks[number] = expandGuard(program, number);
        expanded.owners.resize(program.size() - scheduled.size(), number);
    }
    if (expanded.fallbacks.empty())
        return expanded;
    const bool lazy = hardwareOf(target).lazyFallback;
    if (lazy) {
        for (const auto& [number, fallback] : expanded.fallbacks)
            transforms::setSite(program, fallback.direct, program[number].site);
    }
    computeWholeWhereNeeded(program);
    std::set<int> directs;
    for (auto& [number, fallback] : expanded.fallbacks) {
        directs.insert(fallback.direct);
        if (lazy) {
            arrangeFallback(program, number, fallback, target);
            packConstants(program, fallback.direct);
            expanded.owners.resize(program.size() - scheduled.size(), number);
        }
    }
    for (int number = scheduled.size(); number < program.size(); ++number) {
        if (program.isConstant(number) && program[number].site.kind == Site::Kind::Root)
            transforms::precompute(program, {number});
        if (lazy && !directs.contains(number))
            arrangeMonitor(program, number, target);
    }
    return expanded;
}

} // namespace hone
