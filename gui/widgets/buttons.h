#pragma once
#include <QKeySequence>

class QAction;
class QLabel;
class QPushButton;
class QWidget;

namespace hone::gui {

/// A button whose tool tip also gives its keys, which work while it is in view.
[[nodiscard]] QPushButton* textButton(const QString& name, const QString& text,
                                      const QString& toolTip, const QKeySequence& keys = {});

/// A button that triggers `action`, and follows its text, tip and state.
[[nodiscard]] QPushButton* buttonFor(QAction* action);
/// Fills a pane's chief button with the accent colour.
void makePrimary(QPushButton* button);

/// An empty state: `message` in the middle, and the way out of it below.
[[nodiscard]] QWidget* invitationPage(QLabel* message, QPushButton* button);

} // namespace hone::gui
