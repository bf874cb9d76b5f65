#pragma once
#include "engine/library/experiments.h"
#include "engine/library/lineage.h"
#include "engine/library/stored_network.h"
#include "gui/state/run_details.h"
#include "gui/state/trial_set.h"

#include <chrono>

namespace hone::gui {

/// A trial of any run, in full.
struct LoadedTrial {
    TuningRecord record;
    WorkloadRecord workload;
    TargetRecord target;
    /// With its workload and trace (engine/library/queries.h). Null if it cannot be replayed.
    std::shared_ptr<const Trial> replayed;
    QString whyNotReplayed;
    std::optional<MachineLimit> limit;
};

/// A run that is drawn over the current one.
struct OverlaidRun {
    RunDetails details;
    TrialSet trials;
    std::shared_ptr<TrialList> list; ///< Only for the reading thread, which keeps it up to date.
};

/// What has changed in a database since its reader last looked. Each builds on the one before.
struct News {
    struct Lists {
        std::vector<RunSummary> runs;
        std::vector<TaskSummary> tasks;
        std::vector<NetworkSearch> networks;
        std::map<RecordId, FinalResult> results; ///< By run.
        std::map<RecordId, RunOrigin> origins;   ///< As `originsOf` gives them.
    };
    std::optional<Lists> lists; ///< None if they were not due.
    std::optional<RunDetails> run;
    std::optional<StoredExperiments> experiments; ///< With the lists, and with another run.
    std::optional<TrialSet> allTrials; ///< If the run is another than before; else the next two.
    TrialList newTrials;
    std::vector<TrialRow> changedTrials;
};

/// Null if `run` is not among them.
[[nodiscard]] const RunSummary* summaryOf(const std::vector<RunSummary>& runs, RecordId run);

/// The Workbench's connection to a database, for one thread at a time. Failures throw Error.
class RunReader {
public:
    /// The database need not exist yet.
    explicit RunReader(std::filesystem::path path) : m_path(std::move(path)) {}

    [[nodiscard]] Database& database();

    /// About `run`, or the newest search if there is no such run. The lists cost most to read, so
    /// unless they are `urgent` they get only a small share of the time.
    [[nodiscard]] News look(RecordId run, bool urgent);
    /// Null if there is no such trial.
    [[nodiscard]] std::shared_ptr<const LoadedTrial> load(RecordId trial);
    /// Null if nothing has changed since `before`, which may be null.
    [[nodiscard]] std::shared_ptr<const OverlaidRun> loadWhole(const RunSummary& run,
                                                               const OverlaidRun* before);

private:
    [[nodiscard]] News::Lists readLists();
    void readTrials(RecordId run, News& news);

    std::filesystem::path m_path;
    std::unique_ptr<Database> m_database;
    bool m_hasRecords = false;
    std::vector<RunSummary> m_runs;
    std::map<RecordId, RunOrigin> m_origins;
    std::chrono::steady_clock::time_point m_listsDue;
    TrialList m_trials;
    Best m_best; ///< For the run of those trials, as of the latest lists.
};

} // namespace hone::gui
