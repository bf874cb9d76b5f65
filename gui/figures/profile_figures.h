#pragma once
/// A Profile's plots. A mark's id is its line of the nest, plus 1. Each function gives nothing
/// where the profile has nothing to draw.
#include "engine/library/profile/profile.h"
#include "engine/target/hardware.h"
#include "gui/plots/figure.h"

namespace hone::gui {

/// Each stage that has arithmetic, joined to its own limit.
[[nodiscard]] std::optional<Figure> stageRoofline(const Profile& profile,
                                                  const std::vector<MemoryLevel>& levels);

/// A bar for each loop of `stage` and each loop around it, against the sizes of the caches.
/// Unrolled and vector loops are left out, since they work in registers, and so are those that
/// run once.
[[nodiscard]] std::optional<Figure> workingSetFigure(const Profile& profile, int stage);

/// A bar for each of several threads: its time in each stage, and its wait.
[[nodiscard]] std::optional<Figure> threadFigure(const Profile& profile);

} // namespace hone::gui
