#pragma once
#include <QPushButton>

#include <functional>

namespace hone::gui {

/// A button whose tool tip also gives its keys, which work while it is in view.
[[nodiscard]] QPushButton* textButton(const QString& name, const QString& text,
                                      const QString& toolTip, const QKeySequence& keys = {});

/// A button that triggers `action`, and follows its text, tip and state.
[[nodiscard]] QPushButton* buttonFor(QAction* action);
/// Enables an action or widget unless there is an `obstacle`, which then stands in for its tool
/// tip.
void enableUnless(QAction* action, const QString& obstacle);
void enableUnless(QWidget* widget, const QString& obstacle);

/// A heading with an arrow that shows and hides `content`, which begins hidden.
[[nodiscard]] QAbstractButton* foldButton(const QString& name, const QString& text,
                                          QWidget* content);

/// Fills a pane's chief button with the accent colour.
QPushButton* makePrimary(QPushButton* button);

/// Calls `slot` on each click, as long as `context` lives. Return does not click it in a dialog.
QPushButton* onClick(QPushButton* button, const QObject* context, std::function<void()> slot);
/// Puts what `content` returns on the clipboard.
[[nodiscard]] QPushButton* copyButton(const QString& text, std::function<QString()> content);

} // namespace hone::gui
