#pragma once
#include <string>

namespace hone {

/// Three significant digits in the unit that fits: "812 ns", "3.07 ms", "12.0 s".
[[nodiscard]] std::string formatSeconds(double seconds);

/// Three significant digits, and never an exponent: "0.0421", "87.3", "1250".
[[nodiscard]] std::string formatNumber(double value);

/// "64 B", "48 KiB", "1.5 GiB".
[[nodiscard]] std::string formatBytes(double bytes);

/// "4.2%", "87%".
[[nodiscard]] std::string formatShare(double share);

} // namespace hone
