#pragma once
#include "engine/support/arithmetic.h"
#include "resources/runtime/hone_pass.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hone {

/// What a driver says of a shader that it has compiled.
struct ShaderStatistics {
    std::vector<std::pair<std::string, std::string>> all; ///< Names and values, in its own words.
    std::optional<Int> registers;                         ///< Of one thread.
};

/// One for each of `dispatches`. They are empty unless the driver of the open `gpu` has
/// VK_KHR_pipeline_executable_properties. Throws as `checkVulkan` does.
[[nodiscard]] std::vector<ShaderStatistics> statisticsOf(const hone_gpu& gpu,
                                                         std::span<const hone_dispatch> dispatches);

} // namespace hone
