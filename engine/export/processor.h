#pragma once
#include "engine/target/target.h"

#include <vector>

namespace hone {

/// `target` less the extensions that float kernels have no need of. A kernel built for it runs on
/// any processor with `requiredFeatures`, whoever made that.
[[nodiscard]] Target portableTarget(Target target);

/// By LLVM's names: "avx2", "fma". For a Cortex-M, its own name.
[[nodiscard]] std::vector<std::string> requiredFeatures(const Target& target);

/// The C source of `hone_processor_fits()`, which is true on such a processor.
[[nodiscard]] std::string processorTest(const Target& target);

} // namespace hone
