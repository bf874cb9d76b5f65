#pragma once
/// Brings records from logs and other databases into a database, without duplicates: importing
/// twice adds nothing. Of Hone's own, each workload is parsed and each trace replayed first, and
/// what fails is skipped. Runs, parents, timings, measurements and annotations come along.
#include "db/log.h"

#include <set>
#include <stop_token>

namespace hone {

struct ImportReport {
    std::string format = "hone";    ///< Or the tuner of TVM's that wrote the first record.
    std::int64_t records = 0;       ///< Sound trials that were read, failed ones included.
    std::int64_t added = 0;         ///< The records that were new to the database.
    std::int64_t addedSittings = 0; ///< New sittings of trials that it had already.
    std::int64_t failed = 0;        ///< The records whose status is not Ok.
    std::int64_t workloads = 0;     ///< The distinct workloads of the records.
    std::optional<double> bestSeconds;
    /// The first `mostSkippedListed`, by file and line. From a database, `line` is the trial's id.
    std::vector<SkippedLine> skipped;
    std::int64_t skippedCount = 0;
    RecordId lastRun = 0; ///< The run of the last record that was stored, if any.
    bool stopped = false; ///< What was read is stored, and the next import adds the rest.
};

inline constexpr std::size_t mostSkippedListed = 100'000;

struct ImportProgress {
    std::int64_t records = 0;
    std::optional<double> share; ///< From 0 to 1. A pipe has none.
};

struct ImportControl {
    std::function<void(const ImportProgress&)> progress; ///< Called about every thousand lines.
    std::stop_token stop;
};

/// Imports a Hone log, database file or store folder, or a log or folder of TVM's, which is never
/// changed. Throws Error if `source` cannot be read, or holds something but no record.
ImportReport importRecords(Database& database, const std::filesystem::path& source,
                           const ImportControl& control = {});

/// Imports into the store at `database`, which is not created if the source is bad.
ImportReport importRecords(const std::filesystem::path& database,
                           const std::filesystem::path& source, const ImportControl& control = {});

/// Imports records that a LogReader gave, such as those of one workload and target. Give them all
/// in one call, so that the leaders among them are known.
ImportReport addLogRecords(Database& database, std::span<const LogRecord> records);

/// Whether `path` is one to import rather than a store to open: TVM's by content, or a log by name.
[[nodiscard]] bool isLog(const std::filesystem::path& path);

/// One warning for the lines of each other tuner, and one for the rest.
[[nodiscard]] std::vector<std::string> warningsAbout(const std::string& file,
                                                     std::span<const SkippedLine> skipped);

/// What the parts of one import share: its database, and its report while that is being made.
struct ImportState {
    void count(const TuningRecord& trial, std::string_view format);
    void skip(SkippedLine line);

    std::function<Database&()> database; ///< First called when there is something to store.
    ImportReport report;
    std::set<RecordId> workloads;
};

} // namespace hone
