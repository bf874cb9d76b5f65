#pragma once
#include "engine/library/page/html.h"
#include "engine/library/page/page.h"

// What the pages say about one trial.
namespace hone::page {

/// A target's name, and the warning if it is a software driver.
[[nodiscard]] Html machineLine(const TargetRecord& target);
/// ` --threads 2` or ` --target vulkan:0`: what selects such a target on its own machine.
[[nodiscard]] std::string targetOptions(const Target& target);
/// The `--input`, as a placeholder, and any `--tolerance` but the default that `winners` had.
[[nodiscard]] std::string checkingOptions(Database& database,
                                          const std::vector<const Trial*>& winners);

/// Findings, the icicle and the stages; and unless `isBrief`, the hot loop, loops and dispatches.
[[nodiscard]] Html profilePart(const Trial& trial, const TargetRecord& target,
                               const Profiler& profiler, bool isBrief);
/// The heaviest stage, and up to `mostStages` in all, of which the others are folded.
[[nodiscard]] Html picturePart(const Trial& trial, int mostStages);
[[nodiscard]] Html decisionsPart(const std::vector<DecisionRecord>& decisions,
                                 const TargetRecord& target);

} // namespace hone::page
