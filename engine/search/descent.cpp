#include "engine/search/descent.h"

#include "engine/search/neighbourhood.h"
#include "engine/search/ranking.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
#include <utility>

namespace hone {
namespace {

constexpr std::size_t openerCount = 16;
constexpr std::size_t leaderCount = 5;
/// In the unit of move costs: for each place behind the best, and per unit of log time ratio.
constexpr double runnerUpCost = 2;
constexpr double slowLeaderCost = 20;
/// Once every move costs this much, every other proposal is a mutation.
constexpr double dearMove = 6;
constexpr int randomPickPeriod = 12;
/// So many draws in a row that give nothing new mean that there is nothing new to draw.
constexpr int drawAttempts = 40;

class DescentPolicy final : public SearchPolicy {
public:
    DescentPolicy(SearchSpace space, std::uint64_t seed)
        : m_space(std::move(space)), m_random(seed), m_first(m_space.firstWalk()) {}

    std::vector<Proposal> propose(std::size_t limit) override {
        std::vector<Proposal> proposals;
        if (limit == 0)
            return proposals;
        // One trial goes out before the ranking, so that there is a result straight away.
        if (std::optional<Proposal> first = claim(m_first))
            return {*std::move(first)};
        chooseLeaders();
        if (!std::exchange(m_proposedBefore, true)) {
            if (std::optional<Proposal> move = descend())
                return {*std::move(move)};
        }
        if (m_ranked.empty())
            rank();
        while (proposals.size() < limit) {
            std::optional<Proposal> proposal = next();
            if (!proposal)
                break;
            proposals.push_back(*std::move(proposal));
        }
        return proposals;
    }

    void observe(const Observation& observation) override {
        Outcome outcome{Point(observation.decisions), observation.seconds,
                        keepsPins(observation.decisions, m_space.pins)};
        if (outcome.seconds && (!std::isfinite(*outcome.seconds) || *outcome.seconds <= 0))
            outcome.seconds.reset();
        m_seen.insert(outcome.point.key);
        const auto parent = m_outcomes.find(observation.parent.value_or(0));
        if (parent != m_outcomes.end() && parent->second.seconds) {
            std::optional<double> ratio;
            if (outcome.seconds)
                ratio = *outcome.seconds / *parent->second.seconds;
            m_history.record(parent->first, parent->second.point, outcome.point, ratio);
        }
        m_outcomes.insert_or_assign(observation.trial, std::move(outcome));
    }

private:
    struct Outcome {
        Point point;
        std::optional<double> seconds;
        bool keepsPins = true;
    };
    struct Leader {
        RecordId trial = 0;
        double cost = 0; ///< Added to that of its moves.
    };

    /// A proposal of `trace`, unless its steps have been seen.
    std::optional<Proposal> claim(const std::optional<Trace>& trace,
                                  std::optional<RecordId> parent = {}) {
        if (!trace || !m_seen.insert(stepsKey(trace->entries())).second)
            return std::nullopt;
        m_proposedBefore = true;
        return Proposal{*trace, parent};
    }

    void rank() {
        m_ranked = rankSpace(m_space, m_first, m_random);
        for (Point& point : diverseFew(m_ranked, openerCount))
            m_openers.push_back(std::move(point));
    }

    Neighbourhood* neighbourhoodOf(RecordId trial) {
        const auto [entry, added] = m_neighbourhoods.try_emplace(trial);
        if (added) {
            if (std::optional<Trace> centre = walkTo(m_space, m_outcomes.at(trial).point))
                entry->second.emplace(m_space, trial, *std::move(centre));
        }
        return entry->second ? &*entry->second : nullptr;
    }

    /// The fastest trial of each of the fastest families.
    void chooseLeaders() {
        std::vector<std::pair<double, RecordId>> byTime;
        for (const auto& [trial, outcome] : m_outcomes) {
            if (outcome.seconds && outcome.keepsPins)
                byTime.emplace_back(*outcome.seconds, trial);
        }
        std::ranges::sort(byTime);
        m_leaders.clear();
        std::set<std::string> families;
        for (const auto& [seconds, trial] : byTime) {
            if (m_leaders.size() == leaderCount)
                break;
            if (!families.insert(m_outcomes.at(trial).point.family()).second ||
                !neighbourhoodOf(trial))
                continue;
            m_leaders.push_back(
                {trial, runnerUpCost * std::sqrt(static_cast<double>(m_leaders.size())) +
                            slowLeaderCost * std::log(seconds / byTime.front().first)});
        }
    }

    std::optional<Proposal> next() {
        std::optional<Proposal> proposal = open();
        if (proposal)
            return proposal;
        if (++m_turn % randomPickPeriod == 0)
            proposal = pickAtRandom();
        else if (const auto move = cheapestMove(); move && move->cost > dearMove && m_turn % 2 == 1)
            proposal = mutateLeader();
        for (const auto source : {&DescentPolicy::descend, &DescentPolicy::mutateLeader,
                                  &DescentPolicy::pickAtRandom, &DescentPolicy::sweep}) {
            if (!proposal)
                proposal = (this->*source)();
        }
        return proposal;
    }

    std::optional<Proposal> open() {
        std::optional<Proposal> proposal;
        for (; !proposal && !m_openers.empty(); m_openers.pop_front())
            proposal = claim(m_space.walk(m_openers.front().wishes()));
        return proposal;
    }

    /// The leader with the cheapest move, and what that move costs in all.
    std::optional<Leader> cheapestMove() {
        std::optional<Leader> best;
        for (const Leader& leader : m_leaders) {
            const std::optional<double> cost = neighbourhoodOf(leader.trial)->cheapest(m_history);
            if (cost && (!best || leader.cost + *cost < best->cost))
                best = Leader{leader.trial, leader.cost + *cost};
        }
        return best;
    }

    std::optional<Proposal> descend() {
        while (const std::optional<Leader> from = cheapestMove()) {
            if (auto proposal =
                    claim(neighbourhoodOf(from->trial)->take(m_space, m_history), from->trial))
                return proposal;
        }
        return std::nullopt;
    }

    /// Of a few two-knob mutations of one leader, the one that the formula likes best.
    std::optional<Proposal> mutateLeader() {
        constexpr int contenders = 4;
        if (m_leaders.empty())
            return std::nullopt;
        const RecordId trial =
            m_leaders[draw(m_random, 2) == 0 ? 0 : draw(m_random, m_leaders.size())].trial;
        std::optional<Trace> best;
        double bestEstimate = 0;
        for (int attempt = 0, found = 0; attempt < drawAttempts && found < contenders; ++attempt) {
            auto trace = mutate(m_space, neighbourhoodOf(trial)->centre(), 2, m_random);
            if (!trace || m_seen.contains(stepsKey(trace->entries())))
                continue;
            const double estimate = m_space.estimate(*trace);
            if (found++ == 0 || estimate < bestEstimate) {
                best = std::move(trace);
                bestEstimate = estimate;
            }
        }
        return claim(best, trial);
    }

    /// A ranked point, most often from the front; when those are used up, any walk.
    std::optional<Proposal> pickAtRandom() {
        for (int attempt = 0; attempt < drawAttempts; ++attempt) {
            const Point& point =
                m_ranked[draw(m_random, draw(m_random, m_ranked.size()) + 1)].point;
            const bool seen = m_seen.contains(point.key);
            if (auto proposal =
                    claim(seen ? m_space.walk({}, &m_random) : m_space.walk(point.wishes())))
                return proposal;
        }
        return std::nullopt;
    }

    /// Any move from any trial, so that a small space is measured whole before it counts as spent.
    std::optional<Proposal> sweep() {
        for (const auto& [trial, outcome] : m_outcomes) {
            Neighbourhood* around = neighbourhoodOf(trial);
            while (around && around->cheapest(m_history)) {
                if (auto proposal = claim(around->take(m_space, m_history), trial))
                    return proposal;
            }
        }
        return std::nullopt;
    }

    SearchSpace m_space;
    std::mt19937_64 m_random;
    Trace m_first;
    bool m_proposedBefore = false;
    int m_turn = 0;
    std::set<std::string> m_seen;
    std::vector<RankedPoint> m_ranked;
    std::deque<Point> m_openers;
    std::map<RecordId, Outcome> m_outcomes;
    std::map<RecordId, std::optional<Neighbourhood>> m_neighbourhoods;
    std::vector<Leader> m_leaders;
    MoveHistory m_history;
};

} // namespace

std::unique_ptr<SearchPolicy> makeDescentPolicy(SearchSpace space, std::uint64_t seed) {
    return std::make_unique<DescentPolicy>(std::move(space), seed);
}

} // namespace hone
