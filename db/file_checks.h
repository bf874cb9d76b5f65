#pragma once
/// What a SQLite file must prove before Hone uses it. Each function throws Error for a file that
/// is foreign, newer or damaged, and changes nothing.
#include "db/schema.h"
#include "db/sqlite.h"

#include <filesystem>

namespace hone {

inline constexpr std::int64_t honeApplicationId = 0x486F6E65; // "Hone"

/// The file's format, or 0 if it is empty. Reads only its first pages.
[[nodiscard]] std::size_t formatOf(const sqlite::Connection& connection,
                                   const Migrations& migrations);

/// The same, once every page has been checked, and every table and index has been found.
[[nodiscard]] std::size_t formatOfSoundFile(const sqlite::Connection& connection,
                                            const Migrations& migrations);

/// Whether SQLite has the file with this suffix, such as "-wal", beside the database.
[[nodiscard]] bool hasSideFile(const std::filesystem::path& path, std::string_view suffix);

/// Opening a file completes or undoes what a dead process left in its side files. This looks
/// first, and leaves those alone too. Returns whether it has checked every page.
bool checkBeforeRecovery(const std::filesystem::path& path, const Migrations& migrations);

/// For a Connection that cannot write. A reader of a write-ahead log leaves files behind, so a
/// file without one is read as immutable.
[[nodiscard]] std::string readOnlyUri(const std::filesystem::path& path);

} // namespace hone
