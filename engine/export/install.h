#pragma once
#include <filesystem>
#include <map>
#include <string>

namespace hone {

/// Contents by file name.
using Files = std::map<std::string, std::string>;

/// Puts all of `files` into `folder`, which it creates if need be, or throws Error and leaves
/// everything as it was.
void installFiles(const Files& files, const std::filesystem::path& folder);

} // namespace hone
