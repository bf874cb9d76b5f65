#pragma once
#include "engine/library/picture/drawing.h"
#include "engine/library/picture/tiling.h"

#include <array>

namespace hone::picture {

/// Pixels to an element: in the whole tensors, in the magnified block and in the magnified tile.
using Scales = std::array<double, 3>;
inline constexpr Scales largestScales{12, 12, 12};

struct DrawingOptions {
    double width = 800;
    double height = 480; ///< The drawing is higher only if it would be too small to read.
    Lettering lettering;
    Scales scales = largestScales; ///< The most that each may be.
    const Cut* lit = nullptr;      ///< Its facts take the place of the heading, so nothing moves.
};

struct ScheduleDrawing {
    Drawing drawing;
    Scales scales = largestScales;
};

/// The stage's tensors at one scale, with their blocks, panels and threads; its innermost block and
/// its tile again, if they need magnifying; and a legend.
[[nodiscard]] ScheduleDrawing drawSchedule(const Tiling& tiling, const DrawingOptions& options);

} // namespace hone::picture
