#include "gui/models/run_list_model.h"

#include "engine/support/arithmetic.h"
#include "gui/models/text.h"

#include <QDateTime>
#include <QLocale>

#include <algorithm>
#include <span>

namespace hone::gui {
namespace {

RecordId idOf(const RunEntry& entry) {
    return entry.summary.run.id;
}

QString detailsOf(const RunEntry& entry) {
    const RunSummary& summary = entry.summary;
    QStringList parts{QString("Run %1").arg(summary.run.id)};
    if (summary.run.state != RunState::Finished)
        parts << qt(nameOf(summary.run.state));
    if (summary.run.state != RunState::Running) {
        if (summary.bestSeconds)
            parts << speedText(entry.workload.flops, *summary.bestSeconds);
        parts << trialCountText(summary.trials);
    }
    return parts.join(" · ");
}

} // namespace

int RunListModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : countOf(m_entries);
}

QVariant RunListModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const RunEntry& entry = m_entries[index.row()];
    switch (role) {
    case Qt::DisplayRole:
        return qt(describe(entry.workload));
    case Qt::ToolTipRole: {
        const QDateTime start = QDateTime::fromSecsSinceEpoch(entry.summary.run.startTime);
        return plainToolTip(qt(describe(entry.workload) + '\n' + entry.target.description + '\n') +
                            QLocale().toString(start, QLocale::ShortFormat));
    }
    case IdRole:
        return qint64{idOf(entry)};
    case DetailsRole:
        return detailsOf(entry);
    default:
        return {};
    }
}

void RunListModel::setEntries(std::vector<RunEntry> entries) {
    const int added = countOf(entries) - countOf(m_entries);
    if (added < 0 ||
        !std::ranges::equal(std::span(entries).subspan(added), m_entries, {}, idOf, idOf)) {
        beginResetModel();
        m_entries = std::move(entries);
        endResetModel();
        return;
    }
    if (added > 0)
        beginInsertRows({}, 0, added - 1);
    m_entries = std::move(entries);
    if (added > 0)
        endInsertRows();
    if (added < rowCount())
        emit dataChanged(index(added), index(rowCount() - 1));
}

QModelIndex RunListModel::indexOf(RecordId run) const {
    return index(static_cast<int>(std::ranges::find(m_entries, run, idOf) - m_entries.begin()));
}

} // namespace hone::gui
