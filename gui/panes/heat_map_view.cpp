#include "gui/panes/heat_map_view.h"

#include "engine/schedule/trace_json.h"
#include "gui/panes/knob_tips.h"
#include "gui/plots/trial_plot.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/choices.h"
#include "gui/widgets/layouts.h"

#include <QKeyEvent>

#include <ranges>

namespace hone::gui {
namespace {

/// None for the knobs of other tuners.
std::vector<double> storedCoordinatesOf(const DecisionRecord& decision) {
    try {
        const std::shared_ptr<const Knob> knob = knobFromJsonText(decision.knobJson);
        for (const Knob::Option& option : knob->options)
            if (option.decision.name == decision.decision)
                return option.decision.coordinates;
    } catch (const Error&) {
        // Its name orders it.
    }
    return {};
}

} // namespace

HeatMapView::HeatMapView(Workbench& workbench)
    : m_workbench(workbench),
      m_plot(named(trialPlot("Heat map of two knobs", workbench), "heatMap")) {
    m_plot->installEventFilter(this);
    m_columns->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_columns->setMinimumContentsLength(22);
    m_columns->setMaxVisibleItems(24);
    m_columns->setPlaceholderText("no other knob");
    // The decisions of the rows stand left of the cells, and those of the columns below them.
    explainKnobPlot(m_plot, workbench, [this](QPointF point) {
        const bool isRow = point.x() < m_plot->visibleX().low;
        return m_workbench.trials().knobNamed(
            (isRow ? m_rowKnob : m_columns->currentText()).toStdString());
    });
    connect(m_columns, &QComboBox::textActivated, this, [this](const QString& knob) {
        m_wanted = knob;
        emit outdated();
    });
    connect(&workbench, &Workbench::runChanged, this, [this] {
        m_coordinates.clear();
        m_map = {};
    });
    connect(&workbench, &Workbench::selectionChanged, this, [this] {
        if (isVisible())
            emit outdated();
    });
    const auto swap = [this] {
        const int knob = m_workbench.trials().knobNamed(m_columns->currentText().toStdString());
        if (knob >= 0)
            m_wanted = m_rowKnob;
        emit knobChosen(knob);
    };
    QPushButton* button = textButton("swapKnobs", "Swap", "Exchange the rows and the columns");
    setLayout(vbox({hbox({new QLabel("Against"), m_columns, onClick(button, this, swap), spacer()},
                         {.spacing = 6, .margins = {8, 4, 8, 4}}),
                    {m_plot, 1}},
                   {.spacing = 0}));
}

int HeatMapView::offerColumns(const KnobSurvey& survey, int chosen) {
    const auto nameOf = [&](int knob) { return qt(survey.trials.knobs()[knob].name); };
    QStringList others;
    for (const int knob : survey.knobs)
        if (knob != chosen)
            others << nameOf(knob);
    if (!others.contains(m_wanted)) {
        for (const KnobImportance& ranked :
             importanceOf(survey.trials, thinned(survey.passing, 500)) | std::views::reverse)
            m_wanted = ranked.knob == chosen ? m_wanted : nameOf(ranked.knob);
    }
    offerItems(*m_columns, others, m_wanted);
    return survey.trials.knobNamed(m_columns->currentText().toStdString());
}

void HeatMapView::present(const KnobSurvey& survey, int chosen) {
    const QString rowKnob = chosen < 0 ? QString() : qt(survey.trials.knobs()[chosen].name);
    const bool isOther = std::exchange(m_rowKnob, rowKnob) != rowKnob;
    const std::optional<QPoint> before = m_map.current;
    m_map = knobHeatMap(survey, chosen, offerColumns(survey, chosen), m_coordinates);
    m_plot->setFigure(std::move(m_map.figure));
    m_plot->setCurrent(m_map.current ? m_map.trials[m_map.current->y()][m_map.current->x()] : 0);
    // A new best does not scroll the map.
    if (m_map.current && (isOther || (m_map.current != before && m_workbench.selectedTrial() != 0)))
        m_plot->reveal(*m_map.current);
    if (!m_map.unplaced.empty())
        readCoordinates();
}

void HeatMapView::readCoordinates() {
    const auto read = [wanted = m_map.unplaced](Database& database) {
        DecisionCoordinates found;
        for (const auto& [trial, knob] : wanted) {
            const TuningRecord record = database.tuningRecord(trial).value_or(TuningRecord());
            for (const DecisionRecord& decision : record.trace)
                if (decision.knob == knob)
                    found[{knob, decision.decision}] = storedCoordinatesOf(decision);
        }
        return found;
    };
    m_workbench.read(this, read, [this](const DecisionCoordinates& found) {
        const std::size_t known = m_coordinates.size();
        m_coordinates.insert(found.begin(), found.end());
        if (m_coordinates.size() > known)
            emit outdated();
    });
}

bool HeatMapView::eventFilter(QObject* /*watched*/, QEvent* event) {
    static const std::map<int, QPoint> steps{{Qt::Key_Left, {-1, 0}},
                                             {Qt::Key_Right, {1, 0}},
                                             {Qt::Key_Up, {0, -1}},
                                             {Qt::Key_Down, {0, 1}}};
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (const qint64 trial = steps.contains(key) ? m_map.neighbour(steps.at(key)) : 0)
        m_workbench.selectTrial(trial);
    return steps.contains(key);
}

} // namespace hone::gui
