#pragma once
#include "engine/search/policy.h"

namespace hone {

/// A named policy whose pins can change: a new one is then made, and told all that the old knew.
class SteeredPolicy final : public SearchPolicy {
public:
    /// Throws as `makePolicy`.
    SteeredPolicy(std::string name, SearchSpace space, std::uint64_t seed, CostModel& model);

    [[nodiscard]] std::vector<Proposal> propose(std::size_t limit) override;
    void observe(const Observation& observation) override;
    void suggest(const std::vector<Trace::Entry>& decisions) override;

    /// Throws Error, changing nothing, if no trace keeps them.
    void setPins(Pins pins);
    [[nodiscard]] const Pins& pins() const { return m_space.pins; }
    [[nodiscard]] std::size_t observed() const { return m_observations.size(); }

private:
    std::string m_name;
    SearchSpace m_space;
    std::uint64_t m_seed;
    CostModel& m_model;
    std::unique_ptr<SearchPolicy> m_policy;
    std::vector<Observation> m_observations;
    std::vector<std::vector<Trace::Entry>> m_suggestions;
};

} // namespace hone
