#include "engine/measure/timing.h"

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

constexpr double hopelessRatio = 3;
constexpr double clearlySlowerRatio = 1.1;
constexpr double longestStallSeconds = 0.1; ///< What a busy machine may add to any one call.
constexpr double patienceSeconds = 1.5;     ///< Past this, a trial makes do with what it has.
constexpr double trialSeconds = 0.025;
constexpr int mostCycles = 5000;

double costOf(double sample) {
    return std::max(sample, sampleSeconds);
}

/// Whether more pairs would be wasted. A likely winner gets the most, since a false one misleads
/// the search.
bool isSettled(const std::vector<double>& ratios, double spentSeconds) {
    const int pairs = countOf(ratios);
    if (pairs < 2)
        return false;
    if (spentSeconds > patienceSeconds)
        return true;
    const bool cheap = spentSeconds < trialSeconds / 3;
    if (std::ranges::min(ratios) > clearlySlowerRatio && !cheap)
        return true;
    const double middle = median(ratios);
    const double margin = 2.5 * errorOfMedian(ratios);
    if (middle > 1)
        return (pairs >= 3 && !cheap && middle - margin > 1) ||
               (pairs >= 4 && spentSeconds > trialSeconds);
    if (middle + margin < 1)
        return pairs >= 5 && spentSeconds > 1.5 * trialSeconds;
    return pairs >= 7 && spentSeconds > 2 * trialSeconds;
}

} // namespace

Int callsInSample(double seconds) {
    return std::max(1L, std::lround(sampleSeconds / seconds));
}

double secondsOf(const std::function<void()>& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return std::max(elapsed.count(), 1e-9);
}

double medianRatio(const RunResult& result) {
    std::vector<double> ratios(std::min(result.samples.size(), result.incumbentSamples.size()));
    for (std::size_t at = 0; at < ratios.size(); ++at)
        ratios[at] = result.samples[at] / result.incumbentSamples[at];
    return ratios.empty() ? HUGE_VAL : median(ratios);
}

RunResult timeAlone(const Sampler& candidate, double firstSeconds) {
    RunResult result;
    if (firstSeconds > patienceSeconds)
        result.samples = {firstSeconds};
    for (double spent = result.samples.empty() ? 0 : firstSeconds;
         spent < patienceSeconds && (spent < trialSeconds || result.samples.size() < 3);) {
        result.samples.push_back(candidate());
        spent += costOf(result.samples.back());
    }
    return result;
}

RunResult timeAgainst(const Sampler& candidate, double firstSeconds, const Sampler& incumbent,
                      double incumbentSeconds) {
    if (firstSeconds > hopelessRatio * incumbentSeconds + longestStallSeconds)
        return {.samples = {firstSeconds}};

    RunResult result;
    std::vector<double> ratios;
    for (double spent = 0; !isSettled(ratios, spent);) {
        const double theirs = result.incumbentSamples.emplace_back(incumbent());
        const double ours = result.samples.emplace_back(candidate());
        ratios.push_back(ours / theirs);
        spent += costOf(ours) + costOf(theirs);
        // Two long calls are proof enough. A short first call says little: its caches were cold.
        const bool proven = ratios.size() > 1 || ours > 2 * sampleSeconds;
        if (proven && std::min(firstSeconds, std::ranges::min(result.samples)) >
                          hopelessRatio * std::ranges::min(result.incumbentSamples))
            break;
    }
    return result;
}

Sitting timeInTurn(std::span<const Sampler> kernels, int samplesPerVisit,
                   const std::function<bool()>& goOn) {
    const int count = countOf(kernels);
    Sitting sitting{std::vector<Sitting::Series>(count)};
    for (int cycle = 0; cycle < 2 || (cycle < mostCycles && goOn()); ++cycle) {
        for (int turn = 0; turn < count; ++turn) {
            const int kernel = cycle % 2 == 0 ? turn : count - 1 - turn; // Cancels steady drift.
            double& fastest = sitting.series[kernel].samples.emplace_back(HUGE_VAL);
            for (int sample = 0; sample < samplesPerVisit; ++sample)
                fastest = std::min(fastest, kernels[kernel]());
        }
    }
    return sitting;
}

} // namespace hone
