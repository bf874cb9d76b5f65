#pragma once
#include <string>

namespace hone {

/// Names this process by its id, its start time and the machine's boot, so that no later process
/// has the same name.
[[nodiscard]] std::string currentProcessIdentity();

/// Whether the process that `currentProcessIdentity` named is still running on this machine.
[[nodiscard]] bool isProcessAlive(const std::string& identity);

} // namespace hone
