#pragma once
#include "db/records.h"

#include <filesystem>
#include <functional>
#include <memory>

namespace hone {

/// Whether a stored workload, whose hash matches the wanted one's, has the same structure.
using SameWorkload = std::function<bool(const WorkloadRecord& stored)>;

/// One leader's result in a re-timing.
struct RetimedTrial {
    RecordId trial = 0;
    RetimedFigure figure;
};

/// Everything known about one workload on one target.
struct TaskSummary {
    WorkloadRecord workload;
    TargetRecord target;
    std::int64_t trials = 0;
    std::int64_t failed = 0;
    std::optional<RecordId> bestTrial; ///< The first of `topK`.
    std::optional<double> bestSeconds;
};

struct RunSummary {
    RunRecord run;
    std::int64_t trials = 0;
    std::int64_t failed = 0;
    std::optional<RecordId> bestTrial; ///< Among its own trials, in the order of `topK`.
    std::optional<double> bestSeconds;
};

/// Where records are kept. Each `commit`, `begin` and `finish` is atomic, has been written when it
/// returns, and ignores the `id` of the record that it adds. Failures, and ids that name nothing
/// where no optional is returned, throw Error.
///
/// An object serves one thread at a time. Any number of them, in any processes, may share a store.
class Database {
public:
    virtual ~Database() = default;

    [[nodiscard]] virtual std::optional<RecordId> findWorkload(const std::string& hash,
                                                               const SameWorkload& same) = 0;
    /// Adds the workload unless `findWorkload` has it; the first spelling is the one kept.
    virtual RecordId commitWorkload(const WorkloadRecord& workload, const SameWorkload& same) = 0;
    [[nodiscard]] virtual WorkloadRecord workload(RecordId id) = 0;

    [[nodiscard]] virtual std::optional<TargetRecord> findTarget(const std::string& key) = 0;
    /// Adds the target unless its key is known. A roof, if given, replaces the stored one.
    virtual RecordId commitTarget(const TargetRecord& target) = 0;
    [[nodiscard]] virtual TargetRecord target(RecordId id) = 0;

    /// Adds a run that is Running from now until `finishRun`, or until this process dies.
    virtual RecordId beginRun(RecordId workload, RecordId target, const std::string& optionsJson,
                              std::uint64_t seed) = 0;
    virtual void finishRun(RecordId run, RunState state, const std::string& reason,
                           double wallSeconds) = 0;
    [[nodiscard]] virtual RunRecord run(RecordId id) = 0;

    /// Whether a trial, failed or not, has these knob names and decisions. `knobJson` is not read.
    [[nodiscard]] virtual bool hasTuningRecord(RecordId workload, RecordId target,
                                               const std::vector<DecisionRecord>& trace) = 0;
    /// The trial must have its run's workload and target.
    virtual RecordId commitTuningRecord(const TuningRecord& trial) = 0;
    [[nodiscard]] virtual std::optional<TuningRecord> tuningRecord(RecordId id) = 0;

    /// Stores the figures of trials of one workload and target that were timed side by side. They
    /// become the leaders of `topK`, so include the best trial so far, whichever run found it.
    virtual void commitRetiming(const std::vector<RetimedTrial>& leaders) = 0;

    /// At most `k` trials, best first: the leaders of the latest re-timing, then the rest, each
    /// group by `reportedSeconds`. Trials that have no such time never appear.
    [[nodiscard]] virtual std::vector<TuningRecord> topK(RecordId workload, RecordId target,
                                                         int k) = 0;

    /// Replaces an earlier measurement of the same code.
    virtual void commitMeasurement(const MeasurementRecord& measurement) = 0;
    [[nodiscard]] virtual std::optional<MeasurementRecord>
    measurement(RecordId workload, RecordId target, const std::string& codeHash) = 0;

    /// Each workload and target that has a run, in the order of their first runs.
    [[nodiscard]] virtual std::vector<TaskSummary> tasks() = 0;
    /// Oldest first.
    [[nodiscard]] virtual std::vector<RunSummary> runs() = 0;
    /// The trials of a run whose ids are above `after`, oldest first, with `knobJson` left empty.
    [[nodiscard]] virtual std::vector<TuningRecord> trialsOfRun(RecordId run, RecordId after) = 0;
    /// The trials of all runs of a workload and target, oldest first, with `knobJson` left empty.
    [[nodiscard]] virtual std::vector<TuningRecord> trialsOfTask(RecordId workload,
                                                                 RecordId target) = 0;

    [[nodiscard]] bool hasWorkload(const std::string& hash, const SameWorkload& same) {
        return findWorkload(hash, same).has_value();
    }
    [[nodiscard]] bool hasMeasurement(RecordId workload, RecordId target,
                                      const std::string& codeHash) {
        return measurement(workload, target, codeHash).has_value();
    }
};

/// What to do when there is no database at the path yet.
enum class IfMissing : std::uint8_t {
    Create,    ///< With its folders.
    ReadEmpty, ///< Create nothing, and act as an empty database that refuses commits.
};

/// Opens a SQLite store, and upgrades one of an older format after backing it up. Throws Error,
/// leaving the file as it was, if it is no Hone database or comes from a newer Hone.
[[nodiscard]] std::unique_ptr<Database> openDatabase(const std::filesystem::path& path,
                                                     IfMissing ifMissing = IfMissing::Create);

/// `$XDG_DATA_HOME/hone/hone.db`, or the same under `~/.local/share`.
[[nodiscard]] std::filesystem::path defaultDatabasePath();

} // namespace hone
