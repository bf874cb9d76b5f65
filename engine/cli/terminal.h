#pragma once
#include <string>

namespace hone::cli {

/// Whether standard error is a terminal that can redraw a line.
[[nodiscard]] bool errorIsTerminal();

/// "[#####...............]" for a quarter.
[[nodiscard]] std::string barText(double share);

} // namespace hone::cli
