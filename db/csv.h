#pragma once
#include <span>
#include <string>
#include <string_view>

namespace hone {

/// One cell of RFC 4180 CSV. Text that a spreadsheet would run as a formula gets an apostrophe in
/// front; a plain number, such as -1.5, stays a number.
[[nodiscard]] std::string csvCell(std::string_view text);

/// The cells, joined by commas, and a line feed.
[[nodiscard]] std::string csvLine(std::span<const std::string> cells);

} // namespace hone
