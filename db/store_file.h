#pragma once
#include "db/database.h"
#include "db/schema.h"
#include "db/sqlite.h"

namespace hone {

/// Connects to the file at `path` in the newest format of `migrations`, as `openDatabase` says.
/// An older file is first copied to `PATH.vN.backup`, then upgraded in one transaction.
[[nodiscard]] sqlite::Connection openStoreFile(const std::filesystem::path& path,
                                               IfMissing ifMissing, const Migrations& migrations);

} // namespace hone
