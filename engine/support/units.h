#pragma once
#include <string>
#include <string_view>

namespace hone {

/// Three significant digits in the unit that fits: "812 ns", "3.07 ms", "12.0 s".
[[nodiscard]] std::string formatSeconds(double seconds);

/// Three significant digits, and never an exponent: "0.0421", "87.3", "1250".
[[nodiscard]] std::string formatNumber(double value);

/// "64 B", "48 KiB", "1.5 GiB".
[[nodiscard]] std::string formatBytes(double bytes);

/// "4.2%", "87%".
[[nodiscard]] std::string formatShare(double share);

/// Every comparison of two times: "4.2x faster", "12% slower" or "as fast", and with `other`,
/// "12% slower than trial 4". `timeRatio` is the subject's time over the other's. The figure is the
/// longer time over the shorter, so swapping the two changes only the word.
[[nodiscard]] std::string formatSpeedup(double timeRatio, std::string_view other = {});

} // namespace hone
