#include "engine/library/picture/patches.h"

#include "engine/support/lists.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hone::picture {
namespace {

/// More separate runs than this count as their hull.
constexpr Int mostRuns = 1024;

/// Sorts and joins `runs`, and cuts them to `limits`.
std::vector<Interval> tidied(std::vector<Interval> runs, Interval limits) {
    std::ranges::sort(runs, {}, &Interval::min);
    std::vector<Interval> tidy;
    for (Interval run : runs) {
        run = {std::max(run.min, limits.min), std::min(run.max, limits.max)};
        if (run.size() <= 0)
            continue;
        if (!tidy.empty() && run.min <= tidy.back().max + 1)
            tidy.back().max = std::max(tidy.back().max, run.max);
        else
            tidy.push_back(run);
    }
    return tidy;
}

/// The values of `index` over `patch`, as far as they lie below `extent`. There may be none.
Runs runsOf(const Index& index, const Patch& patch, Int extent) {
    std::vector<std::vector<Interval>> cases{listOf(patch, &Runs::hull)};
    int used = 0;
    bool tiles = true;
    for (int axis = 0; axis < countOf(patch); ++axis) {
        if (!index.uses(axis))
            continue;
        tiles = ++used == 1 && patch[axis].tiles && index.isLinearIn(axis) &&
                index.coefficientOf(axis) == 1;
        if (Int{countOf(cases)} * countOf(patch[axis].runs) > mostRuns)
            continue;
        for (std::vector<Interval>& ranges : std::exchange(cases, {})) {
            for (const Interval& run : patch[axis].runs) {
                ranges[axis] = run;
                cases.push_back(ranges);
            }
        }
    }
    const auto values = [&](Ranges ranges) { return bounds(simplify(index, ranges), ranges); };
    return {tidied(listOf(cases, values), {0, extent - 1}), tiles};
}

void addReads(const Program& program, int stage, const Patch& own, Patches& patches) {
    for (const Expr& read : program[stage].reads()) {
        const std::vector<Axis>& axes = program[read->source].axes;
        Patch patch;
        for (const Index& index : read->indices)
            patch.push_back(runsOf(index, own, axes[patch.size()].extent));
        if (std::ranges::any_of(patch, [](const Runs& each) { return each.runs.empty(); }))
            continue;
        const auto [known, isNew] = patches.emplace(read->source, patch);
        for (int axis = 0; !isNew && axis < countOf(patch); ++axis) {
            auto& [runs, tiles] = known->second[axis];
            tiles = tiles && patch[axis].tiles && runs == patch[axis].runs;
            runs.insert(runs.end(), patch[axis].runs.begin(), patch[axis].runs.end());
            runs = tidied(runs, {0, axes[axis].extent - 1});
        }
    }
}

/// `patch`, followed by the whole of each further axis of `stage`.
Patch withOtherAxes(const Stage& stage, Patch patch) {
    while (patch.size() < stage.axes.size())
        patch.push_back({{{0, stage.axes[patch.size()].extent - 1}}});
    return patch;
}

} // namespace

Int Runs::count() const {
    return sumOver<Int>(runs, &Interval::size);
}

double volumeOf(const Patch& patch) {
    return productOver(patch, &Runs::count);
}

Patcher::Patcher(Program program)
    : m_program(std::move(program)), m_dataflow(m_program), m_sites(m_program.size()) {
    for (const int stage : m_dataflow.order() | std::views::reverse) {
        const std::optional<LoopPlace> site = hone::siteOf(m_program, stage);
        const auto isInside = [&](int reader) {
            std::optional<LoopPlace> around = m_sites[reader];
            while (around && around->stage != site->stage)
                around = m_sites[around->stage];
            return reader == site->stage || (around && around->position >= site->position);
        };
        if (site && site->position >= 0 &&
            std::ranges::all_of(m_program.consumers(stage), isInside))
            m_sites[stage] = site;
    }
}

const Patch& Patcher::visitOf(int stage) {
    if (const auto known = m_visits.find(stage); known != m_visits.end())
        return known->second;
    if (const std::optional<LoopPlace> site = m_sites[stage]) {
        for (auto& [other, patch] : touched(*site, narrowed(*site, true))) {
            if (m_sites[other] != site)
                continue;
            for (Runs& each : patch)
                each.runs = {each.hull()};
            m_visits.emplace(other, withOtherAxes(m_program[other], std::move(patch)));
        }
    }
    return m_visits.emplace(stage, withOtherAxes(m_program[stage], {})).first->second;
}

Patch Patcher::bufferOf(int stage) {
    Patch patch = visitOf(stage);
    patch.resize(m_program[stage].rank());
    return patch;
}

Patch Patcher::narrowed(int stage, const std::vector<bool>& fixed) {
    const std::vector<Loop>& loops = m_program[stage].loops;
    Patch patch = visitOf(stage);
    std::vector<int> lastFixed(patch.size(), -1);
    for (int position = 0; position < countOf(loops); ++position) {
        if (fixed[position])
            lastFixed[loops[position].axis] = position;
    }
    for (int position = 0; position < countOf(loops); ++position) {
        const auto [axis, step, kind] = loops[position];
        std::vector<Interval>& runs = patch[axis].runs;
        const Int extent = runs.front().size();
        const Int trips = ceilDiv(extent, step);
        if (position > lastFixed[axis] || (!fixed[position] && trips * countOf(runs) > mostRuns)) {
            lastFixed[axis] = -1;
            continue;
        }
        const Int first = fixed[position] && extent / step > 2 ? 1 : 0;
        const Int end = fixed[position] ? first + 1 : trips;
        for (const Interval& run : std::exchange(runs, {})) {
            for (Int at = first; at < end && at * step < run.size(); ++at)
                runs.push_back(
                    {run.min + at * step, std::min(run.max, run.min + (at + 1) * step - 1)});
        }
    }
    for (Runs& each : patch)
        each.runs = tidied(each.runs, each.hull());
    return patch;
}

Patch Patcher::narrowed(LoopPlace loop, bool allThreads) {
    std::vector<bool> fixed;
    for (const Loop& each : m_program[loop.stage].loops)
        fixed.push_back(countOf(fixed) <= loop.position &&
                        !(allThreads && each.kind == LoopKind::Thread));
    return narrowed(loop.stage, fixed);
}

Patches Patcher::touched(LoopPlace loop, const Patch& own) const {
    Patches patches{{loop.stage, {own.begin(), own.begin() + m_program[loop.stage].rank()}}};
    addReads(m_program, loop.stage, own, patches);
    const std::vector<int> inside = m_dataflow.stagesInside(loop);
    for (const int stage : inside | std::views::reverse) {
        if (const auto read = patches.find(stage); read != patches.end() && m_sites[stage])
            addReads(m_program, stage, withOtherAxes(m_program[stage], read->second), patches);
    }
    return patches;
}

double Patcher::bytesOf(const Patches& patches) {
    return sumOver(patches, [&](const auto& entry) {
        const auto& [tensor, patch] = entry;
        return std::min(volumeOf(patch), volumeOf(bufferOf(tensor))) *
               traitsOf(m_program[tensor].type).bits / 8;
    });
}

} // namespace hone::picture
