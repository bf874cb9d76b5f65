#pragma once
#include "engine/library/editor_help.h"

#include <QTextCursor>

#include <functional>

class QPlainTextEdit;

namespace hone::gui {

/// Lists what `suggest` offers at the editor's cursor, on Ctrl+Space and from a word's second
/// letter on. Tab takes a name. Return takes one only if the user asked for the list or moved in
/// it, and the list never has the focus, so typing and shortcuts go on as without it.
void completeNames(QPlainTextEdit* editor, std::function<Suggestions(const QTextCursor&)> suggest);

} // namespace hone::gui
