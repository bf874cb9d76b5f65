#pragma once
#include "db/sqlite.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace hone {

/// Copies a connection's commits from the write-ahead log into the file itself within a second, so
/// that the file alone is a copy of the database even after a kill. That waits for the disk, so it
/// has a thread, which starts with the first such commit.
class Checkpointer {
public:
    /// `writer` must outlive it.
    explicit Checkpointer(const sqlite::Connection& writer);
    Checkpointer(const Checkpointer&) = delete;
    Checkpointer& operator=(const Checkpointer&) = delete;
    /// Copies what is left.
    ~Checkpointer();

private:
    void noteCommit();
    void work(const std::stop_token& stop, const std::string& file);

    const sqlite::Connection& m_writer;
    std::function<void()> m_onCommit;
    std::mutex m_mutex;
    std::condition_variable_any m_committed;
    bool m_isBehind = false;
    std::jthread m_thread;
};

} // namespace hone
