#pragma once
/// What a search calls before it begins and after each batch. All run on the session's thread,
/// while nothing is timed. One that throws is reported by a warning, and the search goes on.
#include "db/database.h"
#include "engine/frontend/workload.h"
#include "engine/measure/builder.h"
#include "engine/measure/runner.h"
#include "engine/search/policy.h"

namespace hone {

class TaskScheduler;

/// One workload of a search, as callbacks see it.
struct SearchTask {
    std::size_t index = 0; ///< Among the scheduler's tasks.
    const Workload& workload;
    const Target& target;
    RunRecord run;
    Database& database;
    SearchPolicy& policy;
    CostModel& model;
    std::function<void(const std::string& message)> warn;
};

struct SearchCallback {
    std::string name; ///< For warnings.
    /// Called once for each task, before its first proposal. Returns stored trials of the task
    /// that the search is to start from and not repeat; their `knobJson` is not read.
    std::function<std::vector<TuningRecord>(const SearchTask&, const Interruption&)> beforeSearch;
    /// May be empty. Called now and then when a search comes back to the task from another.
    std::function<void(const SearchTask&)> onReturn;
};

/// Every stored trial with the task's structure and target.
[[nodiscard]] SearchCallback preloadFromDatabase();
/// The same from a Hone log, whose matching records it adds to the database, without the data
/// and pins that their runs hold the best to. Lines that it cannot use, such as another tuner's,
/// are reported and passed over.
/// Throws Error at once if the file cannot be read.
[[nodiscard]] SearchCallback preloadFromLog(const std::filesystem::path& path);
/// Has the winners of similar workloads tried first, and warms the model with their trials.
/// The other tasks of the same search pass on their winners as they find them.
[[nodiscard]] SearchCallback transferFromSimilar();

/// Preload from the database, then transfer.
[[nodiscard]] std::vector<SearchCallback> defaultSearchCallbacks();

/// The trials of one round. Each list has one entry for each trial, in the order of measuring.
struct Batch {
    std::size_t task = 0;
    std::vector<Proposal> candidates;
    std::vector<BuildResult> builds;
    std::vector<RunResult> results; ///< Where the build failed, with its status.
    std::vector<TuningRecord> trials;
    std::vector<std::optional<double>> scores; ///< As `Observation::seconds`.
};

struct MeasureCallback {
    std::string name; ///< For warnings.
    /// May be empty. What waits in it should give up at the interruption.
    std::function<void(const TaskScheduler&, const SearchTask&, Batch&, const Interruption&)>
        afterBatch;
    /// May be empty. Called as each trial ends and before anyone hears of it, to keep it and give
    /// it its id. An Error from this ends the run, which could only lose its further trials.
    /// It runs in a write transaction, so it must wait for nothing but the database.
    std::function<void(Database&, TuningRecord&)> keepTrial;
    /// May be empty. Called once the task's run has ended, with the trials that were re-timed.
    std::function<void(const SearchTask&, std::span<const RecordId> leaders)> afterRun;
    /// May be empty. Called once each trial is kept. An Error from this ends the run too.
    std::function<void(Database&, const TuningRecord&)> afterTrial;
};

/// Without it, trials have negative ids and last only as long as the outcome.
[[nodiscard]] MeasureCallback addToDatabase();
/// Frees the batch's machine code, which later callbacks then do not see. Builds leave no files.
[[nodiscard]] MeasureCallback removeBuildArtifacts();
[[nodiscard]] MeasureCallback updateCostModel();
/// Appends each trial to a Hone log. Throws Error at once if the file cannot be written.
[[nodiscard]] MeasureCallback recordToFile(const std::filesystem::path& path);

inline constexpr double batchCommandSeconds = 10;

/// Runs a program, without a shell, with the batch as JSON on its standard input. What it prints
/// goes to standard error. One that overruns `timeoutSeconds` is killed and not run again.
/// Throws Error at once if `command` has no word or an open quote.
[[nodiscard]] MeasureCallback runOnBatch(const std::string& command,
                                         double timeoutSeconds = batchCommandSeconds);

/// Add to database, remove build artifacts, update cost model.
[[nodiscard]] std::vector<MeasureCallback> defaultMeasureCallbacks();

} // namespace hone
