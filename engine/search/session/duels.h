#pragma once
/// Timing candidates against the incumbent, one at a time or on many workers at once.
#include "engine/search/session/standings.h"

#include <atomic>
#include <future>
#include <thread>

namespace hone {

struct Duel {
    RunResult first;
    std::optional<RunResult> second; ///< If the first would make a new best.
};

/// Nothing if it is interrupted before the first timing ends.
[[nodiscard]] std::optional<Duel> fightDuel(Runner& runner, const MeasureTask& task,
                                            const CompiledKernel& candidate,
                                            const Standings& standings,
                                            const Interruption& interruption);

/// Duels on as many workers as the runner has. All are against the same incumbent, and each ratio
/// comes from one machine, so they compare even if the machines differ in speed.
class Wave {
public:
    /// The runner, the task and the candidates must outlive it.
    Wave(Runner& runner, const MeasureTask& task, std::vector<const CompiledKernel*> candidates,
         Standings standings, const Interruption& interruption);
    /// Waits for the duels under way.
    ~Wave() { close(); }

    /// No further duel begins.
    void close() { m_closed = true; }
    /// Waits for that of one candidate. Nothing if it never began or was interrupted.
    [[nodiscard]] std::optional<Duel> take(std::size_t index) { return m_results[index].get(); }

private:
    std::vector<const CompiledKernel*> m_candidates;
    Standings m_standings;
    std::vector<std::promise<std::optional<Duel>>> m_promises;
    std::vector<std::future<std::optional<Duel>>> m_results;
    std::atomic<std::size_t> m_next = 0;
    std::atomic<bool> m_closed = false;
    std::vector<std::jthread> m_threads;
};

} // namespace hone
