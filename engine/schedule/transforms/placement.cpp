#include "db/error.h"
#include "engine/ir/dataflow.h"
#include "engine/schedule/step.h"
#include "engine/schedule/transforms/editing.h"
#include "engine/schedule/transforms/transforms.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace hone::transforms {
namespace {

void setSite(Program& program, int number, Site site) {
    Stage stage = program[number];
    stage.site = site;
    program.replace(number, std::move(stage));
}

/// By stage: whether the live stage `consumer` reads it, at first hand or through others.
std::vector<bool> producersOf(const Program& program, const Dataflow& dataflow, int consumer) {
    std::vector<bool> feeds(program.size());
    for (const int stage : dataflow.order() | std::views::reverse)
        feeds[stage] = std::ranges::any_of(dataflow.consumers(stage), [&](int reader) {
            return reader == consumer || feeds[reader];
        });
    return feeds;
}

} // namespace

void computeAt(Program& program, StageRef stage, LoopRef loop) {
    requireIntermediate(program, stage.stage, "move");
    if (!producersOf(program, Dataflow(program), loop.stage)[stage.stage])
        throw Error(fmt::format("cannot compute '{}' at '{}': '{}' does not depend on it",
                                program[stage.stage].name, toText(loop, program),
                                program[loop.stage].name));
    setSite(program, stage.stage, {Site::Kind::InLoop, loop});
}

void precompute(Program& program, StageRef stage) {
    requireIntermediate(program, stage.stage, "precompute");
    const Dataflow dataflow(program);
    if (!dataflow.isConstant(stage.stage))
        throw Error(fmt::format("cannot precompute '{}': it changes from call to call",
                                program[stage.stage].name),
                    "only work on const tensors and tables can be done at creation");
    setSite(program, stage.stage, {Site::Kind::Creation});
    const std::vector<bool> feeds = producersOf(program, dataflow, stage.stage);
    for (const int other : dataflow.order()) {
        if (program[other].site.kind == Site::Kind::Root && feeds[other])
            setSite(program, other, {Site::Kind::Creation});
    }
}

void storeAs(Program& program, const std::vector<LoopRef>& levels) {
    const int number = levels.front().stage;
    requireIntermediate(program, number, "change the storage of");
    Stage stage = program[number];
    stage.storage.levels.clear();
    std::vector<Int> outerSteps(stage.rank());
    for (const LoopRef& level : levels) {
        if (level.stage != number || level.axis >= stage.rank())
            throw Error(
                fmt::format("'{}' is not a dimension of '{}'", toText(level, program), stage.name));
        const Int outer = std::exchange(outerSteps[level.axis], level.step);
        if (outer != 0 && (outer <= level.step || outer % level.step != 0))
            throw Error(fmt::format("the step of '{}' must be smaller than {} and divide it",
                                    toText(level, program), outer));
        stage.storage.levels.push_back({level.axis, level.step});
    }
    for (int axis = 0; axis < stage.rank(); ++axis) {
        if (outerSteps[axis] != 1)
            throw Error(
                fmt::format("the levels lack '{}'", toText(LoopRef{number, axis, 1}, program)));
    }
    program.replace(number, std::move(stage));
}

void prefetch(Program& program, StageRef stage, StageRef source, Int bytes) {
    Stage changed = program[stage.stage];
    if (!coversOutput(changed, program[source.stage]) &&
        std::ranges::none_of(changed.reads(),
                             [&](const Expr& read) { return read->source == source.stage; }))
        throw Error(fmt::format("'{}' does not read '{}', nor is that an output of its shape",
                                changed.name, program[source.stage].name));
    changed.prefetches.push_back({source.stage, bytes});
    program.replace(stage.stage, std::move(changed));
}

} // namespace hone::transforms
