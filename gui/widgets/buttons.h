#pragma once
#include <QKeySequence>

class QLabel;
class QPushButton;
class QWidget;

namespace hone::gui {

/// A button whose tool tip also gives its keys, which work while it is in view.
[[nodiscard]] QPushButton* textButton(const QString& name, const QString& text,
                                      const QString& toolTip, const QKeySequence& keys = {});

/// An empty state: `message` in the middle, and the way out of it below.
[[nodiscard]] QWidget* invitationPage(QLabel* message, QPushButton* button);

} // namespace hone::gui
