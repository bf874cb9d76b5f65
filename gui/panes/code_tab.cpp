#include "gui/panes/code_tab.h"

#include "db/write_file.h"
#include "engine/support/text_file.h"
#include "gui/look.h"
#include "gui/panes/code_views.h"
#include "gui/panes/fork_result.h"
#include "gui/panes/imported_code.h"
#include "gui/panes/knob_form.h"
#include "gui/panes/knob_tips.h"
#include "gui/plots/refresher.h"
#include "gui/state/schedule_draft.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/code_editor.h"
#include "gui/widgets/layouts.h"
#include "gui/widgets/pane_deck.h"

#include <QFile>
#include <QFileDialog>
#include <QMessageBox>
#include <QScrollBar>
#include <QStackedLayout>

namespace hone::gui {
namespace {

/// Far larger than any schedule, yet small enough to parse again at each keystroke.
constexpr std::size_t largestScheduleFile = std::size_t{256} << 10;

/// From this many lines' heights of width on, the tab has three columns.
constexpr int leastWidthOfThreeColumns = 68;

} // namespace

/// Until it is forked, the draft follows the current trial. A fork stays until the user ends it.
class CodeTab::Parts {
public:
    Parts(CodeTab& tab, Workbench& workbench)
        : m_tab(tab), m_workbench(workbench), m_states(new QStackedLayout(&tab)),
          m_views(workbench, *m_deck), m_refresher(&tab, [this] { followCurrentTrial(); }) {
        m_editor->setWindowTitle(tr("Schedule"));
        m_knobPane = makeKnobPane();
        m_knobPane->setParent(m_deck);
        m_knobPane->hide();
        m_states->addWidget(m_empty);
        m_states->addWidget(widgetOf(
            vbox({makeHeader(), {m_deck, 1}, m_result}, {.spacing = 4, .margins = {8, 6, 8, 6}})));
        m_states->addWidget(m_imported);
        arrange();

        for (const auto signal : {&Workbench::currentTrialChanged, &Workbench::runChanged})
            connect(&workbench, signal, &m_refresher, &Refresher::now);
        connect(&workbench, &Workbench::forkRequested, &m_refresher, [this] { fork(); });
        connect(&workbench, &Workbench::databaseChanged, &m_refresher, [this] { leaveDatabase(); });
        connect(&workbench, &Workbench::revealRequested, &m_refresher, [this](CodePlace place) {
            followCurrentTrial();
            if (m_draft)
                m_views.revealFromOutside(place);
        });
        connect(m_editor, &CodeEditor::textChanged, &m_refresher, [this] { readText(); });
        connect(m_editor, &CodeEditor::cursorPositionChanged, &m_refresher,
                [this] { followCursor(); });
        assistWithSchedule(m_editor, m_knobs, [this] { return m_draft.get(); });
        connect(m_knobs, &KnobForm::chosen, &m_refresher,
                [this](const QString& knob, const QString& decision) { turn(knob, decision); });
    }

    [[nodiscard]] bool releaseEdits() {
        if (!hasLooseEdits())
            return true;
        m_workbench.showTab(Tab::Code);
        QMessageBox question(QMessageBox::Warning, tr("Edited schedule"),
                             tr("The fork of #%1 has edits that were neither timed nor saved.")
                                 .arg(m_draft->parent().record.id),
                             QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel,
                             &m_tab);
        question.setDefaultButton(QMessageBox::Save);
        question.button(QMessageBox::Discard)->setText(tr("&Discard"));
        const int answer = question.exec();
        if (answer == QMessageBox::Discard)
            m_keptTexts << m_draft->text();
        return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
    }

    /// Reading gives the room to the code, and editing to the schedule and its knobs.
    void arrange() {
        const bool wide = m_tab.width() >= leastWidthOfThreeColumns * m_tab.fontMetrics().height();
        if (std::exchange(m_arrangement, std::pair(wide, m_forked)) == std::pair(wide, m_forked))
            return;
        QWidget* formula = m_views.formula();
        QWidget* nest = m_views.nest();
        QWidget* listing = m_views.listing();
        QWidget* picture = m_views.picture();
        using Cells = std::vector<PaneDeck::Cell>;
        if (wide && m_forked)
            m_deck->arrange({{Cells{{{m_editor, formula}}}},
                             {Cells{{{m_knobPane}}, {{nest}}}},
                             {Cells{{{picture, listing}}}}});
        else if (wide)
            m_deck->arrange({{Cells{{{m_editor}}}, 13},
                             {Cells{{{formula}, 1}, {{nest}, 2}}, 21},
                             {Cells{{{listing, picture}}}, 16}});
        else if (m_forked)
            m_deck->arrange({{Cells{{{m_editor, formula}}}, 11},
                             {Cells{{{m_knobPane}}, {{nest, picture, listing}}}, 9}});
        else
            m_deck->arrange(
                {{Cells{{{formula, m_editor}, 2}, {{nest}, 3}}}, {Cells{{{listing, picture}}}}});
    }

private:
    QLayout* makeHeader() {
        QPushButton* openButton = textButton("openSchedule", tr("Open…"),
                                             tr("Edit a schedule file in a fork of this trial"));
        QPushButton* saveButton = textButton("saveSchedule", tr("Save…"),
                                             tr("Save the schedule as a file"), QKeySequence::Save);
        onClick(openButton, &m_refresher, [this] { open(); });
        onClick(saveButton, &m_refresher, [this] { save(); });
        onClick(makePrimary(m_fork), &m_refresher, [this] { fork(); });
        onClick(makePrimary(m_run), &m_refresher, [this] { run(); });
        onClick(m_close, &m_refresher, [this] {
            if (releaseEdits())
                endFork();
        });
        return hbox({m_title, {m_state, 1}, openButton, saveButton, m_fork, m_close, m_run});
    }

    QWidget* makeKnobPane() {
        onClick(m_useKnobs, &m_refresher, [this] {
            m_editor->replaceText(QString(m_draft->knobText()));
            focusEditor();
        });
        QWidget* pane = widgetOf(vbox({{m_knobs, 1}, m_useKnobs}, {.margins = {0, 4, 0, 0}}));
        pane->setWindowTitle(tr("Knobs"));
        return pane;
    }

    void focusEditor() {
        m_deck->bringToFront(m_editor);
        m_editor->setFocus();
    }

    [[nodiscard]] bool hasLooseEdits() const {
        return m_forked && !m_keptTexts.contains(m_draft->text());
    }

    void followCurrentTrial() {
        if (m_forked)
            return;
        const std::shared_ptr<const LoadedTrial> trial = m_workbench.currentTrial();
        if (!trial || !trial->replayed) {
            m_draft.reset();
            m_views.setDraft(nullptr, 1);
            if (trial && can(Ability::Retune, trial->workload)) {
                m_imported->setTrial(*trial);
                m_states->setCurrentWidget(m_imported);
                return;
            }
            if (trial)
                m_empty->setText(trial->whyNotReplayed);
            else if (m_workbench.trials().size() > 0)
                m_empty->setText(tr("Select a trial to see its code."));
            else
                m_empty->setText(tr("Once a run has trials, the current one's schedule, loops and "
                                    "assembly appear here, ready to be edited."));
            m_states->setCurrentIndex(0);
            return;
        }
        m_trial = trial;
        if (m_draft && m_draft->parent().record.id == trial->record.id)
            showState();
        else
            load();
    }

    /// Shows the schedule of `m_trial`, and forgets what could be undone.
    void load() {
        m_draft = std::make_shared<ScheduleDraft>(m_trial->replayed);
        const int top = m_editor->verticalScrollBar()->value();
        m_loading = true;
        m_editor->setPlainText(m_draft->text());
        m_loading = false;
        m_editor->verticalScrollBar()->setValue(top);
        m_states->setCurrentIndex(1);
        showDraft();
    }

    /// False if there is no trial to fork, or the user keeps the present fork.
    bool fork() {
        const std::shared_ptr<const LoadedTrial> trial = m_workbench.currentTrial();
        if (!trial || !trial->replayed) {
            if (trial)
                m_workbench.warn(trial->whyNotReplayed);
            return false;
        }
        if (!releaseEdits())
            return false;
        m_trial = trial;
        m_forked = true;
        m_orphaned = false;
        m_result->clear();
        load();
        m_knobs->setKnobs(m_draft->knobs());
        m_keptTexts = {m_draft->text()};
        showState();
        focusEditor();
        return true;
    }

    void endFork() {
        m_forked = false;
        m_orphaned = false;
        m_draft.reset();
        m_result->clear();
        followCurrentTrial();
    }

    /// Keeps an edited fork's text, though its parent's id means nothing in another database.
    void leaveDatabase() {
        if (!hasLooseEdits()) {
            endFork();
            return;
        }
        m_orphaned = true;
        m_result->clear();
        m_result->showProblem(tr("This fork's parent is in another database"),
                              tr("Save the schedule, close the fork, and open the file on a trial "
                                 "of this one."));
        showState();
    }

    void followCursor() {
        const int line = m_editor->cursorLine();
        m_views.setLine(line);
        // A new best must not replace the trial that the user has begun to read.
        if (!m_forked && !m_loading && m_draft && m_workbench.selectedTrial() == 0)
            m_workbench.selectTrial(m_draft->parent().record.id);
    }

    void readText() {
        const QString text = m_editor->toPlainText();
        if (!m_draft || text == m_draft->text())
            return;
        const QString knobText = m_draft->knobText();
        m_draft->setText(text);
        if (m_draft->knobText() != knobText)
            m_knobs->setKnobs(m_draft->knobs());
        if (!m_draft->error() && std::exchange(m_refused, false) && !m_orphaned)
            m_result->clear();
        showDraft();
    }

    void showDraft() {
        if (m_draft->error())
            m_editor->showError(*m_draft->error());
        else
            m_editor->clearError();

        m_views.setDraft(m_draft, m_editor->cursorLine());
        showState();
    }

    void showState() {
        const TuningRecord& record = m_trial->record;
        m_title->setText((m_forked ? tr("Fork of #%1") : tr("Trial #%1")).arg(record.id));
        QStringList state;
        if (m_forked && m_draft->isCustom())
            state << tr("✎ custom");
        if (hasLooseEdits())
            state << tr("not timed or saved");
        if (state.isEmpty()) {
            const std::optional<double> seconds = reportedSeconds(record);
            if (!m_forked)
                state << (seconds ? timeText(*seconds) : qt(nameOf(record.status)));
            state << qt(m_trial->workload.name);
        }
        m_state->setText(state.join("  ·  "));
        m_fork->setVisible(!m_forked);
        m_close->setVisible(m_forked);
        m_run->setVisible(m_forked);
        arrange();
        m_run->setEnabled(!m_orphaned);
        m_knobs->setEnabled(!m_draft->isCustom());
        m_useKnobs->setVisible(m_draft->isCustom());
        if (m_editor->isReadOnly() == m_forked) {
            m_editor->setReadOnly(!m_forked);
            m_editor->setTextInteractionFlags(m_editor->textInteractionFlags() |
                                              Qt::TextSelectableByKeyboard);
        }
    }

    void turn(const QString& knob, const QString& decision) {
        try {
            const QString text = m_draft->knobTextWith(knob.toStdString(), decision.toStdString());
            if (text != m_draft->text())
                m_editor->replaceText(text);
            const int line = m_draft->lineOf(knob.toStdString());
            m_editor->revealLine(line);
            m_editor->setCursorLine(line);
        } catch (const Error& error) {
            m_knobs->setKnobs(m_draft->knobs());
            m_workbench.warn(qt(error.cause()));
        }
    }

    void run() {
        if (m_result->isMeasuring())
            return;
        const std::optional<Error>& error = m_draft->error();
        m_refused = error.has_value();
        if (error) {
            m_result->showProblem(tr("✕ Not timed"), tr("Mend the schedule's error first."));
            m_editor->setCursorLine(error->where().line);
            focusEditor();
            return;
        }
        m_result->measure(m_draft->edited().value(), [this, text = m_draft->text()] {
            m_keptTexts << text;
            showState();
        });
    }

    void open() {
        const QString path =
            QFileDialog::getOpenFileName(&m_tab, tr("Open schedule"), m_file, fileFilter());
        if (path.isEmpty())
            return;
        try {
            const QString text = qt(normalisedText(
                readTextFile(QFile::encodeName(path).toStdString(), largestScheduleFile)));
            if (!(m_forked ? releaseEdits() : fork()))
                return;
            m_file = path;
            m_editor->replaceText(text);
            m_editor->setCursorLine(std::max(m_editor->errorLine(), 1));
            m_keptTexts << m_draft->text();
            showState();
        } catch (const Error& error) {
            m_workbench.warn(error.what());
        }
    }

    bool save() {
        const QString text = m_draft->text();
        QFileDialog dialog(&m_tab, tr("Save schedule"), {}, fileFilter());
        dialog.setAcceptMode(QFileDialog::AcceptSave);
        dialog.setDefaultSuffix("schedule");
        dialog.selectFile(m_file.isEmpty() ? qt(m_trial->workload.name) + ".schedule" : m_file);
        if (dialog.exec() != QDialog::Accepted)
            return false;
        const QString path = dialog.selectedFiles().front();
        try {
            writeFile(QFile::encodeName(path).toStdString(), text.toStdString());
        } catch (const Error& error) {
            m_workbench.warn(error.what());
            return false;
        }
        m_file = path;
        m_keptTexts << text;
        m_workbench.inform(tr("Saved %1").arg(path));
        if (m_draft)
            showState();
        return true;
    }

    static QString fileFilter() { return tr("Schedules (*.schedule);;All files (*)"); }

    CodeTab& m_tab;
    Workbench& m_workbench;
    std::shared_ptr<const LoadedTrial> m_trial; ///< The parent of `m_draft`.
    std::shared_ptr<ScheduleDraft> m_draft;
    bool m_loading = false;
    bool m_forked = false;
    bool m_orphaned = false;   ///< Whether the fork has outlived its database.
    bool m_refused = false;    ///< Whether the result says that the text has an error.
    QSet<QString> m_keptTexts; ///< The fork's texts that were timed, saved or discarded.
    QString m_file;
    std::optional<std::pair<bool, bool>> m_arrangement; ///< Whether it is wide, and for a fork.

    QStackedLayout* m_states;
    QLabel* m_empty = named(emptyLabel(), "codeMessage");
    QLabel* m_title = named(unwrapped(headingLabel(1.15)), "codeTitle");
    QLabel* m_state = named(unwrapped(colouredLabel(&Colours::muted)), "codeState");
    QPushButton* m_fork = textButton("forkHere", tr("Fork"), tr("Edit a copy of this schedule"));
    QPushButton* m_close =
        textButton("closeFork", tr("Close fork"), tr("Show the current trial again"));
    QPushButton* m_run = textButton(
        "runFork", tr("Time it (F5)"),
        tr("Build and check this schedule, time it against its parent, and store it"), Qt::Key_F5);
    QPushButton* m_useKnobs =
        textButton("useKnobs", tr("Back to the knobs"),
                   tr("Replace the custom text with what the knobs give; Undo brings it back"));
    QWidget* m_knobPane = nullptr;
    KnobForm* m_knobs = named(new KnobForm, "knobForm");
    CodeEditor* m_editor = named(new CodeEditor(Syntax::Schedule, tr("Schedule")), "schedule");
    ImportedCode* m_imported = new ImportedCode;
    PaneDeck* m_deck = new PaneDeck;
    CodeViews m_views;
    ForkResult* m_result = new ForkResult(m_workbench);
    Refresher m_refresher; ///< Also the context object of connections, so they end with the parts.
};

CodeTab::CodeTab(Workbench& workbench) : m_parts(std::make_unique<Parts>(*this, workbench)) {}

CodeTab::~CodeTab() = default;

void CodeTab::resizeEvent(QResizeEvent* /*event*/) {
    m_parts->arrange();
}

bool CodeTab::releaseEdits() {
    return m_parts->releaseEdits();
}

} // namespace hone::gui
