#pragma once
#include <QTableView>

namespace hone::gui {

/// A table of whole rows that copies as CSV, and says something helpful while it is empty.
class DataTable final : public QTableView {
    Q_OBJECT
public:
    DataTable(QAbstractItemModel* model, const QString& name);

    void setEmptyText(const QString& text);
    /// Puts the selected rows, or all, on the clipboard.
    void copySelected();
    void copyAll();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString m_emptyText;
};

} // namespace hone::gui
