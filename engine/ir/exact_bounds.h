#pragma once
#include "engine/ir/index.h"

#include <optional>

namespace hone {

/// The smallest interval that holds `known` and every value of `index`, even where its terms depend
/// on each other, as in `i - (i / 4)*4`. A wider `known` leaves less to search.
/// Gives nothing if the search would take more than a fraction of a second.
[[nodiscard]] std::optional<Interval> exactBounds(const Index& index, Ranges ranges,
                                                  std::optional<Interval> known = std::nullopt);

} // namespace hone
