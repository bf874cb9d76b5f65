#include "gui/widgets/pane_deck.h"

#include "gui/look.h"
#include "gui/widgets/layouts.h"

#include <QApplication>
#include <QTabBar>
#include <QTabWidget>

namespace hone::gui {

PaneDeck::PaneDeck() : m_columns(new QSplitter) {
    setLayout(vbox({m_columns}));
    setStyleSheet("QTabBar::tab { padding: 3px 8px; } QTabWidget::pane { border: none; top: 0; }");
    for (auto& cells : m_cells) {
        auto* column = new QSplitter(Qt::Vertical);
        m_columns->addWidget(column);
        for (QTabWidget*& cell : cells) {
            cell = new QTabWidget;
            cell->tabBar()->setAccessibleName(tr("Panes"));
            cell->setUsesScrollButtons(false);
            QLabel* caption = unwrapped(colouredLabel(&Colours::muted));
            caption->setContentsMargins(0, 0, 2, 4);
            cell->setCornerWidget(caption);
            column->addWidget(cell);
            connect(cell, &QTabWidget::currentChanged, this, &PaneDeck::showCaptions);
        }
    }
}

void PaneDeck::arrange(const std::vector<Column>& columns) {
    constexpr int pixelsPerShare = 1000; // More than there is room for, so all shrink alike.
    QWidget* focused = isAncestorOf(QApplication::focusWidget()) ? focusWidget() : nullptr;
    for (const auto& cells : m_cells) {
        for (QTabWidget* cell : cells) {
            for (int tab = 0; tab < cell->count(); ++tab)
                cell->widget(tab)->hide();
            cell->clear();
        }
    }
    QList<int> widths;
    for (std::size_t x = 0; x < mostColumns; ++x) {
        const Column column = x < columns.size() ? columns[x] : Column{.share = 0};
        QList<int> heights;
        for (std::size_t y = 0; y < mostCells; ++y) {
            const Cell cell = y < column.cells.size() ? column.cells[y] : Cell{.share = 0};
            for (QWidget* pane : cell.panes) {
                m_cells[x][y]->addTab(pane, pane->windowTitle());
                if (pane == focused || pane->isAncestorOf(focused))
                    m_cells[x][y]->setCurrentWidget(pane);
            }
            m_cells[x][y]->setVisible(cell.share > 0);
            // A bar with one tab is only a heading.
            m_cells[x][y]->tabBar()->setFocusPolicy(cell.panes.size() > 1 ? Qt::TabFocus
                                                                          : Qt::NoFocus);
            heights << cell.share * pixelsPerShare;
        }
        auto* splitter = static_cast<QSplitter*>(m_columns->widget(static_cast<int>(x)));
        splitter->setVisible(column.share > 0);
        splitter->setSizes(heights);
        widths << column.share * pixelsPerShare;
    }
    m_columns->setSizes(widths);
    if (focused && focused->isVisible())
        focused->setFocus();
}

void PaneDeck::bringToFront(QWidget* pane) {
    for (const auto& cells : m_cells) {
        for (QTabWidget* cell : cells)
            cell->setCurrentIndex(cell->indexOf(pane) < 0 ? cell->currentIndex()
                                                          : cell->indexOf(pane));
    }
}

void PaneDeck::setCaption(QWidget* pane, const QString& caption) {
    m_captions[pane] = caption;
    showCaptions();
}

void PaneDeck::showCaptions() {
    for (const auto& cells : m_cells) {
        for (QTabWidget* cell : cells)
            static_cast<QLabel*>(cell->cornerWidget())
                ->setText(m_captions.value(cell->currentWidget()));
    }
}

} // namespace hone::gui
