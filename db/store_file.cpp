/// Nothing is written to a file until it has proved to be empty, or Hone's and sound. Its format is
/// read again under the write lock, so of several processes that open it, one creates or upgrades
/// it.
#include "db/store_file.h"

#include "db/file_checks.h"
#include "db/line_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace hone {
namespace {

namespace fs = std::filesystem;

/// Readers check a file up to this size whole. In a larger one they report the damage that they
/// meet.
constexpr std::int64_t quicklyCheckedBytes = std::int64_t{16} << 20;

bool isPresent(const fs::path& path) {
    std::error_code failure;
    return fs::status(path, failure).type() != fs::file_type::not_found;
}

/// Its log must go beside it, so its folder counts too.
bool isWritable(const fs::path& path) {
    std::error_code failure;
    const fs::path file = fs::canonical(path, failure);
    return access(file.c_str(), W_OK) == 0 && access(file.parent_path().c_str(), W_OK) == 0;
}

void migrate(const sqlite::Connection& connection, std::size_t from, const Migrations& migrations) {
    for (std::size_t format = from; format < migrations.size(); ++format)
        connection.script(migrations[format]);
    connection.script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                  honeApplicationId, migrations.size()));
}

/// A copy gets its name only when it is whole. Expects the write lock.
std::string backUp(const std::string& file, std::size_t format) {
    const std::string first = fmt::format("{}.v{}.backup", file, format);
    std::string backup = first;
    for (int number = 2; isPresent(backup); ++number)
        backup = first + std::to_string(number);
    const std::string draft = first + ".part";
    std::error_code failure;
    const auto removeDraft = [&] {
        for (const char* suffix : {"-journal", ""})
            fs::remove(draft + suffix, failure);
    };
    removeDraft();
    try {
        // VACUUM cannot run in a transaction, so it gets a connection of its own.
        sqlite::Connection(file, backup).execute("VACUUM INTO ?", draft);
        fs::rename(draft, backup, failure);
        if (failure)
            throw Error(Place{.file = backup}, "cannot write this backup: " + failure.message());
    } catch (const Error&) {
        removeDraft();
        throw;
    }
    return backup;
}

void upgrade(const sqlite::Connection& connection, const std::string& file,
             const Migrations& migrations) {
    sqlite::Transaction transaction(connection);
    const std::size_t format = formatOf(connection, migrations);
    if (format == migrations.size())
        return;
    const std::string backup = format > 0 ? backUp(file, format) : "";
    try {
        migrate(connection, format, migrations);
        transaction.commit();
    } catch (const Error&) {
        std::error_code ignored;
        fs::remove(backup, ignored); // The file stays as it was, and each attempt would add a copy.
        throw;
    }
}

sqlite::Connection readOnly(sqlite::Connection connection) {
    connection.script("PRAGMA query_only = ON");
    return connection;
}

void createFolderOf(const fs::path& file) {
    std::error_code failure;
    fs::create_directories(file.parent_path(), failure);
    if (failure)
        throw Error(Place{.file = file.parent_path().string()},
                    "cannot create the database's folder: " + failure.message());
}

/// Refuses what SQLite would take for an empty database: a device, or a file of one byte.
void checkIsPlausible(const fs::path& path) {
    std::error_code failure;
    const fs::file_status status = fs::status(path, failure);
    if (fs::exists(status) && (!fs::is_regular_file(status) || fs::file_size(path, failure) == 1))
        throw Error(Place{.file = path.string()}, "this file is not a database",
                    "choose another file");
}

Error noSuchStore(const fs::path& path) {
    return {Place{.file = path.string()}, "there is no such database"};
}

} // namespace

bool isSqliteFile(const fs::path& path) {
    std::error_code failure;
    if (!is_regular_file(path, failure))
        return false;
    // Closing a file drops this process's locks on it, so one that may be open is not looked into.
    if (hasSideFile(path, "-wal"))
        return true;
    std::string start(std::string_view("SQLite format").size(), '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return start == "SQLite format";
}

sqlite::Connection storeInMemory(const fs::path& path, const Migrations& migrations) {
    sqlite::Connection connection(":memory:", path.string());
    migrate(connection, 0, migrations);
    return connection;
}

sqlite::Connection copyOfStoreFile(const fs::path& path, const Migrations& migrations) {
    if (std::error_code failure; !fs::exists(path, failure))
        throw noSuchStore(path);
    checkIsPlausible(path);
    const bool checked = checkBeforeRecovery(path, migrations);
    const sqlite::Connection source(readOnlyUri(path), path.string());
    (void)(checked ? formatOf : formatOfSoundFile)(source, migrations);
    sqlite::Connection copy("", path.string()); // SQLite's name for a temporary file.
    copy.copyFrom(source);
    migrate(copy, formatOf(copy, migrations), migrations);
    return copy;
}

sqlite::Connection openStoreFile(const fs::path& path, IfMissing ifMissing,
                                 const Migrations& migrations) {
    if (path.empty())
        throw Error("the database's path is empty");
    // An absolute path cannot be read as one of SQLite's special names or as a URI.
    const std::string file = fs::absolute(path).string();
    const bool writes = ifMissing == IfMissing::Create;
    const bool present = isPresent(file);
    if (!present && ifMissing == IfMissing::ReadEmpty)
        return readOnly(storeInMemory(path, migrations));
    if (!present && ifMissing == IfMissing::Refuse)
        throw noSuchStore(path);
    if (!present)
        createFolderOf(file);
    checkIsPlausible(path);

    const bool hasLog = hasSideFile(file, "-wal");
    const bool writable = !present || isWritable(file);
    if (!writable && writes)
        throw Error(Place{.file = path.string()}, "the database or its folder is read-only",
                    "allow writing to both, or choose another file");
    // SQLite would make a log that nobody could write to or remove, or fail for want of one.
    if (!writable && !hasLog)
        return readOnly(copyOfStoreFile(path, migrations));

    const bool checked = checkBeforeRecovery(path, migrations);
    const bool checksAll = !checked && (writes || stampOf(file).size <= quicklyCheckedBytes);
    sqlite::Connection connection(file, path.string());
    connection.setCheckpointOnClose(!hasLog); // A refused file keeps its pending log.
    const std::size_t format = (checksAll ? formatOfSoundFile : formatOf)(connection, migrations);
    if (format == 0 && ifMissing == IfMissing::ReadEmpty)
        return readOnly(storeInMemory(path, migrations));
    if (format < migrations.size()) {
        if (!writable)
            return readOnly(copyOfStoreFile(path, migrations));
        if (!checked && !checksAll)
            (void)formatOfSoundFile(connection, migrations);
        upgrade(connection, file, migrations);
    }
    connection.setCheckpointOnClose(true);
    if (writes)
        connection.useWriteAheadLog();
    // A commit then outlives its process without waiting for the disk.
    connection.script("PRAGMA synchronous = NORMAL");
    return connection;
}

fs::path defaultDatabasePath() {
    // The XDG specification has an empty or relative value ignored.
    if (const char* data = std::getenv("XDG_DATA_HOME"); data && fs::path(data).is_absolute())
        return fs::path(data) / "hone/hone.db";
    if (const char* home = std::getenv("HOME"); home && *home)
        return fs::path(home) / ".local/share/hone/hone.db";
    throw Error("there is no place for the default database: HOME is not set",
                "set HOME or XDG_DATA_HOME, or name a database");
}

} // namespace hone
