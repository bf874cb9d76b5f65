#pragma once
#include "engine/measure/runner.h"

#include <functional>

namespace hone {

/// How long a sample lasts, unless one call takes longer.
inline constexpr double sampleSeconds = 1e-3;

/// The quantile of samples that counts as the undisturbed time.
inline constexpr double undisturbedShare = 0.05;

/// Takes one sample of a kernel, and returns the seconds of one call.
using Sampler = std::function<double()>;

/// The wall time that `action` takes; never 0.
[[nodiscard]] double secondsOf(const std::function<void()>& action);

/// The value with `share` of the others below it, interpolated. Expects some values.
[[nodiscard]] double quantile(std::vector<double> values, double share);

/// The standard error of the median, from the median absolute deviation. A few samples can agree
/// by luck, so it assumes some noise however well they do.
[[nodiscard]] double errorOfMedian(const std::vector<double>& ratios);

/// Times a kernel that has no rival yet. Its checked call took `firstSeconds`.
[[nodiscard]] RunResult timeAlone(const Sampler& candidate, double firstSeconds);

/// Samples both in turn, until the candidate is clearly slower or its ratio is well known.
[[nodiscard]] RunResult timeAgainst(const Sampler& candidate, double firstSeconds,
                                    const Sampler& incumbent, double incumbentSeconds);

/// Visits every kernel for `samplesPerVisit` samples, twice and then for as long as `goOn` holds.
[[nodiscard]] std::vector<LeaderTime> timeInTurn(std::span<const Sampler> kernels,
                                                 int samplesPerVisit,
                                                 const std::function<bool()>& goOn);

} // namespace hone
