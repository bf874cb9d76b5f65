// A contraction's loops, outermost first:
//
//     workgroups; steps of the reduction, each with its operands' tiles in shared memory;
//     subgroups; the reduction within a step; a thread's vectors; threads; one vector.
//
// A thread's rows and columns come in vectors that lie a subgroup's width apart, so that the
// threads of a subgroup read neighbouring vectors.
#include "engine/ir/lanes.h"
#include "engine/ir/size.h"
#include "engine/ir/subexpressions.h"
#include "engine/space/gpu/tile_copy.h"
#include "engine/support/lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hone::space {

const KnobKind threadTileKnob{
    "STAGE.thread_tile",
    "How much of STAGE one thread computes. More shares more loads, but takes registers and leaves "
    "fewer threads.",
    {{"MxN", "Keeps M rows by N columns of STAGE in each thread's registers."},
     {"N", "Gives each thread N rows of STAGE. Four rows of four transpose in registers."}}};

const KnobKind workgroupTileKnob{"STAGE.workgroup_tile",
                                 "How much of the contraction STAGE one workgroup computes. More "
                                 "saves traffic, but leaves fewer workgroups to fill the device.",
                                 {{"MxN", "Gives each workgroup M rows by N columns of STAGE."}}};

const KnobKind subgroupTileKnob{
    "STAGE.subgroup_tile",
    "How a subgroup's threads are laid over STAGE. A square reads the least shared memory, and a "
    "wide tile stores longer runs.",
    {{"MxN", "Gives each subgroup M rows by N columns of STAGE, at the device's subgroup size."}}};

const KnobKind stagingKnob{
    "STAGE.staging",
    "How the operands of STAGE reach its threads: fewer and earlier global loads against shared "
    "memory, registers and barriers.",
    {{"none", "Has each thread load its operands from global memory."},
     {"shared", "Copies the operands' tiles into shared memory, where the threads read them."},
     {"prefetch",
      "Uses shared memory, and loads the next tiles into registers while these are in use."},
     {"double-buffer",
      "Uses two sets of tiles in shared memory, and fills one while the other is read."}}};

const KnobKind reductionStepKnob{"STAGE.reduction_step",
                                 "The depth of the tiles of STAGE in shared memory: fewer barriers "
                                 "against room for fewer workgroups.",
                                 {{"N", "Stages N steps of the reduction at a time."}}};

const KnobKind workgroupOrderKnob{
    "STAGE.order",
    "The order of the workgroups of STAGE, and so which operand those that run together share in "
    "the cache.",
    {{"rows", "Goes along each row of tiles in turn."},
     {"columns", "Goes down each column of tiles in turn."},
     {"bands-of-N",
      "Goes down N tiles before it moves across, so that both operands are shared."}}};

namespace {

constexpr Int longestThreadSide = 8;
constexpr Int mostTileThreads = 512;
constexpr Int mostCopiedByThread = 32;
constexpr int mostSharedOperands = 4;

/// A read that the threads along one side of the tile have in common.
struct SharedOperand {
    Int number = 0; ///< Its position among the stage's reads, from 1.
    Expr read;
    Address address;
    bool ofRows = false;
    bool alongReduction = false; ///< Whether it is contiguous along the reduction.
};

class ContractionPlanner {
public:
    ContractionPlanner(Walk& walk, const GpuMachine& machine, const GpuJob& job)
        : m_walk(walk), m_machine(machine), m_questions(walk, job), m_number(job.stage),
          m_stage(walk.program()[job.stage]), m_depthAxis(countOf(m_stage.axes) - 1),
          m_depth(m_stage.axes.back().extent), m_vector(widestAccess(laneTypeOf(m_stage))) {
        findSides();
        findOperands();
    }

    void run() {
        chooseThreadTile();
        chooseWorkgroupTile();
        chooseSubgroupTile();
        chooseStaging();
        if (m_staging != Staging::None)
            chooseStep();
        chooseLoadWidth();
        chooseUnrolling();
        chooseOrder();
        std::vector<Step> steps;
        loops().arrange(m_walk.program(), m_number, steps);
        m_questions.settle(loopsKnob, std::move(steps));
        if (m_staging == Staging::None)
            return;
        Int used = sharedBytes(m_staging, m_step);
        for (const SharedOperand& operand : m_operands) {
            used -= reservedBytes(operand, m_staging, m_step);
            used += shareOperand(m_walk, m_questions, copyOf(operand), used);
        }
    }

private:
    /// The columns run along the result's memory.
    void findSides() {
        const std::vector<Expr> reads = readsOf(m_stage.body);
        const auto hasOwn = [&](int axis, int other) {
            return m_stage.axes[axis].extent > 1 &&
                   std::ranges::any_of(reads, [&](const Expr& read) {
                       return uses(read, axis) && !uses(read, other);
                   });
        };
        for (int b = 0; b < m_stage.rank(); ++b) {
            for (int a = 0; a < b; ++a) {
                const Sizes extents{m_stage.axes[a].extent, m_stage.axes[b].extent};
                if (hasOwn(a, b) && hasOwn(b, a) && extents.product() >= m_extents.product())
                    std::tie(m_rowAxis, m_columnAxis, m_extents) = std::tuple(a, b, extents);
            }
        }
        const Address result =
            addressOf(m_walk.program(), resultOf(m_walk.program(), m_number), m_stage.axisRanges());
        if (strideOf(result, m_rowAxis) < strideOf(result, m_columnAxis)) {
            std::swap(m_rowAxis, m_columnAxis);
            std::swap(m_extents.rows, m_extents.columns);
        }
        m_batches = real(m_stage.elementCount() / m_extents.product());
    }

    void findOperands() {
        Int number = 0;
        for (const Expr& read : readsOf(m_stage.body)) {
            ++number;
            const bool ofRows = uses(read, m_rowAxis);
            if (!uses(read, m_depthAxis) || ofRows == uses(read, m_columnAxis) ||
                givesPosition(m_stage, read) || countOf(m_operands) == mostSharedOperands)
                continue;
            const Address address = addressOf(m_walk.program(), read, m_stage.axisRanges());
            const int side = ofRows ? m_rowAxis : m_columnAxis;
            m_operands.push_back({number, read, address, ofRows,
                                  strideOf(address, m_depthAxis) < strideOf(address, side)});
        }
    }

    [[nodiscard]] Int strideOf(const Address& address, int axis) const {
        return strideAlong(address, axis, countOf(m_stage.axes));
    }

    [[nodiscard]] double overhangOf(Sizes tile) const {
        return overhang(m_extents.rows, tile.rows) * overhang(m_extents.columns, tile.columns);
    }

    [[nodiscard]] double tileCount(Sizes tile) const {
        return m_batches * real(m_extents.product()) * overhangOf(tile) / real(tile.product());
    }

    /// A thread's registers hold the results, two steps' operands, and addresses.
    [[nodiscard]] Int registersOf(Sizes tile) const {
        return (tile.product() + 2 * (tile.rows + tile.columns)) * bytesOf(laneTypeOf(m_stage)) /
                   4 +
               24;
    }

    [[nodiscard]] Int threads() const { return m_tile.product() / m_thread.product(); }

    [[nodiscard]] Int sideOf(const SharedOperand& operand) const {
        return operand.ofRows ? m_tile.rows : m_tile.columns;
    }

    /// An operand's shared memory, with room to pad each step of the reduction by a vector.
    [[nodiscard]] Int reservedBytes(const SharedOperand& operand, Staging staging, Int step) const {
        return tileBytes((sideOf(operand) + m_vector) * step, laneTypeOf(m_stage), staging);
    }

    [[nodiscard]] Int sharedBytes(Staging staging, Int step) const {
        return sumOver<Int>(m_operands,
                            [&](const auto& one) { return reservedBytes(one, staging, step); });
    }

    [[nodiscard]] Step fitsShared(Int bytes) const {
        return {"fits_shared", {bytes, m_machine.gpu.sharedBytes}};
    }

    void chooseThreadTile() {
        const Int nodes = sizeOf(m_stage.body).nodes + sizeOf(m_stage.epilogue).nodes;
        const auto longest = [](Int extent) {
            return std::min(longestThreadSide, powerOfTwoAbove(extent));
        };
        std::vector<Offer> offers;
        for (Int rows = 1; rows <= longest(m_extents.rows); rows *= 2) {
            for (Int columns = 1; columns <= longest(m_extents.columns); columns *= 2) {
                const Sizes tile{rows, columns};
                if (tile.product() > 1 && tile.product() * nodes > m_machine.mostNodes)
                    continue;
                const double loads = 2.0 / real(rows) + 2.1 / real(columns);
                offers.push_back(sizeOffer(tile, overhangOf(tile) * (1 + loads) *
                                                     m_machine.starvation(tileCount(tile))));
                offers.back().choice.constraint = {
                    "fits_registers", {registersOf(tile), GpuMachine::threadRegisters}};
            }
        }
        m_thread = m_questions.askSizes(threadTileKnob, std::move(offers));
    }

    void chooseWorkgroupTile() {
        const Sizes most{powerOfTwoAbove(ceilDiv(m_extents.rows, m_thread.rows)),
                         powerOfTwoAbove(ceilDiv(m_extents.columns, m_thread.columns))};
        const Int allowed = std::min({mostThreads(m_machine.gpu), mostTileThreads,
                                      GpuMachine::unitRegisters / registersOf(m_thread)});
        const Int fewest = std::min({m_machine.subgroup, most.product(), powerOfTwoBelow(allowed)});
        std::vector<Offer> offers;
        for (Int rows = 1; rows <= std::min(most.rows, allowed); rows *= 2) {
            for (Int columns = 1; columns <= most.columns && rows * columns <= allowed;
                 columns *= 2) {
                if (rows * columns < fewest)
                    continue;
                const Sizes tile{rows * m_thread.rows, columns * m_thread.columns};
                const double rounds = std::ceil(tileCount(tile) / real(m_machine.units));
                const double traffic = 12.0 / real(tile.rows) + 12.5 / real(tile.columns);
                offers.push_back(
                    sizeOffer(tile, rounds * real(tile.product()) *
                                        (1 + traffic + 0.06 * octaves(real(rows * columns), 256))));
                offers.back().choice.constraint = {"fits_workgroup",
                                                   {rows * columns, mostThreads(m_machine.gpu)}};
            }
        }
        m_tile = m_questions.askSizes(workgroupTileKnob, std::move(offers));
    }

    /// A square subgroup tile reads the least shared memory.
    void chooseSubgroupTile() {
        const Int lanes = std::min(m_machine.subgroup, threads());
        std::vector<Offer> offers;
        for (Int rows = 1; rows <= lanes; rows *= 2) {
            const Sizes tile{rows * m_thread.rows, lanes / rows * m_thread.columns};
            if (tile.rows <= m_tile.rows && tile.columns <= m_tile.columns)
                offers.push_back(sizeOffer(tile, 1.01 * real(tile.rows) + real(tile.columns)));
        }
        m_subgroup = m_questions.askSizes(subgroupTileKnob, std::move(offers));
    }

    [[nodiscard]] Int shortestStep() const { return std::min<Int>(4, powerOfTwoAbove(m_depth)); }

    void chooseStaging() {
        constexpr std::array names{"none", "shared", "prefetch", "double-buffer"};
        // Staging pays if threads share loads. Hiding its latency pays if there are several steps.
        const bool shares = threads() >= 16 && m_depth >= 8 && !m_machine.software;
        std::vector<Offer> offers{{{names[0], {0}}, {}, shares ? 4.0 : 0.0}};
        for (int mode = 1; !m_operands.empty() && mode < countOf(names); ++mode) {
            const auto staging = static_cast<Staging>(mode);
            if (isPipelined(staging) && m_depth <= shortestStep())
                continue;
            const bool cramped = sharedBytes(staging, 8) > m_machine.gpu.sharedBytes;
            offers.push_back({{names[mode], {real(mode)}},
                              {{}, fitsShared(sharedBytes(staging, shortestStep()))},
                              (m_depth > 32 ? 4 - mode : mode) + (cramped ? 2.0 : 0.0)});
        }
        m_staging = static_cast<Staging>(m_questions.askSize(stagingKnob, std::move(offers)));
    }

    /// The best step gives each thread about two vectors of each operand to copy.
    void chooseStep() {
        const double ideal =
            std::clamp(real(2 * m_vector * threads()) / real(std::max(m_tile.rows, m_tile.columns)),
                       8.0, 32.0);
        std::vector<Offer> offers;
        for (Int step = shortestStep(); step <= std::min<Int>(32, powerOfTwoAbove(m_depth));
             step *= 2) {
            if (step > 2 * shortestStep() &&
                step * (m_tile.rows + m_tile.columns) > mostCopiedByThread * threads())
                break;
            offers.push_back(
                sizeOffer(step, octaves(real(step), ideal) + (m_depth % step == 0 ? 0 : 0.75)));
            offers.back().choice.constraint = fitsShared(sharedBytes(m_staging, step));
        }
        m_step = m_questions.askSize(reductionStepKnob, std::move(offers));
    }

    [[nodiscard]] Int widthOf(const SharedOperand& operand) const {
        const int side = operand.ofRows ? m_rowAxis : m_columnAxis;
        const Int room = operand.alongReduction ? m_step : sideOf(operand);
        return widthAlong(operand.address, operand.alongReduction ? m_depthAxis : side,
                          m_stage.axisRanges(), std::min(m_vector, room));
    }

    /// The vector width of the copies into shared memory or, without staging, of a thread's own
    /// loads.
    void chooseLoadWidth() {
        Int widest = 1;
        for (const SharedOperand& operand : m_operands)
            widest = std::max(widest, widthOf(operand));
        if (m_staging == Staging::None)
            widest = std::min(widest, std::max(m_thread.rows, m_thread.columns));
        std::vector<Offer> offers;
        for (Int width = 1; width <= widest; width *= 2)
            offers.push_back(sizeOffer(width, -real(width)));
        m_loadWidth = m_questions.askSize(loadWidthKnob, std::move(offers));
    }

    void chooseUnrolling() {
        const bool staged = m_staging != Staging::None;
        const Int nodes = m_thread.product() * sizeOf(m_stage.body).nodes;
        const double ideal =
            std::clamp(m_machine.quickCode / real(nodes), staged ? 1.0 : 4.0, 32.0);
        std::vector<Offer> offers;
        for (Int count = 1;
             count <= (staged ? m_step : std::min<Int>(8, powerOfTwoAbove(m_depth))) &&
             (count == 1 || count * nodes <= m_machine.mostNodes);
             count *= 2)
            offers.push_back(sizeOffer(count, octaves(real(count), ideal)));
        m_unrolling = m_questions.askSize(threadUnrollKnob, std::move(offers));
    }

    /// Concurrent workgroups share operands in the cache, best of all if their tiles form a square.
    void chooseOrder() {
        const Sizes tiles{ceilDiv(m_extents.rows, m_tile.rows),
                          ceilDiv(m_extents.columns, m_tile.columns)};
        std::vector<Offer> offers{{{"rows", {1}}, {}, 1}};
        if (tiles.rows > 1 && tiles.columns > 1)
            offers.push_back({{"columns", {real(tiles.rows)}}, {}, 2});
        for (const Int band : {4, 8, 16}) {
            if (tiles.rows % band == 0 && tiles.rows > band && tiles.columns > band)
                offers.push_back({{fmt::format("bands-of-{}", band), {real(band)}},
                                  {},
                                  octaves(real(band), 8) + (tiles.columns > 16 ? 0 : 1.5)});
        }
        m_band = m_questions.askSize(workgroupOrderKnob, std::move(offers));
    }

    [[nodiscard]] Int step() const { return m_staging == Staging::None ? m_unrolling : m_step; }

    [[nodiscard]] LoopList loops() const {
        using enum LoopKind;
        LoopList loops;
        for (int axis = 0; axis < m_stage.rank(); ++axis) {
            if (axis != m_rowAxis && axis != m_columnAxis)
                loops.add(axis, 1, Workgroup);
        }
        if (m_band == 1 || m_band * m_tile.rows < m_extents.rows)
            loops.add(m_rowAxis, m_band * m_tile.rows, Workgroup);
        loops.add(m_columnAxis, m_tile.columns, Workgroup);
        loops.add(m_rowAxis, m_tile.rows, Workgroup);
        for (int axis = m_stage.rank(); axis < m_depthAxis; ++axis)
            loops.add(axis, 1, Serial);
        loops.add(m_depthAxis, step(), Serial);
        const auto addBoth = [&](Sizes steps, LoopKind kind) {
            loops.add(m_rowAxis, steps.rows, kind);
            loops.add(m_columnAxis, steps.columns, kind);
        };
        const Int widest = m_staging == Staging::None ? m_loadWidth : m_vector;
        const Sizes run{std::min(widest, m_thread.rows), std::min(widest, m_thread.columns)};
        addBoth(m_subgroup, Thread);
        loops.add(m_depthAxis, m_unrolling, Serial);
        loops.add(m_depthAxis, 1, Unrolled);
        addBoth({m_subgroup.rows / m_thread.rows * run.rows,
                 m_subgroup.columns / m_thread.columns * run.columns},
                Unrolled);
        addBoth(run, Thread);
        loops.add(m_rowAxis, 1, Unrolled);
        loops.add(m_columnAxis, 1, Vector);
        return loops;
    }

    [[nodiscard]] TileCopy copyOf(const SharedOperand& operand) const {
        // The copy of a gather takes the reads of its positions along, which renumbers the rest.
        const std::vector<Expr> reads = m_walk.program()[m_number].reads();
        TileCopy copy{.name = m_walk.program()[operand.read->source].name,
                      .number = std::ranges::find(reads, operand.read) - reads.begin() + 1,
                      .read = operand.read,
                      .site = {m_number, m_depthAxis, m_step},
                      .side = {operand.ofRows ? m_rowAxis : m_columnAxis, sideOf(operand)},
                      .alongReduction = operand.alongReduction,
                      .width = std::min(m_loadWidth, widthOf(operand)),
                      .threads = threads(),
                      .staging = m_staging};
        const auto readsSameEarlier = [&](const SharedOperand& other) {
            return other.read->source == operand.read->source && other.number < operand.number;
        };
        if (std::ranges::any_of(m_operands, readsSameEarlier))
            copy.name += fmt::format(".{}", operand.number);
        return copy;
    }

    Walk& m_walk;
    const GpuMachine& m_machine;
    Questions m_questions;
    int m_number;
    Stage m_stage;
    int m_rowAxis = 0;
    int m_columnAxis = 0;
    int m_depthAxis;
    Sizes m_extents;
    Int m_depth;
    double m_batches = 1;
    Int m_vector;
    std::vector<SharedOperand> m_operands;

    Sizes m_thread;
    Sizes m_tile;
    Sizes m_subgroup;
    Staging m_staging = Staging::None;
    Int m_step = 1;
    Int m_loadWidth = 1;
    Int m_unrolling = 1;
    Int m_band = 1; ///< The rows of tiles that workgroups go down before they move across.
};

} // namespace

bool isTiledContraction(const Stage& stage) {
    for (int axis = 0; axis < countOf(stage.axes); ++axis) {
        if (isUnrolledByHint(stage, axis))
            return false;
    }
    return isContraction(stage);
}

void chooseContractionLoops(Walk& walk, const GpuMachine& machine, const GpuJob& job) {
    ContractionPlanner(walk, machine, job).run();
}

} // namespace hone::space
