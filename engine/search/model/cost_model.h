#pragma once
#include "engine/search/model/boosted_trees.h"
#include "engine/target/target.h"

#include <optional>

namespace hone {

class Program;

/// What the cost model sees of a scheduled Program.
struct Features {
    double estimate = 0; ///< The formula's seconds.
    std::vector<float> values;
};

/// The same count of values, in the same meaning, for every Program.
[[nodiscard]] Features featuresOf(const Program& scheduled, const Target& target);

/// Predicts the times of one workload's schedules: the formula, corrected by trees that learn its
/// error. The same examples in the same order give the same predictions.
class CostModel {
public:
    explicit CostModel(Target target) : m_target(std::move(target)) {}

    /// Adds a trial of this workload, or with `group` above 0, one of that similar workload.
    /// A trial without a positive, finite time teaches nothing.
    void learn(const Program& scheduled, std::optional<double> seconds, std::int64_t group = 0);
    void learn(const Features& features, std::optional<double> seconds, std::int64_t group = 0);

    /// Seconds by what has been learnt so far; none before this workload's first valid trial.
    /// May first fit the trees again, which takes one core for up to a few tenths of a second.
    [[nodiscard]] std::optional<double> predict(const Program& scheduled);
    /// The same for many. Before the first valid trial they are right in proportion only.
    [[nodiscard]] std::vector<double> predict(std::span<const Features* const> candidates);

    [[nodiscard]] std::size_t examples() const { return m_examples.size(); }

private:
    struct Example {
        Features features;
        double seconds = 0;
        std::int64_t group = 0;
    };

    void fit();

    Target m_target;
    std::vector<Example> m_examples;
    std::size_t m_fitted = 0; ///< How many examples the trees have seen.
    std::optional<BoostedTrees> m_trees;
    std::optional<double> m_scale; ///< This workload's typical time over the formula's.
};

} // namespace hone
