#pragma once
#include "engine/space/accesses.h"

namespace hone::space {

/// A register tile: `rows` values of one axis by `columns` values of the vector axis.
struct Tile {
    int vectorAxis = -1; ///< -1 for scalar code.
    Int columns = 1;
    int rowAxis = -1;
    Int rows = 1;
    /// The reduction steps in one pass of the loop, if they are chosen already. No more sets of
    /// accumulators than these can take turns.
    std::optional<double> unrolling;
};

/// The cost of register tiles for one stage, computed over `extents` at a time.
class TileModel {
public:
    /// With `mayPack`, an operand that is reused counts as if it were packed for the tile.
    TileModel(const Stage& stage, const Accesses& accesses, std::vector<Int> extents,
              const Target& target, bool mayPack);

    /// The cycles for all of `extents` with operands in L1, if the reduction has `blocks` blocks.
    [[nodiscard]] double cycles(const Tile& tile, double blocks = 1) const;
    [[nodiscard]] Int registersOf(const Tile& tile) const;
    /// For each pair of axes that can carry a tile, the shapes that fit the registers.
    [[nodiscard]] std::vector<std::vector<Tile>> candidates() const;

private:
    [[nodiscard]] double loadsOf(const Access& access, const Tile& tile, double rows,
                                 double vectors) const;
    [[nodiscard]] double stencilFactor(const Tile& tile) const;
    [[nodiscard]] double rowWait(const Tile& tile, double steps) const;
    [[nodiscard]] double chainsIn(const Tile& tile, Int rows, double cells, double steps) const;
    [[nodiscard]] double cyclesOfOne(const Tile& tile, Int rows, Int columns, double blocks) const;
    [[nodiscard]] bool isFree(int axis) const;
    [[nodiscard]] bool sharesVectors(int vectorAxis, int rowAxis) const;
    [[nodiscard]] bool transposes(int vectorAxis, int rowAxis) const;
    [[nodiscard]] std::vector<Int> columnChoices(int vectorAxis) const;
    [[nodiscard]] std::vector<Tile> shapes(int vectorAxis, int rowAxis) const;

    const Stage& m_stage;
    const Accesses& m_accesses;
    std::vector<Int> m_extents;
    std::vector<bool> m_unrolled;
    Int m_lanes;
    Int m_registers;
    bool m_mayPack;
    bool m_isStencil;
};

} // namespace hone::space
