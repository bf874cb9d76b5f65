#pragma once
#include "engine/ir/program.h"
#include "engine/target/target.h"

namespace hone {

/// A formula's guess at the seconds that one call takes, from the tiles' arithmetic, traffic at
/// each cache level, tails and thread imbalance. On a GPU: from instructions, occupancy,
/// coalescing and bank conflicts. Good for ranking; it compiles nothing.
[[nodiscard]] double estimateSeconds(const Program& scheduled, const Target& target);

} // namespace hone
