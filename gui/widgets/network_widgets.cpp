#include "gui/widgets/network_widgets.h"

#include "gui/tables/table_text.h"

#include <QHeaderView>
#include <QSortFilterProxyModel>

namespace hone::gui {

DataTable* taskTable(NetworkTaskModel* model, const QString& name) {
    auto* sorted = new QSortFilterProxyModel;
    model->setParent(sorted);
    sorted->setSourceModel(model);
    sorted->setSortRole(rawRole);
    auto* table = new DataTable(sorted, name);
    table->setSelectionMode(QAbstractItemView::SingleSelection);
    QHeaderView* header = table->horizontalHeader();
    header->setSortIndicator(-1, Qt::AscendingOrder);
    header->setSortIndicatorClearable(true);
    table->setSortingEnabled(true);
    // Numeric columns have fixed widths, and the shape takes what is left.
    const int digit = table->fontMetrics().horizontalAdvance('0');
    for (int column = NetworkTaskModel::Count; column < NetworkTaskModel::ColumnCount; ++column)
        header->resizeSection(column, (column == NetworkTaskModel::Time ? 10 : 7) * digit);
    header->resizeSection(NetworkTaskModel::Gain, 12 * digit);
    header->setSectionResizeMode(NetworkTaskModel::Task, QHeaderView::ResizeToContents);
    QObject::connect(sorted, &QAbstractItemModel::modelReset, table, [table, digit] {
        constexpr int column = NetworkTaskModel::Operators;
        table->resizeColumnToContents(column);
        table->setColumnWidth(column, std::min(table->columnWidth(column), 26 * digit));
    });
    header->setSectionResizeMode(NetworkTaskModel::Shape, QHeaderView::Stretch);
    return table;
}

DataTable* uncoveredTable(UncoveredModel* model) {
    auto* table = new DataTable(model, "Uncovered");
    table->setEmptyText("The tasks cover every node.");
    table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table->horizontalHeader()->setStretchLastSection(true);
    return table;
}

} // namespace hone::gui
