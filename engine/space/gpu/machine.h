#pragma once
#include "engine/schedule/gpu_nest.h"
#include "engine/space/accesses.h"

namespace hone::space {

/// The GPU as the rules and the analytic model see it. Vulkan says little about a device's speed,
/// so most values are those of a typical compute unit. They only have to rank schedules.
struct GpuMachine {
    explicit GpuMachine(const Gpu& gpu);

    static constexpr double hertz = 1.5e9;
    static constexpr Int threadRegisters = 255;
    static constexpr Int unitRegisters = 65536;

    /// How much of a dispatch one unit holds at a time.
    struct Residency {
        double workgroups = 1;
        double occupancy = 0;   ///< The share of the threads that the unit could hold.
        const char* limit = ""; ///< For people: what keeps it from holding more.
    };

    const Gpu& gpu;
    bool software = false;
    Int units = 1;
    Int subgroup = 1;
    /// Threads needed to keep every unit busy with arithmetic. Hiding memory latency takes 4x more.
    double busyThreads = 1;
    /// Unrolled code of more instructions outgrows the instruction cache.
    double quickCode = 1;
    /// The most nodes that a stage may unroll into. Lower on a software driver, which is slow to
    /// compile.
    Int mostNodes = 1;
    /// The steps of a reduction that one thread may take, for accuracy and for the loop limit.
    Int longestReduction = 1;

    /// How many times slower a dispatch is for having only `threads`.
    [[nodiscard]] double starvation(double threads) const;
    /// `threads` and `sharedBytes` are one workgroup's, and `registers` one thread's.
    [[nodiscard]] Residency residency(double workgroups, double threads, double registers,
                                      double sharedBytes) const;
};

/// How far `address` moves with one step along `axis`, at the origin.
[[nodiscard]] Int strideAlong(const Address& address, int axis, int axisCount);

/// The widest aligned vector along `axis`, up to `widest`.
[[nodiscard]] Int widthAlong(const Address& address, int axis, Ranges ranges, Int widest);

[[nodiscard]] Int reductionSteps(const Stage& stage);
[[nodiscard]] Int powerOfTwoAbove(Int number); ///< Both return `number` if it is a power.
[[nodiscard]] Int powerOfTwoBelow(Int number);
/// The factor by which tiles of `step` cover more than `extent`.
[[nodiscard]] double overhang(Int extent, Int step);

} // namespace hone::space
