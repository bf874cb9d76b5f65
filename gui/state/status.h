#pragma once
#include "gui/jobs/run_queue.h"

namespace hone::gui {

/// What the status bar says.
struct Status {
    QStringList parts;
    bool busy = false;
    std::optional<double> share; ///< Of the budget that is spent, where that is known.
    QString warning;             ///< Why times cannot be trusted, and what to do.
};

/// The status of the window's own work if there is any, else of the current run.
[[nodiscard]] Status statusOf(Workbench& workbench);

/// "Running", "412 of 2000 trials", "9 failed", "noise 1.1%", "about 40 s left".
[[nodiscard]] Status statusOf(RunQueue::Phase phase, const RunProgress& progress);

} // namespace hone::gui
