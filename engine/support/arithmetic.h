#pragma once
#include <cstdint>

namespace hone {

/// Extents, indices and byte counts.
using Int = std::int64_t;

// Each divisor is positive.
[[nodiscard]] constexpr Int floorDiv(Int a, Int divisor) {
    return a / divisor - (a % divisor < 0 ? 1 : 0);
}
[[nodiscard]] constexpr Int floorMod(Int a, Int divisor) {
    return a % divisor + (a % divisor < 0 ? divisor : 0);
}
[[nodiscard]] constexpr Int ceilDiv(Int a, Int divisor) {
    return a / divisor + (a % divisor > 0 ? 1 : 0);
}
[[nodiscard]] constexpr Int roundUp(Int a, Int divisor) {
    return ceilDiv(a, divisor) * divisor;
}

/// A container's size, for the code that numbers stages, axes and loops with `int`.
template <typename Container>
[[nodiscard]] constexpr int countOf(const Container& container) {
    return static_cast<int>(container.size());
}

} // namespace hone
