#include "engine/measure/test_bench.h"

#include "db/error.h"
#include "engine/support/system_limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

/// A longer call warms the caches itself, at little cost to its time.
constexpr double longestWarmUpSeconds = 5e-3;
/// A candidate this near the incumbent may be exported, so its timed calls are checked as well.
constexpr double contenderRatio = 1.05;

} // namespace

/// A loaded kernel and, once it is to be timed, its state.
struct TestBench::Instance {
    CompiledKernel kernel;
    LoadedKernel code;
    KernelArguments arguments;
    std::vector<Block> state;
    hone_call call{};
    double fastestSeconds = 0;
};

TestBench::TestBench(MeasureTask task)
    : m_task(std::move(task)), m_pool(makeThreadPool(m_task.target.threads)) {
    for (const int number : externalTensors(m_task.workload)) {
        const Stage& stage = m_task.workload[number];
        m_blocks.push_back(stage.role == Role::Constant ? Block::forState(tensorBytes(stage))
                                                        : Block::forCaller(tensorBytes(stage)));
        m_tensors.push_back(m_blocks.back().data());
    }
}

TestBench::~TestBench() = default;

void TestBench::prepare() {
    if (m_check)
        return;
    Reference reference = computeReference(m_task.workload);
    fillTensors(reference.inputs);
    m_check.emplace(m_task, std::move(reference));
}

RunResult TestBench::run(const CompiledKernel& candidate,
                         const std::optional<TimedKernel>& incumbent) {
    prepare();
    keepOnly(incumbent ? std::span(&*incumbent, 1) : std::span<const TimedKernel>());
    Instance& instance = load(candidate);
    const auto [fault, firstSeconds] = m_check->run(instance.code, candidate, m_pool.get());
    if (!fault.empty())
        return {.status = TrialStatus::WrongOutput, .message = fault};

    const Sampler sampler = samplerOf(instance, firstSeconds);
    RunResult result = incumbent
                           ? timeAgainst(sampler, firstSeconds,
                                         samplerOf(load(incumbent->kernel), incumbent->seconds),
                                         incumbent->seconds)
                           : timeAlone(sampler, firstSeconds);
    if (m_warm == &instance && result.ratio.value_or(1) < contenderRatio)
        if (const std::string mismatch = m_check->mismatch(m_tensors); !mismatch.empty())
            return {.status = TrialStatus::WrongOutput,
                    .message = "when called again, " + mismatch};
    return result;
}

std::vector<LeaderTime> TestBench::retime(std::span<const TimedKernel> leaders,
                                          double budgetSeconds) {
    const auto start = std::chrono::steady_clock::now();
    if (!m_filled)
        fillTensors(drawInputs(m_task.workload));
    keepOnly(leaders);
    std::vector<Sampler> samplers;
    double passSeconds = sampleSeconds;
    for (const TimedKernel& leader : leaders) {
        samplers.push_back(samplerOf(load(leader.kernel), leader.seconds));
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

void TestBench::fillTensors(const TensorValues& inputs) {
    keepOnly({}); // Their states were made from other constants.
    const std::vector<int> stages = externalTensors(m_task.workload);
    for (int slot = 0; slot < countOf(stages); ++slot)
        if (const auto values = inputs.find(stages[slot]); values != inputs.end())
            storeAs(m_task.workload[stages[slot]].type, values->second, m_tensors[slot]);
    m_filled = true;
}

void TestBench::keepOnly(std::span<const TimedKernel> kept) {
    m_warm = nullptr;
    std::erase_if(m_instances, [&](const std::unique_ptr<Instance>& instance) {
        return std::ranges::find(kept, instance->kernel, &TimedKernel::kernel) == kept.end();
    });
}

TestBench::Instance& TestBench::load(const CompiledKernel& kernel) {
    for (const std::unique_ptr<Instance>& instance : m_instances)
        if (instance->kernel == kernel)
            return *instance;
    // The check and the timing each have a copy of the state.
    static const double usableBytes = usableMemoryBytes();
    if (const Int bytes = kernel.persistentBytes + kernel.scratchBytes;
        2 * static_cast<double>(bytes) > usableBytes)
        throw Error(fmt::format("the kernel needs {} MiB of its own, which is too much for memory",
                                bytes >> 20));
    return *m_instances.emplace_back(new Instance{
        kernel, LoadedKernel(kernel.object), KernelArguments(m_task.workload, kernel, m_tensors)});
}

void TestBench::createState(Instance& instance) {
    std::vector<Block> state;
    state.push_back(Block::forState(instance.kernel.persistentBytes));
    state.push_back(Block::forState(instance.kernel.scratchBytes));
    instance.call = {instance.arguments.forPrepare.data(), state[0].data(), state[1].data(),
                     hone_pool_run, m_pool.get()};
    instance.code.prepare(instance.call);
    instance.call.tensors = instance.arguments.forCompute.data();
    instance.state = std::move(state);
}

Sampler TestBench::samplerOf(Instance& instance, double roughSeconds) {
    instance.fastestSeconds = std::max(roughSeconds, 1e-9);
    return [this, &instance] { return sample(instance); };
}

double TestBench::sample(Instance& instance) {
    if (instance.state.empty())
        createState(instance);
    const bool cold = m_task.target.cold;
    if (cold) {
        std::ranges::for_each(m_blocks, &Block::flush);
        std::ranges::for_each(instance.state, &Block::flush);
    } else if (m_warm != &instance && instance.fastestSeconds < longestWarmUpSeconds) {
        instance.code.compute(instance.call);
    }
    m_warm = &instance;

    const Int calls = cold ? 1 : std::max(1L, std::lround(sampleSeconds / instance.fastestSeconds));
    const double seconds = secondsOf([&] {
                               for (Int call = 0; call < calls; ++call)
                                   instance.code.compute(instance.call);
                           }) /
                           static_cast<double>(calls);
    instance.fastestSeconds = std::min(instance.fastestSeconds, seconds);
    return seconds;
}

} // namespace hone
