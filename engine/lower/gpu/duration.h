#pragma once
#include "engine/lower/gpu/kernel.h"

// How long a workgroup runs. A long dispatch can be cut between its workgroups, but no finer.
namespace hone::gpu {

/// If each iteration waits for memory, a thread takes an eighth of a watchdog's 2 s over so many.
inline constexpr Int watchdogLoopLimit = Int{1} << 19;

/// The loads, stores and arithmetic of a workgroup of `threads`, if every branch is taken.
[[nodiscard]] double workgroupOperations(const Kernel& kernel, Int threads);

/// Throws Error if a driver might cut the loops of `kernel` short, or its watchdog end a workgroup.
/// `stage` is for the message.
void checkDuration(const Kernel& kernel, const std::string& stage, const Gpu& gpu);

} // namespace hone::gpu
