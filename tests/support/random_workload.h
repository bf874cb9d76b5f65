#pragma once
#include "tests/support/dice.h"

namespace hone::test {

/// An index over variables 0 to `variables` - 1, with operators nested up to `depth`.
[[nodiscard]] Index randomIndex(Dice& dice, int variables, int depth);

/// The text of a small valid workload that may use any part of the language. Some begin with a
/// contraction, a convolution, a softmax or a norm. On the inputs of `wholeNumberInputs` it stays
/// well conditioned, and compares only values that are exact.
[[nodiscard]] std::string randomWorkload(Dice& dice);

} // namespace hone::test
