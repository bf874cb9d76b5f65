#pragma once
/// Records as JSON, for the log and the folder store. What one record says about another (ids, a
/// trial's knobs and parent) is left to those two, which refer to records in different ways.
#include "db/records.h"

#include <nlohmann/json_fwd.hpp>

namespace hone::record_json {

using Json = nlohmann::json;

/// The version of both formats. New keys do not change it, and readers pass over unknown ones.
inline constexpr int version = 1;

/// Throws Error if it is no JSON, or is nested too deeply to be a record.
[[nodiscard]] Json parseLine(std::string_view text);
/// Throws Error unless the line has a `version` that this Hone reads.
void checkVersion(const Json& line);

/// Sixteen hexadecimal digits, since many readers of JSON round large numbers.
[[nodiscard]] std::string uidText(RecordUid uid);

/// Any bytes: a string if they are UTF-8, else {"bytes": [...]}.
[[nodiscard]] Json text(const std::string& bytes);
/// Text that holds a JSON object, as that object wherever this gives the same text back.
[[nodiscard]] Json embedded(const std::string& json);

/// A workload, target, run, trial, measurement or re-timed figure.
template <class Record>
[[nodiscard]] Json write(const Record& record);

// Each of the rest throws Error, naming the key, if it is missing or has the wrong kind of value.

[[nodiscard]] const Json& objectAt(const Json& object, const char* key);
[[nodiscard]] const Json& arrayAt(const Json& object, const char* key);
[[nodiscard]] std::string textAt(const Json& object, const char* key);
[[nodiscard]] std::string embeddedAt(const Json& object, const char* key);
[[nodiscard]] std::int64_t integerAt(const Json& object, const char* key);
/// 0 for null.
[[nodiscard]] RecordUid uidAt(const Json& object, const char* key);

template <class Record>
void read(const Json& object, Record& record);

} // namespace hone::record_json
