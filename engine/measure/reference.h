#pragma once
#include "engine/measure/expected_output.h"
#include "engine/measure/test_data.h"

#include <random>

namespace hone {

/// Data, and the outputs that it must give. For one thread at a time.
class Reference {
public:
    /// `outputs` is by stage number. `label` names the data in messages, and is empty for the
    /// task's own. Other data may be ill conditioned, so each element's own bounds judge it.
    Reference(const MeasureTask& task, TestData data, std::map<int, ExpectedOutput> outputs,
              std::string label);

    [[nodiscard]] const TestData& data() const { return m_data; }
    /// False if a broken kernel could match all outputs by accident.
    [[nodiscard]] bool isInformative() const;
    /// How the tensor at `got` fails as that output, or nothing.
    [[nodiscard]] std::string mismatch(int output, ScalarType type, const void* got) const;

private:
    TestData m_data;
    std::map<int, ExpectedOutput> m_outputs;
    std::string m_label;
    Int m_points; ///< How many points the rounding bounds of one output may evaluate.
    std::vector<Sensitivity> m_sensitivities;
    std::map<int, std::size_t> m_suspects;     ///< By output, if it may have more than is usual.
    std::function<double(double)> m_tolerance; ///< The one that applies, given the default.
    std::unique_ptr<RoundingBounds> m_bounds;
};

/// All the data that a task's kernels are checked on.
struct References {
    /// The task's own data, on which kernels are timed. Other data follows if it is uninformative.
    std::vector<Reference> forCandidates;
    /// The other families, which a kernel must pass before it can win.
    std::vector<Reference> forLeaders;
};

/// Computes in f64 on the cores that it may use. If that would take more than `budgetSeconds`, it
/// settles for the outputs' edges and a random sample. `keepsNonFinite` is false for a device that
/// may take all values for finite. Throws Error if no data gives an informative output.
[[nodiscard]] References computeReferences(const MeasureTask& task, bool keepsNonFinite = true,
                                           double budgetSeconds = 1);

/// An element at random. With `onEdges`, each coordinate is the first, the last or any, with equal
/// chances.
[[nodiscard]] Int drawOffset(const std::vector<Int>& shape, bool onEdges, std::mt19937_64& random);

} // namespace hone
