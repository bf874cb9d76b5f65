#include "gui/panes/diff_view.h"

#include "engine/backend/backend.h"
#include "engine/library/queries.h"
#include "gui/figures/text_diff.h"
#include "gui/panes/knob_tips.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/code_editor.h"

#include <QAction>
#include <QGridLayout>
#include <QScrollBar>
#include <QToolButton>

namespace hone::gui {

DiffView::DiffView(TimingJobs& timingJobs) : m_jobs(timingJobs) {
    auto* page = new QWidget;
    auto* grid = new QGridLayout(page);
    grid->setContentsMargins({});
    grid->setSpacing(4);
    for (int column = 0; column < 2; ++column) {
        Side& side = m_sides[column];
        side.name =
            named(unwrapped(headingLabel(1)), column == 0 ? "diffFirstName" : "diffSecondName");
        side.editor =
            new CodeEditor(Syntax::Plain, column == 0 ? tr("The baseline's listing")
                                                      : tr("The current trial's listing"));
        side.editor->setObjectName(column == 0 ? "diffFirst" : "diffSecond");
        explainListing(side.editor, [&side] { return side.trial.get(); });
        // With a bar on one side only, the two would show different numbers of rows.
        side.editor->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
        grid->addWidget(side.name, 0, column);
        grid->addWidget(side.editor, 1, column);
        grid->setColumnStretch(column, 1);
    }
    grid->addLayout(makeControls(), 2, 0, 1, 2);
    m_pages->addWidget(m_message);
    m_pages->addWidget(page);
    scrollTogether();
    connect(&m_jobs, &ListingJobs::failed, this, [this](const QString& message) {
        showMessage(message);
        m_kind = nullptr;
    });
}

QLayout* DiffView::makeControls() {
    auto* row = new QHBoxLayout;
    for (const int direction : {-1, 1}) {
        auto* action = new QAction(direction < 0 ? tr("↑ Previous") : tr("↓ Next"), this);
        action->setObjectName(direction < 0 ? "previousDifference" : "nextDifference");
        action->setShortcut(Qt::ALT | (direction < 0 ? Qt::Key_Up : Qt::Key_Down));
        const QString name = direction < 0 ? tr("Previous difference") : tr("Next difference");
        action->setToolTip(QString("%1 (%2)").arg(name, action->shortcut().toString()));
        connect(action, &QAction::triggered, this, [this, direction] { move(direction); });
        addAction(action);
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setAccessibleName(name);
        row->addWidget(button);
    }
    m_ignoreNumbering->setChecked(true);
    m_ignoreNumbering->setToolTip(tr(
        "Count lines as alike if only their registers, values or labels are numbered otherwise"));
    connect(m_ignoreNumbering, &QCheckBox::toggled, this, &DiffView::request);
    row->addWidget(m_position, 1);
    row->addWidget(m_ignoreNumbering);
    return row;
}

void DiffView::scrollTogether() {
    for (const auto bar : {&CodeEditor::verticalScrollBar, &CodeEditor::horizontalScrollBar}) {
        for (int from = 0; from < 2; ++from) {
            QScrollBar* other = (m_sides[1 - from].editor->*bar)();
            connect((m_sides[from].editor->*bar)(), &QScrollBar::valueChanged, this,
                    [this, other](int value) {
                        // The narrower side stops early, and must not pull the wider one back.
                        if (std::exchange(m_scrolling, true))
                            return;
                        other->setValue(value);
                        m_scrolling = false;
                    });
        }
    }
}

void DiffView::compare(const std::shared_ptr<const LoadedTrial>& first,
                       const std::shared_ptr<const LoadedTrial>& second, const ListingKind& kind) {
    if (m_kind == &kind && m_sides[0].trial->record.id == first->record.id &&
        m_sides[1].trial->record.id == second->record.id)
        return;
    m_sides[0].trial = first;
    m_sides[1].trial = second;
    m_kind = &kind;
    showMessage(kind.compiles ? tr("Compiling both trials, as soon as nothing is being timed…")
                              : QString());
    request();
}

void DiffView::forget() {
    m_kind = nullptr;
    m_jobs.cancel();
}

void DiffView::request() {
    for (const Side& side : m_sides) {
        if (!side.trial->replayed) {
            m_jobs.cancel();
            showMessage(side.trial->whyNotReplayed);
            return;
        }
    }
    const auto print = [level = m_kind->name](const Trial& trial) {
        return qt(listingKindNamed(level, trial.target).print(trial.trace, trial.target));
    };
    // Only compiled listings have generated numbers in their names.
    const Syntax numbered =
        m_kind->compiles && m_ignoreNumbering->isChecked() ? listingSyntax() : Syntax::Plain;
    m_jobs.request(
        m_kind->compiles,
        [a = m_sides[0].trial->replayed, b = m_sides[1].trial->replayed, print, numbered] {
            return diffTexts(print(*a), print(*b), numbered);
        },
        [this](const TextDiff& diff) { present(diff); });
}

Syntax DiffView::listingSyntax() const {
    return syntaxOfListing(listingKindNamed(m_kind->name, m_sides[1].trial->replayed->target).name);
}

void DiffView::present(const TextDiff& diff) {
    const Syntax syntax = listingSyntax();
    m_ignoreNumbering->setVisible(m_kind->compiles);
    m_pages->setCurrentIndex(1);
    for (int column = 0; column < 2; ++column) {
        const Side& side = m_sides[column];
        const TextDiff::Side& text = column == 0 ? diff.first : diff.second;
        const QString name = column == 0 ? tr("Baseline #%1  (−%2)") : tr("Current #%1  (+%2)");
        side.name->setText(name.arg(side.trial->record.id).arg(text.changedLines));
        side.name->setToolTip(plainToolTip(qt(describe(side.trial->workload)) + '\n' +
                                           qt(side.trial->target.description)));
        side.editor->setSyntax(syntax);
        side.editor->showListing(text.text, 1, text.marks);
    }
    m_differences = diff.differences;
    for (QAction* action : actions())
        action->setEnabled(!m_differences.empty());
    m_position->setText(m_differences.empty() ? tr("No differences")
                                              : countText(std::ssize(m_differences), "difference"));
    if (!m_differences.empty()) {
        for (const Side& side : m_sides)
            side.editor->revealLine(m_differences.front());
    }
}

void DiffView::showMessage(const QString& message) {
    m_message->setText(message);
    m_pages->setCurrentIndex(0);
    m_differences.clear();
}

void DiffView::move(int direction) {
    if (m_differences.empty())
        return;
    const int line = m_sides[m_sides[1].editor->hasFocus() ? 1 : 0].editor->cursorLine();
    const auto next = direction > 0 ? std::ranges::upper_bound(m_differences, line)
                                    : std::ranges::lower_bound(m_differences, line);
    const int count = countOf(m_differences);
    const int index =
        (static_cast<int>(next - m_differences.begin()) + (direction > 0 ? 0 : count - 1)) % count;
    for (const Side& side : m_sides) {
        side.editor->revealLine(m_differences[index]);
        side.editor->setCursorLine(m_differences[index]);
    }
    m_position->setText(tr("Difference %1 of %2").arg(index + 1).arg(count));
}

} // namespace hone::gui
