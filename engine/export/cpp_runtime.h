#pragma once
#include "engine/export/install.h"
#include "engine/export/library.h"

namespace hone {

/// Adds `cpp`, the runtime of C libraries for CPUs, and its options.
void registerCppRuntime(RuntimeRegistry& registry);

/// Its header, libraries and check program. Throws Error for an option out of range, and if the
/// compiler fails.
[[nodiscard]] Files cppRuntimeFiles(const Library& library);

} // namespace hone
