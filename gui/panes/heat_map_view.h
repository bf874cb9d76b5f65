#pragma once
#include "gui/figures/knob_heat_map.h"
#include "gui/look.h"

#include <QComboBox>

namespace hone::gui {

class Plot;
class Workbench;

/// The heat map of the chosen knob against a second one. A click or an arrow key selects the best
/// trial of a cell.
class HeatMapView final : public QWidget {
    Q_OBJECT
public:
    explicit HeatMapView(Workbench& workbench);

    [[nodiscard]] Plot* plot() const { return m_plot; }
    void present(const KnobSurvey& survey, int chosen);

signals:
    void knobChosen(int knob);
    /// `present` must be called again.
    void outdated();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    /// Lists the other knobs that vary, and returns the one for the columns, or -1.
    int offerColumns(const KnobSurvey& survey, int chosen);
    void readCoordinates();

    Workbench& m_workbench;
    Plot* m_plot;
    QComboBox* m_columns = named(new QComboBox, "heatColumns", "The knob of the columns");
    QString m_wanted; ///< The knob of the columns, by name, so that it outlasts a change of run.
    QString m_rowKnob;
    KnobHeatMap m_map;
    DecisionCoordinates m_coordinates;
};

} // namespace hone::gui
