#include "engine/measure/bench.h"

#include <algorithm>

namespace hone {

void Bench::prepare() {
    if (m_references.forCandidates.empty())
        m_references = computeReferences(m_task, m_keepsNonFinite);
    fillInputsOnce();
}

void Bench::fillInputsOnce() {
    if (!m_filled)
        fillInputs(TestData(m_task.workload, {}, m_task.inputs));
    m_filled = true;
}

RunResult Bench::run(const CompiledKernel& candidate, const std::optional<TimedKernel>& incumbent) {
    // A candidate this near the incumbent may win the re-timing, so it is checked further.
    constexpr double contenderRatio = 1.2;
    const auto wrong = [](std::string fault) {
        return RunResult{.status = TrialStatus::WrongOutput, .message = std::move(fault)};
    };
    prepare();
    keepOnly(incumbent ? std::span(&*incumbent, 1) : std::span<const TimedKernel>());
    const std::span<const Reference> first = m_references.forCandidates;
    auto [fault, firstSeconds] = check(candidate, first.front());
    if (fault.empty() && first.size() > 1)
        fault = faultOn(candidate, first.subspan(1));
    if (!fault.empty())
        return wrong(fault);

    const Sampler sampler = samplerOf(candidate, firstSeconds);
    RunResult result = incumbent ? timeAgainst(sampler, firstSeconds,
                                               samplerOf(incumbent->kernel, incumbent->seconds),
                                               incumbent->seconds)
                                 : timeAlone(sampler, firstSeconds);
    if (incumbent && result.ratio.value_or(contenderRatio) >= contenderRatio)
        return result;
    if (fault = mismatchAfterSampling(candidate, first.front()); !fault.empty())
        return wrong("when called again, " + fault);
    if (candidate != m_proven)
        if (fault = faultOn(candidate, m_references.forLeaders); !fault.empty())
            return wrong(fault);
    m_proven = candidate;
    return result;
}

std::vector<LeaderTime> Bench::retime(std::span<const TimedKernel> leaders, double budgetSeconds) {
    const auto start = std::chrono::steady_clock::now();
    fillInputsOnce();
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
