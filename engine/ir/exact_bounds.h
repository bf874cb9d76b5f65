#pragma once
#include "engine/ir/index.h"

#include <optional>

namespace hone {

/// The smallest interval that holds `known` and every value of `index`, even where its terms depend
/// on each other, as in `i - (i / 4)*4`. A wider `known` leaves less to search.
/// The search takes each term that it looks at from `budget`, and gives nothing once that is spent.
[[nodiscard]] std::optional<Interval> exactBounds(const Index& index, Ranges ranges, Int& budget,
                                                  std::optional<Interval> known = std::nullopt);

} // namespace hone
