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
constexpr int rounds = 5;
constexpr int mostCycles = 5000;

double median(std::vector<double> values) {
    return quantile(std::move(values), 0.5);
}

double costOf(double sample) {
    return std::max(sample, sampleSeconds);
}

/// Whether more pairs would be wasted. A likely winner gets the most: a false one misleads the
/// search, and every later time is scaled by its own.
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

/// Each kernel's times over the middle time of the same cycle, in the cycles that ran near the
/// machine's full speed. While a core is away, a kernel that shares its work badly looks as good
/// as one that shares it well.
std::vector<std::vector<double>> calmRatios(std::vector<std::vector<double>> cycles) {
    constexpr int fewestCycles = 3;
    constexpr double calmRatio = 1.15;
    std::ranges::sort(cycles, {}, median);
    const double slowest = calmRatio * median(cycles.front());
    std::vector<std::vector<double>> ratios(cycles.front().size());
    for (const std::vector<double>& visits : cycles) {
        const double middle = median(visits);
        if (middle > slowest && countOf(ratios.front()) >= fewestCycles)
            break;
        for (int kernel = 0; kernel < countOf(visits); ++kernel)
            ratios[kernel].push_back(visits[kernel] / middle);
    }
    return ratios;
}

LeaderTime summarise(std::vector<double> samples) {
    const int count = countOf(samples);
    const int parts = std::min(rounds, count);
    std::vector<double> figures;
    for (int part = 0; part < parts; ++part)
        figures.push_back(quantile(
            {samples.begin() + count * part / parts, samples.begin() + count * (part + 1) / parts},
            undisturbedShare));
    return {.seconds = std::ranges::min(figures),
            .low = std::ranges::min(samples),
            .high = median(figures),
            .samples = std::move(samples)};
}

} // namespace

double secondsOf(const std::function<void()>& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return std::max(elapsed.count(), 1e-9);
}

double quantile(std::vector<double> values, double share) {
    std::ranges::sort(values);
    const double place = share * (countOf(values) - 1);
    const int below = static_cast<int>(place);
    return std::lerp(values[below], values[std::min(below + 1, countOf(values) - 1)],
                     place - below);
}

double errorOfMedian(const std::vector<double>& ratios) {
    const double middle = median(ratios);
    std::vector<double> deviations;
    for (const double ratio : ratios)
        deviations.push_back(std::abs(ratio - middle));
    return 1.25 * std::max(1.48 * median(deviations), 0.015) / std::sqrt(ratios.size());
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
    result.seconds = quantile(result.samples, undisturbedShare);
    return result;
}

RunResult timeAgainst(const Sampler& candidate, double firstSeconds, const Sampler& incumbent,
                      double incumbentSeconds) {
    if (firstSeconds > hopelessRatio * incumbentSeconds + longestStallSeconds)
        return {.samples = {firstSeconds}, .seconds = firstSeconds};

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
    result.ratio = median(ratios);
    result.seconds = incumbentSeconds * *result.ratio;
    return result;
}

std::vector<LeaderTime> timeInTurn(std::span<const Sampler> kernels, int samplesPerVisit,
                                   const std::function<bool()>& goOn) {
    const int count = countOf(kernels);
    if (count == 0)
        return {};
    std::vector<std::vector<double>> samples(count);
    std::vector<std::vector<double>> cycles;
    for (int cycle = 0; cycle < 2 || (cycle < mostCycles && goOn()); ++cycle) {
        std::vector<double> visits(count, HUGE_VAL);
        for (int turn = 0; turn < count; ++turn) {
            const int kernel = cycle % 2 == 0 ? turn : count - 1 - turn; // Cancels steady drift.
            for (int sample = 0; sample < samplesPerVisit; ++sample)
                visits[kernel] =
                    std::min(visits[kernel], samples[kernel].emplace_back(kernels[kernel]()));
        }
        cycles.push_back(std::move(visits));
    }

    const std::vector<std::vector<double>> ratios = calmRatios(std::move(cycles));
    std::vector<LeaderTime> times;
    for (int kernel = 0; kernel < count; ++kernel) {
        times.push_back(summarise(std::move(samples[kernel])));
        times.back().relative = median(ratios[kernel]);
    }
    const double least = std::ranges::min_element(times, {}, &LeaderTime::relative)->relative;
    for (LeaderTime& time : times)
        time.relative /= least;
    return times;
}

} // namespace hone
