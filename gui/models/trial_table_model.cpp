#include "gui/models/trial_table_model.h"

#include "engine/search/queries.h"
#include "engine/support/units.h"
#include "gui/models/text.h"

#include <algorithm>
#include <array>
#include <limits>

namespace hone::gui {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

struct Heading {
    const char* title;
    const char* meaning;
};

constexpr std::array<Heading, TrialTableModel::ColumnCount> headings{{
    {"Trial", "Its number in the database; a star marks the best of the run"},
    {"Time", "Of one call, as the search ranked it"},
    {"GFLOP/s", "The workload's operations as written, divided by that time"},
    {"Re-timed", "The leaders are timed again, side by side, when a run ends"},
    {"Status", "Whether it was built, ran and gave the right output"},
    {"Decisions", "One for each knob"},
}};

QVariant alignmentOf(int column) {
    return (Qt::AlignVCenter | (column < TrialTableModel::Status ? Qt::AlignRight : Qt::AlignLeft))
        .toInt();
}

double secondsOf(const TuningRecord& trial) {
    return trial.seconds.value_or(never);
}

QString decisionsOf(const TuningRecord& trial, bool withKnobs) {
    QStringList parts;
    for (const DecisionRecord& entry : trial.trace)
        parts << qt(withKnobs ? entry.knob + " = " + entry.decision : entry.decision);
    return parts.join(withKnobs ? "\n" : " · ");
}

} // namespace

int TrialTableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : countOf(m_trials);
}

int TrialTableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QString TrialTableModel::textOf(const TuningRecord& trial, int column) const {
    switch (column) {
    case Id:
        return (trial.id == m_best ? "★ " : "") + QString::number(trial.id);
    case Time:
        return trial.seconds ? timeText(*trial.seconds) : "";
    case Throughput:
        return trial.seconds && m_flops > 0 ? qt(formatFigure(gigaflops(m_flops, *trial.seconds)))
                                            : "";
    case Retimed:
        return trial.retimed ? timeText(trial.retimed->seconds) : "";
    case Status:
        return qt(nameOf(trial.status));
    default:
        return decisionsOf(trial, false);
    }
}

QVariant TrialTableModel::sortKeyOf(const TuningRecord& trial, int column) const {
    switch (column) {
    case Id:
        return qint64{trial.id};
    case Time:
        return secondsOf(trial);
    case Throughput:
        return m_flops / secondsOf(trial);
    case Retimed:
        // The other trials follow the re-timed ones, by their own times.
        return trial.retimed ? -1 / trial.retimed->seconds : secondsOf(trial);
    default:
        return textOf(trial, column);
    }
}

QVariant TrialTableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid())
        return {};
    const TuningRecord& trial = m_trials[index.row()];
    switch (role) {
    case Qt::DisplayRole:
        return textOf(trial, index.column());
    case Qt::TextAlignmentRole:
        return alignmentOf(index.column());
    case Qt::ToolTipRole:
        return plainToolTip(index.column() == Decisions ? decisionsOf(trial, true)
                                                        : qt(trial.message));
    case sortRole:
        return sortKeyOf(trial, index.column());
    default:
        return {};
    }
}

QVariant TrialTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= ColumnCount)
        return {};
    switch (role) {
    case Qt::DisplayRole:
        return headings[section].title;
    case Qt::ToolTipRole:
        return headings[section].meaning;
    case Qt::TextAlignmentRole:
        return alignmentOf(section);
    default:
        return {};
    }
}

void TrialTableModel::reset(double flops) {
    beginResetModel();
    m_trials.clear();
    m_flops = flops;
    m_best = 0;
    endResetModel();
}

void TrialTableModel::merge(const std::vector<TuningRecord>& batch,
                            std::optional<RecordId> winner) {
    const RecordId latest = m_trials.empty() ? 0 : m_trials.back().id;
    const auto firstNew = std::ranges::upper_bound(batch, latest, {}, &TuningRecord::id);
    for (auto known = batch.begin(); known != firstNew; ++known) {
        if (const int row = rowOf(known->id); row >= 0 && m_trials[row] != *known) {
            m_trials[row] = *known;
            announceChange(row);
        }
    }
    if (firstNew != batch.end()) {
        beginInsertRows({}, rowCount(), rowCount() + static_cast<int>(batch.end() - firstNew) - 1);
        m_trials.insert(m_trials.end(), firstNew, batch.end());
        endInsertRows();
    }
    const auto fastest = std::ranges::min_element(m_trials, {}, secondsOf);
    setBest(winner.value_or(fastest != m_trials.end() && fastest->seconds ? fastest->id : 0));
}

void TrialTableModel::setBest(RecordId trial) {
    if (trial == m_best)
        return;
    announceChange(rowOf(std::exchange(m_best, trial)));
    announceChange(rowOf(trial));
}

void TrialTableModel::announceChange(int row) {
    if (row >= 0)
        emit dataChanged(index(row, 0), index(row, ColumnCount - 1));
}

int TrialTableModel::failedCount() const {
    return countOf(m_trials) -
           static_cast<int>(std::ranges::count(m_trials, TrialStatus::Ok, &TuningRecord::status));
}

int TrialTableModel::rowOf(RecordId trial) const {
    const auto found = std::ranges::lower_bound(m_trials, trial, {}, &TuningRecord::id);
    return found != m_trials.end() && found->id == trial
               ? static_cast<int>(found - m_trials.begin())
               : -1;
}

const TuningRecord* TrialTableModel::find(RecordId trial) const {
    const int row = rowOf(trial);
    return row < 0 ? nullptr : &m_trials[row];
}

} // namespace hone::gui
