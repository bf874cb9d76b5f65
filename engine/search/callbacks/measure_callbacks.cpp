#include "db/log.h"
#include "engine/search/callbacks.h"
#include "engine/search/model/cost_model.h"

namespace hone {

MeasureCallback addToDatabase() {
    return {.name = "add to database", .keepTrial = [](Database& database, TuningRecord& trial) {
                trial.id = database.commitTuningRecord(trial);
            }};
}

MeasureCallback removeBuildArtifacts() {
    return {"remove build artifacts",
            [](const TaskScheduler&, const SearchTask&, Batch& batch, const Interruption&) {
                for (BuildResult& build : batch.builds)
                    build.kernel = {};
            }};
}

MeasureCallback updateCostModel() {
    return {"update cost model",
            [](const TaskScheduler&, const SearchTask& task, Batch& batch, const Interruption&) {
                for (std::size_t index = 0; index < batch.candidates.size(); ++index)
                    task.model.learn(batch.candidates[index].trace.result(), batch.scores[index]);
            }};
}

MeasureCallback recordToFile(const std::filesystem::path& path) {
    const auto log = std::make_shared<LogWriter>(path);
    MeasureCallback callback{"record to file"};
    callback.afterBatch = [log](const TaskScheduler&, const SearchTask& task, Batch& batch,
                                const Interruption&) {
        Database& database = task.database;
        std::vector<LogRecord> records;
        for (const TuningRecord& trial : batch.trials) {
            records.push_back(trial.id > 0
                                  ? logRecordOf(database, trial.id)
                                  : LogRecord{database.workload(trial.workload),
                                              database.target(trial.target), task.run, trial});
        }
        log->append(records);
    };
    callback.afterRun = [log](const SearchTask& task, std::span<const RecordId> leaders) {
        std::vector<LogRecord> records;
        for (const RecordId leader : leaders)
            records.push_back(logRecordOf(task.database, leader));
        log->append(records);
    };
    return callback;
}

std::vector<MeasureCallback> defaultMeasureCallbacks() {
    return {addToDatabase(), removeBuildArtifacts(), updateCostModel()};
}

} // namespace hone
