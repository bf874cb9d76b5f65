#include "db/csv.h"

#include <charconv>
#include <cmath>

namespace hone {
namespace {

bool looksLikeFormula(std::string_view text) {
    // Spreadsheets pass over blanks before the sign.
    const std::size_t first = text.find_first_not_of(" \n");
    if (first == std::string_view::npos ||
        std::string_view("=+-@\t\r").find(text[first]) == std::string_view::npos)
        return false;
    double number = 0;
    const char* end = text.data() + text.size();
    const auto [stop, fault] = std::from_chars(text.data(), end, number);
    return fault != std::errc{} || stop != end || !std::isfinite(number);
}

} // namespace

std::string csvCell(std::string_view text) {
    std::string cell = looksLikeFormula(text) ? "'" : "";
    // Some locales split at semicolons and tabs, where a formula could then begin.
    if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos)
        return cell.append(text);
    for (const char byte : text)
        cell.append(byte == '"' ? 2 : 1, byte);
    return '"' + cell + '"';
}

std::string csvLine(std::span<const std::string> cells) {
    std::string line;
    for (const std::string& cell : cells)
        line += (&cell == cells.data() ? "" : ",") + csvCell(cell);
    return line + '\n';
}

} // namespace hone
