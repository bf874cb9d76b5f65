#pragma once
#include "engine/space/walk.h"

namespace hone::space {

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
