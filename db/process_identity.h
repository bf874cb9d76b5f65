#pragma once
#include <cstdint>
#include <string>

namespace hone {

/// Names this process by its id, its start time and the machine's boot, so that no later process
/// has the same name.
[[nodiscard]] std::string currentProcessIdentity();

/// Whether the process that `currentProcessIdentity` named is still running on this machine.
[[nodiscard]] bool isProcessAlive(const std::string& identity);

/// A run, named by its uid, whose end this process could not store, as on a full disk. It then
/// counts as interrupted here, so that a window can resume it without being restarted.
void setRunAbandoned(std::uint64_t uid, bool abandoned);
[[nodiscard]] bool isRunAbandoned(std::uint64_t uid);

} // namespace hone
