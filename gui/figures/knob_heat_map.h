#pragma once
#include "gui/figures/knob_survey.h"

#include <QPoint>

namespace hone::gui {

/// The coordinates of decisions, by the names of the knob and the decision.
using DecisionCoordinates = std::map<std::pair<std::string, std::string>, std::vector<double>>;

/// The best time of each pair of two knobs' decisions, among the trials that pass the filter.
struct KnobHeatMap {
    Figure figure;
    /// By row and column: the fastest trial, else one that failed, else 0.
    std::vector<std::vector<qint64>> trials;
    std::optional<QPoint> current; ///< The cell of the selected trial, or else of the best.
    /// A trial, and its knob whose decision is on an axis but has no known coordinates.
    std::vector<std::pair<RecordId, std::string>> unplaced;

    /// The trial of the nearest cell that has one in the direction `step` from the current cell,
    /// or 0. Without a current cell, that of the first cell.
    [[nodiscard]] qint64 neighbour(QPoint step) const;
};

/// Decisions are in the order of their coordinates, and those without any come last. Of a knob with
/// very many, only the fastest are shown.
[[nodiscard]] KnobHeatMap knobHeatMap(const KnobSurvey& survey, int rowKnob, int columnKnob,
                                      const DecisionCoordinates& coordinates);

} // namespace hone::gui
