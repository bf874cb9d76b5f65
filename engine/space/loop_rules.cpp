#include "engine/space/footprints.h"
#include "engine/space/plan.h"
#include "engine/space/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace hone::space {
namespace {

using Threads = Plan::Threads;

/// Starting and joining the threads costs about as much as this much work saves.
constexpr double leastParallelCycles = 6000;
/// Reduction blocks are multiples of this many units, so that every unrolling divides them.
constexpr Int reductionGrain = 8;
/// A contraction that is computed for fewer rows at a time waits for its other operand.
constexpr double leastFusedRows = 18;

double octavesApart(double a, double b) {
    return std::abs(std::log2(a / b));
}

struct Candidate {
    Decision decision;
    Plan plan;
    double cost = 0;
    Step constraint{"always"};
};

/// Fills in the Plan of one stage, a knob at a time.
class LoopRules {
public:
    LoopRules(Walk& walk, int number, bool tuned)
        : m_walk(walk), m_target(walk.target()), m_number(number), m_stage(walk.program()[number]),
          m_tuned(tuned), m_footprints(walk.program()),
          m_extents(extentsOf(m_footprints.boxOf(number))),
          m_accesses(accessesOf(walk.program(), m_footprints.dataflow(), number)),
          m_tiles(m_stage, m_accesses, m_extents, m_target, tuned),
          m_contraction(isContraction(m_stage)) {}

    void run() {
        chooseTile();
        chooseOrder();
        chooseThreads();
        chooseReductionBlock();
        chooseBlock(m_plan.columnsInner ? &Plan::columns : &Plan::rows);
        chooseBlock(m_plan.columnsInner ? &Plan::rows : &Plan::columns);
        chooseUnrolling();
        m_walk.fix(m_stage.name + ".loops", "fixed",
                   stepsTo(m_walk.program(), m_number, m_plan.loops()));
    }

private:
    /// Asks which of the `most` best candidates to take. A question with one answer is not asked.
    void choose(const std::string& knob, std::vector<Candidate> candidates, std::size_t most,
                bool alwaysAsk = false) {
        std::ranges::stable_sort(candidates, {}, &Candidate::cost);
        candidates.resize(std::min(candidates.size(), m_tuned ? most : 1));
        int picked = 0;
        if (candidates.size() > 1 || (alwaysAsk && m_tuned)) {
            std::vector<Offer> offers;
            for (Candidate& candidate : candidates)
                offers.push_back({std::move(candidate.decision),
                                  {stepsTo(m_walk.program(), m_number, candidate.plan.loops()),
                                   std::move(candidate.constraint)}});
            picked = m_walk.decide(m_stage.name + "." + knob, std::move(offers));
        }
        if (!candidates.empty())
            m_plan = std::move(candidates[picked].plan);
    }

    [[nodiscard]] std::string nameOf(const std::vector<int>& axes) const {
        std::string name;
        for (const int axis : axes) {
            if (axis >= 0)
                name += (name.empty() ? "" : ",") + m_stage.axes[axis].name;
        }
        return name.empty() ? "none" : name;
    }

    [[nodiscard]] double volumeOf(const std::vector<int>& axes) const {
        double volume = 1;
        for (const int axis : axes)
            volume *= real(m_extents[axis]);
        return volume;
    }

    void chooseTile() {
        std::vector<std::vector<std::pair<double, Tile>>> families;
        for (const std::vector<Tile>& shapes : m_tiles.candidates()) {
            families.emplace_back();
            for (const Tile& tile : shapes)
                families.back().emplace_back(m_tiles.cycles(tile), tile);
            std::ranges::stable_sort(families.back(), {}, &std::pair<double, Tile>::first);
        }
        const auto bestOf = [](const auto& family) { return family.front().first; };
        std::ranges::stable_sort(families, {}, bestOf);
        std::vector<Offer> axes;
        for (const auto& family : families) {
            const Tile& tile = family.front().second;
            if (axes.size() < 4 &&
                bestOf(family) <= (m_contraction ? 1.1 : 1.5) * bestOf(families.front()))
                axes.push_back({{nameOf({tile.rowAxis, tile.vectorAxis}),
                                 {real(tile.rowAxis + 2), real(tile.vectorAxis + 2)}}});
        }
        const auto& family =
            families[m_tuned && axes.size() > 1 ? m_walk.decide(m_stage.name + ".tile_axes", axes)
                                                : 0];

        // The best few heights of each width, so that the widths all get their chance.
        std::map<Int, int> taken;
        std::vector<Candidate> candidates;
        for (const auto& [cycles, tile] : family) {
            if (++taken[tile.columns] > 3 || cycles > (m_contraction ? 1.12 : 1.7) * bestOf(family))
                continue;
            const Int needed =
                std::min<Int>(m_tiles.registersOf(tile),
                              tile.rowAxis < 0 ? m_target.vectorRegisters : Access::irregular);
            candidates.push_back({{fmt::format("{}x{}", tile.rows, tile.columns),
                                   {real(tile.rows), real(tile.columns)}},
                                  planFor(m_stage, m_accesses, m_extents, tile),
                                  cycles,
                                  {"fits_registers", {needed, Int{m_target.vectorRegisters}}}});
        }
        choose("register_tile", std::move(candidates), 8, true);
    }

    /// Which side's panel stays in L1 while the other side's block streams past it.
    void chooseOrder() {
        const bool transposes = m_stage.reduction == Reduction::None && m_plan.tile.rowAxis >= 0;
        if (!(m_contraction || transposes) || m_plan.rows.axes.empty() ||
            m_plan.columns.axes.empty())
            return;
        const bool rowsAreFew = volumeOf(m_plan.rows.axes) * 2 < volumeOf(m_plan.columns.axes);
        const bool preferColumnsInner = transposes ? m_stage.storage.levels.empty() : !rowsAreFew;
        std::vector<Candidate> candidates;
        for (const bool columnsInner : {true, false}) {
            Plan plan = m_plan;
            plan.columnsInner = columnsInner;
            candidates.push_back(
                {{columnsInner ? "rows-outer" : "columns-outer", {columnsInner ? 1.0 : 2.0}},
                 plan,
                 columnsInner == preferColumnsInner ? 0.0 : 1.0});
        }
        choose("order", std::move(candidates), 2);
    }

    [[nodiscard]] double tilesAlong(const std::vector<int>& axes) const {
        double count = 1;
        for (const int axis : axes)
            count *= real(ceilDiv(m_extents[axis], m_plan.unitOf(axis)));
        return count;
    }

    /// The bytes of the intermediates that feed this stage and have no place yet.
    [[nodiscard]] double upstreamBytes(int stage, std::set<int>& seen) const {
        double bytes = 0;
        for (const Expr& read : m_footprints.program()[stage].reads()) {
            const Stage& source = m_footprints.program()[read->source];
            if (source.role == Role::Intermediate &&
                !m_footprints.dataflow().isConstant(read->source) &&
                seen.insert(read->source).second)
                bytes =
                    std::max(bytes, sizeInBytes(source)) + 0.5 * upstreamBytes(read->source, seen);
        }
        return bytes;
    }

    [[nodiscard]] double upstreamBytes() const {
        std::set<int> seen;
        return upstreamBytes(m_number, seen) / m_footprints.visitsOf(m_number);
    }

    void chooseThreads() {
        const Program& program = m_walk.program();
        if (m_target.threads == 1 || isInParallelLoop(program, m_number) ||
            runsAtCreation(program, m_number))
            return;
        const double work = m_tiles.cycles(m_plan.tile) + upstreamBytes() / 8;
        const double threads = m_target.threads;
        const double batches = tilesAlong(m_plan.batch);
        std::vector<Candidate> candidates{{{"none", {1}}, m_plan, work}};
        const auto offer = [&](Threads kind, std::vector<int> axes, double tasks, double penalty) {
            if (tasks < 2 || (kind != Threads::Batch && tasks == batches))
                return;
            Plan plan = m_plan;
            plan.threads = kind;
            axes.insert(axes.begin(), m_plan.batch.begin(), m_plan.batch.end());
            const double share = std::ceil(tasks / threads) / tasks;
            // An axis may itself be called "none".
            const std::string name = nameOf(axes) == "none" ? "axis-none" : nameOf(axes);
            candidates.push_back({{name, {real(static_cast<Int>(kind) + 2)}},
                                  plan,
                                  work * share * (1 + penalty) + leastParallelCycles / 2});
        };
        // Each thread reads the whole operand of the side that is not divided.
        const double rows = volumeOf(m_plan.rows.axes);
        const double columns = volumeOf(m_plan.columns.axes);
        const double rowTiles = tilesAlong(m_plan.rows.axes);
        const double columnTiles = tilesAlong(m_plan.columns.axes);
        offer(Threads::Batch, {}, batches, 0);
        offer(Threads::Rows, m_plan.rows.axes, batches * rowTiles,
              m_contraction ? 8 * threads / rows : 0);
        offer(Threads::Columns, m_plan.columns.axes, batches * columnTiles,
              m_contraction ? 6 * threads / columns : 0.2);
        if (threads > 2 && rowTiles > 1 && columnTiles > 1) {
            std::vector<int> both = m_plan.rows.axes;
            std::ranges::copy(m_plan.columns.axes, std::back_inserter(both));
            offer(Threads::Both, both, batches * rowTiles * columnTiles,
                  m_contraction ? 8 * std::sqrt(threads) * (1 / rows + 1 / columns) : 0.2);
        }
        const double best = std::ranges::min(candidates, {}, &Candidate::cost).cost;
        std::erase_if(candidates,
                      [&](const Candidate& candidate) { return candidate.cost > 1.7 * best; });
        choose("parallel", std::move(candidates), 4);
    }

    /// The cuts of `whole` into blocks of round or of equal size, in multiples of `grain` units.
    [[nodiscard]] std::map<Int, Side> cutsOf(const Side& whole, Int grain) const {
        std::map<Int, Side> cuts{{m_plan.sizeOf(whole, m_extents), whole}};
        for (int position = 0; position < countOf(whole.axes); ++position) {
            const int axis = whole.axes[position];
            if (m_stage.axes[axis].noSplitAtInner)
                break;
            const Int unit =
                m_plan.unitOf(axis) * (position + 1 == countOf(whole.axes) ? grain : 1);
            const Int units = ceilDiv(m_extents[axis], unit);
            const auto add = [&](Int count) {
                const Side cut{whole.axes, position, count * unit};
                if (count < units)
                    cuts.try_emplace(m_plan.sizeOf(cut, m_extents), cut);
            };
            for (Int power = 1; power < units; power *= 2) {
                for (const Int count :
                     {power, 3 * power, ceilDiv(units, power * 2), ceilDiv(units, power * 3),
                      ceilDiv(units, power * m_target.threads)})
                    add(count);
            }
        }
        return cuts;
    }

    /// How much of the last block of `cut` is missing, as a share of all blocks.
    [[nodiscard]] double unevenness(const Side& cut) const {
        if (cut.step == 0)
            return 0;
        const Int extent = m_extents[cut.axes[cut.position]];
        return 1 - real(extent) / real(roundUp(extent, cut.step));
    }

    void chooseReductionBlock() {
        const double ideal =
            1.5 * real(m_target.l1Bytes) / (2 * real(m_plan.tile.columns) * bytesOf(m_stage.type));
        if (!m_contraction || m_plan.tile.vectorAxis >= m_stage.rank() ||
            volumeOf(m_plan.reduction.axes) <= ideal / 2)
            return;
        std::vector<Candidate> candidates;
        for (const auto& [size, cut] : cutsOf(m_plan.reduction, reductionGrain)) {
            Plan plan = m_plan;
            plan.reduction = cut;
            const bool whole = cut.step == 0;
            if (size >= 64 || whole)
                candidates.push_back(
                    {{std::to_string(size), {real(size)}},
                     plan,
                     octavesApart(real(size), ideal) * (whole ? 0.3 : 1) + 4 * unevenness(cut)});
        }
        choose("block." + nameOf(m_plan.reduction.axes), std::move(candidates), 6);
    }

    /// The points of a block of `side` that keep what it reuses in half of L2.
    [[nodiscard]] double idealBlock(const Side& side, bool streams) const {
        const double budget = real(m_target.l2Bytes) / 2;
        double ideal = volumeOf(side.axes);
        if (m_contraction && streams)
            ideal = std::min(ideal, budget / (real(m_plan.sizeOf(m_plan.reduction, m_extents)) *
                                              bytesOf(m_stage.type)));
        if (const double upstream = upstreamBytes(); upstream > 0 && &side == &m_plan.rows)
            ideal =
                std::min(ideal, std::max(leastFusedRows, budget * volumeOf(side.axes) *
                                                             volumeOf(m_plan.batch) / upstream));
        return ideal;
    }

    void chooseBlock(Side Plan::* member) {
        const Side& side = m_plan.*member;
        const bool isRows = member == &Plan::rows;
        const bool parallel = m_plan.threads == Threads::Both ||
                              m_plan.threads == (isRows ? Threads::Rows : Threads::Columns);
        const bool transposes = m_stage.reduction == Reduction::None && m_plan.tile.rowAxis >= 0;
        const bool streams = isRows != m_plan.columnsInner;
        const bool feeds = upstreamBytes() > 0 && m_stage.site.kind == Site::Kind::Root &&
                           (isRows || m_stage.reduction != Reduction::None);
        const bool stencil = !isRows && !m_contraction && m_stage.reduction != Reduction::None &&
                             (m_stage.site.kind == Site::Kind::Root || upstreamBytes() > 0);
        if (side.axes.empty() ||
            !(parallel || feeds || transposes || stencil || (m_contraction && streams)))
            return;
        const double volume = volumeOf(side.axes);
        const double others = m_plan.threads == Threads::Both ? 2 : 1;
        const double batches = volumeOf(m_plan.batch) * others;
        // Without reuse to lose, many small tasks balance best.
        const double tasksWanted = m_target.threads * (m_contraction ? 1 : 4) / batches;
        double ideal = std::min(idealBlock(side, streams),
                                parallel ? volume / std::max(1.0, tasksWanted) : volume);
        if (transposes && m_stage.storage.levels.empty())
            ideal = std::min(ideal, 64.0);
        std::vector<Candidate> candidates;
        for (const auto& [size, cut] : cutsOf(side, 1)) {
            Plan plan = m_plan;
            plan.*member = cut;
            const double tasks =
                batches * std::ceil(volume / real(size) / (1 - unevenness(cut)) - 1e-9);
            const double idle = std::ceil(tasks / m_target.threads) * m_target.threads *
                                    real(size) / (batches * volume) -
                                1;
            candidates.push_back({{std::to_string(size), {real(size)}},
                                  plan,
                                  octavesApart(real(size), ideal) + 2 * unevenness(cut) +
                                      (parallel ? 12 * idle : 0)});
        }
        choose("block." + nameOf(side.axes), std::move(candidates), m_contraction || feeds ? 9 : 4);
    }

    void chooseUnrolling() {
        const std::vector<int>& axes = m_plan.reduction.axes;
        if (axes.empty() || m_plan.tile.vectorAxis >= m_stage.rank())
            return;
        const double lanes = m_target.vectorBytes / real(bytesOf(m_stage.type));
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
            const double ideal = m_contraction ? 48 : real(block) * body <= 300 ? 300 : 32;
            if (size == 1 || real(size) * body <= 300)
                candidates.push_back({{std::to_string(size), {real(size)}},
                                      plan,
                                      octavesApart(real(size) * body, ideal)});
        }
        choose("unroll", std::move(candidates), 4);
    }

    Walk& m_walk;
    const Target& m_target;
    int m_number;
    Stage m_stage;
    bool m_tuned;
    mutable Footprints m_footprints;
    std::vector<Int> m_extents;
    Accesses m_accesses;
    TileModel m_tiles;
    bool m_contraction;
    Plan m_plan;
};

} // namespace

void chooseLoops(Walk& walk, int stage, bool tuned) {
    LoopRules(walk, stage, tuned).run();
}

} // namespace hone::space
