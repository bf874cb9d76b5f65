#include "engine/space/diagnosis/rearrange.h"

#include "engine/ir/dataflow.h"
#include "engine/schedule/schedule_text.h"
#include "engine/space/accesses.h"
#include "engine/space/point.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace hone::space {
namespace {

/// The stage whose loops, site or storage `step` arranges; -1 if it does something else.
int stageArrangedBy(const Step& step) {
    static const std::set<std::string_view> arranging{
        "split", "reorder", "unroll", "vectorize", "parallel", "compute_at", "store_as"};
    if (!arranging.contains(step.name))
        return -1;
    return std::visit(
        [](const auto& argument) {
            if constexpr (requires { argument.stage; })
                return argument.stage;
            else
                return -1;
        },
        step.arguments.front());
}

void addArrangement(const Stage& stage, int number, std::vector<Step>& steps) {
    const auto nameOf = [&](const auto& loop) -> Argument {
        return LoopRef{number, loop.axis, loop.step};
    };
    for (const Loop& loop : stage.loops) {
        if (loop.step > 1)
            steps.push_back({"split", {AxisRef{number, loop.axis}, loop.step}});
    }
    if (stage.loops.size() > 1)
        steps.push_back({"reorder", listOf(stage.loops, nameOf)});
    for (const Loop& loop : stage.loops) {
        if (loop.kind != LoopKind::Serial) {
            steps.push_back({loop.kind == LoopKind::Parallel   ? "parallel"
                             : loop.kind == LoopKind::Unrolled ? "unroll"
                                                               : "vectorize",
                             {nameOf(loop)}});
        }
    }
    if (!stage.storage.levels.empty())
        steps.push_back({"store_as", listOf(stage.storage.levels, nameOf)});
    if (stage.site.kind == Site::Kind::InLoop)
        steps.push_back({"compute_at", {StageRef{number}, stage.site.loop}});
}

void addWithAttached(const Program& program, int stage, std::set<int>& stages) {
    stages.insert(stage);
    for (const int attached : program.attached(stage))
        addWithAttached(program, attached, stages);
}

/// Whether a decision without steps, such as `C.pack.B = none`, is untrue of `wanted`.
bool isStale(std::string_view knob, const Program& old, const Program& wanted) {
    const int stage = old.find(stageOfKnob(knob));
    const std::string_view kind = kindOfKnob(knob);
    if (stage < 0)
        return false;
    if (kind == "pack") {
        const int tensor = old.find(stageOfKnob(knob.substr(knob.find(".pack.") + 6)));
        return std::ranges::any_of(wanted.sources(stage), [&](int source) {
            return source >= old.size() && std::ranges::count(wanted.sources(source), tensor) > 0;
        });
    }
    if (kind == "site")
        return old[stage].site != wanted[stage].site;
    static const std::set<std::string_view> apartFromLoops{"inline", "algorithm", "flatten",
                                                           "split_reduction", "prefetch"};
    return !apartFromLoops.contains(kind) && old[stage].loops != wanted[stage].loops;
}

} // namespace

Trace rearranged(const Trace& trace, const std::vector<Step>& added, const Program& wanted) {
    checkSchedule(wanted);
    const Program& old = trace.result();
    std::set<int> changed;
    for (const int stage : wanted.changedSince(old)) {
        if (stage >= old.size())
            changed.insert(stage);
        else if (old[stage].loops != wanted[stage].loops || old[stage].site != wanted[stage].site ||
                 old[stage].storage != wanted[stage].storage)
            addWithAttached(old, stage, changed);
    }
    const auto isDropped = [&](const Step& step) {
        return changed.contains(stageArrangedBy(step));
    };

    Trace result(trace.input());
    int stepCount = 0;
    const auto addUnlabelled = [&](const Step& step) {
        const std::string text = stepText(step, result.result());
        Knob knob{unlabelledKnobName(++stepCount), {{{text}, {{step}}}}};
        result.add(std::make_shared<const Knob>(std::move(knob)), text);
    };
    for (const Trace::Entry& entry : trace.entries()) {
        const std::vector<Step>& steps = entry.option().choice.steps;
        const bool isTrue = steps.empty() ? !isStale(entry.knob->name, old, wanted)
                                          : std::ranges::none_of(steps, isDropped);
        if (isLabelled(*entry.knob) && isTrue) {
            result.add(entry.knob, entry.decision);
            stepCount += countOf(steps);
        } else {
            std::ranges::for_each(steps | std::views::filter(std::not_fn(isDropped)),
                                  addUnlabelled);
        }
    }
    std::vector<Step> steps = added;
    // A consumer's loops must exist before a producer can be computed at one.
    const Dataflow dataflow(wanted);
    for (const int stage : dataflow.order() | std::views::reverse) {
        if (changed.contains(stage))
            addArrangement(wanted[stage], stage, steps);
    }
    std::ranges::for_each(steps, addUnlabelled);
    return result;
}

void setLoops(Program& program, int stage, std::vector<Loop> loops) {
    Stage changed = program[stage];
    changed.loops.clear();
    std::vector<Int> innerSteps(changed.axes.size());
    for (Loop loop : loops | std::views::reverse) {
        Int& inner = innerSteps[loop.axis];
        loop.step = inner == 0 ? 1 : roundUp(loop.step, inner);
        if (std::exchange(inner, loop.step) != loop.step)
            changed.loops.insert(changed.loops.begin(), loop);
        else if (loop.kind == LoopKind::Parallel)
            changed.loops[changed.findLoop(loop.axis, loop.step)].kind = loop.kind;
    }
    program.replace(stage, changed);
    for (const int number : std::vector(program.attached(stage))) {
        Stage attached = program[number];
        LoopRef& site = attached.site.loop;
        site.step = std::ranges::min(changed.loops, {}, [&](const Loop& loop) {
                        return loop.axis == site.axis ? octaves(real(loop.step), real(site.step))
                                                      : HUGE_VAL;
                    }).step;
        program.replace(number, std::move(attached));
    }
}

} // namespace hone::space
