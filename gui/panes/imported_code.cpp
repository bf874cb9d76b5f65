#include "gui/panes/imported_code.h"

#include "engine/library/knob_guide.h"
#include "gui/state/run_reader.h"
#include "gui/text.h"
#include "gui/widgets/layouts.h"
#include "gui/widgets/pane_deck.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace hone::gui {
namespace {

QString importedWorkloadText(const WorkloadRecord& workload) {
    if (!workload.canonicalText.empty())
        return "# TVM's module, in Hone's language. Retune searches for it here.\n" +
               qt(workload.canonicalText);
    QString text = qt(workload.name) + '\n';
    for (const ParameterRecord& parameter : workload.parameters)
        text += QString("  %1 = %2\n").arg(qt(parameter.name), qt(parameter.value));
    // The source is the log's key for the workload, or else why its module has no translation.
    const QString source = qt(workload.source);
    return text +
           (source.startsWith('[')
                ? "\n# The log has only this key. Retune looks for a built-in like it.\n"
                : "\n# Hone cannot translate TVM's module, because\n# ") +
           source;
}

QString importedDecisionsText(const LoadedTrial& trial) {
    const KnobGuide guide(trial.target);
    QStringList paragraphs;
    for (const DecisionRecord& decision : trial.record.trace)
        paragraphs << QString("%1 = %2\n# %3")
                          .arg(qt(decision.knob), qt(decision.decision),
                               qt(guide.decision(decision.knob, decision.decision)));
    return paragraphs.isEmpty() ? "# This record decides nothing." : paragraphs.join('\n');
}

/// The transform steps in a line of Ansor's log, one a line.
QString ansorStepsText(const std::string& record) {
    QString text;
    const QJsonDocument line = QJsonDocument::fromJson(QByteArray::fromStdString(record));
    for (const QJsonValue step : line["i"][1][1].toArray())
        text +=
            QJsonDocument(step.toArray()).toJson(QJsonDocument::Compact).replace(",", ", ") + '\n';
    return text;
}

} // namespace

ImportedCode::ImportedCode() : m_deck(new PaneDeck) {
    setLayout(vbox({hbox({m_title, {m_state, 1}}), {m_deck, 1}}, styleGaps));
    for (CodeEditor* editor : {m_workload, m_decisions, m_steps}) {
        editor->setParent(this);
        editor->hide();
        editor->setWindowTitle(editor->accessibleName());
        editor->setLineWrapMode(CodeEditor::WidgetWidth);
    }
}

void ImportedCode::setTrial(const LoadedTrial& trial) {
    const std::optional<double> seconds = reportedSeconds(trial.record);
    m_title->setText(tr("Trial #%1").arg(trial.record.id));
    m_state->setText(tr("%1  ·  as %2 logged it")
                         .arg(seconds ? timeText(*seconds) : qt(nameOf(trial.record.status)),
                              qt(originOf(trial.workload).title)));
    const QString steps = ansorStepsText(trial.record.original);
    m_workload->showListing(importedWorkloadText(trial.workload));
    m_decisions->showListing(importedDecisionsText(trial));
    m_steps->showListing(steps);
    m_deck->arrange(
        {{{{{m_workload}, 2},
           {steps.isEmpty() ? QWidgetList() : QWidgetList{m_steps}, steps.isEmpty() ? 0 : 3}}},
         {{{{m_decisions}}}}});
}

} // namespace hone::gui
