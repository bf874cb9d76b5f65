#pragma once
#include "gui/models/run_details.h"

#include <QList>
#include <QPointF>

namespace hone::gui {

/// A run as plots draw it. x is the trial; y is GFLOP/s, or a time for a workload without flops.
struct ProgressSeries {
    QString quantity;         ///< The title of the y axis.
    QList<QPointF> timed;     ///< A point for each valid trial.
    QList<QPointF> failed;    ///< At y = 0.
    QList<QPointF> bestSoFar; ///< Each improvement, and then the last trial.
};

[[nodiscard]] ProgressSeries progressOf(const std::vector<TuningRecord>& trials, double flops);

/// A run's result in words. Parts that do not apply are empty.
struct Verdict {
    QString figure;    ///< "87.3 GFLOP/s".
    QString certainty; ///< The time and how it was found.
    QString remark;    ///< Share of the peak, and a better trial from another run.
};

/// `best` is the run's best trial, or null.
[[nodiscard]] Verdict verdictOn(const RunDetails& details, const TuningRecord* best);

/// "3.07 ms (3.05 ms to 3.10 ms)".
[[nodiscard]] QString intervalText(const RetimedFigure& figure);

} // namespace hone::gui
