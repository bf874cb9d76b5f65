#pragma once
#include "engine/ir/program.h"

// The work that a workload asks for, whatever its schedule. Rates in these units compare with those
// of other libraries, and say nothing about how busy the machine is.
namespace hone {

/// The useful floating-point operations of one call. Each operation or function counts as one, once
/// for each value that it can take: so what is written twice, or does not depend on an axis, is not
/// counted again. Work on constants alone, and products with inserted zeros, do not count.
[[nodiscard]] double flopCount(const Program& workload);

/// The bytes of all inputs, constants and outputs.
[[nodiscard]] double externalBytes(const Program& workload);
/// The same, less the parts of a tensor that gathers cannot all reach in one call.
[[nodiscard]] double usefulBytes(const Program& workload);

} // namespace hone
