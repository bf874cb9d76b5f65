#pragma once
#include "engine/target/target.h"

namespace hone {

/// The cores that this process may use, by its affinity, its cgroup's quota and any CoreLimit.
[[nodiscard]] int availableCores();

/// This machine's CPU with warm caches. 0 threads means `availableCores()`.
[[nodiscard]] Target hostTarget(int threads = 0);

} // namespace hone
