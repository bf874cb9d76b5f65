#pragma once
#include <string>
#include <vector>

namespace hone {

/// SQL scripts. The one at index N turns format N into format N + 1; format 0 is an empty file.
using Migrations = std::vector<std::string>;

/// Hone's own. A released entry never changes: a new format is a new entry at the end.
[[nodiscard]] const Migrations& schemaMigrations();

} // namespace hone
