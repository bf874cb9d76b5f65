#pragma once
#include "engine/support/arithmetic.h"

namespace hone {

/// The line size that layouts, prefetches and estimates assume of every target.
inline constexpr Int cacheLineBytes = 64;

} // namespace hone
