/// Nothing is written to a file until it has proved to be empty or Hone's. Its format is read
/// again under the write lock, so of several processes that open it, one creates or upgrades it.
#include "db/store_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace hone {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t applicationId = 0x486F6E65; // "Hone"

bool isPresent(const fs::path& path) {
    std::error_code failure;
    return fs::status(path, failure).type() != fs::file_type::not_found;
}

/// The file's format, or 0 if it is empty. Throws Error for a file that Hone must not touch.
std::size_t formatOf(const sqlite::Connection& connection, const Migrations& migrations) {
    sqlite::Statement row =
        connection.query("SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
                         " FROM pragma_application_id, pragma_user_version");
    std::int64_t application = 0;
    std::int64_t format = 0;
    std::int64_t tables = 0;
    row.next();
    row.read(application, format, tables);
    if (application == 0 && format == 0 && tables == 0)
        return 0;
    if (application != applicationId || format < 1)
        throw connection.error("this database belongs to another application",
                               "choose another file");
    if (format > std::ssize(migrations))
        throw connection.error(
            fmt::format("this database comes from a newer Hone: its format is {}, and this version "
                        "reads up to {}",
                        format, migrations.size()),
            "update Hone, or choose another file");
    return static_cast<std::size_t>(format);
}

void migrate(const sqlite::Connection& connection, std::size_t from, const Migrations& migrations) {
    for (std::size_t format = from; format < migrations.size(); ++format)
        connection.script(migrations[format]);
    connection.script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                  applicationId, migrations.size()));
}

void backUp(const std::string& file, std::size_t format) {
    std::string backup = fmt::format("{}.v{}.backup", file, format);
    for (int number = 2; isPresent(backup); ++number)
        backup = fmt::format("{}.v{}.backup{}", file, format, number);
    // VACUUM cannot run in a transaction, so it gets a connection of its own.
    sqlite::Connection(file, backup).execute("VACUUM INTO ?", backup);
}

void upgrade(const sqlite::Connection& connection, const std::string& file,
             const Migrations& migrations) {
    sqlite::Transaction transaction(connection);
    const std::size_t format = formatOf(connection, migrations);
    if (format == migrations.size())
        return;
    if (format > 0)
        backUp(file, format);
    migrate(connection, format, migrations);
    transaction.commit();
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

/// A reader of a write-ahead log leaves files behind, so a file without one is read as immutable.
std::string readOnlyUri(const std::string& file) {
    std::string uri = "file://";
    for (const char byte : file)
        uri += byte == '/' ? "/" : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    const bool inUse = isPresent(file + "-wal") || isPresent(file + "-journal");
    return uri + (inUse ? "?mode=ro" : "?mode=ro&immutable=1");
}

} // namespace

bool isSqliteFile(const fs::path& path) {
    std::error_code failure;
    if (!is_regular_file(path, failure))
        return false;
    // Closing a file drops this process's locks on it, so one that may be open is not looked into.
    if (exists(fs::path(canonical(path, failure).string() + "-wal"), failure))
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
    std::error_code failure;
    const fs::path file = fs::canonical(path, failure);
    if (failure)
        throw noSuchStore(path);
    checkIsPlausible(path);
    const sqlite::Connection source(readOnlyUri(file.string()), path.string());
    (void)formatOf(source, migrations);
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
    if (!isPresent(file)) {
        if (ifMissing == IfMissing::ReadEmpty)
            return readOnly(storeInMemory(path, migrations));
        if (ifMissing == IfMissing::Refuse)
            throw noSuchStore(path);
        createFolderOf(file);
    }
    checkIsPlausible(path);

    const bool hasLog = isPresent(file + "-wal");
    sqlite::Connection connection(file, path.string());
    connection.setCheckpointOnClose(!hasLog); // A refused file keeps its pending log.
    const std::size_t format = formatOf(connection, migrations);
    connection.setCheckpointOnClose(true);
    if (format == 0 && ifMissing == IfMissing::ReadEmpty)
        return readOnly(storeInMemory(path, migrations));
    if (format < migrations.size()) {
        if (ifMissing != IfMissing::Create && access(file.c_str(), W_OK) != 0)
            return readOnly(copyOfStoreFile(path, migrations));
        upgrade(connection, file, migrations);
    }
    if (ifMissing == IfMissing::Create)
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
