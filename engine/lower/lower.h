#pragma once
#include "engine/lower/loop_ir.h"
#include "engine/target/target.h"

namespace hone {

/// The loops, buffers and register tiles of a schedule that `checkSchedule` accepts. Shapes are
/// known, so every loop has constant bounds and each partial block gets code of its own.
/// Throws Error if the code would be too large.
[[nodiscard]] loop::Kernel lower(const Program& scheduled, const Target& target);

} // namespace hone
