#include "engine/search/policies/descent.h"
#include "engine/search/policies/ledger_policy.h"
#include "engine/search/policies/opening.h"
#include "engine/search/policies/policies.h"

namespace hone {
namespace {

class DescentPolicy final : public LedgerPolicy {
public:
    explicit DescentPolicy(Ledger ledger) : LedgerPolicy(std::move(ledger)) {
        m_ledger.dropModel();
    }

    void observe(const Observation& observation) override {
        LedgerPolicy::observe(observation);
        m_descent.observe(m_ledger, observation);
    }

    void suggest(const std::vector<Trace::Entry>& decisions) override {
        m_opening.suggest(decisions);
    }

private:
    /// One trial goes out before the ranking, so that there is a result straight away.
    std::size_t beginRound(std::size_t limit) override {
        m_descent.chooseLeaders(m_ledger);
        return m_turn == 0 ? 1 : limit;
    }

    std::optional<Proposal> next() override {
        constexpr int randomPickPeriod = 12;
        const int turn = m_turn++;
        std::optional<Proposal> proposal = m_opening.nextGuess(m_ledger);
        if (!proposal && turn > 0)
            proposal = m_opening.nextOpener(m_ledger);
        if (!proposal && turn % randomPickPeriod == randomPickPeriod - 1)
            proposal = m_opening.pickAtRandom(m_ledger);
        if (!proposal)
            proposal = m_descent.next(m_ledger);
        return proposal ? proposal : m_opening.pickAtRandom(m_ledger);
    }

    Opening m_opening;
    Descent m_descent;
    int m_turn = 0;
};

} // namespace

std::unique_ptr<SearchPolicy> makeDescentPolicy(Ledger ledger) {
    return std::make_unique<DescentPolicy>(std::move(ledger));
}

} // namespace hone
