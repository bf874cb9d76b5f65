#pragma once
#include "engine/space/tiles.h"

namespace hone {

/// What the formula makes of one stage. Cycles are those of a whole call.
struct StageCost {
    int stage = 0;
    space::Accesses accesses;
    /// Of each axis: outside each of the stage's loops, and then inside the last.
    std::vector<std::vector<Int>> extents;
    space::Tile tile;
    double blocks = 1;         ///< Of the reduction.
    double reductionTrips = 1; ///< Of its rolled loops together,
    double unrolling = 1;      ///< and of its unrolled ones.
    double visits = 1;
    double busyThreads = 1;
    double arithmeticCycles = 0;
    double l2Cycles = 0;      ///< Of the traffic into L1 from L2,
    double furtherCycles = 0; ///< and from further away.
    double cycles = 0;        ///< All of them as they overlap, on the threads that are busy.
};

/// One for each stage that a call computes, producers first.
[[nodiscard]] std::vector<StageCost> stageCostsOf(const Program& scheduled, const Target& target);

[[nodiscard]] double estimateSeconds(std::span<const StageCost> stages);

} // namespace hone
