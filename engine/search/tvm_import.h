#pragma once
#include "db/tvm/log_files.h"
#include "db/tvm/record_parser.h"
#include "engine/search/import.h"

#include <map>
#include <unordered_map>

namespace hone {

/// Stores the records of one file of TVM's, with one run for each workload and target. Uids come
/// from what the records say, so none is stored twice. Memory grows only with the number of runs.
class TvmImporter {
public:
    /// `database` is first called when there is something to store.
    TvmImporter(std::function<Database&()> database, std::filesystem::path file,
                ImportTally& tally);

    /// Returns why the record was passed over, if it was. Throws Error if none of the file's can
    /// be stored.
    std::optional<std::string> add(tvm::Record record);
    /// Commits the records that were added since the last call.
    void store();
    /// Until then, new runs count as stopped.
    void finish();

private:
    struct Task {
        RunRecord run; ///< Its id is 0 until it has a new trial.
        std::optional<double> lastTimestamp;
        double elapsedSeconds = 0;
    };
    struct Module {
        std::optional<std::string> fault;
        RecordId workload = 0;
        std::uint64_t hash = 0;
    };

    const Module& moduleOf(const tvm::Record& record);
    Task& taskOf(const tvm::Record& record, RecordId workload);
    void countRepeat(TuningRecord& trial);

    std::function<Database&()> m_database;
    std::filesystem::path m_file;
    ImportTally& m_tally;
    std::optional<tvm::WorkloadFile> m_workloadFile;
    std::map<std::int64_t, Module> m_modules;
    std::unordered_map<std::uint64_t, Task> m_tasks; ///< By a hash of workload and target.
    std::unordered_map<RecordUid, std::uint64_t> m_repeats;
    std::vector<TuningRecord> m_batch;
};

} // namespace hone
