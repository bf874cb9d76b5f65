#pragma once
#include "resources/runtime/hone_pool.h"

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace hone {

/// The system's numbers for the threads of an idle `pool` that was made with `threads`, in the
/// pool's order. The first is the caller's.
[[nodiscard]] std::vector<pid_t> threadsOf(hone_pool* pool, int threads);

/// Interrupts threads of this process some 5,000 times a second, and counts where they are. It
/// needs no privileges. The intervals are random, so that no loop can keep step with them. A thread
/// is sampled while it runs or sleeps, but not while it waits for a core.
///
/// It takes SIGPROF for good. There may be one at a time, made and ended by one thread.
class ThreadSampler {
public:
    struct Counts {
        std::vector<std::uint32_t> inBins;
        std::uint32_t total = 0; ///< With those outside every bin.
    };

    /// Bin n holds the addresses from `edges[n]` up to `edges[n + 1]`. It starts paused. Throws
    /// Error if the system has no timers to spare.
    ThreadSampler(std::span<const pid_t> threads, std::vector<std::uintptr_t> edges);
    ThreadSampler(const ThreadSampler&) = delete;
    ThreadSampler& operator=(const ThreadSampler&) = delete;
    ~ThreadSampler();

    void setCounting(bool counting) { m_counting = counting; }
    /// How many samples the first thread has given.
    [[nodiscard]] std::uint32_t progress() const;
    /// Ends the sampling. The counts are in the order of the threads.
    [[nodiscard]] std::vector<Counts> finish();

private:
    struct Watched;

    static void stop();

    std::vector<std::uintptr_t> m_edges;
    std::vector<std::unique_ptr<Watched>> m_threads;
    std::atomic<bool> m_counting = false;
};

} // namespace hone
