#include "gui/panes/tabs.h"

#include "gui/figures/profile_facts.h"
#include "gui/figures/progress.h"
#include "gui/figures/summary.h"
#include "gui/jobs/baseline_kernel_timer.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/look.h"
#include "gui/panes/banner.h"
#include "gui/panes/schedule_picture.h"
#include "gui/plots/refresher.h"
#include "gui/plots/trial_plot.h"
#include "gui/state/saved_workers.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/cards.h"

#include <QStackedLayout>

namespace hone::gui {
namespace {

class SummaryTab final : public QWidget {
public:
    explicit SummaryTab(Workbench& workbench)
        : m_workbench(workbench), m_baselines(BaselineKernelTimer::of(workbench)),
          m_profiles(Profiles::of(workbench)), m_contest(trialPlot("How it compares", workbench)),
          m_roofline(trialPlot("Roofline", workbench)), m_pages(new QStackedLayout(this)),
          m_refresher(this, [this] { refresh(); }) {
        QWidget* contest = cardAround(m_contest);
        QWidget* why = withStretch(whyCard(), 1);
        QWidget* outlook = cardOf(vbox({m_outlook, m_reason}, {.spacing = 2}));
        QWidget* roof = cardAround(m_roofline);
        QWidget* machine = cardOf(vbox({headingLabel(1, "Machine"), m_machine}, {.spacing = 2}));
        m_pages->addWidget(emptyLabel(whyNoTrials(nullptr, {})));
        QWidget* picture = pictureCard();
        m_pages->addWidget(new CardPage(
            "Summary", resultCard(),
            {{{1, {outlook, contest, why, picture, roof, machine}}},
             {{46, {outlook, contest, why, machine}}, {54, {picture, roof}}},
             {{31, {outlook, contest, why}}, {39, {picture}}, {30, {roof, machine}}}}));
        followRun(m_refresher, workbench);
        connect(&m_baselines, &BaselineKernelTimer::changed, &m_refresher, &Refresher::soon);
        connect(&workbench.timingJobs(), &TimingJobs::activityChanged, &m_refresher,
                &Refresher::soon);
        connect(&m_profiles, &Profiles::changed, &m_refresher, &Refresher::now);
    }

private:
    QWidget* resultCard() {
        m_measure->setToolTip("On this run's threads, to hold the result against");
        connect(m_measure, &QPushButton::clicked, &m_baselines, &BaselineKernelTimer::measure);
        m_result->setMinimumWidth(0);
        return cardOf(vbox({m_title, hbox({m_result, {m_certainty, 1}, m_measure}, {.spacing = 14}),
                            m_caution, m_standing, m_facts},
                           {.spacing = 4}));
    }

    QWidget* whyCard() {
        QPushButton* open =
            textButton("openProfile", "Open the profile", "Show the best trial in the Profile tab");
        onClick(open, this, [this] {
            if (const TrialEntry* best = m_workbench.trials().best())
                m_workbench.profile(best->id);
        });
        return cardOf(vbox({hbox({{headingLabel(1, "Where its time goes"), 1}, open}), m_stages,
                            m_findings, m_remark, spacer()},
                           {.spacing = 6}));
    }

    QWidget* pictureCard() {
        m_picture->setMinimumHeight(27 * fontMetrics().height());
        connect(m_picture, &SchedulePicture::activated, this,
                [this](CodePlace place) { m_workbench.revealInTrial(m_drawn, place); });
        connect(&m_workbench, &Workbench::databaseChanged, this, [this] { m_drawn = 0; });
        return withStretch(cardAround(m_picture), 3);
    }

    /// The best trial need not be the current one, so it is read here.
    void drawWinner(RecordId best) {
        if (std::exchange(m_drawn, best) == best)
            return;
        const auto load = [best](Database& database) -> std::optional<Trial> {
            try {
                return loadTrial(database, best);
            } catch (const Error&) {
                return std::nullopt; // The Inspector says why.
            }
        };
        m_workbench.read(this, load, [this, best](const std::optional<Trial>& trial) {
            if (best != m_drawn)
                return;
            showCardOf(m_picture, trial.has_value());
            if (trial)
                m_picture->setSchedule(trial->trace.result(), trial->target);
        });
    }

    void refresh() {
        const RunDetails* run = m_workbench.run();
        m_pages->setCurrentIndex(run ? 1 : 0);
        if (!run)
            return;
        m_baselines.measureIfTuning();
        const TrialSet& trials = m_workbench.trials();
        const Fact result = resultOf(*run, trials);
        const Outlook outlook = outlookOf(*run, trials);
        m_title->setText(qt(describe(run->workload)) + " · " +
                         overlayName(run->run, run->workload, run->target, *run) + " · " +
                         qt(nameOf(run->run.state)));
        m_result->setText(result.value);
        m_certainty->setText(result.meaning);
        m_caution->showWarning(cautionOf(*run, trials));
        setTextOrHide(m_standing, standingOf(*run, trials));
        m_measure->setText(m_baselines.offer());
        m_measure->setVisible(!m_measure->text().isEmpty());
        m_facts->setFacts(factsOf(*run, trials));
        m_outlook->setText(outlook.headline());
        m_reason->setText(outlook.reason);
        m_machine->setFacts(machineFactsOf(*run));
        showOnCard(*m_contest, contestFigure(*run, trials));
        showOnCard(*m_roofline, rooflineFigure(*run, trials));
        showWinner(*run,
                   trials.best() && can(Ability::Replay, run->workload) ? trials.best()->id : 0);
    }

    void showWinner(const RunDetails& run, RecordId best) {
        showCardOf(m_stages, best != 0);
        if (best == 0) {
            m_drawn = 0;
            return showCardOf(m_picture, false);
        }
        drawWinner(best);
        // Unasked, it takes only an idle machine, and starts no worker on another.
        if (!m_workbench.timingJobs().isBusy() && !m_profiles.wouldPauseSearch() && run.machine &&
            workersFor(*run.machine).empty())
            m_profiles.request(best, Purpose::Unasked);
        const auto profile = m_profiles.find(best);
        m_stages->setPortions(profile ? stagePortions(*profile) : std::vector<Portion>());
        m_findings->setFacts(profile ? topFindings(*profile) : std::vector<Fact>());
        QStringList remarks{m_profiles.failureOf(best)};
        if (m_profiles.isTaking(best))
            remarks << "Profiling the best trial…";
        else if (!profile)
            remarks << "A profile shows its time by stage and loop, and what to try.";
        if (profile && profile->findings.empty())
            remarks << verdictWithoutFindings(*profile).value + '.';
        for (const std::string& caution :
             profile ? profile->cautions() : std::vector<std::string>())
            remarks << qt(caution);
        setTextOrHide(m_remark, remarks.join(' ').trimmed());
    }

    Workbench& m_workbench;
    BaselineKernelTimer& m_baselines;
    Profiles& m_profiles;
    QLabel* m_title = colouredLabel(&Colours::muted);
    QLabel* m_result = named(unwrapped(headingLabel(2.2)), "result");
    QLabel* m_certainty = named(plainLabel(), "certainty");
    Banner* m_caution = named(new Banner(Banner::Kind::Standing), "summaryCaution");
    QLabel* m_standing = named(plainLabel(), "standing");
    QPushButton* m_measure = new QPushButton;
    FactPanel* m_facts = new FactPanel(Qt::Horizontal);
    QLabel* m_outlook = named(headingLabel(1), "outlook");
    QLabel* m_reason = plainLabel();
    PortionBar* m_stages = named(new PortionBar("The best trial's time, by stage"), "winnerStages");
    FactPanel* m_findings = new FactPanel(Qt::Vertical);
    QLabel* m_remark = colouredLabel(&Colours::muted);
    FactPanel* m_machine = new FactPanel(Qt::Vertical);
    SchedulePicture* m_picture = named(new SchedulePicture, "winnerPicture");
    RecordId m_drawn = 0;
    Plot* m_contest;
    Plot* m_roofline;
    QStackedLayout* m_pages;
    Refresher m_refresher;
};

} // namespace

QWidget* makeSummaryTab(Workbench& workbench) {
    return new SummaryTab(workbench);
}

} // namespace hone::gui
