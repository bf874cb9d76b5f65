#pragma once
#include "engine/ir/dataflow.h"
#include "engine/target/target.h"

namespace hone::space {

/// What it costs to call a stage's function, and to start and join the threads.
inline constexpr double callCycles = 25;
inline constexpr double launchCycles = 3000;

/// What all `threads` together spend on reading `bytes` that any one of them may have written.
[[nodiscard]] constexpr double handOverCycles(double bytes, double threads) {
    constexpr double cyclesBetweenCores = 0.6; // For a byte, where the two may share no cache.
    return cyclesBetweenCores * bytes * (threads - 1) / threads;
}

/// Formulas work in floating point.
[[nodiscard]] constexpr double real(Int value) {
    return static_cast<double>(value);
}

/// How far apart two positive numbers are, in factors of two.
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
    double operations = 0; ///< Vector instructions for one point of the body, less loads.
    double epilogueOperations = 0;
};

[[nodiscard]] Accesses accessesOf(const Program& program, int number);

/// The vector instructions that `expr` takes, less loads.
[[nodiscard]] double operationCount(const Expr& expr);

/// The bytes of cache lines that `read` touches while the reader's axes run over `extents`.
[[nodiscard]] double bytesRead(const Program& program, const Expr& read,
                               const std::vector<Int>& extents);

[[nodiscard]] double sizeInBytes(const Stage& stage);

/// The cycles that it takes to move a byte of a working set of `bytes` into L1.
[[nodiscard]] double cyclesPerByte(const Target& target, double bytes);

[[nodiscard]] bool isHinted(const Axis& axis);
[[nodiscard]] bool hasHints(const Stage& stage);

/// Whether a hint asks for `axis` to be unrolled. That is not done beyond 1,024 points a stage.
[[nodiscard]] bool isUnrolledByHint(const Stage& stage, int axis);

/// Whether a reduction reads one operand along a spatial axis and another along a second one, so
/// that a tile of both reuses them.
[[nodiscard]] bool isContraction(const Stage& stage);

} // namespace hone::space
