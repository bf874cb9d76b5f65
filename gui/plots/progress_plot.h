#pragma once
#include "gui/models/progress.h"

#include <QWidget>

class QCPGraph;
class QCustomPlot;

namespace hone::gui {

class Library;

/// The current run trial by trial, with its best so far and the machine's peak.
/// A click selects the nearest trial, or none.
class ProgressPlot final : public QWidget {
    Q_OBJECT
public:
    explicit ProgressPlot(Library& library);

    /// Where the trial's mark is, in this widget's coordinates.
    [[nodiscard]] std::optional<QPoint> positionOf(RecordId trial) const;

private:
    void styleAxes();
    void addGraphs();
    void showRun();
    void showSelection();
    [[nodiscard]] std::optional<QPointF> pointOf(RecordId trial) const;
    [[nodiscard]] QPointF pixelOf(QPointF point) const;
    /// 0 if no mark is near.
    [[nodiscard]] RecordId trialAt(QPointF pixel) const;
    void describeTrialAt(QPointF pixel);

    Library& m_library;
    QList<QPointF> m_marks;
    QCustomPlot* m_plot;
    QCPGraph* m_timed = nullptr;
    QCPGraph* m_best = nullptr;
    QCPGraph* m_peak = nullptr;
    QCPGraph* m_failed = nullptr;
    QCPGraph* m_selected = nullptr;
};

} // namespace hone::gui
