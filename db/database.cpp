#include "db/database.h"

#include "db/folder_database.h"
#include "db/process_identity.h"
#include "db/sqlite_database.h"
#include "db/store_file.h"

#include <ctime>

namespace hone {
namespace {

void changeRun(Database& database, RecordId id, const std::function<void(RunRecord&)>& change) {
    database.atomically([&] {
        RunRecord record = database.run(id);
        change(record);
        database.commitRun(record);
    });
}

} // namespace

RecordId Database::beginRun(RecordId workload, RecordId target, const std::string& optionsJson,
                            std::uint64_t seed) {
    return commitRun({.workload = workload,
                      .target = target,
                      .optionsJson = optionsJson,
                      .seed = seed,
                      .startTime = std::time(nullptr),
                      .process = currentProcessIdentity()});
}

void Database::finishRun(RecordId run, RunState state, const std::string& reason,
                         double wallSeconds) {
    const RecordUid uid = this->run(run).uid;
    try {
        changeRun(*this, run, [&](RunRecord& record) {
            record.state = state;
            record.endReason = reason;
            record.wallSeconds = wallSeconds;
            record.process.clear();
        });
    } catch (const Error&) {
        setRunAbandoned(uid, true);
        throw;
    }
    setRunAbandoned(uid, false);
}

void Database::reopenRun(RecordId run) {
    changeRun(*this, run, [&](RunRecord& record) {
        if (record.state == RunState::Running)
            throw Error("run " + std::to_string(run) + " is still running");
        record.state = RunState::Running;
        record.endReason.clear();
        record.process = currentProcessIdentity();
    });
    setRunAbandoned(this->run(run).uid, false);
}

void Database::setRunOptions(RecordId run, const std::string& optionsJson) {
    changeRun(*this, run, [&](RunRecord& record) { record.optionsJson = optionsJson; });
}

void Database::annotateRun(RecordId run, const RunAnnotation& annotation) {
    changeRun(*this, run, [&](RunRecord& record) { record.annotation = annotation; });
}

std::int64_t Database::commitNewTrials(std::span<const TuningRecord> trials) {
    std::int64_t added = 0;
    atomically([&] {
        for (const TuningRecord& trial : trials) {
            if (!findTrial(trial.uid)) {
                commitTuningRecord(trial);
                ++added;
            }
        }
    });
    return added;
}

bool isFolderStore(const std::filesystem::path& path) {
    std::error_code failure;
    return path.native().ends_with('/') || std::filesystem::is_directory(path, failure);
}

std::unique_ptr<Database> openDatabase(const std::filesystem::path& path, IfMissing ifMissing) {
    if (isFolderStore(path))
        return openFolderDatabase(path, ifMissing);
    return databaseOn(openStoreFile(path, ifMissing, schemaMigrations()));
}

std::unique_ptr<Database> snapshotOf(const std::filesystem::path& path) {
    if (isFolderStore(path))
        return copyOfFolderDatabase(path);
    return databaseOn(copyOfStoreFile(path, schemaMigrations()));
}

} // namespace hone
