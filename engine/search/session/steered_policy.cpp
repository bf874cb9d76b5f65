#include "engine/search/session/steered_policy.h"

namespace hone {

SteeredPolicy::SteeredPolicy(std::string name, SearchSpace space, std::uint64_t seed,
                             CostModel& model)
    : m_name(std::move(name)), m_space(std::move(space)), m_seed(seed), m_model(model),
      m_policy(makePolicy(m_name, m_space, m_seed, &m_model)) {}

std::vector<Proposal> SteeredPolicy::propose(std::size_t limit) {
    return m_policy->propose(limit);
}

void SteeredPolicy::observe(const Observation& observation) {
    m_policy->observe(m_observations.emplace_back(observation));
}

void SteeredPolicy::suggest(const std::vector<Trace::Entry>& decisions) {
    m_policy->suggest(m_suggestions.emplace_back(decisions));
}

void SteeredPolicy::setPins(Pins pins) {
    SearchSpace space = m_space;
    space.pins = std::move(pins);
    m_policy = makePolicy(m_name, space, m_seed, &m_model);
    m_space = std::move(space);
    for (const std::vector<Trace::Entry>& decisions : m_suggestions)
        m_policy->suggest(decisions);
    for (const Observation& observation : m_observations)
        m_policy->observe(observation);
}

} // namespace hone
