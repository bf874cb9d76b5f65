#include "tests/support/seeds.h"

#include <QtGlobal>

#include <algorithm>
#include <numeric>

namespace hone::test {

std::vector<std::uint64_t> seeds(int count) {
    if (const int only = qEnvironmentVariableIntValue("HONE_SEED"); only > 0)
        return {static_cast<std::uint64_t>(only)};
    const std::size_t factor = std::max(1, qEnvironmentVariableIntValue("HONE_SEED_FACTOR"));
    std::vector<std::uint64_t> all(factor * count);
    std::iota(all.begin(), all.end(), 1);
    return all;
}

} // namespace hone::test
