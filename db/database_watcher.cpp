#include "db/database_watcher.h"

#include "db/line_file.h"
#include "db/sqlite.h"
#include "db/store_folder.h"

#include <unistd.h>

namespace hone {

struct DatabaseWatcher::State {
    std::optional<sqlite::Connection> connection;
    std::uint64_t inode = 0; ///< Of the file that `connection` has open.
    std::optional<std::int64_t> dataVersion;
    std::vector<FileStamp> stamps;

    /// Commits go to the write-ahead log, whose size and time do not show each of them.
    /// Connecting may write to a file, so this waits until somebody else does.
    std::optional<std::int64_t> dataVersionOf(const std::filesystem::path& path,
                                              const FileStamp& stamp, bool isWrittenTo) {
        if (stamp.inode != inode)
            connection.reset();
        if (stamp.size == 0 || (!connection && (!isWrittenTo || access(path.c_str(), W_OK) != 0)))
            return std::nullopt;
        try {
            if (!connection) {
                connection.emplace(std::filesystem::absolute(path).string(), path.string());
                connection->script("PRAGMA busy_timeout = 0");
                inode = stamp.inode;
            }
            return connection->integer("PRAGMA data_version");
        } catch (const Error&) {
            // It is locked, or no database. Either will count as a change when it passes.
            return std::nullopt;
        }
    }
};

DatabaseWatcher::DatabaseWatcher(std::filesystem::path path)
    : m_path(std::move(path)), m_state(std::make_unique<State>()) {}

DatabaseWatcher::~DatabaseWatcher() = default;

bool DatabaseWatcher::changed() {
    std::vector<FileStamp> stamps;
    std::optional<std::int64_t> dataVersion;
    if (isFolderStore(m_path)) {
        for (const std::string_view name : storePartNames)
            stamps.push_back(stampOf(m_path / name));
    } else {
        std::error_code ignored;
        const FileStamp log = stampOf(weakly_canonical(m_path, ignored) += "-wal");
        stamps = {stampOf(m_path), log.size > 0 ? log : FileStamp()}; // Readers make empty logs.
        dataVersion = m_state->dataVersionOf(m_path, stamps.front(),
                                             !m_state->stamps.empty() && stamps != m_state->stamps);
    }
    const bool differs = stamps != m_state->stamps || dataVersion != m_state->dataVersion;
    m_state->stamps = std::move(stamps);
    m_state->dataVersion = dataVersion;
    return differs;
}

} // namespace hone
