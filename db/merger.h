#pragma once
#include "db/log.h"

#include <map>

namespace hone {

/// Adds the records of one source to a database, knowing runs and trials by their uids. Where both
/// have a record, the database keeps what its user wrote and takes what is later or missing.
/// Records come with the database's own ids for their workloads and targets.
class Merger {
public:
    explicit Merger(Database& database) : m_database(database) {}

    /// Nothing if its uid belongs to a run of another workload or target.
    std::optional<RecordId> addRun(RunRecord run);
    /// Whether it was new. `trial.run` is what `addRun` gave.
    bool addTrial(TuningRecord trial, RecordUid parent);
    void addMeasurement(const MeasurementRecord& measurement);

    /// Stores the re-timed figures, which can be ranked only when all of them are known. The
    /// winners of the two sides both stay leaders, unless one side has re-timed the other's since.
    void finish();

private:
    struct Retimed {
        std::int64_t retiming = 0;
        RetimedFigure figure;
    };
    using Task = std::pair<RecordId, RecordId>;

    void finishTask(Task task, const std::map<RecordId, Retimed>& figures);

    Database& m_database;
    std::map<Task, std::map<RecordId, Retimed>> m_figures;
};

} // namespace hone
