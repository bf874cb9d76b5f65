#pragma once
#include "engine/search/policies/ledger.h"
#include "engine/search/policies/ranking.h"

#include <deque>

namespace hone {

/// What is worth timing before anything is known.
class Opening {
public:
    /// As `SearchPolicy::suggest`.
    void suggest(const std::vector<Trace::Entry>& decisions);
    [[nodiscard]] bool hasSuggestions() const { return !m_suggestions.empty(); }

    /// What takes no ranking: similar workloads' winners, adapted, and the formula's own choice.
    [[nodiscard]] std::optional<Proposal> nextGuess(Ledger& ledger);
    /// The next of a diverse few from the front of `ranked`.
    [[nodiscard]] std::optional<Proposal> nextOpener(Ledger& ledger);
    /// Any point of `ranked`, most often from its front; failing that, any walk.
    [[nodiscard]] std::optional<Proposal> pickAtRandom(Ledger& ledger);

    /// A sample of the space in the formula's order. The first call takes some tenths of a second.
    [[nodiscard]] const std::vector<RankedPoint>& ranked(Ledger& ledger);

private:
    [[nodiscard]] std::deque<Assignment> guesses() const;

    std::vector<Point> m_suggestions;
    std::size_t m_guessed = 0;
    std::vector<RankedPoint> m_ranked;
    std::deque<Point> m_openers;
};

} // namespace hone
