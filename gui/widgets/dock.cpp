#include "gui/widgets/dock.h"

#include "gui/icons.h"

#include <QApplication>
#include <QBoxLayout>
#include <QLabel>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

namespace hone::gui {
namespace {

QDockWidget* dockWith(const QString& title, QWidget* heading, QWidget* pane) {
    auto* dock = new QDockWidget(title);
    dock->setObjectName(title);
    dock->setWidget(pane);
    auto* close = new QToolButton;
    close->setIcon(iconOf(Glyph::Close, &Colours::muted));
    close->setIconSize({12, 12});
    close->setFocusPolicy(Qt::NoFocus);
    close->setAccessibleName("Hide " + title);
    close->setToolTip("Hide this pane; the View menu brings it back");
    QObject::connect(close, &QToolButton::clicked, dock, &QWidget::close);
    auto* bar = new QWidget;
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(0, 0, 4, 0);
    layout->addWidget(heading);
    layout->addStretch();
    layout->addWidget(close);
    dock->setTitleBarWidget(bar);
    return dock;
}

} // namespace

QDockWidget* makeDock(const QString& title, QWidget* pane) {
    QLabel* heading = colouredLabel(&Colours::muted, title);
    heading->setTextInteractionFlags(Qt::NoTextInteraction);
    heading->setWordWrap(false);
    heading->setContentsMargins(10, 6, 0, 8);
    return dockWith(title, heading, pane);
}

QDockWidget* makeDock(const QString& title, QTabBar* tabs, const QList<QWidget*>& panes) {
    auto* stack = new QStackedWidget;
    for (QWidget* pane : panes)
        stack->addWidget(pane);
    const auto show = [stack](int index) {
        stack->setCurrentIndex(index);
        stack->setFocusProxy(stack->currentWidget());
    };
    QObject::connect(tabs, &QTabBar::currentChanged, stack, show);
    show(0);
    return dockWith(title, tabs, stack);
}

void enterOrHide(QDockWidget* dock) {
    const bool enter = !dock->isVisible() || !dock->isAncestorOf(QApplication::focusWidget());
    dock->setVisible(enter);
    if (enter) {
        dock->activateWindow();
        dock->widget()->setFocus();
    }
}

} // namespace hone::gui
