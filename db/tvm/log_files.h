#pragma once
/// Finds TVM's files by what they hold, whatever their names.
#include "db/line_file.h"

#include <optional>

namespace hone::tvm {

/// The files of records that `path` stands for: those of TVM's in a folder, those that belong to a
/// workload file, or the file itself. Nothing if it is none of TVM's, or is a pipe.
[[nodiscard]] std::optional<std::vector<std::filesystem::path>>
recordFilesAt(const std::filesystem::path& path);

/// The modules that the records of MetaSchedule and Relax refer to by number.
class WorkloadFile {
public:
    /// The one beside `records`; of several, the one whose name is most like its own. Throws Error
    /// if there is none, or no telling which.
    explicit WorkloadFile(const std::filesystem::path& records);

    [[nodiscard]] std::string name() const { return m_path.filename().string(); }
    [[nodiscard]] std::int64_t size() const { return std::ssize(m_modules); }
    /// Whether it is surely those of different databases, joined: TVM writes no workload twice.
    [[nodiscard]] bool isJoined() const { return m_joined; }

    /// Still encoded. Throws Error if there is no such line, or it is bad.
    [[nodiscard]] std::string moduleAt(std::int64_t place) const;

private:
    std::filesystem::path m_path;
    /// Where each one's line begins, and which of that line's values it is.
    std::vector<std::pair<LineReader::Position, std::size_t>> m_modules;
    bool m_joined = false;
};

} // namespace hone::tvm
