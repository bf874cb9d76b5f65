#pragma once
/// How the conditions that earlier runs have left bear on a new search.
#include "engine/search/tune_job.h"

namespace hone {

/// Gives each task without pins those that bind its workload and target. Returns a warning for
/// each task that takes over pins, replaces some, or lacks data that its best must pass on.
[[nodiscard]] std::vector<std::string> applyStandingConditions(Database& database, TuneJob& job);

} // namespace hone
