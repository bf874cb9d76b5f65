#pragma once

class QWidget;

namespace hone::gui {

class Workbench;

/// Asks for a file, and writes the report of the current run's model or workload there, in the
/// background. Does nothing without a run.
void saveReport(Workbench& workbench, QWidget* parent);

} // namespace hone::gui
