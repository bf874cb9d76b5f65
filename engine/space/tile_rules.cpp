#include "engine/ir/lanes.h"
#include "engine/space/planner.h"
#include "engine/space/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hone::space {

const KnobKind tileAxesKnob{
    "STAGE.tile_axes",
    "The axes of the register tile of STAGE. Vectors want contiguous memory, and rows want loads "
    "to share.",
    {{"none", "Computes STAGE one element at a time, without vectors."},
     {"ROW,COLUMN", "Lays the tile's rows along ROW and its vectors along COLUMN."},
     {"AXIS", "Lays vectors along AXIS, in a tile of one row."}}};

const KnobKind registerTileKnob{"STAGE.register_tile",
                                "How much of STAGE is in registers at once. A larger tile reuses "
                                "each load more and hides latency, but wastes more at the edges.",
                                {{"MxN", "Keeps M rows by N columns of STAGE in registers."}}};

const KnobKind unrollKnob{
    "STAGE.unroll",
    "How far the reduction of STAGE is unrolled: less loop overhead against more code.",
    {{"N", "Takes N steps of the reduction in each pass of the innermost loop."}}};

namespace {

/// A tile is offered if its estimate is within this factor of the best. The analytic model is
/// accurate for contractions, and underestimates how long other stages wait for memory.
constexpr double contractionMargin = 1.12;
constexpr double otherMargin = 1.6;
constexpr std::size_t mostAxisPairs = 4;
constexpr int heightsOfAWidth = 3;

// Vector operations in one pass of the innermost loop.
constexpr double contractionBody = 48;
constexpr double otherBody = 32;
constexpr double largestBody = 300;

} // namespace

void Planner::chooseTile() {
    std::vector<std::vector<std::pair<double, Tile>>> families;
    for (const std::vector<Tile>& shapes : m_tiles.candidates()) {
        families.emplace_back();
        for (const Tile& tile : shapes)
            families.back().emplace_back(m_tiles.cycles(tile), tile);
        std::ranges::stable_sort(families.back(), {}, &std::pair<double, Tile>::first);
    }
    const auto bestOf = [](const auto& family) { return family.front().first; };
    std::ranges::stable_sort(families, {}, bestOf);
    const double margin = m_contraction ? contractionMargin : otherMargin;
    std::vector<Offer> axes;
    for (const auto& family : families) {
        const Tile& tile = family.front().second;
        if (axes.size() < mostAxisPairs && bestOf(family) <= margin * bestOf(families.front()))
            axes.push_back({{nameOf({tile.rowAxis, tile.vectorAxis}),
                             {real(tile.rowAxis + 2), real(tile.vectorAxis + 2)}}});
    }
    const auto& family =
        families[m_tuned && axes.size() > 1 ? m_walk.decide(tileAxesKnob.of(m_stage.name), axes)
                                            : 0];

    // Takes the best few heights of each width, so that every width is offered.
    std::map<Int, int> taken;
    std::vector<Candidate> candidates;
    for (const auto& [cycles, tile] : family) {
        if (++taken[tile.columns] > heightsOfAWidth || cycles > margin * bestOf(family))
            continue;
        // A hint or a storage order can dictate one long row, which is then allowed to spill.
        const Int needed = tile.rowAxis < 0 ? 1 : m_tiles.registersOf(tile);
        candidates.push_back(
            {{fmt::format("{}x{}", tile.rows, tile.columns), {real(tile.rows), real(tile.columns)}},
             planFor(m_stage, m_accesses, m_extents, tile),
             cycles,
             {"fits_registers", {needed, Int{m_target.vectorRegisters}}}});
    }
    choose(registerTileKnob.of(m_stage.name), std::move(candidates), 8, true);
}

void Planner::chooseUnrolling() {
    const std::vector<int>& axes = m_plan.reduction.axes;
    if (axes.empty() || m_plan.tile.vectorAxis >= m_stage.rank())
        return;
    const double lanes = lanesOf(m_target, laneTypeOf(m_stage));
    const double body = real(m_plan.tile.rows) * std::ceil(real(m_plan.tile.columns) / lanes) *
                        std::max(1.0, m_accesses.operations) * volumeOf(m_plan.unrolled);
    const Int block = m_plan.sizeOf(m_plan.reduction, m_extents);
    std::map<Int, Side> cuts{{1, m_plan.unrolling}};
    for (int position = countOf(axes) - 1; position >= m_plan.reduction.position; --position) {
        const Side whole{axes, position};
        if (position > m_plan.reduction.position || m_plan.reduction.step == 0)
            cuts.try_emplace(m_plan.sizeOf(whole, m_extents), whole);
    }
    for (const Int step : {2, 4, 8}) {
        if (m_extents[axes.back()] >= 4 * step && !m_stage.axes[axes.back()].noSplitAtInner)
            cuts.try_emplace(step, Side{axes, countOf(axes) - 1, step});
    }
    std::vector<Candidate> candidates;
    for (const auto& [size, cut] : cuts) {
        Plan plan = m_plan;
        plan.unrolling = cut;
        // Unrolled taps let the borders of a window be settled while compiling.
        const double ideal = m_contraction                       ? contractionBody
                             : real(block) * body <= largestBody ? largestBody
                                                                 : otherBody;
        if (size == 1 || real(size) * body <= largestBody)
            candidates.push_back(
                {{std::to_string(size), {real(size)}}, plan, octaves(real(size) * body, ideal)});
    }
    choose(unrollKnob.of(m_stage.name), std::move(candidates), 4);
}

} // namespace hone::space
