#pragma once
#include "engine/export/library.h"

namespace hone {

/// Adds `vulkan`, the runtime of C libraries for Vulkan devices, and its options.
void registerVulkanRuntime(RuntimeRegistry& registry);

/// Its headers, libraries, shaders and check program. Throws Error as `cppRuntimeFiles` does.
[[nodiscard]] Files vulkanRuntimeFiles(const Library& library);

/// "Vulkan 1.1", then what else a device must have, by Vulkan's names.
[[nodiscard]] std::vector<std::string> vulkanFeaturesOf(const Library& library);

/// For a manifest: all that it takes to launch the kernel's shaders without the library.
[[nodiscard]] nlohmann::json launchManifestOf(const ExportRequest& kernel);

} // namespace hone
