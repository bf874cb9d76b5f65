#pragma once
#include "engine/schedule/step.h"

namespace hone {

/// The loops of `program` under the names that schedule text gives them, each stage where it is
/// computed. It takes any legal steps' result, even one that cannot be lowered yet.
[[nodiscard]] std::string printNest(const Program& program);

/// The lines of `printNest(after)`, counted from 1, that `step` names, adds or moves.
[[nodiscard]] std::vector<int> nestLinesOf(const Step& step, const Program& before,
                                           const Program& after);

} // namespace hone
