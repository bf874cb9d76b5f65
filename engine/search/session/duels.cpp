#include "engine/search/session/duels.h"

namespace hone {

std::optional<Duel> fightDuel(Runner& runner, const MeasureTask& task,
                              const CompiledKernel& candidate, const Standings& standings,
                              const Interruption& interruption) {
    const TimedKernel* rival = standings.incumbent() ? &standings.incumbent()->timed : nullptr;
    std::optional<RunResult> first = runner.run(task, candidate, rival, interruption);
    if (!first)
        return std::nullopt;
    Duel duel{*std::move(first)};
    if (standings.challenges(duel.first))
        duel.second = runner.run(task, candidate, rival, interruption);
    return duel;
}

Wave::Wave(Runner& runner, const MeasureTask& task, std::vector<const CompiledKernel*> candidates,
           Standings standings, const Interruption& interruption)
    : m_candidates(std::move(candidates)), m_standings(std::move(standings)),
      m_promises(m_candidates.size()) {
    for (std::promise<std::optional<Duel>>& promise : m_promises)
        m_results.push_back(promise.get_future());
    const auto keepBusy = [this, &runner, &task, interruption] {
        for (std::size_t mine = m_next++; mine < m_candidates.size(); mine = m_next++) {
            try {
                m_promises[mine].set_value(m_closed ? std::nullopt
                                                    : fightDuel(runner, task, *m_candidates[mine],
                                                                m_standings, interruption));
            } catch (...) {
                m_promises[mine].set_exception(std::current_exception());
            }
        }
    };
    for (int count = std::min(runner.width(task.target), countOf(m_candidates)); count > 0; --count)
        m_threads.emplace_back(keepBusy);
}

} // namespace hone
