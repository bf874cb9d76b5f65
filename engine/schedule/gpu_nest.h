#pragma once
#include "engine/ir/layout.h"
#include "engine/target/gpu.h"

// The shape of a schedule on a GPU, which the checks, the formula and lowering share.
//
// Every loop but the outermost of its axis covers a whole step of the loop outside it, even where
// the axis ends sooner: a tile has the size that was asked for, and what overhangs is not stored.
namespace hone {

/// Whether any stage has loops, staging or a reduction that only a GPU has.
[[nodiscard]] bool isForGpu(const Program& program);

[[nodiscard]] constexpr bool isPipelined(Staging staging) {
    return staging == Staging::Prefetched || staging == Staging::DoubleBuffered;
}
[[nodiscard]] constexpr bool isUnrolled(LoopKind kind) {
    return kind == LoopKind::Unrolled || kind == LoopKind::Vector;
}

/// One stage's part in a workgroup's work.
struct GpuStage {
    int stage = 0;
    int site = -1; ///< The position of the host's loop that a guest is computed in.
    /// What it computes each time. Variable `n` is the iteration of the host's loop `n`.
    Box region;
    std::vector<Int> extents; ///< Those of `region`, then of the reduction axes.
    std::vector<Int> trips;   ///< Of each loop.
    bool spread = false;      ///< It binds no loop, and each thread takes one element in turn.
    Int threads = 1;
    Int reducingThreads = 1; ///< That contribute to each element.
    int firstReduction = 0;  ///< The loops from this position on update results in registers,
    Int accumulators = 1;    ///< of which a thread has so many.
    Int tileElements = 0;    ///< Of one buffer of a guest in shared memory.
    Int partialElements = 0; ///< Of the shared memory through which its threads combine results.

    /// What `loop` adds to the number of a workgroup or a thread with each iteration.
    [[nodiscard]] Int strideOf(const Stage& definition, int loop) const;
};

/// One dispatch: a stage that is computed whole, and those that it holds in shared memory.
struct GpuNest {
    GpuStage host;
    std::vector<GpuStage> guests; ///< Producers first.
    Int workgroups = 1;
    Int sharedBytes = 0;
    std::vector<int> tensors; ///< The stages in global memory that it reads, then the host.

    [[nodiscard]] const GpuStage* guest(int stage) const;
};

/// Producers first. Expects what `checkSchedule` asks of every schedule, and throws Error if this
/// one cannot run on any GPU.
[[nodiscard]] std::vector<GpuNest> gpuNestsOf(const Program& program);

/// Throws Error if `nest` passes a limit of `gpu`, other than the one on loops.
void checkLimits(const Program& program, const GpuNest& nest, const Gpu& gpu);

/// The threads that a workgroup may have.
[[nodiscard]] Int mostThreads(const Gpu& gpu);

/// The layout of `region` of `stage`, or of all of it, in a GPU's memory.
[[nodiscard]] Layout gpuLayout(const Stage& stage, const Box& region);
[[nodiscard]] Int gpuBytes(const Stage& stage);

/// Where a read falls in global memory, in terms of the reader's axes.
struct Address {
    Index offset;
    std::vector<Index> guards; ///< Where any is negative, memory is not touched.
};
[[nodiscard]] Address addressOf(const Program& program, const Expr& read, Ranges ranges);

/// `guard` divided by the common factor of its terms, so that equal conditions look equal.
[[nodiscard]] Index reducedGuard(const Index& guard);

/// The most elements that one load or store moves: 16 bytes.
[[nodiscard]] inline Int widestAccess(ScalarType type) {
    return 16 / bytesOf(type);
}

} // namespace hone
