#include "gui/tables/library_run.h"

#include "gui/tables/library_model.h"
#include "gui/text.h"

#include <QDateTime>

namespace hone::gui {
namespace {

QString resultText(double flops, std::optional<double> seconds) {
    return seconds ? speedText(flops, *seconds) : QString();
}

/// What has become of a run's result: in a few words if it has changed, and in a line.
std::pair<QString, QString> describeResult(const FinalResult& result,
                                           const LibraryRun::Facts& facts) {
    QStringList sentences{"Its result when it ended: " + timeText(result.time.seconds) + '.',
                          result.howItMoved()};
    QString change =
        sentences.back().isEmpty() ? "" : "now " + resultText(facts.flops, result.secondsNow);
    if (facts.taskBest && facts.taskBest != result.trial) {
        change = "no longer best";
        sentences << QString("The workload's best is now #%1, at %2.")
                         .arg(*facts.taskBest)
                         .arg(timeText(facts.taskSeconds.value_or(0)));
    }
    return {change, sentences.join(' ').simplified() + '\n'};
}

} // namespace

void LibraryRun::show(Facts facts) {
    if (facts == m_facts)
        return;
    m_facts = std::move(facts);
    // Nobody shows texts that have not been read.
    if (!std::exchange(m_texts, {}).isEmpty())
        emitDataChanged();
}

QVariant LibraryRun::data(int role) const {
    switch (role) {
    case LibraryModel::RunRole:
    case LibraryModel::NewestRunRole:
        return qint64{m_facts.run.id};
    case LibraryModel::MarksRole:
        return m_facts.marks;
    case Qt::DisplayRole:
    case Qt::ToolTipRole:
    case Qt::AccessibleDescriptionRole:
    case LibraryModel::DetailsRole:
    case LibraryModel::ResultRole:
    case LibraryModel::SearchRole:
        if (m_texts.isEmpty())
            describe();
        return m_texts.value(role);
    default:
        return QStandardItem::data(role);
    }
}

void LibraryRun::describe() const {
    const RunRecord& run = m_facts.run;
    const RunAnnotation& said = run.annotation;
    const bool isSearch = m_facts.purpose.isEmpty();
    const QString title = isSearch || !said.name.empty() ? titleOf(run) : m_facts.purpose;
    const QString method = qt(methodOf(run));
    const QString counts = trialCountText(m_facts.trials);
    const QString speed = resultText(m_facts.flops, m_facts.result ? m_facts.result->time.seconds
                                                                   : m_facts.bestSeconds);
    const auto [change, outcome] =
        m_facts.result ? describeResult(*m_facts.result, m_facts) : std::pair<QString, QString>();
    // A nested run has little room, so its speed leaves the first line to its name.
    QStringList details{run.state == RunState::Finished ? "" : m_facts.state,
                        !isSearch                   ? speed
                        : m_facts.machine.isEmpty() ? method
                                                    : "",
                        counts, m_facts.machine, change};
    details.removeAll(QString());
    const QString began = QDateTime::fromSecsSinceEpoch(run.startTime).toString("yyyy-MM-dd HH:mm");
    const QString tip = QString("%1\nRun %2, begun %3\n%4\n%5")
                            .arg(m_facts.purpose, QString::number(run.id), began,
                                 details.join(", "), outcome + qt(said.note))
                            .trimmed();
    m_texts = {{Qt::DisplayRole, title},
               {Qt::ToolTipRole, plainToolTip(tip)},
               {Qt::AccessibleDescriptionRole, said.starred ? "Starred. " + tip : tip},
               {LibraryModel::DetailsRole, details.join(" · ")},
               {LibraryModel::ResultRole, !isSearch        ? ""
                                          : m_facts.result ? "result " + speed
                                                           : speed},
               {LibraryModel::SearchRole, QStringList{m_facts.words, title, tip, m_facts.state,
                                                      method, said.starred ? "starred" : ""}
                                              .join(' ')}};
}

} // namespace hone::gui
