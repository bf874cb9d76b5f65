#pragma once
#include "engine/ir/program.h"

namespace hone {

/// How far the rounding errors of floating-point arithmetic can move a stage's elements.
enum class Sensitivity : std::uint8_t {
    None,   ///< They are integers that come from integers alone.
    Smooth, ///< A little, and then by one step of the stage's own type if that is narrow.
    Jumps,  ///< By any amount, since a float is made narrow or whole, or is an angle, on the way.
};

/// By stage of a workload.
[[nodiscard]] std::vector<Sensitivity> sensitivitiesOf(const Program& workload);

} // namespace hone
