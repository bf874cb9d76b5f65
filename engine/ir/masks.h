#pragma once
#include "engine/ir/program.h"

// An extent that depends on other axes is its largest value, and a mask. `sum(k: i + 1) term` is
// a sum over all k of `select(i - k >= 0, term, 0)`, in which every read has the `else` it needs.
namespace hone {

/// A reduction's term counts where none of its `limits` is negative.
struct MaskedTerm {
    std::vector<Index> limits; ///< Each is an extent, less one, less a reduction axis.
    Expr term;
};

/// The body of a reduction of `masked`.
[[nodiscard]] Expr bodyOf(const MaskedTerm& masked, Reduction reduction);
/// The reverse, however the mask was written. Without one, the term is the whole body.
[[nodiscard]] MaskedTerm maskedTermOf(const Stage& stage);

/// The share of a stage's points that its mask lets through: exact for few, estimated for many.
[[nodiscard]] double activeShareOf(const Stage& stage);

/// Whether `index` surely is at least 0 and below `extent` wherever no limit is negative. The
/// search spends `budget`, as `exactBounds` does.
[[nodiscard]] bool staysInside(const Index& index, Int extent, std::span<const Index> limits,
                               Ranges ranges, Int& budget);

} // namespace hone
