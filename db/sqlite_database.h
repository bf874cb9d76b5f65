#pragma once
#include "db/database.h"
#include "db/sqlite.h"

namespace hone {

/// The Database in a SQLite store of the newest format.
[[nodiscard]] std::unique_ptr<Database> databaseOn(sqlite::Connection connection);

} // namespace hone
