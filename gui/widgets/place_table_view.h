#pragma once
#include "gui/tables/profile_tables.h"

#include <QWidget>

namespace hone::gui {

class DataTable;

/// A PlaceTable with a bar for each share. It is as tall as its rows, and scrolls if they are many.
class PlaceTableView final : public QWidget {
    Q_OBJECT
public:
    explicit PlaceTableView(const QString& name);

    void setTable(PlaceTable table);
    /// Selects the row of that stage, or none, without a signal.
    void mark(int stage);

signals:
    /// The user has selected a row; or has double-clicked it, or pressed Return on it.
    void picked(hone::CodePlace place);
    void opened(hone::CodePlace place);

private:
    PlaceTableModel* m_model = new PlaceTableModel;
    DataTable* m_table;
};

} // namespace hone::gui
