#pragma once
#include "gui/figures/parallel_coordinates.h"

#include <QScrollBar>
#include <QWidget>

namespace hone::gui {

class Plot;
class Workbench;

/// The parallel coordinates of the current run, whose brushes set the filter. Knobs that do not fit
/// scroll, by the bar, the wheel or the page keys, past a speed axis that stays.
class ParallelView final : public QWidget {
    Q_OBJECT
public:
    explicit ParallelView(Workbench& workbench);

    [[nodiscard]] Plot* plot() const { return m_plot; }
    /// With `reveal`, it scrolls to the chosen knob.
    void present(const KnobSurvey& survey, int chosen, bool reveal);
    /// The knob of the axis nearest to `x`, or -1 for speed.
    [[nodiscard]] int knobAt(double x) const { return m_axes.knobAt(x); }

signals:
    /// By a click or a brush; -1 for speed.
    void knobChosen(int knob);
    /// The axes in view have changed, so `present` must be called again.
    void outdated();

protected:
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] int knobsThatFit() const;

    const Workbench& m_workbench;
    Plot* m_plot;
    QScrollBar* m_bar = new QScrollBar(Qt::Horizontal);
    ParallelCoordinates m_axes;
    std::vector<int> m_order; ///< The knobs that have an axis, from left to right.
};

} // namespace hone::gui
