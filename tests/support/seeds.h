#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace hone::test {

/// The seeds of a property test: 1 to `count`, times $HONE_SEED_FACTOR; or only $HONE_SEED.
/// Qt Test stops a function after five minutes, unless $QTEST_FUNCTION_TIMEOUT gives more ms.
[[nodiscard]] std::vector<std::uint64_t> seeds(int count);

/// Unless `report` is empty: prints it, and fails the current test without ending it.
void failIfAny(const std::string& report, std::uint64_t seed);

} // namespace hone::test
