#include "engine/frontend/tvm/workload_key.h"

#include "db/record_json.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <limits>

namespace hone::tvm {
namespace {

using Json = nlohmann::json;

/// Nothing unless each is a whole number of a size that products can be taken of.
std::optional<WorkloadKey::Sizes> sizesIn(const Json& list) {
    WorkloadKey::Sizes sizes;
    for (const Json& item : list) {
        if (!item.is_number_unsigned() || item > std::numeric_limits<int>::max())
            return std::nullopt;
        sizes.push_back(item);
    }
    return sizes.empty() ? std::nullopt : std::optional(sizes);
}

/// Returns it for people.
std::string addArgument(WorkloadKey& key, Json argument) {
    if (argument.is_string())
        return key.words.emplace_back(argument);
    if (const auto numbers = sizesIn(argument); numbers && !argument.is_object())
        return fmt::to_string(fmt::join(key.numbers.emplace_back(*numbers), "x"));
    if (!argument.is_array() || argument.size() < 2 || !argument.back().is_string())
        return argument.is_structured() ? "..." : argument.dump();
    // Either ["TENSOR", shape, type] or [size, ..., type].
    const std::string type = argument.back();
    argument.erase(argument.size() - 1);
    const auto shape = sizesIn(argument[0] == "TENSOR" ? argument.back() : argument);
    if (!shape)
        return "...";
    key.words.push_back(type);
    return fmt::to_string(fmt::join(key.tensors.emplace_back(*shape), "x"));
}

} // namespace

WorkloadKey parseWorkloadKey(std::string_view text, bool isAutoTvm) {
    constexpr std::size_t hashDigits = 32;
    const Json json = record_json::jsonOrNull(text);
    if (!json.is_array() || json.empty() || !json[0].is_string())
        return {.name = std::string(text)};
    WorkloadKey key{.name = json[0]};
    key.isHash = key.name.size() >= hashDigits &&
                 key.name.find_first_not_of("0123456789abcdef") == std::string::npos;
    // The restatement of version 0.1 has the same order for every template, and a name first.
    const bool restated = isAutoTvm && json.size() > 2 && json[2].is_array() && !json[2].empty();
    const Json& arguments = restated ? json[2] : isAutoTvm && json.size() > 1 ? json[1] : json;
    std::vector<std::string> shown;
    for (std::size_t place = isAutoTvm && !restated ? 0 : 1;
         arguments.is_array() && place < arguments.size(); ++place)
        shown.push_back(addArgument(key, arguments[place]));
    key.arguments = fmt::to_string(fmt::join(shown, ","));
    return key;
}

TiledLoops tiledLoopsOf(std::string_view ansorLine) {
    const Json line = record_json::jsonOrNull(ansorLine);
    const Json::json_pointer steps("/i/1/1");
    TiledLoops loops;
    Json stage;
    std::size_t spatialLevels = 0;
    // Tiling splits a stage's spatial loops three times or more, and then its reductions less
    // often.
    for (const Json& step : line.contains(steps) ? line[steps] : Json()) {
        const bool splits = step.is_array() && step.size() == 6 && step[0] == "SP" &&
                            sizesIn(step[3]) && step[3].is_number();
        if (splits && loops.spatial.empty() && step[4].size() >= 3) {
            stage = step[1];
            spatialLevels = step[4].size();
        }
        if (splits && step[1] == stage)
            (step[4].size() == spatialLevels ? loops.spatial : loops.reduced).push_back(step[3]);
        else if (!loops.spatial.empty())
            break;
    }
    return loops;
}

} // namespace hone::tvm
