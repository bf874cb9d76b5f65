#pragma once
#include "engine/ir/program.h"

namespace hone {

/// The values that rounding can give an element. Both ends are NaN if it must be NaN.
struct Bounds {
    double low = 0;
    double high = 0;
    /// For the result of an argmax or argmin: the positions that tie, which are its only values.
    /// They belong to the RoundingBounds.
    const std::vector<Int>* ties = nullptr;

    /// Nothing can be said, as after an overflow or a division by what may be zero.
    [[nodiscard]] static Bounds anything();
    [[nodiscard]] bool isAnything() const;
    /// Whether `value` lies within them, or no further than `slack` outside.
    [[nodiscard]] bool admit(double value, double slack) const;
};

/// What any careful evaluation of a workload in its own types may give, by interval arithmetic.
/// A sum may be off by `tolerance` times the sum of its terms' magnitudes, and any other operation
/// by a few units in the last place. Integer arithmetic is exact. So an element's bounds depend
/// only on what it reads.
class RoundingBounds {
public:
    /// `given` yields the inputs' and constants' elements, by stage number and row-major offset.
    RoundingBounds(const Program& workload, std::function<Exact(int, Int)> given,
                   std::function<double(ScalarType)> tolerance);
    ~RoundingBounds();

    /// Allows bodies to be evaluated at `points` more points.
    void allowPoints(Int points);
    /// Nothing if the allowed points run out. Elements are remembered.
    [[nodiscard]] std::optional<Bounds> element(int stage, Int offset);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace hone
