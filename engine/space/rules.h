#pragma once
#include "engine/space/walk.h"

// The CPU's rules, in the order in which a walk meets them. They go by what a stage reads and how,
// never by a name. Knobs are called STAGE.what. A GPU shares the first three.
namespace hone::space {

/// Removes differences of spelling: shares repeated calls, inlines copies and values that are read
/// once, fuses epilogues, hoists factors out of sums, factors axes that are read under / or %, and
/// flattens axes that are contiguous everywhere.
void normalize(Walk& walk);

/// `inline`: whether to recompute a value that is read several times.
void chooseInlining(Walk& walk);

/// `algorithm`: another way to compute a reduction without hints.
void chooseRewrite(Walk& walk, int number);

/// `algorithm`, `split_reduction` and `flatten`: what is computed, before any loop is chosen.
void chooseAlgorithm(Walk& walk, int number);

/// `site`: where an intermediate is computed. Its consumers have their loops.
void chooseSite(Walk& walk, int stage);

/// `tile_axes`, `register_tile`, `order`, `parallel`, `block.AXES` and `unroll`. Unless `tuned`,
/// the formula answers them all and the result is one knob, `loops`.
void chooseLoops(Walk& walk, int stage, bool tuned);

/// `pack.TENSOR` for each operand of a reduction that has its loops, and the copies' own loops.
void choosePacking(Walk& walk, int stage);

/// The `store_as` that lays a copy of `read` out in the order in which `reader`'s loops walk it.
[[nodiscard]] Step storageFor(const Stage& reader, const Expr& read, int copy);

/// `prefetch`, for a stage that streams more than the caches hold.
void choosePrefetch(Walk& walk, int stage);

} // namespace hone::space
