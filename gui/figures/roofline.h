#pragma once
#include "engine/library/machine_limit.h"
#include "engine/target/hardware.h"
#include "gui/plots/figure.h"

namespace hone::gui {

/// Draws `points` under the ceilings of `levels`, which must not be empty, and the peak of the
/// instructions in `limit`, which must have some. A point's x is in operations a byte, and its y in
/// GFLOP/s. An infinite x stands at the right edge.
[[nodiscard]] Figure rooflineOver(std::vector<Series> points,
                                  const std::vector<MemoryLevel>& levels,
                                  const MachineLimit& limit);

} // namespace hone::gui
