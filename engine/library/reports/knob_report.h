#pragma once
#include "db/database.h"
#include "engine/library/reports/report.h"

namespace hone {

/// Each knob of a trial with what it trades, and every decision that it offered there with what it
/// does. The JSON is a list, in the trial's order.
[[nodiscard]] Report knobReport(Database& database, const TuningRecord& trial);

} // namespace hone
