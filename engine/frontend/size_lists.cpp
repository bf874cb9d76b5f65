#include "engine/frontend/size_lists.h"

#include "engine/frontend/checker.h"
#include "engine/support/comma_numbers.h"
#include "engine/support/error.h"
#include "engine/support/parse_whole.h"
#include "engine/support/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace hone {
namespace {

using WorkloadLoader = std::function<Workload(const std::vector<Parameter>&)>;

std::vector<std::string> itemsWithoutSpaces(std::string_view list) {
    std::vector<std::string> items = splitAtCommas(list);
    for (std::string& item : items) {
        item.erase(item.find_last_not_of(" \t") + 1);
        item.erase(0, item.find_first_not_of(" \t"));
    }
    return items;
}

/// Throws Error for a list that may be meant as one number, or have one in it.
void refuseAmbiguousList(const Parameter& given,
                         const std::function<bool(const std::string&)>& takesDecimal) {
    const auto& [key, list] = given;
    std::vector<std::string> numbers;
    if (mayBeOneSize(list))
        numbers.push_back(key + '=' + asGroupedNumber(list).value_or(list));
    if (const auto decimal = asDecimalNumber(list);
        decimal && takesDecimal && takesDecimal(*decimal))
        numbers.push_back(key + '=' + *decimal);
    if (numbers.empty() && !hasPaddedItem(fmt::to_string(fmt::join(itemsWithoutSpaces(list), ","))))
        return;
    throw Error(fmt::format("'{}={}' is ambiguous: a comma may lie within a number, or between "
                            "the values of a list",
                            key, list),
                fmt::format("write {}, or end a list with a comma: {}={},",
                            numbers.empty()
                                ? "each number without commas"
                                : fmt::format("{} for one value", fmt::join(numbers, " or ")),
                            key, list));
}

/// Appends the series "FIRST:LAST:STEP" to `values`, and stops once there are more than `most`.
void appendSeries(const std::string& name, const std::string& series, std::size_t most,
                  std::vector<std::string>& values) {
    std::string list = series;
    std::ranges::replace(list, ':', ',');
    std::vector<std::string> parts = itemsWithoutSpaces(list);
    const bool isWhole = parts.size() == 3;
    parts.resize(3);
    const bool multiplies = parts[2].starts_with('x');
    const Int first = parseWhole<Int>(parts[0]).value_or(-1);
    const Int last = parseWhole<Int>(parts[1]).value_or(-1);
    const Int step = multiplies || parts[2].starts_with('+')
                         ? parseWhole<Int>(parts[2].substr(1)).value_or(0)
                         : 0;
    if (!isWhole || first < (multiplies ? 1 : 0) || last < first || step < (multiplies ? 2 : 1))
        throw Error(fmt::format("'{}' in '{}' is no rising series of whole numbers", series, name),
                    "write 64:1024:x2 to double, or 100:500:+100 to add");
    for (Int value = first;; value = multiplies ? value * step : value + step) {
        values.push_back(std::to_string(value));
        if (values.size() > most || value > (multiplies ? last / step : last - step))
            return;
    }
}

/// With each "M=N=K=64" written out as "M=64 N=M K=M".
std::vector<Parameter> unchained(const std::vector<Parameter>& given) {
    std::vector<Parameter> single;
    for (const Parameter& chain : given) {
        const std::size_t lead = single.size();
        single.push_back(chain);
        while (single[lead].value.find('=') != std::string::npos) {
            Parameter next = parseOverride(single[lead].value);
            single[lead].value = std::move(next.value);
            single.push_back({std::move(next.name), chain.name});
        }
    }
    return single;
}

std::optional<Workload> loadedIfSound(const WorkloadLoader& load,
                                      const std::vector<Parameter>& overrides) {
    try {
        return load(overrides);
    } catch (const Error&) {
        return std::nullopt; // Whoever loads the combinations reports it.
    }
}

[[noreturn]] void refuseRing(const Parameter& follower) {
    throw Error(fmt::format("'{}' moves with a size that has no value of its own", follower.name),
                "give one of them a number or a list");
}

/// Replaces each value that names a param by its value in `sizes`, or else in `declared`.
std::vector<Parameter> followedOnce(std::vector<Parameter> sizes,
                                    const std::vector<Parameter>& declared) {
    for (Parameter& size : sizes) {
        for (std::size_t hops = 0;; ++hops) {
            const auto byDefault = std::ranges::find(declared, size.value, &Parameter::name);
            if (byDefault == declared.end())
                break;
            if (hops > sizes.size())
                refuseRing(size);
            const auto set = std::ranges::find(sizes, size.value, &Parameter::name);
            size.value = std::string(set == sizes.end() ? byDefault->value : set->value);
        }
    }
    return sizes;
}

/// A followed param may be computed from others, even from followers, so this repeats until no
/// value changes.
std::vector<Parameter> withFollowersResolved(const std::vector<Parameter>& sizes,
                                             const Workload& plain) {
    std::vector<Parameter> resolved = followedOnce(sizes, plain.parameters);
    const bool followsDefault = std::ranges::any_of(sizes, [&](const Parameter& size) {
        return !parseWhole<double>(size.value) &&
               std::ranges::count(sizes, size.value, &Parameter::name) == 0;
    });
    for (std::size_t round = 0; followsDefault; ++round) {
        std::vector<Parameter> next;
        try {
            next = followedOnce(sizes, parametersUnder(plain, resolved));
        } catch (const Error&) {
            break; // Whoever loads the combination reports it.
        }
        const auto moved = std::ranges::mismatch(resolved, next).in1;
        if (moved == resolved.end())
            break;
        if (round > sizes.size())
            refuseRing(*moved);
        resolved = std::move(next);
    }
    return resolved;
}

} // namespace

std::vector<std::string> listedValues(const Parameter& given, std::size_t most,
                                      const std::function<bool(const std::string&)>& takesDecimal) {
    std::vector<std::string> items = itemsWithoutSpaces(given.value);
    if (items.size() > 2 && items.back().empty())
        items.pop_back();
    else
        refuseAmbiguousList(given, takesDecimal);
    std::vector<std::string> values;
    for (const std::string& item : items) {
        if (item.empty())
            throw Error(
                fmt::format("the list in '{}={}' has an empty place", given.name, given.value));
        if (item.find(':') == std::string::npos)
            values.push_back(item);
        else
            appendSeries(given.name, item, most, values);
        if (values.size() > most)
            throw Error(fmt::format("the list gives '{}' more than {} sizes", given.name, most));
    }
    return values;
}

std::vector<std::vector<Parameter>> sizeCombinations(const std::vector<Parameter>& given,
                                                     std::size_t most, const WorkloadLoader& load) {
    std::vector<std::vector<Parameter>> combinations(1);
    bool namesAny = false;
    for (const Parameter& list : unchained(given)) {
        const std::vector<std::string> values =
            listedValues(list, most, [&](const std::string& decimal) {
                return loadedIfSound(load, {{list.name, decimal}}).has_value();
            });
        if (combinations.size() * values.size() > most)
            throw Error(fmt::format("the lists give more than {} sizes", most));
        for (const std::vector<Parameter>& others : std::exchange(combinations, {})) {
            for (const std::string& value : values) {
                combinations.emplace_back(others).push_back({list.name, value});
                namesAny = namesAny || !parseWhole<double>(value);
            }
        }
    }
    if (const auto plain = namesAny ? loadedIfSound(load, {}) : std::nullopt) {
        for (std::vector<Parameter>& sizes : combinations)
            sizes = withFollowersResolved(sizes, *plain);
    }
    return combinations;
}

} // namespace hone
