#pragma once
#include "engine/ir/layout.h"
#include "engine/target/gpu.h"

// The shape of a GPU schedule, shared by the checks, the analytic model and lowering.
//
// An inner loop covers a whole step of the loop outside it, even where the axis ends sooner. So a
// tile always has the requested size, and its overhang is not stored.
namespace hone {

/// Whether any stage has loops, staging or a reduction that only a GPU has.
[[nodiscard]] bool isForGpu(const Program& program);

[[nodiscard]] constexpr bool isPipelined(Staging staging) {
    return staging == Staging::Prefetched || staging == Staging::DoubleBuffered;
}
[[nodiscard]] constexpr bool isUnrolled(LoopKind kind) {
    return kind == LoopKind::Unrolled || kind == LoopKind::Vector;
}

/// The work that one stage does in a workgroup.
struct GpuStage {
    int stage = 0;
    int site = -1; ///< For an attached stage, the position of the host's loop around it.
    /// The region computed in one visit. Variable `n` is the iteration of the host's loop `n`.
    Box region;
    std::vector<Int> extents; ///< The extents of `region`, then of the reduction axes.
    std::vector<Int> trips;   ///< The trip count of each loop.
    bool spread = false;      ///< No loop is bound, and each thread takes one element in turn.
    Int threads = 1;
    Int reducingThreads = 1; ///< The threads that contribute to each element.
    int firstReduction = 0;  ///< Loops from this position on accumulate in registers.
    Int accumulators = 1;    ///< Per thread.
    Int tileElements = 0;    ///< The size of one shared-memory buffer of an attached stage.
    Int partialElements = 0; ///< The shared memory in which threads combine their results.

    /// What each iteration of `loop` adds to the workgroup or thread index.
    [[nodiscard]] Int strideOf(const Stage& definition, int loop) const;
};

/// One dispatch: a host stage, computed whole, and the stages attached to it in shared memory.
struct GpuNest {
    GpuStage host;
    std::vector<GpuStage> attached; ///< Producers first.
    Int workgroups = 1;
    Int sharedBytes = 0;
    std::vector<int> tensors; ///< The stages read from global memory, then the host.

    [[nodiscard]] const GpuStage* findAttached(int stage) const;
};

/// The dispatches, producers first. Expects the general checks of `checkSchedule` to hold. Throws
/// Error if no GPU can run the schedule.
[[nodiscard]] std::vector<GpuNest> gpuNestsOf(const Program& program);

/// Throws Error if `nest` exceeds a limit of `gpu`. The loop limit is not checked.
void checkLimits(const Program& program, const GpuNest& nest, const Gpu& gpu);

/// Whether shaders on `gpu` may use `type`. Vulkan makes the 64-bit ones optional.
[[nodiscard]] inline bool hasType(const Gpu& gpu, ScalarType type) {
    return traitsOf(type).bits < 64 || (isFloat(type) ? gpu.f64 : gpu.i64);
}

/// The threads that a workgroup may have.
[[nodiscard]] Int mostThreads(const Gpu& gpu);

/// The layout of `region` of `stage`, or of all of it, in a GPU's memory.
[[nodiscard]] Layout gpuLayout(const Stage& stage, const Box& region);
[[nodiscard]] Int gpuBytes(const Stage& stage);

/// Where a read falls in global memory, in terms of the reader's axes.
struct Address {
    Index offset;
    std::vector<Index> guards; ///< Memory is not touched where any guard is negative.
};
[[nodiscard]] Address addressOf(const Program& program, const Expr& read, Ranges ranges);

/// `guard` divided by the common factor of its terms, so that equal conditions look equal.
[[nodiscard]] Index reducedGuard(const Index& guard);

/// The most elements that one load or store moves: 16 bytes, once they are promoted.
[[nodiscard]] inline Int widestAccess(ScalarType type) {
    return 16 / bytesOf(promoted(type));
}

} // namespace hone
