#include "engine/space/tiles.h"

#include "engine/ir/chains.h"
#include "engine/ir/lanes.h"
#include "engine/target/cache_line.h"

#include <algorithm>
#include <ranges>

namespace hone::space {
namespace {

// A current desktop or server core: two vector operations and two loads a cycle.
constexpr double perCycle = 2;
constexpr double operationLatency = 4;
constexpr double tileOverhead = 12;
constexpr double foldCycles = 6;
/// A reduction with fewer steps overlaps with the next tile's, so its latency is hidden.
constexpr double longReduction = 16;
/// Prefetchers do not follow rows this many cache lines apart, so each such row stalls.
constexpr Int distantLines = 8;
constexpr double distantRowCycles = 4;
/// Beyond this many operations in a row, more vectors only make a tile slow to compile.
constexpr double mostOperations = 1024;

} // namespace

TileModel::TileModel(const Stage& stage, const Accesses& accesses, std::vector<Int> extents,
                     const Target& target, bool mayPack)
    : m_stage(stage), m_accesses(accesses), m_extents(std::move(extents)),
      m_lanes(lanesOf(target, laneTypeOf(stage))), m_registers(target.vectorRegisters),
      m_mayPack(mayPack && stage.reduction != Reduction::None),
      m_isStencil(stage.reduction != Reduction::None && !isContraction(stage) && !hasHints(stage)) {
    for (int axis = 0; axis < countOf(m_extents); ++axis)
        m_unrolled.push_back(isUnrolledByHint(stage, axis));
}

/// The loads in one step of a tile, with shuffles counted as loads.
double TileModel::loadsOf(const Access& access, const Tile& tile, double rows,
                          double vectors) const {
    double loads = access.uses(tile.rowAxis) ? rows : 1;
    bool folds = access.table;
    for (int axis = 0; axis < countOf(m_extents); ++axis) {
        loads /= m_unrolled[axis] && !access.uses(axis) ? real(m_extents[axis]) : 1;
        folds = folds && (m_unrolled[axis] || !access.uses(axis));
    }
    if (folds)
        return 0;
    if (access.read->outside && !m_mayPack)
        loads *= 1.2;
    if (!access.uses(tile.vectorAxis))
        return loads;
    const Int stride = access.strides[tile.vectorAxis];
    const bool transposed = tile.rowAxis >= 0 && access.strides[tile.rowAxis] == 1 &&
                            tile.rows >= m_lanes && !access.read->outside;
    double each = stride == 1                            ? 1
                  : stride == 2 && !access.read->outside ? 4
                  : transposed                           ? 5
                                                         : 2 * real(m_lanes);
    if (m_mayPack && stride != 1)
        each = std::min(each, access.constant ? 1 : 1 + rows * each / access.reuse(m_extents));
    return loads * vectors * each;
}

/// The slowdown of a stencil due to its tile's shape. Distant rows that use part of a cache line
/// evict each other, and many accumulators leave no registers for the loads that taps share.
double TileModel::stencilFactor(const Tile& tile) const {
    if (!m_isStencil || tile.rowAxis < 0 || tile.vectorAxis >= m_stage.rank())
        return 1;
    const Int line = cacheLineBytes / bytesOf(m_stage.type);
    const bool splitsLines = tile.columns < line && m_extents[tile.vectorAxis] >= 4 * line;
    const bool crowded = tile.rows * ceilDiv(tile.columns, m_lanes) > m_registers / 2;
    return splitsLines || crowded ? 1.2 : 1;
}

/// The cycles that each row of a stencil's tile waits for its first cache line. Many taps hide the
/// wait. It is ignored if one tile can span all rows, since cutting them costs as much as it saves.
double TileModel::rowWait(const Tile& tile, double steps) const {
    if (!m_isStencil || steps >= longReduction || tile.rowAxis < 0 ||
        tile.vectorAxis >= m_stage.rank())
        return 0;
    const Int rowBytes = m_extents[tile.vectorAxis] * bytesOf(m_stage.type);
    const bool manyRows = m_extents[tile.rowAxis] > m_registers / 2;
    return manyRows && rowBytes >= distantLines * cacheLineBytes ? distantRowCycles : 0;
}

/// Until the unrolling is chosen, chains are counted on to hide the latency of the last few rows,
/// but not that of narrow tails.
double TileModel::chainsIn(const Tile& tile, Int rows, double cells, double steps) const {
    if (tile.vectorAxis >= m_stage.rank() || (!tile.unrolling && rows == tile.rows))
        return 1;
    return std::min(real(chainsOf(m_stage, static_cast<Int>(cells), steps)),
                    tile.unrolling.value_or(HUGE_VAL));
}

double TileModel::cyclesOfOne(const Tile& tile, Int rows, Int columns, double blocks) const {
    const double vectors = tile.vectorAxis < 0 ? 1 : real(ceilDiv(columns, m_lanes));
    const double cells = real(rows) * vectors;
    const bool folds = tile.vectorAxis >= m_stage.rank();
    double steps = 1;
    for (int axis = m_stage.rank(); axis < countOf(m_extents); ++axis)
        steps *= real(ceilDiv(m_extents[axis], axis == tile.vectorAxis ? tile.columns : 1));
    double loads = 0;
    for (const Access& operand : m_accesses.operands)
        loads += loadsOf(operand, tile, real(rows), vectors);
    const double arithmetic = cells * m_accesses.operations;
    const double chains = chainsIn(tile, rows, cells, steps);
    const double wait = operationLatency * (m_stage.reduction == Reduction::Sum ? 1.1 : 1);
    const double latency = steps >= longReduction ? wait / chains : 0;
    // Each row is one more stream for the prefetchers and the cache's sets.
    const double step = std::max({arithmetic / perCycle, loads / perCycle, latency}) +
                        0.03 * loads + 0.02 * real(rows);

    const bool scatters =
        tile.vectorAxis >= 0 && !folds && m_accesses.result.strides[tile.vectorAxis] != 1;
    const double stores =
        folds ? real(rows) * (foldCycles + vectors) : cells * (scatters ? real(m_lanes) : 1);
    double finish = cells * m_accesses.epilogueOperations / perCycle;
    for (const Access& operand : m_accesses.epilogue)
        finish += loadsOf(operand, tile, real(rows), vectors) / perCycle;
    const double overhead = steps >= longReduction ? tileOverhead : 1;
    return steps * step + real(rows) * rowWait(tile, steps) + finish +
           (stores + overhead) * blocks + stores * (blocks - 1);
}

double TileModel::cycles(const Tile& tile, double blocks) const {
    double tiles = 1;
    for (int axis = 0; axis < m_stage.rank(); ++axis)
        tiles *= axis == tile.vectorAxis || axis == tile.rowAxis ? 1 : real(m_extents[axis]);
    const bool spatial = tile.vectorAxis >= 0 && tile.vectorAxis < m_stage.rank();
    const Int height = tile.rowAxis < 0 ? 1 : m_extents[tile.rowAxis];
    const Int width = spatial ? m_extents[tile.vectorAxis] : tile.columns;
    using Part = std::pair<Int, Int>; // A size, and how many tiles have it.
    double total = 0;
    for (const auto& [rows, down] :
         {Part{tile.rows, height / tile.rows}, Part{height % tile.rows, 1}}) {
        for (const auto& [columns, across] :
             {Part{tile.columns, width / tile.columns}, Part{width % tile.columns, 1}}) {
            if (rows * down * columns * across > 0)
                total += real(down) * real(across) * cyclesOfOne(tile, rows, columns, blocks);
        }
    }
    return tiles * total * stencilFactor(tile);
}

/// Whether the rows of a tile all use the same vectors of some operand.
bool TileModel::sharesVectors(int vectorAxis, int rowAxis) const {
    return rowAxis >= 0 && std::ranges::any_of(m_accesses.operands, [&](const Access& operand) {
               return operand.uses(vectorAxis) && !operand.uses(rowAxis);
           });
}

bool TileModel::transposes(int vectorAxis, int rowAxis) const {
    return rowAxis >= 0 && std::ranges::any_of(m_accesses.operands, [&](const Access& operand) {
               return operand.uses(vectorAxis) && operand.strides[vectorAxis] != 1 &&
                      operand.strides[rowAxis] == 1;
           });
}

Int TileModel::registersOf(const Tile& tile) const {
    if (m_stage.reduction == Reduction::None)
        return 1;
    const Int vectors = ceilDiv(tile.columns, m_lanes);
    return tile.rows * vectors + (sharesVectors(tile.vectorAxis, tile.rowAxis) ? vectors : 1) + 1;
}

bool TileModel::isFree(int axis) const {
    return m_extents[axis] > 1 && !m_unrolled[axis];
}

std::vector<Int> TileModel::columnChoices(int vectorAxis) const {
    const Int extent = m_extents[vectorAxis];
    const Axis& axis = m_stage.axes[vectorAxis];
    if (isHinted(axis))
        return extent <= 64 * m_lanes ? std::vector<Int>{extent} : std::vector<Int>{};
    // A stage with a storage order is written one innermost block at a time.
    const std::vector<Storage::Level>& levels = m_stage.storage.levels;
    if (!levels.empty() && levels.back().axis != vectorAxis)
        return {};
    for (const auto& [levelAxis, step] : levels | std::views::reverse) {
        if (levelAxis == vectorAxis && step > 1 && step <= 16 * m_lanes)
            return {step};
    }
    const bool hinted = std::ranges::count(m_unrolled, true) > 0;
    const Int most = hinted ? 2 : m_stage.reduction == Reduction::None ? 4 : 8;
    std::vector<Int> choices;
    for (const Int vectors : {1, 2, 3, 4, 6, 8}) {
        if (vectors <= most && (choices.empty() || choices.back() < extent))
            choices.push_back(vectors * m_lanes);
    }
    return choices;
}

std::vector<Tile> TileModel::shapes(int vectorAxis, int rowAxis) const {
    std::vector<Tile> tiles;
    const bool isMap = m_stage.reduction == Reduction::None;
    const Int tallest = isMap || isContraction(m_stage)      ? m_registers
                        : sharesVectors(vectorAxis, rowAxis) ? m_registers / 2
                                                             : 4;
    for (const Int columns : columnChoices(vectorAxis)) {
        if (rowAxis < 0)
            tiles.push_back({vectorAxis, columns});
        for (Int rows = 2; rowAxis >= 0 && rows <= std::min(m_extents[rowAxis], tallest); ++rows) {
            const Tile tile{vectorAxis, columns, rowAxis, rows};
            if (registersOf(tile) > m_registers)
                break;
            if (!isMap || rows == m_lanes || rows == 2 * m_lanes)
                tiles.push_back(tile);
        }
    }
    double operations = std::max(1.0, m_accesses.operations);
    for (int axis = 0; axis < countOf(m_extents); ++axis)
        operations *= m_unrolled[axis] ? real(m_extents[axis]) : 1;
    std::erase_if(tiles, [&](const Tile& tile) {
        const Int cells = tile.rows * ceilDiv(tile.columns, m_lanes);
        return cells > 1 && real(cells) * operations > mostOperations;
    });
    return tiles;
}

std::vector<std::vector<Tile>> TileModel::candidates() const {
    std::vector<std::vector<Tile>> all{{Tile{}}};
    const bool hinted = std::ranges::count(m_unrolled, true) > 0;
    for (int vectorAxis = countOf(m_extents) - 1; vectorAxis >= 0; --vectorAxis) {
        for (int rowAxis = m_stage.rank() - 1; isFree(vectorAxis) && rowAxis >= -1; --rowAxis) {
            const bool fits =
                rowAxis < 0 || (rowAxis != vectorAxis && isFree(rowAxis) &&
                                !m_stage.axes[rowAxis].noSplitAtInner &&
                                (m_stage.reduction == Reduction::None
                                     ? transposes(vectorAxis, rowAxis)
                                     : !hinted || sharesVectors(vectorAxis, rowAxis)));
            if (std::vector<Tile> tiles = fits ? shapes(vectorAxis, rowAxis) : std::vector<Tile>();
                !tiles.empty())
                all.push_back(std::move(tiles));
        }
    }
    return all;
}

} // namespace hone::space
