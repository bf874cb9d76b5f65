#pragma once
#include "engine/space/walk.h"

namespace hone::space {

/// The most stages that are computed within the loops of one. More would save next to no traffic,
/// and the time to plan, lower and compile such a group grows with the square of its size.
inline constexpr int mostFusedStages = 32;

/// A place to compute a stage, and what that costs in cycles.
struct SiteOffer {
    Decision decision;
    std::optional<LoopRef> loop;
    double cost = 0;
};

/// The root and each loop at which `stage` is smaller, or private to a thread, without being
/// recomputed many times.
[[nodiscard]] std::vector<SiteOffer> sitesFor(const Program& program, const Target& target,
                                              int stage);

} // namespace hone::space
