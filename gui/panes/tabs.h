#pragma once
/// The tabs that need nothing but the workbench, and offer the window nothing but a widget.

class QWidget;

namespace hone::gui {

class Workbench;

/// The current run's result, how it compares, what its winner is like, and whether to tune more.
[[nodiscard]] QWidget* makeSummaryTab(Workbench& workbench);

/// Plots the current run's trials and best so far, with its baseline kernels and overlaid runs.
[[nodiscard]] QWidget* makeProgressTab(Workbench& workbench);

/// Where the current trial's time goes and why, with experiments that test each cause.
[[nodiscard]] QWidget* makeProfileTab(Workbench& workbench);

/// What the search decided, which decisions matter, and the controls that steer it.
[[nodiscard]] QWidget* makeKnobsTab(Workbench& workbench);

/// Why the current trial is faster or slower than the baseline: times, decisions, code and the
/// measured share of each decision.
[[nodiscard]] QWidget* makeCompareTab(Workbench& workbench);

/// The best speed of the current workload at every stored size, on every target.
[[nodiscard]] QWidget* makeStudiesTab(Workbench& workbench);

/// The network that the current run is a task of: its tasks, its estimated total, and what no task
/// covers. Choosing a row makes that task's run the current one.
[[nodiscard]] QWidget* makeNetworkTab(Workbench& workbench);

} // namespace hone::gui
