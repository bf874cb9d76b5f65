#pragma once
#include "engine/ir/linked_listing.h"
#include "engine/schedule/step.h"

namespace hone {

/// The loop nest of `program`, with loops named as in schedule text and each stage at its site.
/// Accepts the result of any legal steps, even one that cannot be lowered yet.
[[nodiscard]] std::string printNest(const Program& program);
/// The same, with the place of each line and its accesses.
[[nodiscard]] LinkedListing linkedNest(const Program& program);

/// The lines of `printNest(after)`, counted from 1, that `step` names, adds or moves.
[[nodiscard]] std::vector<int> nestLinesOf(const Step& step, const Program& before,
                                           const Program& after);

} // namespace hone
