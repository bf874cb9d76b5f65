#include "engine/ir/chains.h"
#include "engine/ir/lanes.h"
#include "engine/space/planner.h"
#include "engine/space/rules.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <cmath>

namespace hone::space {

const KnobKind orderKnob{
    "STAGE.order",
    "Which operand of STAGE has its panel stay in L1, while the other's block streams from L2.",
    {{"rows-outer", "Holds one tile's rows, and sweeps the block's columns past them."},
     {"columns-outer", "Holds one tile's columns, and sweeps the block's rows past them."}}};

const KnobKind parallelKnob{
    "STAGE.parallel",
    "What the threads of STAGE divide. Each thread reads all of an operand that lacks those axes.",
    {{"none", "Runs STAGE on one thread, which saves waking the others."},
     {"axis-none", "Divides the axis called none among the threads."},
     {"AXES", "Divides AXES among the threads."}}};

const KnobKind blockKnob{"STAGE.block.AXES",
                         "The size of a cache block or task along AXES. A larger one reuses more, "
                         "until it outgrows the cache or leaves threads idle.",
                         {{"N", "Works through STAGE in blocks of N along AXES."}}};

namespace {

using Threads = Plan::Threads;

/// Reduction blocks are multiples of this many units, so that every unrolling divides them.
constexpr Int reductionGrain = 8;
/// With fewer rows at a time, a contraction is bound by loading its other operand.
constexpr double leastFusedRows = 18;
/// Half as many rows will do if that operand and the block fit in this share of L2.
constexpr double residentShare = 2.0 / 3;
constexpr double leastTaskPoints = 64;

} // namespace

/// Chooses which operand's panel stays in L1 while the other's block streams past it.
void Planner::chooseOrder() {
    const bool transposes = m_stage.reduction == Reduction::None && m_plan.tile.rowAxis >= 0;
    if (!(m_contraction || transposes) || m_plan.rows.axes.empty() || m_plan.columns.axes.empty())
        return;
    const double rows = volumeOf(m_plan.rows.axes);
    const double columns = volumeOf(m_plan.columns.axes);
    const bool rowsFitL2 = m_stage.site.kind == Site::Kind::Root &&
                           rows * volumeOf(m_plan.reduction.axes) * operandBytesOf(m_stage) <=
                               real(m_target.l2Bytes) / 2;
    const bool rowsAreFew = rows * 2 < columns || (rows <= columns && rowsFitL2);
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
    choose(orderKnob.of(m_stage.name), std::move(candidates), 2);
}

double Planner::tilesAlong(const std::vector<int>& axes) const {
    return productOver(axes,
                       [&](int axis) { return ceilDiv(m_extents[axis], m_plan.unitOf(axis)); });
}

/// The bytes of the intermediates that feed this stage and may still be computed inside it.
double Planner::upstreamBytes(int stage, std::set<int>& seen) const {
    const Program& program = m_footprints.program();
    double bytes = 0;
    for (const int source : program.sources(stage)) {
        if (program[source].role == Role::Intermediate && !program.isConstant(source) &&
            countOf(seen) < mostFusedStages && seen.insert(source).second)
            bytes =
                std::max(bytes, sizeInBytes(program[source])) + 0.5 * upstreamBytes(source, seen);
    }
    return bytes;
}

double Planner::upstreamBytes() const {
    std::set<int> seen;
    return upstreamBytes(m_number, seen) / m_footprints.visitsOf(m_number);
}

/// The bytes of constants that upstream intermediates read again for every block of rows.
double Planner::upstreamConstantBytes() const {
    std::set<int> upstream;
    static_cast<void>(upstreamBytes(m_number, upstream));
    std::set<int> constants;
    for (const int stage : upstream) {
        for (const int source : m_footprints.program().sources(stage)) {
            if (m_footprints.program().isConstant(source))
                constants.insert(source);
        }
    }
    return sumOver(constants,
                   [&](int stage) { return sizeInBytes(m_footprints.program()[stage]); });
}

void Planner::chooseThreads() {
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
                              work * share * (1 + penalty) + launchCycles});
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
    choose(parallelKnob.of(m_stage.name), std::move(candidates), 4);
}

/// The cuts of `whole` into blocks of round or of equal size, in multiples of `grain` units.
std::map<Int, Side> Planner::cutsOf(const Side& whole, Int grain) const {
    std::map<Int, Side> cuts{{m_plan.sizeOf(whole, m_extents), whole}};
    for (int position = 0; position < countOf(whole.axes); ++position) {
        const int axis = whole.axes[position];
        if (m_stage.axes[axis].noSplitAtInner)
            break;
        const Int unit = m_plan.unitOf(axis) * (position + 1 == countOf(whole.axes) ? grain : 1);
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
double Planner::unevenness(const Side& cut) const {
    if (cut.step == 0)
        return 0;
    const Int extent = m_extents[cut.axes[cut.position]];
    return 1 - real(extent) / real(roundUp(extent, cut.step));
}

void Planner::chooseReductionBlock() {
    // One panel of the vector operand takes three quarters of L1.
    const double ideal =
        0.75 * real(m_target.l1Bytes) / (real(m_plan.tile.columns) * operandBytesOf(m_stage));
    if (!m_contraction || m_plan.tile.vectorAxis >= m_stage.rank() ||
        volumeOf(m_plan.reduction.axes) <= ideal / 2)
        return;
    std::vector<Candidate> candidates;
    for (const auto& [size, cut] : cutsOf(m_plan.reduction, reductionGrain)) {
        Plan plan = m_plan;
        plan.reduction = cut;
        const bool whole = cut.step == 0;
        // Each block adds one term to the stage's buffer.
        const bool accurate = volumeOf(m_plan.reduction.axes) <= real(size) * longestSum / 2;
        if ((size >= 64 && accurate) || whole)
            candidates.push_back(
                {{std::to_string(size), {real(size)}},
                 plan,
                 octaves(real(size), ideal) * (whole ? 0.3 : 1) + 4 * unevenness(cut)});
    }
    choose(blockKnob.of(m_stage.name, nameOf(m_plan.reduction.axes)), std::move(candidates), 6);
}

/// The points of a block of `side` that keep what it reuses in half of L2.
double Planner::idealBlock(const Side& side, bool streams) const {
    const double budget = real(m_target.l2Bytes) / 2;
    double ideal = volumeOf(side.axes);
    if (m_contraction && streams)
        ideal = std::min(ideal, budget / (real(m_plan.sizeOf(m_plan.reduction, m_extents)) *
                                          operandBytesOf(m_stage)));
    const double upstream = upstreamBytes();
    if (upstream == 0 || &side != &m_plan.rows)
        return ideal;
    const double bytesPerRow = upstream / (volumeOf(side.axes) * volumeOf(m_plan.batch));
    ideal = std::min(ideal, std::max(leastFusedRows, budget / bytesPerRow));
    const double room = residentShare * real(m_target.l2Bytes) - upstreamConstantBytes();
    return room > 0 ? std::min(ideal, std::max(leastFusedRows / 2, room / bytesPerRow)) : ideal;
}

void Planner::chooseBlock(Side Plan::* member) {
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
    // Threads never run at quite the same speed, so several tasks per thread balance best. A task
    // must still be large enough for its own reuse and that of the stages attached to it.
    const auto share = [&](double tasksEach) {
        return volume / std::max(1.0, m_target.threads * tasksEach / batches);
    };
    double least = feeds && isRows ? leastFusedRows : 0;
    if (m_contraction)
        least = streams ? leastTaskPoints : volume;
    const double task = std::clamp(least, share(4), share(1));
    double ideal = std::min(idealBlock(side, streams), parallel ? task : volume);
    if (transposes && m_stage.storage.levels.empty())
        ideal = std::min(ideal, 64.0);
    std::vector<Candidate> candidates;
    for (const auto& [size, cut] : cutsOf(side, 1)) {
        Plan plan = m_plan;
        plan.*member = cut;
        const double tasks =
            batches * std::ceil(volume / real(size) / (1 - unevenness(cut)) - 1e-9);
        const double idle = std::ceil(tasks / m_target.threads) * m_target.threads * real(size) /
                                (batches * volume) -
                            1;
        candidates.push_back(
            {{std::to_string(size), {real(size)}},
             plan,
             octaves(real(size), ideal) + 2 * unevenness(cut) + (parallel ? 12 * idle : 0)});
    }
    choose(blockKnob.of(m_stage.name, nameOf(side.axes)), std::move(candidates),
           m_contraction || feeds ? 9 : 4);
}

} // namespace hone::space
