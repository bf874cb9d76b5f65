#pragma once
#include "db/database.h"

namespace hone::gui {

/// A run with its workload and target.
struct RunEntry {
    RunSummary summary;
    WorkloadRecord workload;
    TargetRecord target;
};

/// What the panes show about one run, its trials aside.
struct RunDetails {
    RunRecord run;
    WorkloadRecord workload;
    TargetRecord target;
    std::optional<double> peakGigaflops;
    // These two are known once the run has ended.
    std::optional<RecordId> winner;       ///< Among its own trials.
    std::optional<TuningRecord> bestEver; ///< Among all runs of its workload and target.
};

/// Newest first.
[[nodiscard]] std::vector<RunEntry> loadRunEntries(Database& database);

[[nodiscard]] RunDetails loadRunDetails(Database& database, RecordId run);

} // namespace hone::gui
