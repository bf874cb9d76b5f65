#pragma once
/// JSON as TVM and Python write it, read quickly. Only the sources of db/tvm include this.
#include <simdjson.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hone::tvm {

/// Of one record, and as many knobs. It schedules one operator, and a log has millions of records.
inline constexpr int maxRecordSteps = 20'000;

/// Valid until its reader reads again.
using Value = simdjson::dom::element;
using Values = std::vector<Value>;

class JsonReader {
public:
    /// Also takes `NaN`, `Infinity`, `\xNN` and integers of any length. Throws Error for the rest.
    [[nodiscard]] Value read(std::string_view text);

private:
    simdjson::dom::parser m_parser;
};

/// Nothing if `value` is no object or lacks the key.
[[nodiscard]] std::optional<Value> memberOf(Value value, std::string_view key);

// Each throws Error, which calls the value `what`, if it is of another kind.
[[nodiscard]] Values listOf(Value value, std::string_view what, std::size_t least = 0,
                            std::size_t most = SIZE_MAX);
[[nodiscard]] std::string_view textOf(Value value, std::string_view what);
[[nodiscard]] std::int64_t integerOf(Value value, std::string_view what);
[[nodiscard]] double numberOf(Value value, std::string_view what);

/// For people: a string without its quotes, and a list's items with `separator` between them.
[[nodiscard]] std::string plainText(Value value, char separator = ',');
[[nodiscard]] std::string jsonText(Value value);

/// The same whatever the spacing, the order of keys and the spelling of numbers. Uids are made of
/// it, so it never changes.
[[nodiscard]] std::uint64_t contentHash(Value value);

} // namespace hone::tvm
