#pragma once
#include "engine/search/point.h"

namespace hone {

struct RankedPoint {
    Point point;
    double estimate = 0;
};

/// Distinct points, best estimate first: `start`, random walks, and climbs from the best of those.
/// The count shrinks as the knobs grow, and never depends on a clock.
[[nodiscard]] std::vector<RankedPoint> rankSpace(const SearchSpace& space, const Trace& start,
                                                 std::mt19937_64& random);

/// At most `limit` points of `ranked`: the best for each decision of the early knobs, taking the
/// knobs in turn, since the formula compares unlike schedules least well.
[[nodiscard]] std::vector<Point> diverseFew(const std::vector<RankedPoint>& ranked,
                                            std::size_t limit);

} // namespace hone
