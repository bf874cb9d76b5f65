#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace hone {
namespace {

/// What rounds up to the next power of ten in three digits.
constexpr double almostOne = 0.9995;

} // namespace

std::string formatNumber(double value) {
    if (value == 0 || !std::isfinite(value))
        return fmt::format("{}", value);
    const int exponent = static_cast<int>(std::floor(std::log10(std::abs(value) / almostOne)));
    return fmt::format("{:.{}f}", value, std::max(0, 2 - exponent));
}

std::string formatSeconds(double seconds) {
    constexpr std::array units{"s", "ms", "µs", "ns"};
    std::size_t unit = 0;
    for (; unit + 1 < units.size() && seconds > 0 && seconds < almostOne; ++unit)
        seconds *= 1000;
    return fmt::format("{} {}", formatNumber(seconds), units.at(unit));
}

std::string formatBytes(double bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < units.size(); ++unit)
        bytes /= 1024;
    const bool hasTenths = unit > 0 && bytes < 99.95 && std::lround(10 * bytes) % 10 != 0;
    return fmt::format("{:.{}f} {}", bytes, hasTenths ? 1 : 0, units.at(unit));
}

std::string formatShare(double share) {
    return fmt::format("{:.{}f}%", 100 * share, share < 0.095 ? 1 : 0);
}

std::string formatSpeedup(double timeRatio, std::string_view other) {
    const double factor = std::max(timeRatio, 1 / timeRatio);
    if (factor < 1.0005)
        return other.empty() ? "as fast" : fmt::format("as fast as {}", other);
    const std::string amount = factor < 1.995
                                   ? formatShare(factor - 1)
                                   : fmt::format("{:.{}f}x", factor, factor < 9.95 ? 1 : 0);
    return fmt::format("{} {}{}{}", amount, timeRatio < 1 ? "faster" : "slower",
                       other.empty() ? "" : " than ", other);
}

} // namespace hone
