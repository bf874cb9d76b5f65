#pragma once
#include "engine/ir/rounding_bounds.h"
#include "engine/ir/sensitivity.h"

namespace hone {

/// How far an output may lie from what is expected.
struct ErrorLimits {
    double tolerance = 0;
    /// The bounds of the element at an offset, or nothing if they cost too much to find.
    std::function<std::optional<Bounds>(Int)> boundsOf;
    /// No element may be off by more than `tolerance * (|want| + rms(want))` and one step of a
    /// narrow type, whatever its bounds. That suits data on which the workload is well conditioned.
    /// `sensitivity` widens this cap, and then close bounds may excuse an element from it.
    bool capped = true;
    Sensitivity sensitivity{.hasFloats = true};
    std::size_t suspects = 64; ///< How many elements within the cap have their bounds looked up.
};

/// What one output must hold: all its elements, or a sample of them.
class ExpectedOutput {
public:
    /// `values` are those at the row-major `offsets`, or with no offsets, all in order.
    ExpectedOutput(const Stage& output, std::vector<double> values, std::vector<Int> offsets = {});
    /// The same from elements that are packed in the output's type, so that an i64 stays exact.
    [[nodiscard]] static ExpectedOutput ofStored(const Stage& output, std::string elements,
                                                 std::vector<Int> offsets = {});

    /// False if every value is zero or not finite, which a broken kernel could match by accident.
    [[nodiscard]] bool isInformative() const { return m_rootMeanSquare > 0; }

    /// How the tensor at `got` fails, or nothing. An element passes at once if it is within
    /// `tolerance * (|want| + typical)`, or both are the same infinity or NaN. The typical
    /// magnitude is a median, which outliers cannot inflate. Of the other elements, the worst must
    /// lie within their own bounds. Outside the sample, an element passes unless it is still
    /// poison. An integer passes at once only if it is equal, and without floats upstream it must
    /// be.
    [[nodiscard]] std::string mismatch(const void* got, const ErrorLimits& limits) const;

private:
    [[nodiscard]] std::string mismatchOfStored(const void* got, const ErrorLimits& limits) const;
    template <typename Element>
    [[nodiscard]] std::string mismatchOf(const Element* got, const ErrorLimits& limits) const;
    /// Judges the elements at `places`, which are beyond the cap.
    template <typename Element>
    [[nodiscard]] std::string faultBeyondCap(const Element* got, const std::vector<Int>& places,
                                             const ErrorLimits& limits) const;
    template <typename Element>
    [[nodiscard]] std::string faultAt(const Element* got, Int place) const;
    [[nodiscard]] std::string unwritten(Int offset) const;
    [[nodiscard]] std::string nameOfElement(Int offset) const;
    /// The offset of the element at `place` in `m_values`.
    [[nodiscard]] Int offsetOf(Int place) const {
        return m_offsets.empty() ? place : m_offsets[place];
    }

    Stage m_output;
    std::vector<double> m_values;
    std::string m_stored; ///< The values in their own type, unless that is f32 or f64.
    std::vector<Int> m_offsets;
    double m_rootMeanSquare = 0; ///< Of the finite values.
    double m_typical = 0;
};

/// At least the gap between `value` and its neighbours in `type`.
[[nodiscard]] double stepAt(ScalarType type, double value);

/// 0 if no value is finite.
[[nodiscard]] double rootMeanSquareOfFinite(const std::vector<double>& values);

} // namespace hone
