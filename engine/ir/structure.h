#pragma once
#include "engine/ir/program.h"

namespace hone {

/// Sixteen hexadecimal digits over roles, order, types, ranges, hints and bodies, but not names.
/// Databases store it, so it is the same on every machine and in every release.
[[nodiscard]] std::string structuralHash(const Program& workload);

/// Whether two workloads differ in names alone.
[[nodiscard]] bool structurallyEqual(const Program& a, const Program& b);

/// Floating-point operations of one call, as written; work on constants alone is not counted.
[[nodiscard]] double flopCount(const Program& workload);

/// The bytes of all inputs, constants and outputs.
[[nodiscard]] double externalBytes(const Program& workload);

} // namespace hone
