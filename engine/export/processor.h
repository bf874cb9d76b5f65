#pragma once
#include "engine/target/target.h"

#include <vector>

namespace hone {

/// `target` less the extensions that float kernels have no need of. A kernel built for it runs on
/// any processor with `requiredFeatures`, whoever made that.
[[nodiscard]] Target portableTarget(Target target);

/// By LLVM's names: "avx2", "fma".
[[nodiscard]] std::vector<std::string> requiredFeatures(const Target& target);

/// A C condition that holds on such a processor, in the terms of export_library.c.in.
[[nodiscard]] std::string processorTest(const Target& target);

} // namespace hone
