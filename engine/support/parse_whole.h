#pragma once
#include <charconv>
#include <optional>
#include <string_view>

namespace hone {

/// The number that all of `text` spells, in any locale.
template <typename Number>
[[nodiscard]] std::optional<Number> parseWhole(std::string_view text) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto [stop, fault] = std::from_chars(text.data(), end, number);
    return fault == std::errc{} && stop == end ? std::optional(number) : std::nullopt;
}

} // namespace hone
