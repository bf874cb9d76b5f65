#include "gui/panes/finding_list.h"

#include "engine/support/units.h"
#include "gui/figures/profile_facts.h"
#include "gui/look.h"
#include "gui/plots/icicle_view.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/cards.h"

#include <QEvent>
#include <QPainter>

namespace hone::gui {

class FindingList::Row final : public QWidget {
public:
    Row(FindingList& list, std::shared_ptr<const Profile> profile, int number)
        : m_list(list), m_profile(std::move(profile)),
          m_finding(m_profile->findings.at(number - 1)), m_number(number),
          m_line(lineOf(*m_profile, m_finding.place)) {
        setObjectName("finding");
        setAccessibleName(qt(m_finding.title));
        setAccessibleDescription(qt(m_finding.message));
        setFocusPolicy(Qt::StrongFocus);
        QLabel* cost = unwrapped(headingLabel(1, qt(formatShare(m_finding.cost))));
        setColour(cost, &Colours::best);
        cost->setToolTip("The estimated share of the time that this wastes");
        cost->setMinimumWidth(0);
        QLayout* heading =
            hbox({{headingLabel(1, qt(m_finding.title)), 1}, {cost, 0, Qt::AlignTop}});
        setLayout(
            vbox({heading, plainLabel(qt(m_finding.message)), makeButtons(), m_outcome, m_onwards},
                 {.spacing = 4, .margins = {34, 8, 10, 8}}));
        for (QWidget* part : findChildren<QWidget*>())
            part->installEventFilter(this);
        installEventFilter(this);
        connect(&Profiles::of(list.m_workbench), &Profiles::changed, this, &Row::showOutcome);
        showOutcome();
    }

    void mark(int line) {
        m_marked = line >= 0 && line == m_line;
        update();
    }

private:
    QLayout* makeButtons() {
        Workbench& workbench = m_list.m_workbench;
        const RecordId trial = m_profile->trial;
        QBoxLayout* buttons = hbox({}, {.spacing = 4});
        if (const std::optional<Remedy>& remedy = m_finding.remedy) {
            QStringList edits{"Time these beside this trial:"};
            for (const Remedy::Edit& edit : remedy->edits)
                edits << qt(edit.description);
            QPushButton* run = textButton("tryRemedy", qt(remedy->title).replace('&', "&&"),
                                          plainToolTip(edits.join('\n')));
            enableUnless(run, m_list.m_obstacle);
            buttons->addWidget(
                onClick(m_number == 1 ? makePrimary(run) : run, this,
                        [&workbench, trial, remedy = *remedy] {
                            workbench.selectTrial(
                                trial); // So that a new best does not replace the outcome.
                            Profiles::of(workbench).tryRemedy(trial, remedy);
                        }));
        }
        if (m_line >= 0)
            buttons->addWidget(
                onClick(textButton("revealFinding", "Code", "Show its place in the Code tab"), this,
                        [this, &workbench] { workbench.revealInCode(m_finding.place); }));
        buttons->addStretch();

        QPushButton* go = onClick(textButton("goToRemedy", "Profile it", "Select the faster trial"),
                                  this, [this, &workbench] { workbench.selectTrial(m_faster); });
        QPushButton* compare =
            onClick(textButton("compareRemedy", "Compare",
                               "Pin this trial, and compare the faster one with it"),
                    this, [this, &workbench, trial] {
                        workbench.setBaseline(trial);
                        workbench.selectTrial(m_faster);
                        workbench.showTab(Tab::Compare);
                    });
        m_onwards = widgetOf(hbox({go, compare, spacer()}, {.spacing = 4}));
        return buttons;
    }

    void showOutcome() {
        const std::optional<RemedyAttempt> attempt =
            m_finding.remedy
                ? Profiles::of(m_list.m_workbench).attemptAt(m_profile->trial, *m_finding.remedy)
                : std::nullopt;
        const RemedyOutcome outcome = attempt ? outcomeOf(*attempt) : RemedyOutcome();
        m_faster = outcome.fasterTrial;
        setTextOrHide(m_outcome, outcome.text);
        m_outcome->setToolTip(plainToolTip(outcome.details));
        setColour(m_outcome, m_faster != 0                            ? &Colours::good
                             : attempt && !attempt->failure.isEmpty() ? &Colours::bad
                                                                      : &Colours::muted);
        m_onwards->setVisible(m_faster != 0);
    }

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() == QEvent::FocusIn || event->type() == QEvent::MouseButtonPress)
            emit m_list.picked(m_line);
        return false;
    }

    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        if (m_marked || hasFocus())
            painter.fillRect(rect(), faded(colours().best, 0.08F));
        painter.fillRect(0, 0, width(), 1, colours().grid);
        const double side = fontMetrics().height() + 3;
        paintFindingBadge(painter, {10, 6.5, side, side}, m_number);
    }

    FindingList& m_list;
    std::shared_ptr<const Profile> m_profile;
    const Finding& m_finding;
    int m_number;
    int m_line;
    bool m_marked = false;
    RecordId m_faster = 0;
    QLabel* m_outcome = named(headingLabel(1), "remedyOutcome");
    QWidget* m_onwards = nullptr;
};

FindingList::FindingList(Workbench& workbench)
    : m_workbench(workbench), m_layout(vbox({}, {.margins = {0, 0, 0, 4}})) {
    setProperty("card", true);
    setAccessibleName("Findings");
    setLayout(m_layout);
}

void FindingList::setProfile(const std::shared_ptr<const Profile>& profile,
                             const QString& obstacle) {
    const QSignalBlocker quiet(this); // The focus may pass over rows of the earlier profile.
    m_obstacle = obstacle;
    delete m_content;
    m_rows.clear();
    QBoxLayout* rows = vbox({}, {.spacing = 0});
    m_content = widgetOf(rows);
    m_layout->addWidget(m_content);
    const Gaps padded{.spacing = 4, .margins = {12, 8, 10, 6}};
    if (profile->findings.empty()) {
        const Fact verdict = verdictWithoutFindings(*profile);
        QLabel* title = named(headingLabel(1.15, verdict.value), "noFindings");
        setColour(title, verdict.alarming ? &Colours::text : &Colours::good);
        rows->addLayout(vbox({title, plainLabel(verdict.meaning)}, padded));
    } else {
        QLabel* key = elidedLabel(&Colours::muted);
        key->setText("estimated cost");
        key->setAlignment(Qt::AlignRight);
        rows->addLayout(
            hbox({unwrapped(headingLabel(1, "Why it is not faster")), {key, 1}}, padded));
    }
    for (int number = 1; number <= countOf(profile->findings); ++number)
        rows->addWidget(m_rows.emplace_back(new Row(*this, profile, number)));
}

void FindingList::mark(int line) {
    for (Row* row : m_rows)
        row->mark(line);
}

} // namespace hone::gui
