#pragma once
#include "engine/ir/program.h"

namespace hone {

/// A share of an output's scale that rounding to narrow types on the way seldom explains.
inline constexpr double farOff = 0.05;

/// How far the rounding errors of floating-point arithmetic can move a stage's elements, before
/// they are rounded to the stage's own type. An element's scale is `|want| + rms(want)`.
struct Sensitivity {
    bool hasFloats = false; ///< If not, they are integers that come from integers alone.
    double tolerance = 0;   ///< That of the coarsest float in which anything rounds; 0 if none.
    /// The share of its scale by which any element may move further, since a rounded value is made
    /// narrow or whole, or is an angle, on the way.
    double drift = 0;
    double strays = 0;  ///< The share of the elements that a discontinuity may move beyond that.
    bool steps = false; ///< A rounded value is made whole, on the way or at the end.
    bool picks = false; ///< Rounded values choose a position, so a stray may be any usual value.

    /// The default tolerance of an output of `type`.
    [[nodiscard]] double toleranceAs(ScalarType type) const {
        return std::max(tolerance, traitsOf(type).tolerance);
    }
};

/// By stage of a workload.
[[nodiscard]] std::vector<Sensitivity> sensitivitiesOf(const Program& workload);

} // namespace hone
