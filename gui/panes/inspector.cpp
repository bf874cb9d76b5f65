#include "gui/panes/activity_panes.h"

#include "gui/commands.h"
#include "gui/figures/trial_facts.h"
#include "gui/jobs/side_by_side.h"
#include "gui/look.h"
#include "gui/panes/banner.h"
#include "gui/panes/decision_table.h"
#include "gui/panes/knob_tips.h"
#include "gui/panes/verdict_view.h"
#include "gui/state/obstacles.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/layouts.h"

#include <QLineEdit>
#include <QProgressBar>

namespace hone::gui {
namespace {

QLayout* labelRow(QLabel* left, QLabel* right) {
    right->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    return hbox({unwrapped(left), {right, 1}});
}

class Inspector final : public QWidget {
public:
    Inspector(Workbench& workbench, const Commands& commands) : m_workbench(workbench) {
        m_note->setPlaceholderText("Add a note");

        QLayout* buttons =
            hbox({buttonFor(commands.pin), buttonFor(commands.fork), buttonFor(commands.explain)},
                 {.spacing = 4});
        QLayout* foot = vbox({m_note, buttons}, {.spacing = 6, .margins = {8, 8, 8, 8}});
        m_content->setLayout(vbox({layOutFacts(commands), {m_decisions, 1}, foot}, {.spacing = 0}));
        setLayout(vbox({m_empty, m_content}));
        setFocusProxy(m_decisions);
        explainDecisions(m_decisions, workbench, 2);

        // First, so that the comparison is of the new pair by the time that it is shown.
        connect(&SideBySide::of(workbench), &SideBySide::changed, this, &Inspector::showTrial);
        for (const auto signal :
             {&Workbench::currentTrialChanged, &Workbench::baselineChanged, &Workbench::runChanged,
              &Workbench::runUpdated, &Workbench::trialsUpdated})
            connect(&workbench, signal, this, &Inspector::showTrial);
        connect(m_settle, &QPushButton::clicked, this, [this] {
            m_workbench.selectTrial(m_shown);
            SideBySide::of(m_workbench).time();
        });
        connect(m_retime, &QPushButton::clicked, this, [this] {
            m_workbench.selectTrial(m_shown);
            SideBySide::of(m_workbench).timeAlone(m_shown);
        });
        // Selects the trial, so that a new best does not replace it while the user types a note.
        connect(m_note, &QLineEdit::textEdited, this, [this] { m_workbench.selectTrial(m_shown); });
        connect(m_note, &QLineEdit::editingFinished, this, &Inspector::saveNote);
        showTrial();
    }

private:
    [[nodiscard]] QLayout* layOutFacts(const Commands& commands) {
        m_message->setMaximumHeight(8 * fontMetrics().lineSpacing());
        m_roofBar->setAccessibleName("Share of the roof");
        m_roofBar->setTextVisible(false);
        m_roofBar->setFixedHeight(6);
        return vbox({labelRow(m_title, m_standing),
                     labelRow(m_time, m_speed),
                     m_interval,
                     m_warning,
                     {m_retime, 0, Qt::AlignLeft},
                     m_message,
                     m_comparison,
                     {m_settle, 0, Qt::AlignLeft},
                     m_roof,
                     hbox({{m_roofBar, 1}, {buttonFor(commands.profile), 0, Qt::AlignLeft}},
                          {.spacing = 8})},
                    {.spacing = 4, .margins = {10, 4, 10, 12}});
    }

    void showTrial() {
        const auto trial = m_workbench.currentTrial();
        if (!trial || trial->record.id != m_shown)
            saveNote();
        m_empty->setVisible(!trial);
        m_content->setVisible(trial != nullptr);
        m_shown = trial ? trial->record.id : 0;
        if (!trial)
            return;
        const bool isBest =
            m_workbench.trials().best() && m_workbench.trials().best()->id == m_shown;
        const SideBySide& sideBySide = SideBySide::of(m_workbench);
        const TrialFacts facts = factsOf(*trial, m_workbench.baseline().get(), isBest,
                                         sideBySide.comparison(), m_workbench.trials());
        m_title->setText(facts.title);
        m_standing->setText(facts.standing);
        m_time->setText(facts.time);
        setColour(m_time, trial->record.status == TrialStatus::Ok ? &Colours::text : &Colours::bad);
        m_speed->setText(facts.speed);
        QStringList remarks{facts.interval, facts.remark};
        if (const Best& best = isBest ? m_workbench.run()->best : Best{};
            !best.conditions.empty() && best.trial && best.trial->id != m_shown)
            remarks << QString("The workload's best is #%1. ").arg(best.trial->id) + qt(best.why);
        remarks.removeAll("");
        setTextOrHide(m_interval, remarks.join('\n'));
        m_warning->showWarning(facts.warning);
        m_retime->setVisible(!facts.warning.isEmpty());
        enableUnless(m_retime,
                     sideBySide.isTimingAlone() ? "It is being timed." : whyNotTimed(trial.get()));
        setTextOrHide(m_message, facts.message);
        m_message->setToolTip(plainToolTip(facts.message));
        setTextOrHide(m_comparison, facts.againstBaseline);
        setColour(m_comparison, colourOf(facts.verdict));
        m_settle->setVisible(facts.canBeSettled);
        m_settle->setEnabled(!sideBySide.isTiming());
        setTextOrHide(m_roof, facts.roof);
        m_roofBar->setVisible(facts.roofShare.has_value());
        m_roofBar->setValue(qRound(100 * facts.roofShare.value_or(0)));
        m_decisions->present(facts.decisions);
        if (const QString note = qt(trial->record.userNote);
            !m_note->isModified() && m_note->text() != note)
            m_note->setText(note);
    }

    void saveNote() {
        if (!m_note->isModified() || m_shown == 0)
            return;
        m_note->setModified(false);
        m_workbench.write([trial = m_shown, note = m_note->text().toStdString()](
                              Database& database) { database.annotateTrial(trial, note); });
    }

    Workbench& m_workbench;
    QLabel* m_empty = emptyLabel("Click any dot, line or row to inspect its trial.");
    QWidget* m_content = new QWidget;
    QLabel* m_title = headingLabel(1);
    QLabel* m_standing = elidedLabel(&Colours::muted);
    QLabel* m_time = named(headingLabel(1.6), "trialFigure");
    QLabel* m_speed = elidedLabel();
    QLabel* m_interval = named(colouredLabel(&Colours::muted), "trialInterval");
    Banner* m_warning = named(new Banner(Banner::Kind::Standing), "trialWarning");
    QPushButton* m_retime =
        textButton("timeAgain", "Time again", "Take a second of new samples of this trial");
    QLabel* m_message = plainLabel();
    QLabel* m_comparison = named(plainLabel(), "againstBaseline");
    QPushButton* m_settle = textButton("settleComparison", "Time side by side",
                                       "Time this trial in turn with the baseline, for a verdict");
    QLabel* m_roof = plainLabel();
    QProgressBar* m_roofBar = new QProgressBar;
    DecisionTable* m_decisions = named(new DecisionTable, "decisions", "Decisions");
    QLineEdit* m_note = named(new QLineEdit, "trialNote", "Note on this trial");
    RecordId m_shown = 0;
};

} // namespace

QWidget* makeInspector(Workbench& workbench, const Commands& commands) {
    return new Inspector(workbench, commands);
}

} // namespace hone::gui
