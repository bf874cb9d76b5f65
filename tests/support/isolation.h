#pragma once
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace hone::test {

/// Keeps a line or more of text, even if the check that wrote it goes on to crash.
using NoteSink = std::function<void(const std::string&)>;

/// Returns a fault, or "".
using SeededCheck = std::function<std::string(std::uint64_t seed, const NoteSink&)>;

struct Finding {
    std::uint64_t seed = 0;
    std::string fault; ///< What the check returned or threw, or how its process ended.
    std::string notes;
};

/// Runs `check` for each seed in a child process, and tells `done` of each here, in order. A crash
/// or a hang fails one seed, and a new child takes the rest. This process must not use Vulkan
/// beforehand, since a child inherits none of the driver's threads.
void checkIsolated(std::span<const std::uint64_t> seeds, const SeededCheck& check,
                   const std::function<void(const Finding&)>& done);

/// The fault of a single check.
[[nodiscard]] std::string isolated(const std::function<std::string()>& check);

} // namespace hone::test
