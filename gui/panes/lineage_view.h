#pragma once

class QWidget;

namespace hone::gui {

class Workbench;

/// The current trial's ancestors, with what changed and was gained at each step. Selecting one of
/// them keeps the whole line in view.
[[nodiscard]] QWidget* makeLineageView(Workbench& workbench);

} // namespace hone::gui
