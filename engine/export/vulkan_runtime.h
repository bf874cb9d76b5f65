#pragma once
#include "engine/export/library.h"

namespace hone {

/// "Vulkan 1.1", then what else a device must have, by Vulkan's names.
[[nodiscard]] std::vector<std::string> vulkanFeaturesOf(const Library& library);

/// For a manifest: all that it takes to launch the kernel's shaders without the library.
[[nodiscard]] nlohmann::json launchManifestOf(const ExportRequest& kernel);

} // namespace hone
