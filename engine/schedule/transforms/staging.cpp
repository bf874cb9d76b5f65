#include "engine/ir/dataflow.h"
#include "engine/ir/extremum_search.h"
#include "engine/ir/size.h"
#include "engine/ir/subexpressions.h"
#include "engine/schedule/transforms/editing.h"
#include "engine/schedule/transforms/transforms.h"
#include "engine/support/error.h"
#include "engine/support/refusal.h"

#include <fmt/core.h>

namespace hone::transforms {
namespace {

/// Inlining multiplies the size of expressions and indices. These limits keep later passes quick.
constexpr int mostNodes = 4096;
constexpr int mostIndexTerms = 128;

/// Throws if `stage` is too large, or would be with `growth` more nodes at each read of `source`.
void requireSmall(const Stage& stage, int source = -1, int growth = 0) {
    int nodes = 0;
    const auto check = [&](const Expr& node) {
        nodes += 1 + (node->op == Op::Read && node->source == source ? growth : 0);
        if (nodes > mostNodes)
            throw Refusal(
                fmt::format("'{}' would have more than {} operations", stage.name, mostNodes));
        for (const Index& index : node->indices) {
            if (termCount(index) > mostIndexTerms)
                throw Refusal(fmt::format("'{}' would have an index of more than {} terms",
                                          stage.name, mostIndexTerms));
        }
    };
    forEachNode(stage.body, check);
    forEachNode(stage.epilogue, check);
}

Expr readNumber(const Stage& stage, Int number) {
    const std::vector<Expr> reads = stage.reads();
    if (number > countOf(reads))
        throw Error(
            fmt::format("'{}' has no read number {}; it has {}", stage.name, number, reads.size()));
    return reads[number - 1];
}

void replaceIn(Program& program, int number, const Expr& read, const Expr& replacement) {
    Stage stage = program[number];
    const auto replace = [&](const Expr& node) { return node == read ? replacement : node; };
    stage.body = rewrite(stage.body, replace);
    stage.epilogue = rewrite(stage.epilogue, replace);
    program.replace(number, std::move(stage));
}

/// Whether `read` visits each element of `source` once as `reader`'s axes run.
bool isOneToOne(const Stage& reader, const Expr& read, const Stage& source) {
    std::vector<bool> used(reader.axes.size());
    for (int axis = 0; axis < source.rank(); ++axis) {
        const Index& index = read->indices[axis];
        if (source.axes[axis].extent == 1 && index == 0)
            continue;
        int match = 0;
        while (match < countOf(used) && index != Index::variable(match))
            ++match;
        if (match == countOf(used) || used[match] ||
            reader.axes[match].extent != source.axes[axis].extent)
            return false;
        used[match] = true;
    }
    return reader.elementCount() == source.elementCount() && !isGather(*read);
}

} // namespace

void inlineStage(Program& program, StageRef stage) {
    requireIntermediate(program, stage.stage, "inline");
    requireUnscheduled(program, stage.stage, "inline");
    const Stage inlined = program[stage.stage];
    if (inlined.reduction != Reduction::None)
        throw Error(fmt::format("cannot inline '{}': it is a reduction", inlined.name),
                    "use fuse or compute_at");
    if (!isReproducible(inlined.body) && feedsSearch(program, stage.stage))
        throw Refusal(fmt::format("cannot inline '{}': an argmax or argmin reads it twice, and "
                                  "must find the same values",
                                  inlined.name),
                      "use compute_at");
    const std::vector<int> consumers = program.consumers(stage.stage);
    for (const int consumer : consumers)
        requireSmall(program[consumer], stage.stage, sizeOf(inlined.body).nodes - 1);
    replaceReads(program, stage.stage, [&](const std::vector<Index>& indices) {
        return cast(inlined.type, substitute(inlined.body, indices));
    });
    for (const int consumer : consumers) {
        Stage changed = program[consumer];
        requireSmall(changed);
        tidy(program, changed);
        program.replace(consumer, std::move(changed));
    }
}

void fuse(Program& program, StageRef stage, StageRef reduction) {
    requireIntermediate(program, reduction.stage, "fuse");
    requireUnscheduled(program, reduction.stage, "fuse");
    requireUnscheduled(program, stage.stage, "fuse into");
    Stage fused = program[stage.stage];
    tidy(program, fused);
    const Stage& source = program[reduction.stage];
    std::vector<Expr> reads = fused.reads();
    std::erase_if(reads, [&](const Expr& read) { return read->source != reduction.stage; });
    if (fused.reduction != Reduction::None || source.reduction == Reduction::None ||
        reads.size() != 1 || !isOneToOne(fused, reads.front(), source) ||
        program.consumers(reduction.stage).size() != 1)
        throw Refusal(
            fmt::format("cannot make '{}' the epilogue of '{}'", fused.name, source.name),
            "an epilogue has no reduction, is the reduction's only reader, and reads each "
            "of its elements once");

    std::vector<Index> values = reads.front()->indices;
    for (int axis = 0; axis < countOf(source.axes); ++axis) {
        Axis moved = source.axes[axis];
        if (moved.reduces) {
            values.push_back(Index::variable(countOf(fused.axes)));
            moved.name = freshAxisName(fused.axes, moved.name);
            fused.axes.push_back(moved);
        } else if (!values[axis].isConstant()) {
            Axis& kept = fused.axes[values[axis].terms().front().atom.number];
            kept.alwaysUnrollInner |= moved.alwaysUnrollInner;
            kept.noSplitAtInner |= moved.noSplitAtInner;
            kept.simplifyConstIndices |= moved.simplifyConstIndices;
        }
    }
    const Expr result = substitute(source.storedValue(), values);
    fused.epilogue = rewrite(
        fused.body, [&](const Expr& node) { return node == reads.front() ? result : node; });
    fused.body = substitute(source.body, values);
    fused.reduction = source.reduction;
    if (source.guard)
        fused.guard = source.guard->movedTo(fused, values);
    fused.loops = defaultLoops(fused.axes);
    requireSmall(fused);
    program.replace(stage.stage, std::move(fused));
}

void pack(Program& program, StageRef stage, Int read) {
    const Stage reader = program[stage.stage];
    const Expr packed = readNumber(reader, read);
    const Detached copy = detach(reader, packed);
    const int number =
        appendStage(program, program[packed->source].name + "_packed", copy.axes, copy.body);
    replaceIn(program, stage.stage, packed, readOf(program, number, copy.indices));
}

void extract(Program& program, StageRef stage, Int call) {
    const Stage owner = program[stage.stage];
    const std::vector<Expr> calls = transcendentalsOf(owner.body);
    if (call > countOf(calls))
        throw Error(
            fmt::format("'{}' has no call number {} of exp, log, tanh, erf or the like; it has {}",
                        owner.name, call, calls.size()));
    const Detached shared = detach(owner, calls[call - 1]);
    const std::vector<int> sharers = stagesThatMayHold(program, shared.body);
    const int number = appendStage(program, owner.name + "_shared", shared.axes, shared.body);
    for (const int other : sharers) {
        for (const Expr& candidate : transcendentalsOf(program[other].body)) {
            const Detached same = detach(program[other], candidate);
            if (same.hasValuesOf(shared))
                replaceIn(program, other, candidate, readOf(program, number, same.indices));
        }
    }
}

void pad(Program& program, StageRef stage, Int read) {
    const Stage reader = program[stage.stage];
    const Expr padded = readNumber(reader, read);
    if (!padded->outside)
        throw Error(fmt::format("read {} of '{}' has no 'else' to pad with", read, reader.name));
    const std::vector<Interval> ranges = reader.axisRanges();
    std::vector<Axis> axes;
    std::vector<Index> inSource;
    std::vector<Index> inReader;
    for (const Index& index : padded->indices) {
        const Interval range = bounds(index, ranges);
        const bool named =
            !index.isConstant() && index.terms().front().atom.kind == Atom::Kind::Variable;
        const std::string name = named ? reader.axes[index.terms().front().atom.number].name : "d";
        inSource.push_back(Index::variable(countOf(axes)) + range.min);
        inReader.push_back(index - range.min);
        axes.push_back({freshAxisName(axes, name), range.size()});
    }
    const int copy = appendStage(program, program[padded->source].name + "_padded", std::move(axes),
                                 readOf(padded->source, padded->type, inSource, padded->outside));
    replaceIn(program, stage.stage, padded,
              withPositionsOf(padded, readOf(program, copy, inReader)));
}

} // namespace hone::transforms
