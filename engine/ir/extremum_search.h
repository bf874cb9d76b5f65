#pragma once
#include "engine/ir/masks.h"

// `argmax` and `argmin` are two stages. One finds the extremum. The other, the search, is the least
// position whose term equals that, or is NaN. Each is an ordinary reduction, for any schedule.
namespace hone {

/// What a search's term is where nothing matches.
inline constexpr double noPosition = traitsOf(ScalarType::I32).limits.largest;

/// The body of a search, which is a minimum that has the axes of the stage `extremum`. Positions
/// are row-major in the reduction axes.
[[nodiscard]] Expr searchBody(const Program& program, int extremum, const MaskedTerm& masked);

/// Whether `stage` of a workload is a search, so that some term always matches.
[[nodiscard]] bool isSearch(const Program& workload, const Stage& stage);

/// Whether `expr` gives the same bits wherever it is computed, since nothing in it rounds.
[[nodiscard]] bool isReproducible(const Expr& expr);

/// Whether a search compares values that come from `stage` unrounded. They must then be computed
/// once for both the extremum and the search: two computations might round differently.
[[nodiscard]] bool feedsSearch(const Program& program, int stage);

} // namespace hone
