#pragma once
#include "gui/figures/knob_statistics.h"
#include "gui/figures/speed.h"

#include <map>
#include <set>

namespace hone::gui {

/// What every view of the Knobs tab starts from: a run's rows, sorted by the filter and ranked by
/// speed. It refers to the trials, so use it at once.
class KnobSurvey {
public:
    /// `mask` has a 1 for each row that passes the filter. Samples always hold `current`.
    KnobSurvey(const TrialSet& trials, std::span<const std::uint8_t> mask, Speedometer speed,
               RecordId current = 0);

    const TrialSet& trials;
    const Speedometer speed;
    std::vector<int> passing; ///< Timed rows that pass the filter; the others are `dimmed`.
    std::vector<int> dimmed;
    std::vector<int> failed; ///< Failed rows that pass the filter.
    std::vector<int> knobs;  ///< The knobs that vary.
    int currentRow;          ///< Or -1.
    /// The knobs that are frozen or restricted, which their labels say.
    std::map<std::string, std::set<std::string>> restrictions;
    bool canSweep = true;

    /// About `most` of `rows`, which ascend: the fastest, the current one and an even spread.
    /// Slowest first, which is the order to draw them in.
    [[nodiscard]] std::vector<int> sample(std::span<const int> rows, std::size_t most) const;
    /// A mark that picks the row's trial, shaded by its rank among all timed trials.
    [[nodiscard]] Mark mark(int row, double x, double y) const;
    [[nodiscard]] QString labelOf(int knob) const;
    /// Why no knob can be plotted against speed, or nothing.
    [[nodiscard]] QString whyEmpty() const;

private:
    std::vector<double> m_quantiles; ///< A sorted sample of the times.
};

/// "1,500 of 100,000 trials drawn", or nothing if all are.
[[nodiscard]] QString sampleCaption(std::size_t drawn, std::size_t all);

/// From -0.5 to 0.5, and always the same for a row: it moves dots off each other.
[[nodiscard]] double jitterOf(int row);

} // namespace hone::gui
