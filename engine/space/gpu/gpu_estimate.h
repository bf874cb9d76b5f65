#pragma once
#include "engine/ir/program.h"
#include "engine/target/gpu.h"

namespace hone {

/// The analytic model's estimate for one dispatch.
struct DispatchCost {
    int stage = 0;
    double work = 0; ///< Operations as written, which no schedule changes.
    double threads = 0;
    double workgroups = 0;
    double sharedBytes = 0;
    double registers = 0; ///< Per thread.
    double spilling = 1;  ///< The factor by which spilled registers add to `instructions`.
    double occupancy = 0; ///< The share of a unit's threads that are resident.
    double accumulators = 0;
    double reducingThreads = 1;
    double unrolledInstructions = 0;
    double attachedVisits = 0;
    Staging staging = Staging::None;
    bool bySubgroups = false;

    // Totals for one subgroup. A pass is one cycle of the cache or of shared memory.
    double instructions = 0;
    double barriers = 0;
    double globalAccesses = 0;
    double globalPasses = 0;
    double usefulBytes = 0;
    double sectorBytes = 0; ///< Bytes really moved; more if accesses coalesce badly.
    double sharedAccesses = 0;
    double sharedPasses = 0;
    double conflictPasses = 0; ///< The part of `sharedPasses` that is due to bank conflicts.

    // Cycles of the whole dispatch, which overlap with each other.
    double issueCycles = 0;
    double passCycles = 0;
    double cacheCycles = 0;
    double memoryCycles = 0;
    double latencyCycles = 0;
    double seconds = 0;

    /// What `seconds` is on a real GPU, given those cycles.
    [[nodiscard]] double secondsOfCycles() const;
};

/// One for each dispatch of a run, in order. Throws Error if the schedule cannot run on a GPU.
[[nodiscard]] std::vector<DispatchCost> dispatchCostsOf(const Program& scheduled, const Gpu& gpu);

} // namespace hone
