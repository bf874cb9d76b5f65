#pragma once
#include <compare>

namespace hone {

/// The part of a scheduled Program that a piece of generated code comes from.
struct CodePlace {
    /// -1 for code that belongs to no stage. A guard's monitors and fallback count as the stage
    /// that they guard.
    int stage = -1;
    /// The position in the stage's `loops` of the innermost loop around the code, or -1 outside
    /// them all. The stage's own statement has the position after the last loop.
    int loop = -1;
    int tensor = -1; ///< The stage that the code loads or stores, if it does.

    auto operator<=>(const CodePlace&) const = default;
};

} // namespace hone
