#pragma once
#include "engine/frontend/parser.h"
#include "engine/frontend/workload.h"

namespace hone::language {

/// What is done about the spellings of traps.h.
enum class Traps : std::uint8_t { Refused, Allowed };

/// The parameters and Program that `statements` of `source` describe; the rest stays empty.
/// Throws Error at the first fault in them or in `overrides`.
[[nodiscard]] Workload checkStatements(const SourceText& source,
                                       const std::vector<Statement>& statements,
                                       const std::vector<Parameter>& overrides, Traps traps);

} // namespace hone::language
