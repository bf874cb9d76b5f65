#pragma once
#include "engine/frontend/workload.h"
#include "engine/target/target.h"
#include "tests/support/dice.h"
#include "tests/support/isolation.h"

// Kernels on data that is not random and centred.
namespace hone::test {

/// A convolution with three taps and a stride of one, as Winograd's algorithm takes them.
[[nodiscard]] Workload smallConvolution(std::uint64_t seed, Dice& dice);
/// A few sums, each of thousands to hundreds of thousands of terms.
[[nodiscard]] Workload longSum(std::uint64_t seed, Dice& dice);

/// Runs `scheduled` on ordinary data, on one hard family of data, and on the ordinary data with
/// some of it spoilt. Accuracy: each result must lie within the interpreter's rounding bounds.
/// Locality: an element that reads nothing spoilt must still be right for the ordinary data.
/// Returns the first fault, or "".
[[nodiscard]] std::string hardDataFault(const Program& workload, const Program& scheduled,
                                        const Target& target, Dice& dice, const NoteSink& note);

} // namespace hone::test
