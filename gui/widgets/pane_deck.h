#pragma once
#include <QWidget>

#include <array>

class QLabel;
class QSplitter;
class QTabWidget;

namespace hone::gui {

/// Panes in up to three columns of up to two cells, with movable borders. The panes of one cell are
/// its tabs, and a tab's text is its pane's window title.
class PaneDeck final : public QWidget {
    Q_OBJECT
public:
    struct Cell {
        QWidgetList panes;
        int share = 1; ///< Of its column's height.
    };
    struct Column {
        std::vector<Cell> cells;
        int share = 1; ///< Of the width.
    };

    PaneDeck();

    /// Hides the panes that are left out. The one with the focus keeps it, and stays in front.
    void arrange(const std::vector<Column>& columns);
    void bringToFront(QWidget* pane);
    /// A few words beside the tabs, while `pane` is in front.
    void setCaption(QWidget* pane, const QString& caption);

private:
    static constexpr int mostColumns = 3;
    static constexpr int mostCells = 2;

    void showCaptions();

    QSplitter* m_columns;
    std::array<std::array<QTabWidget*, mostCells>, mostColumns> m_cells{};
    QHash<QWidget*, QString> m_captions;
};

} // namespace hone::gui
