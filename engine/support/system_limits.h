#pragma once
#include <filesystem>
#include <optional>

namespace hone {

// The tightest limits that this process's control group and its ancestors set, in either version
// of cgroups. `root` stands for "/".

/// In cores; 1.5 is a core and a half.
[[nodiscard]] std::optional<double> cgroupCpuQuota(const std::filesystem::path& root = "/");
[[nodiscard]] std::optional<double> cgroupMemoryBytes(const std::filesystem::path& root = "/");

/// The least of the machine's memory, the control group's limit and this process's own limits.
[[nodiscard]] double usableMemoryBytes();

} // namespace hone
