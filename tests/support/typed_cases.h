#pragma once
#include "engine/frontend/workload.h"
#include "engine/target/target.h"
#include "tests/support/dice.h"

// Workloads of narrow and integer types.
namespace hone::test {

/// A `randomWorkload` whose tensors have any types, with casts around some reads and bodies.
[[nodiscard]] Workload typedWorkload(std::uint64_t seed, Dice& dice);

/// Runs the kernel on each family of test data, and judges it as a tuning would, by the
/// interpreter. Returns the first fault, or "".
[[nodiscard]] std::string testDataFault(const Program& workload, const Program& scheduled,
                                        const Target& target, int draw = 0);

} // namespace hone::test
