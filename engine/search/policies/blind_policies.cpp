/// The policies that take no notice of times.
#include "engine/search/policies/ledger_policy.h"
#include "engine/search/policies/policies.h"

namespace hone {
namespace {

class ExhaustivePolicy final : public LedgerPolicy {
    using LedgerPolicy::LedgerPolicy;
    std::optional<Proposal> next() override { return std::nullopt; }
};

class RandomPolicy final : public LedgerPolicy {
    using LedgerPolicy::LedgerPolicy;
    std::optional<Proposal> next() override { return m_ledger.claimAnyWalk(); }
};

} // namespace

std::unique_ptr<SearchPolicy> makeExhaustivePolicy(Ledger ledger) {
    return std::make_unique<ExhaustivePolicy>(std::move(ledger));
}

std::unique_ptr<SearchPolicy> makeRandomPolicy(Ledger ledger) {
    return std::make_unique<RandomPolicy>(std::move(ledger));
}

} // namespace hone
