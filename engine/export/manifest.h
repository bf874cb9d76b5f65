#pragma once
#include "engine/export/bundle.h"
#include "engine/export/install.h"

namespace hone {

/// The names of the kernels that `request.folder` will hold after this export, sorted.
[[nodiscard]] std::vector<std::string> kernelsAfter(const ExportRequest& request);

/// `files` and their manifest.json, which records a hash of each. Throws Error if one of them
/// would replace anything but an unchanged file of an earlier export.
[[nodiscard]] Files withManifest(Files files, const ExportRequest& request);

} // namespace hone
