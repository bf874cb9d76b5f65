#include "engine/search/ranking.h"

#include <algorithm>
#include <set>

namespace hone {
namespace {

/// A walk's cost grows with its knobs, so this many questions bound the ranking's time.
constexpr std::size_t questionBudget = 12000;
constexpr std::size_t fewestWalks = 200;
constexpr std::size_t mostWalks = 2000;
/// So many repeats in a row mean that a small space has shown all it has.
constexpr int repeatLimit = 60;
constexpr std::size_t climbCount = 6;
/// A decision whose best estimate is this much worse than the best of all is not worth a trial.
/// The first knob, which may change the algorithm, gets more benefit of the doubt.
constexpr double hopelessRatio = 1.4;
constexpr double hopelessRatioOfFirstKnob = 2.5;

class Ranking {
public:
    Ranking(const SearchSpace& space, std::mt19937_64& random) : m_space(space), m_random(random) {}

    /// The estimate of `trace`, if it is new.
    std::optional<double> add(const std::optional<Trace>& trace) {
        if (!trace)
            return std::nullopt;
        Point point(trace->entries());
        if (!m_keys.insert(point.key).second)
            return std::nullopt;
        m_points.push_back({std::move(point), m_space.estimate(*trace)});
        return m_points.back().estimate;
    }

    void sample(std::size_t walks) {
        for (int repeats = 0; walks > 0 && repeats < repeatLimit; --walks)
            repeats = add(m_space.walk({}, &m_random)) ? 0 : repeats + 1;
    }

    void climb(const Point& from, std::size_t walks) {
        std::optional<Trace> top = m_space.walk(from.wishes());
        if (!top)
            return;
        double topEstimate = m_space.estimate(*top);
        for (int repeats = 0; walks > 0 && repeats < repeatLimit; --walks) {
            std::optional<Trace> next = mutate(m_space, *top, 1, m_random);
            const std::optional<double> estimate = add(next);
            repeats = estimate ? 0 : repeats + 1;
            if (estimate && *estimate < topEstimate) {
                top = std::move(next);
                topEstimate = *estimate;
            }
        }
    }

    /// Equal estimates keep their order, so the space's own choice leads among them.
    std::vector<RankedPoint>& sorted() {
        std::ranges::stable_sort(m_points, {}, &RankedPoint::estimate);
        return m_points;
    }

private:
    const SearchSpace& m_space;
    std::mt19937_64& m_random;
    std::set<std::string> m_keys;
    std::vector<RankedPoint> m_points;
};

} // namespace

std::vector<RankedPoint> rankSpace(const SearchSpace& space, const Trace& start,
                                   std::mt19937_64& random) {
    const std::size_t walks =
        std::clamp(questionBudget / (start.entries().size() + 1), fewestWalks, mostWalks);
    Ranking ranking(space, random);
    ranking.add(start);
    ranking.sample(walks / 2);
    for (const Point& point : diverseFew(ranking.sorted(), climbCount))
        ranking.climb(point, walks / 2 / climbCount);
    return std::move(ranking.sorted());
}

std::vector<Point> diverseFew(const std::vector<RankedPoint>& ranked, std::size_t limit) {
    // A point's turn is how many other decisions of one of its knobs have a better point.
    std::vector<std::pair<std::size_t, const Point*>> turns;
    std::map<std::string, std::set<std::string>> met;
    for (const auto& [point, estimate] : ranked) {
        const double ratio = estimate / ranked.front().estimate;
        if (ratio > hopelessRatioOfFirstKnob)
            break;
        std::optional<std::size_t> turn;
        if (turns.empty())
            turn = 0;
        for (const Point::Setting& setting : point.settings) {
            std::set<std::string>& decisions = met[setting.knob];
            if (setting.early && decisions.insert(setting.decision.name).second)
                turn = std::min(turn.value_or(decisions.size()), decisions.size());
            if (setting.early && ratio > hopelessRatio)
                break;
        }
        if (turn)
            turns.emplace_back(*turn, &point);
    }
    std::ranges::stable_sort(turns, {}, [](const auto& entry) { return entry.first; });
    std::vector<Point> few;
    for (std::size_t index = 0; index < std::min(limit, turns.size()); ++index)
        few.push_back(*turns[index].second);
    return few;
}

} // namespace hone
