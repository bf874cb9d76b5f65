#pragma once
#include "engine/target/target.h"

namespace hone {

/// The cores that this process may use, by its affinity and its cgroup's quota.
[[nodiscard]] int availableCores();

/// This machine's CPU with warm caches. 0 threads means `availableCores()`.
[[nodiscard]] Target hostTarget(int threads = 0);

} // namespace hone
