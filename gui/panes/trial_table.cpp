#include "gui/panes/trial_table.h"

#include "gui/look.h"
#include "gui/models/library.h"

#include <QHeaderView>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace hone::gui {
namespace {

class RoomyDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                                 const QModelIndex& index) const override {
        return QStyledItemDelegate::sizeHint(option, index) + QSize(0, 6);
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        // The padding of the headings, which leave room for the sort arrow.
        option->text = ' ' + option->text + u'\u2003';
    }
};

} // namespace

TrialTable::TrialTable(Library& library) : m_library(library) {
    setAccessibleName("Trials");
    m_sorted.setSourceModel(&library.trials());
    m_sorted.setSortRole(TrialTableModel::sortRole);
    setModel(&m_sorted);
    setItemDelegate(new RoomyDelegate(this));
    setFrameShape(NoFrame);
    styleHeader(header());
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setAlternatingRowColors(true);
    setAllColumnsShowFocus(true);
    sortByColumn(TrialTableModel::Id, Qt::AscendingOrder);
    setSortingEnabled(true);
    sizeColumns();
    keepScrollPosition();

    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        const QModelIndexList rows = selectionModel()->selectedRows(TrialTableModel::Id);
        m_library.selectTrial(rows.empty() ? 0
                                           : rows[0].data(TrialTableModel::sortRole).toLongLong());
    });
    connect(&library, &Library::trialChanged, this, &TrialTable::showSelection);
    connect(&m_sorted, &QAbstractItemModel::modelReset, this, [this] {
        setColumnHidden(TrialTableModel::Throughput,
                        m_library.currentRun() && m_library.trials().flops() == 0);
    });
}

void TrialTable::sizeColumns() {
    for (int column = 0; column < TrialTableModel::Decisions; ++column) {
        const char* widest = column == TrialTableModel::Status ? "wrong output" : "★ 00000";
        setColumnWidth(column, std::max(header()->sectionSizeHint(column),
                                        fontMetrics().horizontalAdvance(widest) + 26));
    }
}

void TrialTable::keepScrollPosition() {
    connect(&m_library.trials(), &QAbstractItemModel::rowsAboutToBeInserted, this, [this] {
        const int top = verticalScrollBar()->value();
        m_topRow = top > 0 ? m_sorted.index(top, 0) : QModelIndex();
    });
    connect(&m_library.trials(), &QAbstractItemModel::rowsInserted, this, [this] {
        if (!m_topRow.isValid())
            return;
        executeDelayedItemsLayout();
        verticalScrollBar()->setValue(m_topRow.row());
    });
}

void TrialTable::showSelection() {
    const TrialTableModel& trials = m_library.trials();
    const QModelIndex wanted =
        m_sorted.mapFromSource(trials.index(trials.rowOf(m_library.selectedTrial()), 0));
    if (!wanted.isValid())
        clearSelection();
    else if (!selectionModel()->isSelected(wanted))
        setCurrentIndex(wanted);
}

} // namespace hone::gui
