#include "gui/models/run_details.h"

#include "engine/search/queries.h"

#include <algorithm>

namespace hone::gui {

std::vector<RunEntry> loadRunEntries(Database& database) {
    std::vector<RunEntry> entries;
    for (const RunSummary& summary : database.runs())
        entries.push_back({summary, database.workload(summary.run.workload),
                           database.target(summary.run.target)});
    std::ranges::reverse(entries);
    return entries;
}

RunDetails loadRunDetails(Database& database, RecordId run) {
    RunDetails details{.run = database.run(run)};
    details.workload = database.workload(details.run.workload);
    details.target = database.target(details.run.target);
    if (const std::optional<Roof> roof = roofOf(details.target); roof && details.workload.flops > 0)
        details.peakGigaflops = peakGigaflops(*roof, workloadOf(details.workload).program);
    if (details.run.state == RunState::Running)
        return details;

    for (const RunSummary& summary : database.runs())
        if (summary.run.id == run)
            details.winner = summary.bestTrial;
    for (TuningRecord& best : database.topK(details.run.workload, details.run.target, 1))
        details.bestEver = std::move(best);
    return details;
}

} // namespace hone::gui
