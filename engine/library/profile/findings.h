#pragma once
#include "engine/library/profile/profile.h"
#include "engine/space/diagnosis/diagnosis.h"

namespace hone {

/// A kernel with this share of its limit needs no explanation.
inline constexpr double nearTheLimit = 0.85;

/// Weighs the analytic model's symptoms by the measured shares, checks them against the machine
/// code and the threads' samples, and adds what only those show. Expects the rest of `profile`.
[[nodiscard]] std::vector<Finding> findingsOf(const Profile& profile,
                                              const std::vector<StageDiagnosis>& diagnosis,
                                              const Trial& trial);

} // namespace hone
