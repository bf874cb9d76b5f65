#pragma once
#include "engine/lower/loop_ir.h"

// exp, log, pow, sin, tanh, erf and their relatives, written once for all targets. Only a huge
// angle takes a branch. They give the C library's answers for zeros, infinities and NaN.
// tst_special_values bounds their errors.
namespace hone::loop {

/// What a target can do by itself.
struct Primitives {
    /// Whether it has an instruction for this node, which is computed in so many lanes. There are
    /// routines for the transcendental functions, those that round, Sqrt and Divide. The one for
    /// Divide needs a fused multiply-add, and pays only where one divisor serves many dividends.
    std::function<bool(const Expr&, Lanes)> has;
    int integerBits = 64; ///< Of its widest integer.
    /// Whether its arithmetic rounds to nearest, and its own Max and Min pass NaN on. Vulkan
    /// promises neither, so there the routines use Round, and test for NaN themselves.
    bool ieee = true;
    bool fuses = false; ///< Whether Fma surely rounds once.
};

/// Replaces each operation in `block` that the target lacks with a Call, and adds its definition
/// to `routines`. In a routine, Divide, Max and Min stand for the target's own instructions.
void expandMath(Block& block, const Primitives& target, Routines& routines);

/// A divisor beyond `large` in magnitude, or below its reciprocal, is first moved towards 1 by a
/// factor of `scale`, so that its reciprocal is far from overflow and underflow.
struct DivisorScaling {
    double large;
    double scale;
};
[[nodiscard]] DivisorScaling divisorScalingOf(ScalarType type);

} // namespace hone::loop
