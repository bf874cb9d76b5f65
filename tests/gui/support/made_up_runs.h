#pragma once
#include "db/database.h"

namespace hone::gui {

/// Begins a search of `workload`, such as "matmul M=8", on this machine, without running one.
[[nodiscard]] RecordId beginMadeUpRun(Database& database, const std::string& workload);

/// Stores `trial` in `run`, whatever its own ids say.
RecordId addMadeUpTrial(Database& database, RecordId run, TuningRecord trial);

} // namespace hone::gui
