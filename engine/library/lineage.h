#pragma once
/// Where trials and runs came from.
#include "engine/library/queries.h"
#include "engine/library/run_options.h"

#include <map>

namespace hone {

/// One trial on the way to another.
struct LineageStep {
    TuningRecord trial;
    /// From the step before, whose decision is `first`. None for the first step.
    std::vector<DecisionDifference> changes;
    /// The time of the step before over its own, so above 1 for a gain. None unless both have one.
    std::optional<double> speedUp;
};

/// The chain of parents of `trial`, through any runs, from its first stored ancestor to itself.
/// Empty if there is no such trial.
[[nodiscard]] std::vector<LineageStep> lineageOf(Database& database, RecordId trial);

/// "C.block.k 64 → 128". A dash stands for a side that never met the knob.
[[nodiscard]] std::string describe(const DecisionDifference& change);

/// What a run that is no search was for.
struct RunOrigin {
    RunKind kind = RunKind::Measure;
    std::string knob;     ///< Of a sweep.
    RecordId trial = 0;   ///< The trial that it began from. 0 if there is none, or not yet.
    RecordId run = 0;     ///< Of that trial.
    bool isFinal = false; ///< The trial is known, and no further one can change it.
};

/// By run, for those of `runs` that are no searches. Those of `known` that are final are not
/// looked up again.
[[nodiscard]] std::map<RecordId, RunOrigin>
originsOf(Database& database, std::span<const RunSummary> runs,
          const std::map<RecordId, RunOrigin>& known = {});

/// "Sweep of C.block.k", "Try remedies for spills" or "Edit of #295". Empty for a search.
[[nodiscard]] std::string describe(const RunOrigin& origin);

} // namespace hone
