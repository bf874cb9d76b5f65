#include "engine/search/policies/ledger_policy.h"
#include "engine/search/policies/opening.h"
#include "engine/search/policies/policies.h"
#include "engine/search/policies/population.h"

namespace hone {
namespace {

class EvolutionaryPolicy final : public LedgerPolicy {
public:
    using LedgerPolicy::LedgerPolicy;

    void suggest(const std::vector<Trace::Entry>& decisions) override {
        m_opening.suggest(decisions);
    }

private:
    std::size_t beginRound(std::size_t limit) override {
        if (!m_seeded)
            m_population.add(m_opening.ranked(m_ledger));
        m_seeded = true;
        m_population.evolve(m_ledger, limit);
        return limit;
    }

    std::optional<Proposal> next() override {
        constexpr int randomPickPeriod = 8;
        std::optional<Proposal> proposal = m_opening.nextGuess(m_ledger);
        if (!proposal && ++m_turn % randomPickPeriod != 0)
            proposal = m_population.next(m_ledger);
        return proposal ? proposal : m_opening.pickAtRandom(m_ledger);
    }

    Opening m_opening;
    Population m_population;
    bool m_seeded = false;
    int m_turn = 0;
};

} // namespace

std::unique_ptr<SearchPolicy> makeEvolutionaryPolicy(Ledger ledger) {
    return std::make_unique<EvolutionaryPolicy>(std::move(ledger));
}

} // namespace hone
