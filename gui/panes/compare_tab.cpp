#include "gui/panes/tabs.h"

#include "engine/backend/backend.h"
#include "engine/search/session.h"
#include "gui/figures/comparison.h"
#include "gui/jobs/side_by_side.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/look.h"
#include "gui/panes/diff_view.h"
#include "gui/panes/knob_tips.h"
#include "gui/panes/schedule_picture.h"
#include "gui/panes/verdict_view.h"
#include "gui/plots/plot.h"
#include "gui/plots/refresher.h"
#include "gui/state/obstacles.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/data_table.h"
#include "gui/widgets/layouts.h"

#include <QHeaderView>
#include <QStackedLayout>
#include <QTabBar>

namespace hone::gui {
namespace {

/// The latest explanation from `first` to `second`, else the current run's own, else the latest
/// that passes through both trials. Null if there is none.
const Explanation* explanationFor(const Workbench& workbench, RecordId first, RecordId second) {
    const Explanation* chosen = nullptr;
    int bestMatch = 1;
    for (const Explanation& one : workbench.experiments().explanations) {
        const auto has = [&](RecordId trial) {
            return trial == one.ends.first.trial || trial == one.ends.second.trial ||
                   std::ranges::count(one.steps, trial, &ExplainStep::trial) > 0;
        };
        const int match = one.ends.first.trial == first && one.ends.second.trial == second ? 3
                          : one.run == workbench.run()->run.id                             ? 2
                          : has(first) && has(second)                                      ? 1
                                                                                           : 0;
        if (match >= bestMatch) {
            chosen = &one;
            bestMatch = match;
        }
    }
    return chosen;
}

class CompareTab final : public QWidget {
public:
    explicit CompareTab(Workbench& workbench)
        : m_workbench(workbench), m_timings(SideBySide::of(workbench)),
          m_diff(new DiffView(workbench.timingJobs())), m_refresher(this, [this] { refresh(); }) {
        m_states->addWidget(makeInvitation());
        m_states->addWidget(makeComparison());

        for (const auto signal : {&Workbench::currentTrialChanged, &Workbench::baselineChanged})
            connect(&workbench, signal, &m_refresher, &Refresher::now);
        connect(&m_timings, &SideBySide::changed, &m_refresher, &Refresher::now);
        connect(m_views, &QTabBar::currentChanged, &m_refresher, [this] {
            holdCurrentTrial();
            m_refresher.now();
        });
        connect(&workbench, &Workbench::explainRequested, &m_refresher, [this] { explain(); });
        connect(&workbench, &Workbench::databaseChanged, &m_refresher, [this] {
            m_diff->forget();
            m_explaining = false;
        });
        connect(&workbench, &Workbench::runChanged, &m_refresher, [this] { followRun(); });
        connect(&workbench, &Workbench::runsChanged, &m_refresher, &Refresher::soon);
        explainChanges(m_waterfall, workbench);
        connect(m_waterfall, &Plot::picked, &workbench, &Workbench::selectTrial);
    }

private:
    enum View : std::uint8_t { Overview, Waterfall, Picture, FirstListing };

    QWidget* makeInvitation() {
        onClick(m_pin, &m_refresher,
                [this] { m_workbench.setBaseline(m_workbench.currentTrialId()); });
        return widgetOf(
            vbox({spacer(), m_invitation, {m_pin, 0, Qt::AlignHCenter}, spacer()}, styleGaps));
    }

    QWidget* makeComparison() {
        onClick(m_time, &m_refresher, [this] {
            holdCurrentTrial();
            m_timings.time();
        });
        onClick(m_explain, &m_refresher, [this] { explain(); });
        onClick(m_swap, &m_refresher, [this] {
            m_workbench.selectTrial(m_first->record.id);
            m_workbench.setBaseline(m_second->record.id);
        });

        for (QPushButton* button : {m_time, m_explain, m_swap})
            m_verdict->addButton(button);

        m_views->setExpanding(false);
        m_views->setDocumentMode(true);
        m_views->addTab(tr("Overview"));
        m_views->addTab(tr("Waterfall"));
        m_views->addTab(tr("Picture"));
        for (const ListingKind& kind : backendNamed(hostBackend).listings)
            m_views->addTab(qt(std::string(kind.title)));

        QWidget* page = widgetOf(vbox({m_verdict, m_views, {m_pages, 1}}, styleGaps));
        m_pages->addWidget(makeOverview());
        m_pages->addWidget(m_waterfall);
        m_pages->addWidget(makePictures());
        m_pages->addWidget(m_diff);
        return page;
    }

    QWidget* makeOverview() {
        auto* table =
            named(new DataTable(m_differences, tr("Decisions that differ")), "differences");
        explainDecisions(table, m_workbench, DifferenceModel::First);
        table->setEmptyText(tr("Both trials made the same decisions."));
        table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
        table->horizontalHeader()->setStretchLastSection(true);
        QWidget* decisions = widgetOf(vbox({m_differenceCount, table}));
        decisions->setBackgroundRole(QPalette::Base);
        decisions->setAutoFillBackground(true);
        m_differenceCount->setContentsMargins(6, 8, 0, 0);

        QSplitter* splitter = splitterOf({m_samples, decisions}, {5500, 4500});
        splitter->setChildrenCollapsible(false);
        return splitter;
    }

    QWidget* makePictures() {
        m_firstPicture->pairWith(*m_secondPicture);
        return widgetOf(hbox({{vbox({m_firstTitle, {m_firstPicture, 1}}), 1},
                              {vbox({m_secondTitle, {m_secondPicture, 1}}), 1}}));
    }

    /// A new best must not replace the trial that the user has begun to study.
    void holdCurrentTrial() {
        if (m_second && m_workbench.selectedTrial() == 0)
            m_workbench.selectTrial(m_second->record.id);
    }

    /// Opening an explanation's own run compares its two trials.
    void followRun() {
        for (const Explanation& explanation : m_workbench.experiments().explanations) {
            if (explanation.run == m_workbench.run()->run.id) {
                m_workbench.setBaseline(explanation.ends.first.trial);
                m_workbench.selectTrial(explanation.ends.second.trial);
                m_views->setCurrentIndex(Waterfall);
            }
        }
    }

    void refresh() {
        m_first = m_workbench.baseline();
        m_second = m_workbench.currentTrial();
        m_states->setCurrentIndex(m_first && m_second ? 1 : 0);
        if (!m_first || !m_second) {
            invite();
            return;
        }
        const TuningRecord& first = m_first->record;
        const TuningRecord& second = m_second->record;
        Assessment assessment = assess(first, second, m_timings.comparison());
        QString obstacle = whyNotTimed(m_second.get());
        if (assessment.isEstimate && !obstacle.isEmpty())
            assessment.advice = obstacle;
        if (assessment.canBeTimed && !can(Ability::Replay, m_first->workload)) {
            assessment.headline =
                tr("#%1 against #%2, as TVM timed them").arg(second.id).arg(first.id);
            assessment.advice = tr("Hone cannot time or explain TVM's schedules.");
        }
        if (m_timings.isTiming()) {
            assessment.detail = tr("Timing them side by side…");
            assessment.advice.clear();
        }
        m_verdict->present(assessment);
        if (obstacle.isEmpty() && !assessment.canBeTimed)
            obstacle = assessment.headline.mid(2);
        enableUnless(m_time, obstacle);
        enableUnless(m_explain, m_explaining ? tr("An explanation is under way.") : obstacle);
        m_swap->setEnabled(first.id != second.id);

        const std::vector<ListingKind>& kinds =
            backendOf(m_second->replayed ? m_second->replayed->target : Target{}).listings;
        for (int level = 0; level < countOf(kinds); ++level)
            m_views->setTabText(FirstListing + level, qt(std::string(kinds[level].title)));
        const int view = m_views->currentIndex();
        m_pages->setCurrentIndex(std::min<int>(view, FirstListing));
        if (view >= FirstListing)
            m_diff->compare(m_first, m_second,
                            backendNamed(hostBackend).listings[view - FirstListing]);
        showWaterfall(first.id, second.id);
        m_firstTitle->setText(tr("#%1, the baseline").arg(first.id));
        m_secondTitle->setText(tr("#%1, at the same scale").arg(second.id));
        m_firstPicture->setTrial(m_first.get());
        m_secondPicture->setTrial(m_second.get());
        if (std::exchange(m_drawn, {first.id, second.id}) != std::pair(first.id, second.id))
            m_samples->resetZoom();
        m_samples->setFigure(samplesFigure(first, second, m_timings.comparison()));
        m_differences->setTrials(first, second);
        const int count = m_differences->rowCount();
        m_differenceCount->setText(count == 0   ? tr("No decision differs")
                                   : count == 1 ? tr("1 decision differs")
                                                : tr("%1 decisions differ").arg(count));
    }

    void invite() {
        m_invitation->setText(
            m_second ? tr("Pin a trial as the baseline, then select another, to see which is "
                          "faster and why.")
                     : tr("Once a run has trials, any two can be compared here: their times, "
                          "decisions and code."));
        m_pin->setVisible(m_second != nullptr);
        if (m_second)
            m_pin->setText(tr("Pin #%1 as the baseline").arg(m_second->record.id));
    }

    void showWaterfall(RecordId first, RecordId second) {
        if (m_explaining)
            return;
        const Explanation* explanation = explanationFor(m_workbench, first, second);
        Figure figure =
            explanation
                ? waterfallFigure(*explanation)
                : Figure{.placeholder = tr(
                             "Explain moves from the baseline to the current trial a decision at "
                             "a time, and times each step, to show which decisions matter.")};
        if (figure.title != m_waterfall->figure().title)
            m_waterfall->resetZoom();
        m_waterfall->setFigure(std::move(figure));
        m_waterfall->setCurrent(second);
    }

    void explain() {
        refresh();
        if (!m_first || !m_second)
            return;
        m_views->setCurrentIndex(m_explaining || m_explain->isEnabled() ? Waterfall : Overview);
        if (m_explaining)
            m_workbench.inform(tr("An explanation is under way; ask again when it is done"));
        if (!m_explain->isEnabled())
            return;
        m_explaining = true;
        m_refresher.now();
        const RecordId first = m_first->record.id;
        const RecordId second = m_second->record.id;
        m_waterfall->setFigure(
            {.placeholder = tr("Timing each step from #%1 to #%2…").arg(first).arg(second)});
        const auto finish = [this] {
            m_explaining = false;
            m_refresher.now();
        };
        m_workbench.timingJobs().experiment(
            tr("Explaining #%1 against #%2").arg(second).arg(first), this,
            [first, second, data = &m_workbench.timingJobs().queue().data()](
                Session& session, const std::stop_token& stop) {
                return session.explain(first, second, {}, stop,
                                       data->forTrial(session.database(), first));
            },
            [finish](const std::optional<Explanation>&) { finish(); },
            [this, finish](const QString& message) {
                m_workbench.warn(message);
                finish();
            });
    }

    Workbench& m_workbench;
    SideBySide& m_timings;
    std::shared_ptr<const LoadedTrial> m_first; ///< The baseline, as shown.
    std::shared_ptr<const LoadedTrial> m_second;
    std::pair<RecordId, RecordId> m_drawn;
    bool m_explaining = false;

    QStackedLayout* m_states = new QStackedLayout(this);
    QLabel* m_invitation = named(emptyLabel(), "compareInvitation");
    QPushButton* m_pin = textButton("pinForComparison", {}, {});
    VerdictView* m_verdict = new VerdictView("verdict");
    QPushButton* m_time =
        textButton("timeSideBySide", tr("Time side by side"),
                   tr("Time both in turn for about a second, which cancels drift"));
    QPushButton* m_explain = textButton(
        "explainDifference", tr("Explain"),
        tr("Move from the baseline to the current trial a decision at a time, and time each step"));
    QPushButton* m_swap =
        textButton("swapSides", tr("Swap"),
                   tr("Make the current trial the baseline, and select the baseline"));
    QTabBar* m_views = named(new QTabBar, "compareViews", tr("What to compare"));
    QStackedLayout* m_pages = new QStackedLayout;
    Plot* m_samples = named(new Plot(tr("Samples of both trials")), "samples");
    QLabel* m_differenceCount = headingLabel(1);
    DifferenceModel* m_differences = new DifferenceModel;
    Plot* m_waterfall = named(new Plot(tr("Waterfall")), "waterfall");
    QLabel* m_firstTitle = colouredLabel(&Colours::baseline);
    QLabel* m_secondTitle = plainLabel();
    SchedulePicture* m_firstPicture =
        named(new SchedulePicture, "baselinePicture", tr("Picture of the baseline"));
    SchedulePicture* m_secondPicture =
        named(new SchedulePicture, "currentPicture", tr("Picture of the current trial"));
    DiffView* m_diff;
    Refresher m_refresher; ///< Also the context object of connections, so they end with the parts.
};

} // namespace

QWidget* makeCompareTab(Workbench& workbench) {
    return new CompareTab(workbench);
}

} // namespace hone::gui
