#include "engine/search/session/standings.h"

#include "engine/measure/timing.h"

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

constexpr std::size_t leaderCount = 6;
constexpr std::size_t quickestCount = 3;
/// A challenger must win by this ratio twice.
constexpr double winningRatio = 0.997;
/// Keeps the incumbent strictly first.
constexpr double hair = 1.0001;
/// A trial this much slower than the incumbent cannot win the re-timing.
constexpr double contendingRatio = 1.1;
/// The most that a slow spell is believed to stretch a kernel's time.
constexpr double largestDrift = 2;
/// A kernel's usual samples lie this far above its undisturbed time.
constexpr double calmDrift = 1.05;
/// No spell explains so large a gap in scores.
constexpr double outclassedRatio = 1.5;
constexpr std::size_t roundSamples = 30;

double ratioErrorOf(const RunResult& result) {
    std::vector<double> ratios;
    for (std::size_t at = 0; at < std::min(result.samples.size(), result.incumbentSamples.size());
         ++at)
        ratios.push_back(result.samples[at] / result.incumbentSamples[at]);
    return ratios.empty() ? 0 : errorOfMedian(ratios);
}

} // namespace

void ClockedTime::add(std::span<const double> samples) {
    m_openRound.insert(m_openRound.end(), samples.begin(), samples.end());
    if (m_openRound.size() >= roundSamples) {
        m_bestRound = seconds();
        m_openRound.clear();
    }
}

std::optional<double> ClockedTime::seconds() const {
    if (m_openRound.empty())
        return m_bestRound;
    return std::min(m_bestRound.value_or(HUGE_VAL), quantile(m_openRound, undisturbedShare));
}

const Contender* Standings::incumbent() const {
    return m_leaders.empty() ? nullptr : &m_leaders.front();
}

std::vector<const Contender*> Standings::finalists() const {
    std::vector<const Contender*> field;
    const auto enter = [&](const Contender& contender) {
        if (std::ranges::count(field, contender.codeHash, &Contender::codeHash) == 0)
            field.push_back(&contender);
    };
    const auto isOutclassed = [&](const Contender& contender) {
        return contender.score >= incumbent()->score * outclassedRatio;
    };
    for (const Contender& leader : m_leaders) {
        if (leader.score <= incumbent()->score * contendingRatio)
            enter(leader);
    }
    for (const Contender& quick : m_quickest) {
        if (&quick == &m_quickest.front() || !isOutclassed(quick))
            enter(quick);
    }
    if (m_firstLeader && (m_quickest.empty() || !isOutclassed(*m_firstLeader)))
        enter(*m_firstLeader);
    return field;
}

/// How far the machine's state may have bent a ratio. A spell that slows all kernels by 30% is seen
/// to move them against each other by 10%.
double Standings::doubtOf(const RunResult& result) const {
    const Contender& best = m_leaders.front();
    const double calm = std::min(best.timed.seconds, best.clocked.seconds().value_or(HUGE_VAL));
    const double drift = quantile(result.incumbentSamples, 0.25) / (calm * calmDrift);
    return std::cbrt(std::clamp(drift, 1.0, largestDrift));
}

double Standings::credibleRatio(const RunResult& result) const {
    const double least = quantile(result.samples, undisturbedShare) / largestDrift;
    return std::max(result.ratio.value(), least / m_leaders.front().timed.seconds);
}

/// A new best is given less time than the old one, which its own samples may not have shown yet.
double Standings::incumbentSeconds() const {
    const Contender& best = m_leaders.front();
    return std::max(best.timed.seconds, best.clocked.seconds().value_or(0));
}

bool Standings::challenges(const RunResult& result) const {
    return result.status == TrialStatus::Ok && result.ratio && credibleRatio(result) < winningRatio;
}

Placing Standings::place(const RunResult& result, const RunResult* confirmation) const {
    if (m_leaders.empty())
        return {result.seconds, result.seconds, true};
    if (!result.ratio)
        return placeBehind(result.seconds);
    if (!confirmation || !confirmation->ratio)
        return behindBy(credibleRatio(result));
    // The first ratio was picked for being low; the second is the fair one.
    if (credibleRatio(*confirmation) * doubtOf(*confirmation) >= winningRatio)
        return behindBy(credibleRatio(*confirmation));

    const Contender& old = m_leaders.front();
    const double clocked = std::min(quantile(result.samples, undisturbedShare),
                                    quantile(confirmation->samples, undisturbedShare));
    // Even that one had to be low. Only what its error cannot explain counts as a gain, or a run of
    // lucky equals would make all earlier trials look slow.
    const double gain =
        std::min(1 / hair, credibleRatio(*confirmation) + ratioErrorOf(*confirmation));
    return {std::min(clocked, old.timed.seconds / hair), old.score * gain, true};
}

Placing Standings::placeBehind(double seconds) const {
    return m_leaders.empty() ? Placing{seconds, seconds} : behindBy(seconds / incumbentSeconds());
}

Placing Standings::behindBy(double ratio) const {
    // Those whose gain is in doubt come next, in the order of that gain.
    ratio = std::max(ratio, 1 + (hair - 1) * ratio);
    return {incumbentSeconds() * ratio, m_leaders.front().score * ratio};
}

void Standings::clockIncumbent(const RunResult& result) {
    if (m_leaders.empty())
        return;
    m_leaders.front().clocked.add(result.incumbentSamples);
    keepIfQuickest(m_leaders.front());
}

void Standings::keepIfQuickest(const Contender& contender) {
    if (!contender.clocked.seconds())
        return;
    const auto known = std::ranges::find(m_quickest, contender.codeHash, &Contender::codeHash);
    if (known == m_quickest.end())
        m_quickest.push_back(contender);
    else if (contender.clocked.seconds() < known->clocked.seconds())
        known->clocked = contender.clocked;
    std::ranges::stable_sort(m_quickest, {},
                             [](const Contender& each) { return each.clocked.seconds(); });
    if (m_quickest.size() > quickestCount)
        m_quickest.pop_back();
}

void Standings::admit(Contender contender) {
    keepIfQuickest(contender);
    if (!m_firstLeader)
        m_firstLeader = contender;
    if (std::ranges::count(m_leaders, contender.codeHash, &Contender::codeHash) > 0)
        return;
    const auto position =
        std::ranges::upper_bound(m_leaders, contender.score, {}, &Contender::score);
    m_leaders.insert(position, std::move(contender));
    if (m_leaders.size() > leaderCount)
        m_leaders.pop_back();
}

} // namespace hone
