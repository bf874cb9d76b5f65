#include "engine/measure/bench.h"

#include <algorithm>

namespace hone {

void Bench::prepare() {
    if (m_references.forCandidates.empty())
        m_references = computeReferences(m_executor->task, m_executor->keepsNonFinite());
}

void Bench::keepOnly(std::span<const TimedKernel> kept) {
    m_sampled = nullptr;
    m_loaded.remove_if([&](const Loaded& loaded) {
        return std::ranges::find(kept, loaded.kernel, &TimedKernel::kernel) == kept.end();
    });
}

Bench::Loaded& Bench::load(const CompiledKernel& kernel) {
    const auto known = std::ranges::find(m_loaded, kernel, &Loaded::kernel);
    return known != m_loaded.end()
               ? *known
               : m_loaded.emplace_back(Loaded{kernel, m_executor->load(kernel)});
}

std::string Bench::faultOn(const CompiledKernel& kernel, std::span<const Reference> others) {
    for (const Reference& reference : others)
        if (std::string fault = load(kernel).code->check(reference, false).fault; !fault.empty())
            return fault;
    return {};
}

Sampler Bench::samplerOf(const CompiledKernel& kernel, double roughSeconds) {
    // A longer call warms the caches itself, at little cost to its time.
    constexpr double longestWarmUpSeconds = 5e-3;
    Loaded& loaded = load(kernel);
    loaded.fastestSeconds = std::max(roughSeconds, 1e-9);
    return [this, &loaded, cold = m_executor->task.target.cold] {
        const bool warmUp =
            !cold && m_sampled != &loaded && loaded.fastestSeconds < longestWarmUpSeconds;
        const Int calls = cold ? 1 : callsInSample(loaded.fastestSeconds);
        const double seconds = loaded.code->sample(calls, warmUp);
        loaded.fastestSeconds = std::min(loaded.fastestSeconds, seconds);
        m_sampled = &loaded;
        return seconds;
    };
}

RunResult Bench::run(const CompiledKernel& candidate, const std::optional<TimedKernel>& incumbent) {
    const auto wrong = [](std::string fault) {
        return RunResult{.status = TrialStatus::WrongOutput, .message = std::move(fault)};
    };
    prepare();
    keepOnly(incumbent ? std::span(&*incumbent, 1) : std::span<const TimedKernel>());
    const std::span<const Reference> first = m_references.forCandidates;
    auto [fault, firstSeconds] = load(candidate).code->check(first.front(), true);
    if (fault.empty())
        fault = faultOn(candidate, first.subspan(1));
    if (!fault.empty())
        return wrong(fault);

    const Sampler sampler = samplerOf(candidate, firstSeconds);
    RunResult result = incumbent ? timeAgainst(sampler, firstSeconds,
                                               samplerOf(incumbent->kernel, incumbent->seconds),
                                               incumbent->seconds)
                                 : timeAlone(sampler, firstSeconds);
    result.contends = !incumbent || medianRatio(result) < contenderRatio ||
                      std::ranges::min(result.samples) < contenderRatio * incumbent->seconds;
    if (!result.contends)
        return result;
    if (m_sampled == &load(candidate))
        if (fault = m_sampled->code->mismatch(first.front()); !fault.empty())
            return wrong("when called again, " + fault);
    if (candidate != m_proven)
        if (fault = faultOn(candidate, m_references.forLeaders); !fault.empty())
            return wrong(fault);
    m_proven = candidate;
    return result;
}

Sitting Bench::retime(std::span<const TimedKernel> leaders, double budgetSeconds) {
    const auto start = std::chrono::steady_clock::now();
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

KernelProfile Bench::profile(const Program& scheduled) {
    keepOnly({});
    return m_executor->profile(scheduled);
}

} // namespace hone
