#pragma once
/// What trials of similar workloads, with the same structure at other sizes, can give a search.
#include "db/database.h"
#include "engine/frontend/workload.h"
#include "engine/measure/task.h"
#include "engine/search/model/cost_model.h"
#include "engine/search/policy.h"

namespace hone {

/// Suggests the winners of the stored workloads most like `workload` on `target` to `policy`.
/// Returns how many workloads it drew on. Reads only; a record that cannot be replayed is skipped.
int suggestSimilarWinners(SearchPolicy& policy, Database& database, const Workload& workload,
                          const Target& target);

/// Teaches `model` a bounded sample of those workloads' trials, until the interruption.
void warmFromSimilar(CostModel& model, Database& database, const Workload& workload,
                     const Target& target, const Interruption& interruption);

} // namespace hone
