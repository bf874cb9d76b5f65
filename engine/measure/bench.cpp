#include "engine/measure/bench.h"

#include <algorithm>

namespace hone {

RunResult Bench::run(const CompiledKernel& candidate, const std::optional<TimedKernel>& incumbent) {
    // A candidate this near the incumbent may be exported, so its timed calls are checked as well.
    constexpr double contenderRatio = 1.05;
    prepare();
    keepOnly(incumbent ? std::span(&*incumbent, 1) : std::span<const TimedKernel>());
    const auto [fault, firstSeconds] = check(candidate);
    if (!fault.empty())
        return {.status = TrialStatus::WrongOutput, .message = fault};

    const Sampler sampler = samplerOf(candidate, firstSeconds);
    RunResult result = incumbent ? timeAgainst(sampler, firstSeconds,
                                               samplerOf(incumbent->kernel, incumbent->seconds),
                                               incumbent->seconds)
                                 : timeAlone(sampler, firstSeconds);
    if (result.ratio.value_or(1) < contenderRatio)
        if (const std::string mismatch = mismatchAfterSampling(candidate); !mismatch.empty())
            return {.status = TrialStatus::WrongOutput,
                    .message = "when called again, " + mismatch};
    return result;
}

std::vector<LeaderTime> Bench::retime(std::span<const TimedKernel> leaders, double budgetSeconds) {
    const auto start = std::chrono::steady_clock::now();
    fillInputs();
    keepOnly(leaders);
    std::vector<Sampler> samplers;
    double passSeconds = sampleSeconds;
    for (const TimedKernel& leader : leaders) {
        samplers.push_back(samplerOf(leader.kernel, leader.seconds));
        passSeconds += std::max(leader.seconds, sampleSeconds);
    }
    // Several samples in a row let a kernel's own data settle in the caches.
    const int samplesPerVisit =
        static_cast<int>(std::clamp(budgetSeconds / (4 * passSeconds), 1.0, 3.0));
    return timeInTurn(samplers, samplesPerVisit, [&] {
        const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
        return spent.count() + samplesPerVisit * passSeconds < budgetSeconds;
    });
}

} // namespace hone
