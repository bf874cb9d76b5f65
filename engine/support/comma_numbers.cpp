#include "engine/support/comma_numbers.h"

#include "engine/support/parse_whole.h"
#include "engine/support/strings.h"

#include <fmt/format.h>

#include <bit>
#include <cstdint>

namespace hone {
namespace {

bool isAllDigits(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string_view withoutSign(std::string_view text) {
    return text.substr(text.starts_with('-') ? 1 : 0);
}

/// A small multiple of a power of two, or a round number of few digits.
bool isUsualSize(const std::string& digits) {
    const std::uint64_t size = parseWhole<std::uint64_t>(withoutSign(digits)).value_or(0);
    return size > 0 && (size >> std::countr_zero(size) <= 9 || (size < 100'000 && size % 50 == 0));
}

} // namespace

std::optional<std::string> asGroupedNumber(std::string_view text) {
    const std::vector<std::string> groups = splitAtCommas(withoutSign(text));
    const std::string& first = groups.front();
    const auto isThousand = [](const std::string& group) {
        return group.size() == 3 && isAllDigits(group);
    };
    if (groups.size() < 2 || !isAllDigits(first) || first.size() > 3 || first.starts_with('0') ||
        !std::all_of(groups.begin() + 1, groups.end(), isThousand))
        return std::nullopt;
    std::string number(text);
    std::erase(number, ',');
    return number;
}

std::optional<std::string> asDecimalNumber(std::string_view text) {
    const std::vector<std::string> parts = splitAtCommas(text);
    if (parts.size() != 2 || !isAllDigits(withoutSign(parts[0])) ||
        !isAllDigits(parts[1].substr(0, 1)))
        return std::nullopt;
    std::string number = parts[0] + '.' + parts[1];
    return parseWhole<double>(number) ? std::optional(std::move(number)) : std::nullopt;
}

std::string commaHint(std::string_view text) {
    std::vector<std::string> meanings;
    for (const std::optional<std::string>& meaning :
         {asGroupedNumber(text), asDecimalNumber(text)}) {
        if (meaning)
            meanings.push_back(*meaning);
    }
    return meanings.empty()
               ? ""
               : fmt::format("a number has no comma: write {}", fmt::join(meanings, " or "));
}

bool hasPaddedItem(std::string_view list) {
    const std::vector<std::string> items = splitAtCommas(list);
    return std::any_of(items.begin() + 1, items.end(), [](const std::string& item) {
        return item.size() > 1 && item.starts_with('0') && isAllDigits(item.substr(1, 1));
    });
}

bool mayBeOneSize(std::string_view list) {
    const std::optional<std::string> whole = asGroupedNumber(list);
    return whole && (hasPaddedItem(list) || isUsualSize(*whole) ||
                     !std::ranges::all_of(splitAtCommas(list), isUsualSize));
}

} // namespace hone
