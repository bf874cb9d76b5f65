#include "gui/panes/tabs.h"

#include "gui/figures/knob_figures.h"
#include "gui/figures/knob_strips.h"
#include "gui/figures/progress.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/look.h"
#include "gui/panes/heat_map_view.h"
#include "gui/panes/knob_tips.h"
#include "gui/panes/lineage_view.h"
#include "gui/panes/parallel_view.h"
#include "gui/plots/refresher.h"
#include "gui/plots/trial_plot.h"
#include "gui/state/brushed_region.h"
#include "gui/state/knob_controls.h"
#include "gui/state/obstacles.h"
#include "gui/state/saved_workers.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/layouts.h"

#include <QAction>
#include <QComboBox>
#include <QTabWidget>

namespace hone::gui {
namespace {

QWidget* plotsSideBySide(Plot* left, Plot* right) {
    QSplitter* splitter = splitterOf({left, right}, {1000, 1000});
    splitter->setChildrenCollapsible(false);
    return splitter;
}

/// "C.block.k = 64 or 128; C.pack.B = none".
QString restrictionsText(const std::map<std::string, TimingJobs::Decisions>& restrictions) {
    QStringList knobs;
    for (const auto& [knob, decisions] : restrictions) {
        const QStringList names = qtList(decisions);
        knobs << qt(knob) + " = " +
                     (names.size() > 4 ? QString("one of %1").arg(names.size())
                                       : names.join(" or "));
    }
    return knobs.join("; ");
}

class KnobsTab final : public QWidget {
public:
    explicit KnobsTab(Workbench& workbench)
        : m_workbench(workbench), m_controls(workbench), m_refresher(this, [this] { refresh(); }) {
        m_views->setAccessibleName("Views of the knobs");
        m_views->setDocumentMode(true);

        m_views->addTab(m_history, "History");
        m_views->addTab(m_parallel, "Parallel coordinates");
        m_views->addTab(plotsSideBySide(m_importance, m_decisions), "Importance and decisions");
        m_views->addTab(plotsSideBySide(m_model, m_analytic), "Predictions");
        m_views->addTab(m_heatMap, "Heat map");
        m_views->addTab(makeLineageView(workbench), "Lineage");
        setLayout(vbox({controlRow(), heldRow(), {m_views, 1}}, {.spacing = 0}));
        connectActions();
        connectPlots();
        explainKnobs();
        followRun(m_refresher, workbench);
        connect(&workbench, &Workbench::runsChanged, &m_refresher, &Refresher::soon);
        connect(m_views, &QTabWidget::currentChanged, &m_refresher, &Refresher::now);
        connect(&m_controls, &KnobControls::changed, &m_refresher, &Refresher::now);
        connect(&m_controls, &KnobControls::swept, &m_refresher,
                [this] { m_views->setCurrentIndex(Importance); });
        connect(&workbench, &Workbench::currentTrialChanged, &m_refresher, [this] {
            showActions();
            // A long run is sampled, and the sample must hold the selected trial.
            if (m_workbench.selectedTrial() != 0)
                m_refresher.now();
        });
    }

private:
    enum View : std::uint8_t { History, Parallel, Importance, Predictions, HeatMap, Lineage };

    QLayout* controlRow() {
        m_knobs->setAccessibleName("Knob");
        m_knobs->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        m_knobs->setMinimumContentsLength(10);
        m_knobs->setMaximumWidth(300);
        m_knobs->setMaxVisibleItems(24);
        return hbox({new QLabel("Knob"),
                     {m_knobs, 100},
                     buttonFor(m_freeze),
                     buttonFor(m_sweep),
                     spacer(1),
                     buttonFor(m_clear),
                     buttonFor(m_search)},
                    {.spacing = 6, .margins = {8, 6, 8, 2}});
    }

    QWidget* heldRow() {
        auto* release = new QPushButton("Free all");
        release->setToolTip("Let searches take any decision again");
        connect(release, &QPushButton::clicked, &m_controls, &KnobControls::freeAll);
        QWidget* holder = widgetOf(hbox({{m_held, 1}, release}, {.margins = {8, 2, 8, 0}}));
        holder->hide();
        return holder;
    }

    void connectActions() {
        connect(m_freeze, &QAction::triggered, &m_controls, &KnobControls::toggleFreeze);
        connect(m_sweep, &QAction::triggered, &m_controls, &KnobControls::sweep);
        connect(m_search, &QAction::triggered, &m_workbench.timingJobs(), &TimingJobs::searchHere);
        connect(m_clear, &QAction::triggered, &m_controls, [this] { m_workbench.setFilter({}); });
        connect(m_knobs, &QComboBox::activated, &m_controls, [this](int knob) {
            m_controls.choose(knob);
            m_revealChosen = true;
            m_refresher.now();
        });
        for (Plot* plot :
             {m_history, m_parallel->plot(), m_importance, m_decisions, m_heatMap->plot()})
            plot->addActions({m_freeze, m_sweep});
        m_parallel->plot()->addActions({m_search, m_clear});
    }

    void connectPlots() {
        const auto choose = [this](int knob) {
            m_controls.choose(knob);
            showActions(); // A context menu may be about to show them.
        };
        connect(m_history, &Plot::clicked, &m_controls,
                [this, choose](QPointF point) { choose(m_strips.knobAt(point.y())); });
        connect(m_history, &Plot::zoomed, &m_refresher, &Refresher::soon);
        connect(m_parallel, &ParallelView::knobChosen, &m_controls, choose);
        connect(m_parallel, &ParallelView::outdated, &m_refresher, &Refresher::now);
        connect(m_heatMap, &HeatMapView::knobChosen, &m_controls, choose);
        connect(m_heatMap, &HeatMapView::outdated, &m_refresher, &Refresher::now);
        connect(m_importance, &Plot::picked, &m_controls,
                [choose](qint64 id) { choose(static_cast<int>(id) - 1); });
        connect(m_importance, &Plot::clicked, &m_controls, [this, choose](QPointF point) {
            const std::vector<Series>& series = m_importance->figure().series;
            if (const int line = qRound(point.y());
                line >= 0 && line < countOf(series.front().marks))
                choose(static_cast<int>(series.front().marks[line].id) - 1);
        });
    }

    void explainKnobs() {
        explainKnobList(m_knobs, m_workbench);
        explainKnobPlot(m_history, m_workbench,
                        [this](QPointF at) { return m_strips.knobAt(at.y()); });
        explainKnobPlot(m_parallel->plot(), m_workbench,
                        [this](QPointF at) { return m_parallel->knobAt(at.x()); });
        explainKnobPlot(m_importance, m_workbench, [this](QPointF at) {
            const std::vector<Mark>& bars = m_importance->figure().series.front().marks;
            const int line = qRound(at.y());
            return line >= 0 && line < countOf(bars) ? static_cast<int>(bars[line].id) - 1 : -1;
        });
        explainKnobPlot(m_decisions, m_workbench, [this](QPointF) { return m_decisionsOf; });
    }

    void showActions() {
        const std::optional<std::string> decision = m_controls.decision();
        const bool held = m_controls.isHeld();
        m_freeze->setText(held ? "Unfreeze" : "Freeze");
        m_freeze->setEnabled(held || decision);
        m_freeze->setToolTip(
            plainToolTip(held       ? QString("Let searches take any decision of this knob again")
                         : decision ? "Hold this knob at the current trial's decision, " +
                                          qt(*decision) + ", in searches and in what is exported"
                                    : QString("Select a trial that has this knob.")));
        const QString obstacle = m_controls.whyNoSweep();
        m_sweep->setEnabled(obstacle.isEmpty());
        m_sweep->setToolTip(
            obstacle.isEmpty()
                ? "Time every decision of this knob, with the rest of the current trial held"
                : obstacle);
        const auto restrictions = m_workbench.timingJobs().restrictions();
        const bool narrowed = !restrictions.empty() || !brushedRegion(m_workbench).empty();
        m_search->setEnabled(narrowed);
        m_search->setToolTip(
            narrowed ? "Search only among the brushed and frozen decisions"
                     : "First brush an axis of the parallel coordinates, or freeze a knob");
        if (const RunDetails* run = m_workbench.run();
            run && !can(Ability::Replay, run->workload)) {
            for (QAction* action : {m_freeze, m_search}) {
                action->setEnabled(false);
                action->setToolTip("These knobs are TVM's, and Hone's searches have others");
            }
        }
        if (const RunDetails* run = m_workbench.run();
            run && run->machine && !mayRun(*run->machine))
            enableUnless(m_search, whyNotContinued(run));
        m_clear->setEnabled(!m_workbench.filter().isEmpty());
        m_clear->setToolTip("Remove all brushes, and the rest of the filter");
        m_held->setText("Searches and the best keep " + restrictionsText(restrictions));
        m_held->setToolTip(plainToolTip(restrictionsText(restrictions).replace("; ", "\n")));
        m_held->parentWidget()->setVisible(!restrictions.empty());
    }

    /// Changes only what differs, so that an open list stays where it is.
    void listKnobs() {
        const std::vector<KnobColumn>& knobs = m_workbench.trials().knobs();
        while (m_knobs->count() > countOf(knobs))
            m_knobs->removeItem(m_knobs->count() - 1);
        for (int knob = 0; knob < countOf(knobs); ++knob) {
            const QString text =
                qt(knobs[knob].name) +
                (varies(knobs[knob]) ? QString() : " = " + qt(knobs[knob].decisions.front()));
            if (knob == m_knobs->count())
                m_knobs->addItem(text);
            else if (m_knobs->itemText(knob) != text)
                m_knobs->setItemText(knob, text);
        }
        m_knobs->setEnabled(!knobs.empty());
        if (m_knobs->currentIndex() != m_controls.chosen())
            m_knobs->setCurrentIndex(m_controls.chosen());
    }

    void refresh() {
        listKnobs();
        showActions();
        const RunDetails* run = m_workbench.run();
        if (const QString why = whyNoTrials(run, m_workbench.trials()); !why.isEmpty()) {
            for (Plot* plot : {m_history, m_parallel->plot(), m_importance, m_decisions, m_model,
                               m_analytic, m_heatMap->plot()})
                plot->setFigure({.placeholder = why});
            return;
        }
        KnobSurvey survey(m_workbench.trials(), m_workbench.mask(), Speedometer::of(run->workload),
                          m_workbench.selectedTrial());
        survey.restrictions = m_workbench.timingJobs().restrictions();
        survey.canSweep = can(Ability::Replay, run->workload);
        const int chosen = m_controls.chosen();
        switch (m_views->currentIndex()) {
        case History:
            showHistory(survey, chosen);
            break;
        case Parallel:
            m_parallel->present(survey, chosen, m_revealChosen);
            break;
        case Importance:
            m_importance->setFigure(importanceFigure(survey));
            m_importance->setCurrent(chosen + 1);
            if (std::exchange(m_decisionsOf, chosen) != chosen)
                m_decisions->resetZoom();
            m_decisions->setFigure(decisionFigure(survey, chosen, m_controls.storedSweep()));
            break;
        case HeatMap:
            m_heatMap->present(survey, chosen);
            break;
        case Lineage: // It keeps itself up to date.
            break;
        default:
            m_model->setFigure(
                !can(Ability::Replay, run->workload)
                    ? Figure{.placeholder =
                                 "Hone's cost model and analytic model judge only its own "
                                 "schedules, and TVM's logs hold no predictions."}
                    : predictionFigure(survey, Forecaster::CostModel));
            m_analytic->setFigure(predictionFigure(survey, Forecaster::AnalyticModel));
        }
        m_revealChosen = false;
    }

    void showHistory(const KnobSurvey& survey, int chosen) {
        m_strips =
            knobStrips(survey, chosen,
                       m_history->isZoomed() ? std::optional(m_history->visibleX()) : std::nullopt);
        m_history->setFigure(std::move(m_strips.figure));
        const auto strip = std::ranges::find(m_strips.strips, chosen, &KnobStrips::Strip::knob);
        if (m_revealChosen && strip != m_strips.strips.end())
            for (const double y : {strip->extent.high, strip->extent.low})
                m_history->reveal({0, y});
    }

    Workbench& m_workbench;
    KnobControls m_controls;
    Refresher m_refresher;
    QAction* m_freeze = new QAction("Freeze", this);
    QAction* m_sweep = new QAction("Sweep", this);
    QAction* m_search = new QAction("Search here", this);
    QAction* m_clear = new QAction("Clear filter", this);
    QComboBox* m_knobs = new QComboBox;
    QLabel* m_held = elidedLabel();
    QTabWidget* m_views = new QTabWidget;
    Plot* m_history = trialPlot("Knob history", m_workbench);
    ParallelView* m_parallel = new ParallelView(m_workbench);
    Plot* m_importance = new Plot("Knob importance");
    Plot* m_decisions = trialPlot("Speed by decision", m_workbench);
    Plot* m_model = trialPlot("Cost model against measured", m_workbench);
    Plot* m_analytic = trialPlot("Analytic model against measured", m_workbench);
    HeatMapView* m_heatMap = new HeatMapView(m_workbench);
    KnobStrips m_strips;
    int m_decisionsOf = -1;
    bool m_revealChosen = false;
};

} // namespace

QWidget* makeKnobsTab(Workbench& workbench) {
    return new KnobsTab(workbench);
}

} // namespace hone::gui
