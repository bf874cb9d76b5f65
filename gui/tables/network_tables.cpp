#include "gui/tables/network_tables.h"

#include "gui/text.h"
#include "gui/theme.h"

namespace hone::gui {
namespace {

constexpr std::size_t mostNodesListed = 12;

QVariant taskFigure(const NetworkRow& row, int column) {
    const auto known = [](std::optional<double> figure) {
        return figure ? QVariant(*figure) : QVariant();
    };
    // In the order of NetworkTaskModel::Column.
    return QVariantList{row.name,           row.operators,    row.shape,  row.count,
                        known(row.seconds), known(row.share), row.trials, known(row.gain)}
        .at(column);
}

QString taskCell(const NetworkRow& row, int column) {
    const QVariant figure = taskFigure(row, column);
    if (!figure.isValid())
        return "–";
    if (column == NetworkTaskModel::Time)
        return timeText(figure.toDouble());
    if (column == NetworkTaskModel::Gain)
        return figure.toDouble() > 0 ? speedupText(1 - figure.toDouble()) : "none";
    if (column == NetworkTaskModel::Share)
        return QString("%1%").arg(100 * figure.toDouble(), 0, 'f', 1);
    return figure.toString();
}

QString taskTip(const NetworkRow& row, int column) {
    if (column == NetworkTaskModel::Time && row.seconds)
        return speedText(row.flops, *row.seconds);
    return QStringList{row.name + ": " + row.operators, row.shape, "", row.nodes}.join('\n');
}

} // namespace

NetworkTaskModel::NetworkTaskModel()
    : RowModel(
          {{"Task"},
           {"Operators"},
           {"Shape"},
           {"Count", Qt::AlignRight},
           {"Best time", Qt::AlignRight, {}, "Best time (s)"},
           {"Share", Qt::AlignRight, "Count times best time, as a share of the estimated total"},
           {"Trials", Qt::AlignRight},
           {"Gain", Qt::AlignRight,
            QString("How much faster its latest %1 trials made it").arg(recentTrials)}}) {}

void NetworkTaskModel::setRows(std::vector<NetworkRow> rows) {
    if (rows == m_rows)
        return;
    if (std::ranges::equal(rows, m_rows, {}, &NetworkRow::run, &NetworkRow::run)) {
        m_rows = std::move(rows);
        emit dataChanged(index(0, 0), index(rowCount() - 1, ColumnCount - 1));
    } else {
        reset(std::move(rows));
    }
}

QVariant NetworkTaskModel::cell(const NetworkRow& row, int column, int role) const {
    switch (role) {
    case Qt::DisplayRole:
        return taskCell(row, column);
    case rawRole:
        return taskFigure(row, column);
    case Qt::ToolTipRole:
        return plainToolTip(taskTip(row, column));
    default:
        return {};
    }
}

UncoveredModel::UncoveredModel()
    : RowModel({{"Not covered"}, {"Nodes", Qt::AlignRight}, {"Reason"}}) {}

QVariant UncoveredModel::cell(const SkippedGroup& row, int column, int role) const {
    if (role == Qt::ForegroundRole && row.free)
        return colours().muted;
    if (role == Qt::ToolTipRole) {
        QStringList lines{qt(row.op + ": " + row.reason), ""};
        for (std::size_t at = 0; at < std::min(row.nodes.size(), mostNodesListed + 1); ++at)
            lines << (at < mostNodesListed ? qt(row.nodes[at]) : "…");
        return plainToolTip(lines.join('\n'));
    }
    if (role != Qt::DisplayRole)
        return {};
    if (column == Nodes)
        return countOf(row.nodes);
    return qt(column == Operator ? row.op : row.reason);
}

} // namespace hone::gui
