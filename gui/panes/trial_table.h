#pragma once
#include <QSortFilterProxyModel>
#include <QTreeView>

namespace hone::gui {

class Library;

/// The current run's trials, sortable, with the library's selection. The rows in view stay put
/// when others arrive.
class TrialTable final : public QTreeView {
    Q_OBJECT
public:
    explicit TrialTable(Library& library);

private:
    void sizeColumns();
    void keepScrollPosition();
    void showSelection();

    Library& m_library;
    QSortFilterProxyModel m_sorted;
    QPersistentModelIndex m_topRow;
};

} // namespace hone::gui
