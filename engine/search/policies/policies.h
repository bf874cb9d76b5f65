#pragma once
#include "engine/search/policies/ledger.h"

namespace hone {

/// The opening, then evolution under the cost model and descent in turn, with a few random picks.
[[nodiscard]] std::unique_ptr<SearchPolicy> makeAutoPolicy(Ledger ledger);
/// The opening, then one knob at a time from the leaders, guided by the formula alone.
[[nodiscard]] std::unique_ptr<SearchPolicy> makeDescentPolicy(Ledger ledger);
/// Mutation and crossover, ranked by the cost model, with a random share.
[[nodiscard]] std::unique_ptr<SearchPolicy> makeEvolutionaryPolicy(Ledger ledger);
/// Every trace, those nearest to the formula's choices first.
[[nodiscard]] std::unique_ptr<SearchPolicy> makeExhaustivePolicy(Ledger ledger);
/// Each knob draws evenly among its decisions.
[[nodiscard]] std::unique_ptr<SearchPolicy> makeRandomPolicy(Ledger ledger);

} // namespace hone
