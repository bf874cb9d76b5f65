#pragma once
/// A run is alive while some process holds a lock on its byte, far past the end of a file of its
/// store. The kernel or the file server drops the lock when the process dies, and shows it to every
/// namespace and host. A copy of the store has no locks.
#include "db/records.h"

#include <filesystem>

namespace hone {

class RunLocks {
public:
    /// While `file` is missing, no run is held.
    explicit RunLocks(const std::filesystem::path& file);

    /// Until `release` through any object, or the end of this process. Throws Error.
    void hold(RecordUid run) const;
    void release(RecordUid run) const;
    /// By any process, this one included.
    [[nodiscard]] bool isHeld(RecordUid run) const;

private:
    std::filesystem::path m_file;
};

} // namespace hone
