#pragma once
#include "engine/ir/program.h"

namespace hone::transforms {

/// A position, and the three taps that slide along it, as axes of a stage.
struct Pair {
    int position = 0;
    int tap = 0;
};

/// The guard of Winograd's algorithm, with `outputs` a tile, on `stage` as it was written. Its body
/// is a product, whose operand number `dataSide` is the one that the windows slide over.
[[nodiscard]] Guard winogradGuard(const Program& program, const Stage& stage, Int outputs,
                                  const std::vector<Pair>& pairs, int dataSide);

} // namespace hone::transforms
