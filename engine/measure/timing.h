#pragma once
#include "engine/measure/runner.h"
#include "engine/timing/statistics.h"

#include <functional>

namespace hone {

/// How long a sample lasts, unless one call takes longer.
inline constexpr double sampleSeconds = 1e-3;

/// The least time for which a kernel is watched for its profile.
inline constexpr double profileSeconds = 0.3;

/// A candidate this near the incumbent may yet win, so it is checked on all data.
inline constexpr double contenderRatio = 1.2;

/// Takes one sample of a kernel, and returns the seconds of one call.
using Sampler = std::function<double()>;

/// How many calls of `seconds` each make up a sample.
[[nodiscard]] Int callsInSample(double seconds);

/// The wall time that `action` takes; never 0.
[[nodiscard]] double secondsOf(const std::function<void()>& action);

/// The median of the candidate's samples over the incumbent's. Infinite if it has no pairs.
[[nodiscard]] double medianRatio(const RunResult& result);

/// Times a kernel that has no rival yet. Its checked call took `firstSeconds`.
[[nodiscard]] RunResult timeAlone(const Sampler& candidate, double firstSeconds);

/// Samples both in turn, until the candidate is clearly slower or its ratio is well known.
[[nodiscard]] RunResult timeAgainst(const Sampler& candidate, double firstSeconds,
                                    const Sampler& incumbent, double incumbentSeconds);

/// Visits every kernel for `samplesPerVisit` samples, twice and then for as long as `goOn` holds.
/// The first samples of a visit fill the caches, so each visit gives one sample, its fastest.
[[nodiscard]] Sitting timeInTurn(std::span<const Sampler> kernels, int samplesPerVisit,
                                 const std::function<bool()>& goOn);

} // namespace hone
