#include "engine/schedule/transforms/editing.h"

#include "engine/ir/conditions.h"
#include "engine/ir/region.h"
#include "engine/support/error.h"
#include "engine/support/file_limits.h"
#include "engine/support/refusal.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

namespace hone::transforms {
namespace {

template <typename IsTaken>
std::string freshName(const std::string& wanted, const IsTaken& isTaken) {
    if (wanted.size() > limits::maxNameBytes)
        throw Refusal(fmt::format("this step would make a name of more than {} letters",
                                  limits::maxNameBytes));
    std::string name = wanted;
    for (int number = 2; isTaken(name); ++number)
        name = wanted + std::to_string(number);
    return name;
}

/// Drops `else` from reads that stay in bounds, and gives `fallback` to other reads that lack one.
Expr settleGuards(const Program& program, const Expr& expr, Ranges ranges,
                  std::optional<double> fallback) {
    return rewrite(expr, [&](const Expr& node) {
        if (node->op != Op::Read || !(node->outside || fallback))
            return node;
        Expr guarded = node->outside ? node : withOutside(node, fallback);
        if (guardsOf(program, guarded, ranges).empty())
            return withOutside(node, std::nullopt);
        return guarded;
    });
}

void replaceReadsIn(const Program& program, Stage& stage, int source, const ValueAt& valueAt) {
    const std::vector<Interval> ranges = stage.axisRanges();
    const auto replace = [&](const Expr& read) {
        if (read->op != Op::Read || read->source != source)
            return read;
        Expr value = valueAt(read->indices);
        const Expr inside = allNonNegative(guardsOf(program, read, ranges));
        if (isGather(*read) && (inside || !isPlainRead(value) || value->source != source))
            throw Refusal(fmt::format("'{}' gathers from '{}', which must stay a tensor of its own",
                                      stage.name, program[source].name));
        if (!inside)
            return withPositionsOf(read, value);
        // A select evaluates both sides, so the reads that replace this one need guards too.
        const Expr safe = rewrite(value, [](const Expr& node) {
            const bool bare = node->op == Op::Read && !node->outside;
            return bare ? withOutside(node, 0.0) : node;
        });
        return operation(Op::Select, {inside, safe, literal(*read->outside, read->type)});
    };
    const auto simplified = [&](const Index& index) { return simplify(index, ranges); };
    stage.body = mapIndices(rewrite(stage.body, replace), simplified);
    stage.epilogue = mapIndices(rewrite(stage.epilogue, replace), simplified);
}

} // namespace

std::string freshStageName(const Program& program, const std::string& wanted) {
    std::unordered_set<std::string_view> alike;
    for (int stage = 0; stage < program.size(); ++stage) {
        if (program[stage].name.starts_with(wanted))
            alike.insert(program[stage].name);
    }
    return freshName(wanted, [&](const std::string& name) { return alike.contains(name); });
}

std::string freshAxisName(const std::vector<Axis>& axes, const std::string& wanted) {
    return freshName(wanted, [&](const std::string& name) {
        return std::ranges::find(axes, name, &Axis::name) != axes.end();
    });
}

int appendStage(Program& program, const std::string& name, std::vector<Axis> axes, Expr body,
                Reduction reduction) {
    Stage stage{.name = freshStageName(program, name),
                .type = body->type,
                .axes = std::move(axes),
                .reduction = reduction,
                .body = std::move(body)};
    constexpr double mostElements = 0x1p48;
    if (volumeOf(wholeRegion(stage)) > mostElements)
        throw Refusal(fmt::format("'{}' would have too many elements", stage.name));
    tidy(program, stage);
    return program.append(std::move(stage));
}

void setSite(Program& program, int number, Site site) {
    Stage stage = program[number];
    stage.site = site;
    program.replace(number, std::move(stage));
}

void requireUnscheduled(const Program& program, int stage, std::string_view action) {
    const Stage& definition = program[stage];
    if (definition.loops != defaultLoops(definition.axes) || definition.site != Site{} ||
        definition.storage != Storage{} || !program.attached(stage).empty())
        throw Error(fmt::format("cannot {} '{}': it is scheduled already", action, definition.name),
                    "put this step before those that arrange its loops, site or storage");
}

void requireIntermediate(const Program& program, int stage, std::string_view action) {
    if (program[stage].role != Role::Intermediate)
        throw Error(fmt::format("cannot {} '{}': it is an output, which every call writes whole",
                                action, program[stage].name));
}

void tidy(const Program& program, Stage& stage) {
    const std::vector<Interval> ranges = stage.axisRanges();
    for (Expr* expr : {&stage.body, &stage.epilogue}) {
        const Expr simplified =
            mapIndices(*expr, [&](const Index& index) { return simplify(index, ranges); });
        *expr = settleGuards(program, simplified, ranges, std::nullopt);
    }
    if (stage.loops.empty())
        stage.loops = defaultLoops(stage.axes);
}

Expr guardReads(const Program& program, const Expr& expr, Ranges ranges) {
    return settleGuards(program, expr, ranges, 0.0);
}

void replaceReads(Program& program, int source, const ValueAt& valueAt) {
    std::vector<int> readers;
    std::ranges::set_union(program.readers(source), program.watchers(source),
                           std::back_inserter(readers));
    for (const int reader : readers) {
        Stage stage = program[reader];
        replaceReadsIn(program, stage, source, valueAt);
        for (Stage& part : stage.guard ? std::span(stage.guard->stages) : std::span<Stage>())
            replaceReadsIn(program, part, source, valueAt);
        program.replace(reader, std::move(stage));
    }
}

} // namespace hone::transforms
