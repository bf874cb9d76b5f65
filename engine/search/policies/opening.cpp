#include "engine/search/policies/opening.h"

namespace hone {

void Opening::suggest(const std::vector<Trace::Entry>& decisions) {
    m_suggestions.emplace_back(decisions);
    m_guessed = 0;
}

/// Where a winner agreed with the formula, the formula may know the new size better.
std::deque<Assignment> Opening::guesses() const {
    std::deque<Assignment> guesses;
    for (const Point& suggestion : m_suggestions)
        guesses.push_back(suggestion.wishes());
    const auto second = guesses.begin() + (guesses.empty() ? 0 : 1);
    const auto formula = guesses.emplace(second);
    if (!m_suggestions.empty())
        guesses.insert(formula, m_suggestions.front().departures());
    return guesses;
}

std::optional<Proposal> Opening::nextGuess(Ledger& ledger) {
    if (m_guessed == SIZE_MAX)
        return std::nullopt;
    const std::deque<Assignment> all = guesses();
    while (m_guessed < all.size()) {
        const Assignment& wishes = all[m_guessed++];
        if (auto proposal = ledger.claim(wishes.preferred.empty() ? ledger.first()
                                                                  : ledger.space().walk(wishes)))
            return proposal;
    }
    m_guessed = SIZE_MAX;
    return std::nullopt;
}

const std::vector<RankedPoint>& Opening::ranked(Ledger& ledger) {
    constexpr std::size_t openerCount = 16;
    if (m_ranked.empty()) {
        m_ranked = rankSpace(ledger.space(), ledger.first(), ledger.random());
        for (Point& point : diverseFew(m_ranked, openerCount))
            m_openers.push_back(std::move(point));
    }
    return m_ranked;
}

std::optional<Proposal> Opening::nextOpener(Ledger& ledger) {
    std::ignore = ranked(ledger);
    std::optional<Proposal> proposal;
    for (; !proposal && !m_openers.empty(); m_openers.pop_front())
        proposal = ledger.claim(ledger.space().walk(m_openers.front().wishes()));
    return proposal;
}

std::optional<Proposal> Opening::pickAtRandom(Ledger& ledger) {
    constexpr int attempts = 4;
    const std::vector<RankedPoint>& points = ranked(ledger);
    for (int attempt = 0; attempt < attempts; ++attempt) {
        const std::size_t reach = draw(ledger.random(), points.size()) + 1;
        const Point& point = points[draw(ledger.random(), reach)].point;
        if (!ledger.hasSeen(point.key))
            return ledger.claim(ledger.space().walk(point.wishes()));
    }
    return ledger.claimAnyWalk();
}

} // namespace hone
