#pragma once
#include "engine/library/profile/profile.h"
#include "engine/library/reports/report.h"

namespace hone {

/// For `hone profile --try`: the kind, and the stage too if the kind repeats, as in "spills:C".
[[nodiscard]] std::string selectorOf(const Profile& profile, const Finding& finding);

/// The command that times the remedy of `finding`, or its edits if they cannot be timed here.
[[nodiscard]] std::string howToTry(const Profile& profile, const Finding& finding);

/// Findings come first, then stages, loops, the hot loop, threads, dispatches and counters.
[[nodiscard]] Report profileReport(const Profile& profile);

} // namespace hone
