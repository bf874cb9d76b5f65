#pragma once
#include "engine/ir/interpreter.h"
#include "engine/measure/task.h"

namespace hone {

/// Values for a workload's inputs and constants, exact in their types. Each is a function of its
/// place, so they take no memory and are the same in every run.
class TestData {
public:
    enum class Family : std::uint8_t {
        Spread,         ///< Over each tensor's range. Integers also take both its ends.
        SameSigned,     ///< Close together near the range's larger end: sums drift, and cancel.
        FiniteOutliers, ///< Spread, with a few inputs that are 1e4 to 1e20 times as large.
        Outliers,       ///< The same, with a NaN and both infinities.
    };

    struct Recipe {
        Family family = Family::Spread;
        int draw = 0;
        double inputScale = 1; ///< Multiplies the values of `in` tensors that hold floats.
    };

    /// Tensors in `given` keep their values. Throws Error if one does not fit the workload.
    TestData(const Program& workload, Recipe recipe, const GivenInputs& given = {});

    [[nodiscard]] Exact element(int stage, Int offset) const;
    /// Writes all of a stage's elements to `tensor`, as `type`.
    void store(int stage, ScalarType type, void* tensor) const;
    [[nodiscard]] TensorValues values() const;
    /// True only if the stage has the same values in both.
    [[nodiscard]] bool shares(int stage, const TestData& other) const {
        return m_sources[stage] == other.m_sources[stage];
    }
    /// `element`, for an interpreter. It holds a copy of this data.
    [[nodiscard]] std::function<Exact(int, Int)> reader() const;

private:
    struct Source {
        ScalarType type = ScalarType::F32;
        Int count = 0; ///< 0 for a stage that is neither an input nor a constant.
        std::uint64_t seed = 0;
        double from = 0; ///< The ends of the range that values are drawn from.
        double to = 0;
        Int positions = 0; ///< The least extent of an axis that it indexes, if it does.
        std::map<Int, double> outliers; ///< By offset.
        std::shared_ptr<const std::string> given;

        /// Neither is an outlier, and a real is not yet rounded to the type.
        [[nodiscard]] double drawnReal(Int offset) const;
        [[nodiscard]] Int drawnWhole(Int offset) const;
        template <typename Own, typename Stored>
        void storeReals(Stored* tensor) const;
        void addOutliers(bool finite);
        bool operator==(const Source&) const = default;
    };

    std::vector<Source> m_sources; ///< By stage.
};

/// By stage: the least extent of an axis that is gathered from at positions which come from that
/// stage through integers alone; or 0.
[[nodiscard]] std::vector<Int> extentsIndexed(const Program& workload);

} // namespace hone
