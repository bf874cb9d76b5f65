#pragma once
#include "engine/backend/cpu/disassembly.h"
#include "engine/backend/kernel_profile.h"

namespace hone::cpu {

/// The instructions of `body`, each with what it does, and its accumulators. Places, shares and
/// cycles are left to the caller.
[[nodiscard]] HotLoop mixOf(const Processor& processor, const CodeBody& body);

} // namespace hone::cpu
