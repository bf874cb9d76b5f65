#include "engine/search/standings.h"

#include "engine/measure/timing.h"

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

constexpr std::size_t leaderCount = 6;
/// A challenger must win by this ratio twice.
constexpr double winningRatio = 0.997;
/// Keeps the incumbent strictly first.
constexpr double hair = 1.0001;

} // namespace

const Contender* Standings::incumbent() const {
    return m_leaders.empty() ? nullptr : &m_leaders.front();
}

bool Standings::challenges(const RunResult& result) {
    return result.status == TrialStatus::Ok && result.ratio && *result.ratio < winningRatio;
}

Placing Standings::place(const RunResult& result, const RunResult* confirmation) const {
    if (m_leaders.empty())
        return {result.seconds, result.seconds, true};
    if (!result.ratio)
        return placeBehind(result.seconds);
    if (!confirmation || !confirmation->ratio)
        return behindBy(*result.ratio);
    if (!challenges(*confirmation))
        return behindBy(std::sqrt(*result.ratio * *confirmation->ratio));

    // The first ratio was picked for being low; the second is the fair one.
    const Contender& old = m_leaders.front();
    const double clocked = std::min(quantile(result.samples, undisturbedShare),
                                    quantile(confirmation->samples, undisturbedShare));
    return {std::min(clocked, old.timed.seconds / hair), old.score * *confirmation->ratio, true};
}

Placing Standings::placeBehind(double seconds) const {
    return m_leaders.empty() ? Placing{seconds, seconds}
                             : behindBy(seconds / m_leaders.front().timed.seconds);
}

Placing Standings::behindBy(double ratio) const {
    ratio = std::max(ratio, hair);
    return {m_leaders.front().timed.seconds * ratio, m_leaders.front().score * ratio};
}

void Standings::admit(Contender contender) {
    if (std::ranges::count(m_leaders, contender.codeHash, &Contender::codeHash) > 0)
        return;
    const auto position =
        std::ranges::upper_bound(m_leaders, contender.score, {}, &Contender::score);
    m_leaders.insert(position, std::move(contender));
    if (m_leaders.size() > leaderCount)
        m_leaders.pop_back();
}

} // namespace hone
