#pragma once
#include <QDockWidget>

class QTabBar;

namespace hone::gui {

/// A dock with a slim title bar, by which it can be moved and closed.
[[nodiscard]] QDockWidget* makeDock(const QString& title, QWidget* pane);
/// The same for several panes, whose tabs stand in the title bar to save room.
[[nodiscard]] QDockWidget* makeDock(const QString& title, QTabBar* tabs,
                                    const QList<QWidget*>& panes);

/// Shows `dock` and gives it the keyboard; if it has that already, hides it.
void enterOrHide(QDockWidget* dock);

} // namespace hone::gui
