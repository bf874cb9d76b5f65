#pragma once
#include "db/database.h"
#include "db/sqlite.h"

namespace hone {

/// The Database in a SQLite store of the newest format, whose runs are locked in `lockFile`.
[[nodiscard]] std::unique_ptr<Database> databaseOn(sqlite::Connection connection,
                                                   const std::filesystem::path& lockFile);

} // namespace hone
