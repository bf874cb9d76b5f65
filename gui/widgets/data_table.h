#pragma once
#include <QTableView>

#include <functional>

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
    /// Leaves the copying of rows to `copy`, for a table too long to be read between two events.
    void setCopier(std::function<void(const std::vector<int>& rows)> copy);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString m_emptyText;
    std::function<void(const std::vector<int>& rows)> m_copy;
};

} // namespace hone::gui
