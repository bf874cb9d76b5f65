#pragma once

class QAction;
class QWidget;

namespace hone::gui {

/// Makes `action` show the manual at the topic of the focus. F1 does that in the dialogs of
/// `window` too. The manual's window is made when it is first needed, and goes with `window`.
void connectHelp(QAction* action, QWidget* window);

} // namespace hone::gui
