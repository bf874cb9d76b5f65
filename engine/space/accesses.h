#pragma once
#include "engine/ir/dataflow.h"
#include "engine/target/target.h"

#include <algorithm>

namespace hone::space {

inline constexpr double cyclesPerSecond = 3e9;

/// The cycles to call a stage's function, and to start and join the threads.
inline constexpr double callCycles = 25;
inline constexpr double launchCycles = 3000;

/// The cycles that all `threads` together spend reading `bytes` written by any one of them.
[[nodiscard]] constexpr double handOverCycles(double bytes, double threads) {
    constexpr double cyclesBetweenCores = 0.6; // Per byte, between cores that may share no cache.
    return cyclesBetweenCores * bytes * (threads - 1) / threads;
}

/// The cycles of a stage's arithmetic and traffic together. Arithmetic hides most of the traffic
/// from L2, and less of the rest.
[[nodiscard]] constexpr double overlappedCycles(double arithmetic, double fromL2,
                                                double fromFurther) {
    return std::max(arithmetic, fromL2 + fromFurther) + 0.06 * std::min(arithmetic, fromL2) +
           0.3 * std::min(arithmetic, fromFurther);
}

/// The analytic model works in floating point.
[[nodiscard]] constexpr double real(Int value) {
    return static_cast<double>(value);
}

/// The distance between two positive numbers in factors of two: |log2(a / b)|.
[[nodiscard]] double octaves(double a, double b);

/// How a stage's axes move through one tensor.
struct Access {
    static constexpr Int irregular = Int{1} << 40; ///< The stride of an axis under / or %.

    Expr read;
    std::vector<Int> strides; ///< In elements, by axis; 0 if the axis is not used.
    bool constant = false;
    bool table = false;

    [[nodiscard]] bool uses(int axis) const { return axis >= 0 && strides[axis] != 0; }
    /// How often each element is read while the axes run over `extents`.
    [[nodiscard]] double reuse(const std::vector<Int>& extents) const;
};

struct Accesses {
    std::vector<Access> operands; ///< The body's reads, in order.
    std::vector<Access> epilogue;
    Access result;
    double operations = 0; ///< Vector instructions per point of the body, without loads.
    double epilogueOperations = 0;
};

[[nodiscard]] Accesses accessesOf(const Program& program, int number);

/// The vector instructions that `expr` takes, without loads.
[[nodiscard]] double operationCount(const Expr& expr);

/// The bytes of cache lines that `read` touches while the reader's axes run over `extents`.
[[nodiscard]] double bytesRead(const Program& program, const Expr& read,
                               const std::vector<Int>& extents);

[[nodiscard]] double sizeInBytes(const Stage& stage);

/// The cycles that it takes to move a byte of a working set of `bytes` into L1.
[[nodiscard]] double cyclesPerByte(const Target& target, double bytes);

[[nodiscard]] bool isHinted(const Axis& axis);
[[nodiscard]] bool hasHints(const Stage& stage);

/// Whether a hint asks to unroll `axis`. Hints unroll at most 1,024 points per stage.
[[nodiscard]] bool isUnrolledByHint(const Stage& stage, int axis);

/// Whether a reduction reads one operand along a spatial axis and another along a second one, so
/// that a tile of both reuses them.
[[nodiscard]] bool isContraction(const Stage& stage);

} // namespace hone::space
