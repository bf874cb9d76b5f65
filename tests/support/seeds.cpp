#include "tests/support/seeds.h"

#include <QTest>
#include <QtGlobal>
#include <fmt/core.h>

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

void failIfAny(const std::string& report, std::uint64_t seed) {
    if (report.empty())
        return;
    // Qt Test would cut a long report short.
    fmt::print("{}\n", report);
    std::fflush(stdout);
    QFAIL(fmt::format("HONE_SEED={} fails as shown above", seed).c_str());
}

} // namespace hone::test
