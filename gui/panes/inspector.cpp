#include "gui/panes/inspector.h"

#include "gui/look.h"
#include "gui/models/library.h"
#include "gui/models/progress.h"
#include "gui/models/text.h"

#include <QFontDatabase>
#include <QHeaderView>
#include <QLabel>
#include <QPlainTextEdit>
#include <QSplitter>
#include <QSyntaxHighlighter>
#include <QTreeWidget>
#include <QVBoxLayout>

namespace hone::gui {
namespace {

class ScheduleHighlighter final : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
    void highlightBlock(const QString& line) override {
        if (line.startsWith('#'))
            setFormat(0, static_cast<int>(line.size()), mutedColour());
        else
            setFormat(0, static_cast<int>(line.section(' ', 0, 0).size()), accentColour);
    }
};

QString factsOf(const TuningRecord& trial, double flops) {
    QStringList lines;
    if (trial.seconds) {
        lines << "Search: " + timeText(*trial.seconds) +
                     (flops > 0 ? ", " + speedText(flops, *trial.seconds) : "");
    }
    if (trial.retimed)
        lines << "Re-timed: " + intervalText(*trial.retimed);
    if (trial.parent)
        lines << QString("Derived from trial %1").arg(*trial.parent);
    if (!trial.note.empty())
        lines << "Note: " + qt(trial.note);
    return lines.join('\n');
}

QWidget* titled(const QString& title, QWidget* content) {
    content->setAccessibleName(title);
    auto* section = new QWidget;
    auto* layout = new QVBoxLayout(section);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->addWidget(headingLabel(1, title));
    layout->addWidget(content);
    return section;
}

} // namespace

Inspector::Inspector(Library& library)
    : m_library(library), m_title(headingLabel(1.25)), m_facts(colouredLabel(mutedColour())),
      m_message(colouredLabel(failureColour)), m_decisions(new QTreeWidget),
      m_schedule(new QPlainTextEdit) {
    constexpr int mostMessageLines = 10;
    m_message->setMaximumHeight(mostMessageLines * fontMetrics().lineSpacing());
    m_decisions->setHeaderLabels({"Knob", "Decision"});
    m_decisions->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    m_decisions->setRootIsDecorated(false);
    m_decisions->setAlternatingRowColors(true);
    m_decisions->setSelectionMode(QAbstractItemView::NoSelection);
    m_schedule->setReadOnly(true);
    m_schedule->setLineWrapMode(QPlainTextEdit::NoWrap);
    QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    fixed.setPointSizeF(font().pointSizeF());
    m_schedule->setFont(fixed);
    new ScheduleHighlighter(m_schedule->document());

    auto* sections = new QSplitter(Qt::Vertical);
    sections->addWidget(titled("Decisions", m_decisions));
    sections->addWidget(titled("Schedule", m_schedule));
    sections->setSizes({400, 600});
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_title);
    layout->addWidget(m_facts);
    layout->addWidget(m_message);
    layout->addWidget(sections, 1);

    connect(&library, &Library::trialChanged, this, &Inspector::showTrial);
    showTrial();
}

void Inspector::showTrial() {
    const TuningRecord none;
    const TuningRecord* inspected = m_library.inspectedTrial();
    const TuningRecord& trial = inspected ? *inspected : none;
    if (inspected) {
        QString title = QString("Trial %1").arg(trial.id);
        if (inspected == m_library.trials().best())
            title += ", the best of this run";
        if (trial.status != TrialStatus::Ok)
            title += ": " + qt(nameOf(trial.status));
        m_title->setText(title);
        setTextOrHide(m_facts, factsOf(trial, m_library.trials().flops()));
    } else {
        m_title->setText("No trial yet");
        setTextOrHide(m_facts, "Click a dot or a row to see what the search decided for it.");
    }
    setTextOrHide(m_message, qt(trial.message));
    showDecisions(trial.trace);
    if (m_schedule->toPlainText() != m_library.schedule())
        m_schedule->setPlainText(m_library.schedule());
}

void Inspector::showDecisions(const std::vector<DecisionRecord>& decisions) {
    if (decisions == m_shownDecisions)
        return;
    m_shownDecisions = decisions;
    m_decisions->clear();
    for (const DecisionRecord& entry : decisions) {
        auto* item = new QTreeWidgetItem(m_decisions, {qt(entry.knob), qt(entry.decision)});
        item->setSizeHint(
            0, {fontMetrics().horizontalAdvance(item->text(0)) + 24, fontMetrics().height() + 6});
        item->setToolTip(1, plainToolTip(item->text(1)));
    }
}

} // namespace hone::gui
