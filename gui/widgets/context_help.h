#pragma once
/// What widgets say about themselves: tool tips that are written when they are asked for, and the
/// topics that F1 opens. A topic is a place in the manual, as gui/state/manual.h describes.
#include "engine/library/editor_help.h"

#include <QModelIndex>
#include <QTextCursor>

#include <functional>

class QAbstractItemView;
class QPlainTextEdit;
class QWidget;

namespace hone::gui {

/// Gives `widget`, and all inside it that has none of its own, a topic. Returns `widget`.
QWidget* withTopic(QWidget* widget, const QString& topic);

/// Of the widget or else of its nearest parent that has one. A tab bar stands for its current page.
[[nodiscard]] QString topicAt(const QWidget* widget);

/// The remark at the pointer becomes the tool tip, and the one at the cursor gives the topic.
/// Where `remarkOn` says nothing, the widget's own tip and topic apply.
void explainCells(QAbstractItemView* view, std::function<Remark(const QModelIndex&)> remarkOn);
void explainText(QPlainTextEdit* editor, std::function<Remark(const QTextCursor&)> remarkOn);
void explainWidget(QWidget* widget, std::function<Remark()> remark);
/// For tool tips alone.
void explainPoints(QWidget* widget, std::function<Remark(QPoint)> remarkOn);

/// Escaped markup. Empty if the remark says nothing.
[[nodiscard]] QString toolTipOf(const Remark& remark);

} // namespace hone::gui
