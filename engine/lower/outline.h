#pragma once
#include "engine/lower/loop_ir.h"

namespace hone::loop {

/// Moves `body`, whose Reads still name stages, into a function of `kernel`, and returns its call.
/// Variables below `firstInner` are set outside `body`. What they add to an offset becomes part of
/// a pointer argument, so that equal tiles at different places share one function, and a tile
/// never divides in its loops.
[[nodiscard]] Call outline(const Block& body, ScalarType type, int firstInner, Kernel& kernel);

} // namespace hone::loop
