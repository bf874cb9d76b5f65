#include "tests/support/fake_machine.h"

#include "engine/measure/timing.h"
#include "engine/support/error.h"

#include <algorithm>
#include <mutex>
#include <thread>

namespace hone::test {
namespace {

class FakeBuilder final : public Builder {
public:
    explicit FakeBuilder(FakeMachine& machine) : m_machine(machine) {}

    std::vector<std::optional<BuildResult>> build(const MeasureTask& /*task*/,
                                                  std::span<const std::vector<Step>> schedules,
                                                  const Interruption& /*interruption*/) override {
        std::vector<std::optional<BuildResult>> results;
        for (const std::vector<Step>& steps : schedules) {
            const std::string code = m_machine.oneBinary ? "code" : stepsKey(steps);
            const int number =
                m_machine.kernels.try_emplace(code, countOf(m_machine.kernels)).first->second;
            if (m_machine.interrupts(number))
                results.emplace_back();
            else if (m_machine.status(number) == TrialStatus::BuildError)
                results.emplace_back(BuildResult{TrialStatus::BuildError, "too large"});
            else
                results.emplace_back(
                    BuildResult{.kernel = {code}, .codeHash = std::to_string(number)});
        }
        return results;
    }

private:
    FakeMachine& m_machine;
};

class FakeRunner final : public Runner {
public:
    explicit FakeRunner(FakeMachine& machine) : m_machine(machine) {}

    [[nodiscard]] bool isMachineOf(const Target& /*target*/) const override {
        return !m_machine.foreign;
    }

    [[nodiscard]] int width(const Target& /*target*/) const override { return m_machine.workers; }

    bool prepare(const MeasureTask& task, const Interruption& interruption) override {
        if (m_machine.refuses(task.workload))
            throw Error("all outputs are zero");
        return !interruption.isDue();
    }

    std::optional<RunResult> run(const MeasureTask& task, const CompiledKernel& candidate,
                                 const TimedKernel* incumbent,
                                 const Interruption& /*interruption*/) override {
        const std::scoped_lock lock(m_mutex);
        const int turn = m_machine.runs++;
        if (!task.inputs.empty() && m_machine.failsOnData(m_machine.numberOf(candidate)))
            return RunResult{TrialStatus::WrongOutput, "it went wrong on the data"};
        if (const auto status = m_machine.status(m_machine.numberOf(candidate));
            status != TrialStatus::Ok)
            return RunResult{status, "it went wrong"};
        if (m_machine.sampler)
            return sampled(candidate, incumbent);
        const double sample = secondsOf(candidate) * m_machine.drift(turn);
        RunResult result{.samples = std::vector(pairs, sample), .contends = true};
        result.busy = m_machine.busy(turn);
        if (!incumbent)
            return result;
        // Luck slows one of the two, as all noise does.
        const double luck = m_machine.luck(turn);
        std::ranges::fill(result.samples, sample * std::max(luck, 1.0));
        const double theirs = secondsOf(incumbent->kernel) * m_machine.drift(turn) *
                              m_machine.stall(m_machine.numberOf(candidate)) / std::min(luck, 1.0);
        for (std::size_t at = 0; at < pairs; ++at)
            result.incumbentSamples.push_back(theirs *
                                              m_machine.jitter[at % m_machine.jitter.size()]);
        return result;
    }

    std::optional<Sitting> retime(const MeasureTask& /*task*/, std::span<const TimedKernel> leaders,
                                  double budgetSeconds, const Interruption& interruption) override {
        for (int waited = 0; m_machine.retimingHangs && waited < 6000; ++waited) {
            if (interruption.isDue())
                return std::nullopt;
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
        if (m_machine.sampler)
            return sampled(leaders, budgetSeconds);
        Sitting sitting;
        for (const TimedKernel& leader : leaders)
            sitting.series.push_back(
                {"", std::vector(3 * pairs, secondsOf(leader.kernel) * m_machine.retimingDrift)});
        return sitting;
    }

    std::optional<KernelProfile> profile(const MeasureTask& /*task*/, const Trace& schedule,
                                         const Interruption& /*interruption*/) override {
        return m_machine.profile(schedule.result());
    }

    std::optional<Roof> measureRoof(const Target& /*target*/,
                                    const Interruption& /*interruption*/) override {
        ++m_machine.roofs;
        return m_machine.roof;
    }

private:
    static constexpr std::size_t pairs = 20;

    RunResult sampled(const CompiledKernel& candidate, const TimedKernel* incumbent) {
        const Sampler ours = m_machine.sampler(m_machine.numberOf(candidate));
        const double first = ours();
        RunResult result =
            incumbent
                ? timeAgainst(ours, first, m_machine.sampler(m_machine.numberOf(incumbent->kernel)),
                              incumbent->seconds)
                : timeAlone(ours, first);
        result.contends = true;
        return result;
    }

    Sitting sampled(std::span<const TimedKernel> leaders, double budgetSeconds) {
        constexpr int samplesPerVisit = 3;
        std::vector<Sampler> samplers;
        double cycle = 0;
        for (const TimedKernel& leader : leaders) {
            samplers.push_back(m_machine.sampler(m_machine.numberOf(leader.kernel)));
            cycle += samplesPerVisit * leader.seconds;
        }
        double spent = 2 * cycle;
        return timeInTurn(samplers, samplesPerVisit,
                          [&] { return (spent += cycle) < budgetSeconds; });
    }

    double secondsOf(const CompiledKernel& kernel) {
        return m_machine.trueSeconds(m_machine.numberOf(kernel));
    }

    FakeMachine& m_machine;
    std::mutex m_mutex;
};

} // namespace

Session sessionOn(FakeMachine& machine, const std::filesystem::path& database) {
    return Session(database, std::make_unique<FakeBuilder>(machine),
                   std::make_unique<FakeRunner>(machine));
}

RunEvents Bench::noting(RunEvents events) {
    events.warning = [this](const std::string& message) { warnings.push_back(message); };
    return events;
}

bool Bench::warnedOnce(const std::string& text) const {
    return std::ranges::count_if(warnings, [&](const std::string& warning) {
               return warning.find(text) != std::string::npos;
           }) == 1;
}

Knob Bench::wideKnob() const {
    const Trace first = complete(workload.program, target);
    return *std::ranges::find_if(first.entries(), [](const Trace::Entry& entry) {
                return entry.knob->options.size() > 2;
            })->knob;
}

RunEvents atTrial(RecordId id, const std::function<void()>& action) {
    return {.trial = [=](const TuningRecord& trial) {
        if (trial.id == id)
            action();
    }};
}

} // namespace hone::test
