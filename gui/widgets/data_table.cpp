#include "gui/widgets/data_table.h"

#include "gui/look.h"
#include "gui/models/table_text.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPainter>

#include <numeric>

namespace hone::gui {
namespace {

void copyRows(const QAbstractItemModel& model, const std::vector<int>& rows) {
    QGuiApplication::setOverrideCursor(Qt::WaitCursor);
    QGuiApplication::clipboard()->setText(csvOf(model, rows));
    QGuiApplication::restoreOverrideCursor();
}

} // namespace

DataTable::DataTable(QAbstractItemModel* model, const QString& name) {
    model->setParent(this);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    setModel(model);
    setObjectName(name.toLower());
    setAccessibleName(name);
    setFrameShape(NoFrame);
    setShowGrid(false);
    setWordWrap(false);
    setAlternatingRowColors(true);
    setTabKeyNavigation(false);
    setSelectionBehavior(SelectRows);
    setEditTriggers(NoEditTriggers);
    setHorizontalScrollMode(ScrollPerPixel);
    setIconSize({14, 14});
    styleHeader(horizontalHeader());
    horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);

    setContextMenuPolicy(Qt::ActionsContextMenu);
    QAction* copy = addAction("&Copy as CSV", QKeySequence::Copy, this, &DataTable::copySelected);
    copy->setShortcutContext(Qt::WidgetShortcut);
    addAction("Copy &all rows as CSV", this, &DataTable::copyAll);
}

void DataTable::setEmptyText(const QString& text) {
    if (std::exchange(m_emptyText, text) != text)
        viewport()->update();
}

void DataTable::copySelected() {
    std::vector<int> rows;
    for (const QItemSelectionRange& range : selectionModel()->selection())
        for (int row = range.top(); row <= range.bottom(); ++row)
            rows.push_back(row);
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    if (rows.empty())
        copyAll();
    else
        copyRows(*model(), rows);
}

void DataTable::copyAll() {
    std::vector<int> rows(model()->rowCount());
    std::iota(rows.begin(), rows.end(), 0);
    copyRows(*model(), rows);
}

void DataTable::paintEvent(QPaintEvent* event) {
    QTableView::paintEvent(event);
    if (model()->rowCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(colours().muted);
    painter.drawText(viewport()->rect().adjusted(16, 0, -16, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     m_emptyText);
}

} // namespace hone::gui
