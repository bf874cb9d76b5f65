#pragma once
#include "engine/library/profile/profile.h"
#include "engine/library/reports/report.h"

namespace hone {

/// Findings come first, then stages, loops, the hot loop, threads, dispatches and counters.
[[nodiscard]] Report profileReport(const Profile& profile);

} // namespace hone
