#pragma once
/// Brings records from logs and other databases into a database, without duplicates: importing
/// twice adds nothing. Each workload is parsed and each trace replayed first, and what fails is
/// skipped. Runs, parents, re-timed figures, measurements and annotations come along.
#include "db/log.h"

namespace hone {

struct ImportReport {
    std::int64_t records = 0;   ///< Sound trials that were read, failed ones included.
    std::int64_t added = 0;     ///< Those of them that were new to the database.
    std::int64_t failed = 0;    ///< Those of them whose status is not Ok.
    std::int64_t workloads = 0; ///< How many they belong to.
    std::optional<double> bestSeconds;
    /// By line. From a database, `line` is the trial's id there.
    std::vector<SkippedLine> skipped;
};

/// Imports a Hone log, a database file or a store folder, which is never changed. Throws Error if
/// `source` cannot be read, or holds something but no Hone record, as another tuner's log does.
ImportReport importRecords(Database& database, const std::filesystem::path& source);

/// The same into the store at `database`, which a bad source does not even create.
ImportReport importRecords(const std::filesystem::path& database,
                           const std::filesystem::path& source);

/// Imports records that a LogReader gave, such as those of one workload and target. Give them all
/// in one call, so that the leaders among them are known.
ImportReport addLogRecords(Database& database, std::span<const LogRecord> records);

} // namespace hone
