#pragma once
#include "engine/search/policy.h"

namespace hone {

/// Proposes the formula's own choice at once; then a diverse few of the traces that it ranks best;
/// then one-knob moves from the leaders, among a few mutations and random picks.
[[nodiscard]] std::unique_ptr<SearchPolicy> makeDescentPolicy(SearchSpace space,
                                                              std::uint64_t seed);

} // namespace hone
