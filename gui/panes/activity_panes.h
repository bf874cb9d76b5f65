#pragma once
/// The small panes that share the trials' dock.

class QWidget;

namespace hone::gui {

class Workbench;

/// Failures by cause. A row selects its first trial.
[[nodiscard]] QWidget* makeProblemsPane(Workbench& workbench);

/// The live search and those that wait, which can be removed.
[[nodiscard]] QWidget* makeQueuePane(Workbench& workbench);

/// What has happened since the window opened.
[[nodiscard]] QWidget* makeLogPane(Workbench& workbench);

} // namespace hone::gui
