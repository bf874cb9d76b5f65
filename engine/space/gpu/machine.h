#pragma once
#include "engine/schedule/gpu_nest.h"
#include "engine/space/accesses.h"

namespace hone::space {

/// What the rules and the formula take a GPU to be. Vulkan tells little of a device's speed, so
/// most figures are those of a typical compute unit; they only have to rank schedules.
struct GpuMachine {
    explicit GpuMachine(const Gpu& gpu);

    static constexpr double hertz = 1.5e9;
    static constexpr Int threadRegisters = 255;
    static constexpr Int unitRegisters = 65536;

    const Gpu& gpu;
    bool software = false;
    Int units = 1;
    Int subgroup = 1;
    /// The threads that keep every unit busy with arithmetic. Hiding memory takes four times more.
    double busyThreads = 1;
    /// Unrolled code beyond so many instructions outgrows the instruction cache.
    double quickCode = 1;
    /// What a stage may unroll into. A software driver takes seconds to compile much less.
    Int mostNodes = 1;
    /// The steps of a reduction that one thread may take, for accuracy and for the loop limit.
    Int longestReduction = 1;

    /// How many times slower a dispatch is for having only `threads`.
    [[nodiscard]] double starvation(double threads) const;
};

/// How far `address` moves with one step along `axis`, at the origin.
[[nodiscard]] Int strideAlong(const Address& address, int axis, int axisCount);

/// The widest aligned vector, up to `widest`, that neighbours along `axis` make up.
[[nodiscard]] Int widthAlong(const Address& address, int axis, Ranges ranges, Int widest);

[[nodiscard]] Int reductionSteps(const Stage& stage);
[[nodiscard]] Int powerOfTwoAbove(Int number); ///< Or equal to it, as is the next.
[[nodiscard]] Int powerOfTwoBelow(Int number);
/// How much more than `extent` its tiles of `step` cover.
[[nodiscard]] double overhang(Int extent, Int step);

} // namespace hone::space
