#include "gui/panes/profile_page.h"

#include "engine/support/units.h"
#include "gui/figures/profile_figures.h"
#include "gui/figures/speed.h"
#include "gui/panes/banner.h"
#include "gui/panes/finding_list.h"
#include "gui/plots/icicle_view.h"
#include "gui/plots/plot.h"
#include "gui/state/obstacles.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/place_table_view.h"

#include <QAction>
#include <QComboBox>
#include <QToolButton>

namespace hone::gui {

ProfilePage::ProfilePage(Workbench& workbench)
    : m_workbench(workbench),
      m_again(textButton("profileAgain", "Profile again", "Run the kernel for about a second")),
      m_caution(named(new Banner(Banner::Kind::Standing), "profileCaution")),
      m_findings(new FindingList(workbench)), m_icicle(new IcicleView),
      m_hotLoops(named(new QComboBox, "hotLoops", "Hot loop")),
      m_instructions(new PlaceTableView("Instructions")), m_stages(new PlaceTableView("Stages")),
      m_dispatches(new PlaceTableView("Dispatches")),
      m_roofline(new Plot("Roofline of the stages")), m_workingSets(new Plot("Working sets")),
      m_threads(new Plot("Threads")) {
    QWidget* nest = makeNestCard();
    QWidget* hot = withStretch(makeHotLoopCard(), 3);
    QWidget* stages = cardOf(vbox({headingLabel(1, "Stages"), m_stages}, {.spacing = 2}));
    QWidget* launches = cardOf(
        vbox({headingLabel(1, "Dispatches"), m_dispatches, m_dispatchFacts}, {.spacing = 4}));
    QWidget* counters = cardOf(
        vbox({headingLabel(1, "Hardware counters, for one call"), m_counters}, {.spacing = 4}));
    QWidget* roof = cardAround(m_roofline);
    QWidget* sets = cardAround(m_workingSets);
    QWidget* threads = cardAround(m_threads);
    setLayout(vbox({new CardPage(
        "Profile", makeHeadline(),
        {{{1, {m_findings, nest, stages, hot, launches, sets, threads, roof, counters}}},
         {{44, {m_findings, sets, threads, counters}}, {56, {nest, stages, hot, launches, roof}}},
         {{31, {m_findings, roof}},
          {36, {nest, stages, threads, counters}},
          {33, {hot, launches, sets}}}})}));
    connectSelection();
}

QWidget* ProfilePage::makeHeadline() {
    onClick(m_again, this, [this] { Profiles::of(m_workbench).take(m_profile->trial); });
    m_time->setMinimumWidth(0);
    return cardOf(vbox(
        {hbox({m_time, {vbox({m_limit, m_method}, {.spacing = 0}), 1}, m_again}, {.spacing = 14}),
         m_budget, m_caution},
        {.spacing = 6}));
}

QWidget* ProfilePage::makeNestCard() {
    QAction* all = m_icicle->addAction("Show &all", m_icicle, [this] { m_icicle->zoomTo(-1); });
    QAction* zoom = m_icicle->addAction("&Zoom in", m_icicle,
                                        [this] { m_icicle->zoomTo(m_icicle->selected()); });
    QAction* reveal = m_icicle->addAction("Show in &Code", m_icicle, [this] {
        m_workbench.revealInCode(m_profile->nest.at(m_icicle->selected()).place);
    });
    reveal->setObjectName("revealLine");
    QBoxLayout* heading = hbox({{headingLabel(1, "Where the time goes"), 1}}, {.spacing = 0});
    for (QAction* action : {all, reveal}) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        heading->addWidget(button);
    }
    connect(m_icicle, &IcicleView::changed, this, [=, this] {
        const int line = m_icicle->selected();
        all->setEnabled(m_icicle->root() >= 0);
        zoom->setEnabled(line >= 0 && line != m_icicle->root());
        reveal->setEnabled(line >= 0);
        m_selection->setText(line < 0
                                 ? "Each loop lies under the one around it. Double-click to zoom."
                                 : qt(m_profile->nest[line].label) + ": " +
                                       describeLine(*m_profile, line).mid(1).join(' '));
        m_selection->setToolTip(plainToolTip(m_selection->text()));
    });
    QFrame* frame = cardOf(vbox({heading, {m_icicle, 1}, m_selection}, {.spacing = 3}));
    frame->layout()->setContentsMargins(12, 4, 12, 6);
    return frame;
}

QWidget* ProfilePage::makeHotLoopCard() {
    m_hotLoops->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    connect(m_hotLoops, &QComboBox::currentIndexChanged, this, &ProfilePage::showHotLoop);
    connect(m_hotLoops, &QComboBox::activated, this, [this](int index) {
        m_icicle->select(lineOf(*m_profile, m_profile->kernel.hotLoops.at(index).place));
    });
    return cardOf(
        vbox({hbox({unwrapped(headingLabel(1, "Hot loop")), {m_hotLoops, 1}}, {.spacing = 12}),
              m_mix,
              m_hotFacts,
              m_hotVerdict,
              {m_instructions, 1},
              spacer()},
             {.spacing = 6}));
}

void ProfilePage::connectSelection() {
    connect(m_icicle, &IcicleView::picked, this, &ProfilePage::select);
    connect(m_findings, &FindingList::picked, this, &ProfilePage::select);
    for (Plot* plot : {m_roofline, m_workingSets})
        connect(plot, &Plot::picked, this, [this](qint64 id) { select(static_cast<int>(id) - 1); });
    m_workingSets->setDescriber([this](qint64 id) {
        return describeLine(*m_profile, static_cast<int>(id) - 1).join('\n');
    });
    for (PlaceTableView* table : {m_stages, m_dispatches})
        connect(table, &PlaceTableView::picked, this,
                [this](CodePlace place) { select(lineOf(*m_profile, place)); });
    for (PlaceTableView* table : {m_stages, m_dispatches, m_instructions})
        connect(table, &PlaceTableView::opened, &m_workbench, &Workbench::revealInCode);
    connect(m_icicle, &IcicleView::hovered, this, [this](int line) {
        m_workbench.setHoveredPlace(line < 0 ? CodePlace() : m_profile->nest[line].place);
    });
}

void ProfilePage::present(const std::shared_ptr<const Profile>& profile, const LoadedTrial& trial) {
    const bool isNew = std::exchange(m_profile, profile) != profile;
    // The trial's time moves as it is timed again, and every pane shows the latest.
    const double seconds = reportedSeconds(trial.record).value_or(0);
    if (std::exchange(m_seconds, seconds) != seconds || isNew)
        m_stages->setTable(stageTable(*profile, seconds));
    showHeadline(trial);
    if (!isNew)
        return;
    m_findings->setProfile(profile, whyNotTimed(&trial));
    // New widgets would come last for the Tab key.
    QWidget* previous = m_again;
    for (QWidget* part : m_findings->findChildren<QWidget*>())
        if ((part->focusPolicy() & Qt::TabFocus) != 0)
            setTabOrder(std::exchange(previous, part), part);
    m_icicle->setProfile(profile);
    m_dispatches->setTable(dispatchTable(*profile));
    showCardOf(m_dispatches, !profile->kernel.dispatches.empty());
    m_counters->setFacts(counterFacts(profile->kernel));
    showCardOf(m_counters, !profile->kernel.counters.empty());
    showOnCard(*m_roofline,
               stageRoofline(*profile, bandwidthsOf(taskDetailsOf(trial.workload, trial.target))));
    showOnCard(*m_threads, threadFigure(*profile));
    m_hotLoops->clear();
    for (const HotLoop& loop : profile->kernel.hotLoops) {
        const int line = lineOf(*profile, loop.place);
        m_hotLoops->addItem(
            qt((line < 0 ? "Between stages" : profile->nest[line].label) +
               (loop.share > 0 ? ", " + formatShare(loop.share) + " of the time" : "")));
    }
    showCardOf(m_hotLoops, m_hotLoops->count() > 0);
    select(-1);
}

void ProfilePage::showHeadline(const LoadedTrial& trial) {
    const Profiles& profiles = Profiles::of(m_workbench);
    const bool isTimed = m_seconds > 0;
    m_time->setText(isTimed ? timeText(m_seconds) : "No time");
    setTextOrHide(m_limit,
                  isTimed && m_profile->limit ? qt(m_profile->limit->textAt(m_seconds)) : "");
    QStringList parts{"Trial " + trialName(m_profile->trial)};
    if (isTimed)
        parts << Speedometer::of(trial.workload).text(m_seconds);
    m_method->setText((parts << "shares " + methodText(*m_profile)).join(" · "));
    m_budget->setPortions(timeBudget(*m_profile, m_seconds));
    QStringList cautions{profiles.failureOf(m_profile->trial)};
    for (const std::string& caution : m_profile->cautions())
        cautions << qt(caution);
    m_caution->showWarning(cautions.join(' ').trimmed());
    m_again->setText(profiles.isTaking(m_profile->trial) ? "Profiling…" : "Profile again");
}

void ProfilePage::showHotLoop() {
    if (m_hotLoops->currentIndex() < 0)
        return;
    const HotLoop& loop = m_profile->kernel.hotLoops.at(m_hotLoops->currentIndex());
    m_mix->setPortions(instructionMix(loop));
    m_hotFacts->setFacts(hotLoopFacts(loop));
    setTextOrHide(m_hotVerdict, hotLoopVerdict(loop));
    m_instructions->setTable(instructionTable(loop));
}

void ProfilePage::select(int line) {
    const Profile& profile = *m_profile;
    m_icicle->select(line);
    m_findings->mark(line);
    // With nothing selected, the cards that are about one stage show the costliest.
    const auto costliest = std::ranges::max_element(profile.stages, {}, &StageProfile::share);
    const CodePlace place =
        line >= 0 ? profile.nest[line].place
                  : CodePlace{costliest == profile.stages.end() ? -1 : costliest->stage};
    m_stages->mark(line < 0 ? -1 : place.stage);
    m_roofline->setCurrent(line < 0 ? 0 : lineOf(profile, {place.stage}) + 1);
    showOnCard(*m_workingSets, workingSetFigure(profile, place.stage));
    m_workingSets->setCurrent(line + 1);

    const std::vector<HotLoop>& loops = profile.kernel.hotLoops;
    const auto nearest = std::ranges::max_element(loops, {}, [&](const HotLoop& loop) {
        return line < 0 || loop.place.stage != place.stage ? 0
               : loop.place.loop == place.loop             ? 2
                                                           : 1;
    });
    m_hotLoops->setCurrentIndex(static_cast<int>(nearest - loops.begin()));
    for (const DispatchProfile& dispatch : profile.kernel.dispatches)
        if (std::ranges::count(dispatch.stages, place.stage) > 0) {
            m_dispatches->mark(line < 0 ? -1 : dispatch.stages.back());
            m_dispatchFacts->setFacts(dispatchFacts(dispatch));
        }
}

} // namespace hone::gui
