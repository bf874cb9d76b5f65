#pragma once
#include "engine/ir/program.h"

namespace hone::space {

/// Whether `stage` is a sum with factors or divisors that its reduction axes leave alone, and does
/// not need them to keep its terms from overflow and underflow, as `sum (X / top) * (X / top)`
/// does.
[[nodiscard]] bool isSafeToHoist(const Program& program, const Stage& stage);

} // namespace hone::space
