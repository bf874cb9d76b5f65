#pragma once
#include "engine/ir/program.h"

namespace hone {

/// What one output must hold: all its elements, or a sample of them.
class ExpectedOutput {
public:
    /// `values` are those at the row-major `offsets`, or with no offsets, all in order.
    ExpectedOutput(const Stage& output, std::vector<double> values, std::vector<Int> offsets = {});

    /// False if every value is zero or not finite, which a broken kernel could match by accident.
    [[nodiscard]] bool isTelling() const { return m_rootMeanSquare > 0; }

    /// How the tensor at `got` fails, or nothing. An element passes if it is within
    /// `tolerance * (|want| + rms(want))`, or both are the same infinity or NaN. Outside the
    /// sample, it passes unless it is still poison.
    [[nodiscard]] std::string mismatch(const void* got, double tolerance) const;

private:
    template <typename Element>
    [[nodiscard]] std::string mismatchOf(const Element* got, double tolerance) const;
    [[nodiscard]] std::string nameOfElement(Int offset) const;

    Stage m_output;
    std::vector<double> m_values;
    std::vector<Int> m_offsets;
    double m_rootMeanSquare = 0; ///< Of the finite values.
};

/// 0 if no value is finite.
[[nodiscard]] double rootMeanSquareOfFinite(const std::vector<double>& values);

} // namespace hone
