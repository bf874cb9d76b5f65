#include "gui/widgets/place_table_view.h"

#include "gui/widgets/data_table.h"
#include "gui/widgets/layouts.h"

#include <QHeaderView>

namespace hone::gui {

PlaceTableView::PlaceTableView(const QString& name) : m_table(new DataTable(m_model, name)) {
    setLayout(vbox({m_table}));
    m_table->setItemDelegateForColumn(0, new ShareDelegate(this));
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_table->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_table->horizontalHeader()->setResizeContentsPrecision(50);
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) {
                if (index.isValid())
                    emit picked(m_model->rows()[index.row()].place);
            });
    connect(m_table, &QAbstractItemView::activated, this,
            [this](const QModelIndex& index) { emit opened(m_model->rows()[index.row()].place); });
}

void PlaceTableView::setTable(PlaceTable table) {
    constexpr int mostRowsNeeded = 8;
    m_model->setTable(std::move(table));
    QHeaderView* header = m_table->horizontalHeader();
    header->setSectionResizeMode(QHeaderView::Fixed);
    m_table->resizeColumnsToContents();
    header->resizeSection(0, 12 * fontMetrics().horizontalAdvance('0'));
    header->setSectionResizeMode(1, QHeaderView::Stretch);
    const auto heightOf = [&](int rows) {
        return header->sizeHint().height() + rows * m_table->verticalHeader()->defaultSectionSize();
    };
    setMinimumHeight(heightOf(std::min(m_model->rowCount(), mostRowsNeeded)));
    setMaximumHeight(heightOf(m_model->rowCount()));
}

void PlaceTableView::mark(int stage) {
    const QSignalBlocker quiet(this);
    m_table->clearSelection();
    for (int row = 0; row < m_model->rowCount(); ++row)
        if (stage >= 0 && m_model->rows()[row].place.stage == stage)
            m_table->selectRow(row);
}

} // namespace hone::gui
