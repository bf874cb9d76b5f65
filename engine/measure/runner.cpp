#include "engine/measure/runner.h"

#include "engine/ir/useful_work.h"
#include "engine/measure/worker_client.h"
#include "engine/measure/worker_pool.h"
#include "engine/schedule/trace.h"
#include "engine/support/error.h"

#include <algorithm>

namespace hone {
namespace {

// Timeouts are for hangs, so they allow for poor schedules on a machine that is busy.
constexpr double secondsPerPoint = 2e-7; ///< For all the calls of one trial.
constexpr double secondsPerByte = 5e-8;  ///< To map, fill and compare tensors.
constexpr double callsOfTheBest = 100;
constexpr double setUpSeconds = 60; ///< For the reference and the roof, which run no candidate.

constexpr std::size_t inputPieceBytes = 1 << 20;

double secondsForPoints(double points) {
    return std::max(points, 0.0) * secondsPerPoint;
}

/// How long checking and timing one kernel may take, given the time of a good one if that is known.
double secondsJustified(const MeasureTask& task, std::optional<double> goodSeconds = {}) {
    const Program& workload = task.workload;
    const double points = totalPoints(workload);
    // Work on constants alone is in neither the flops nor the time of a call.
    const double calls =
        goodSeconds ? callsOfTheBest * *goodSeconds + secondsForPoints(points - flopCount(workload))
                    : secondsForPoints(points);
    return calls + externalBytes(workload) * secondsPerByte + backendOf(task.target).loadSeconds;
}

bool isPrepared(const std::optional<Reply>& reply) {
    return reply && std::holds_alternative<Prepared>(*reply);
}

std::optional<Reply> sendInputs(WorkerClient& worker, const GivenInputs& inputs,
                                const Interruption& interruption) {
    for (const auto& [slot, tensor] : inputs) {
        if (worker.holdings().inputs.contains(tensor.digest))
            continue;
        for (std::size_t offset = 0; offset < tensor.bytes->size(); offset += inputPieceBytes) {
            const InputRequest piece{tensor.digest, static_cast<Int>(offset),
                                     tensor.bytes->substr(offset, inputPieceBytes)};
            if (auto reply = worker.ask(piece, setUpSeconds, interruption); !isPrepared(reply))
                return reply;
        }
        worker.holdings().inputs.insert(tensor.digest);
    }
    return Prepared{};
}

/// For a request that needs the task's inputs, and no reference.
std::optional<Reply> askUnprepared(WorkerClient& worker, const auto& request,
                                   const GivenInputs& inputs, double timeoutSeconds,
                                   const Interruption& interruption) {
    if (worker.holdings().prepared != request.task)
        worker.holdings().prepared.reset();
    std::optional<Reply> sent = sendInputs(worker, inputs, interruption);
    return isPrepared(sent) ? worker.ask(request, timeoutSeconds, interruption) : sent;
}

class WorkerRunner final : public Runner {
public:
    explicit WorkerRunner(const WorkerOptions& options)
        : m_graceSeconds(options.graceSeconds), m_pool(options.pool),
          m_worker(options.command, warningsAbout("this machine", options.warn)) {}

    [[nodiscard]] bool isMachineOf(const Target& target) const override {
        return m_pool ? m_pool->has(target) : isOfThisMachine(target);
    }

    void checkFits(const Program& workload) const override {
        if (!m_pool)
            checkFitsInMemory(workload);
    }

    [[nodiscard]] int width(const Target& target) const override {
        return m_pool ? std::max(m_pool->countFor(target), 1) : 1;
    }

    bool prepare(const MeasureTask& task, const Interruption& interruption) override {
        const auto job = [&](WorkerClient& worker) {
            return prepareOn(worker, task, toText(task), interruption);
        };
        return checked(perform(task.target, interruption, job));
    }

    std::optional<RunResult> run(const MeasureTask& task, const CompiledKernel& candidate,
                                 const TimedKernel* incumbent,
                                 const Interruption& interruption) override {
        const RunRequest request{toText(task), candidate,
                                 incumbent ? std::optional(*incumbent) : std::nullopt};
        const double timeout = incumbent != nullptr ? secondsJustified(task, incumbent->seconds)
                                                    : secondsJustified(task);
        std::optional<Reply> reply = perform(task.target, interruption, [&](WorkerClient& worker) {
            std::optional<Reply> prepared = prepareOn(worker, task, request.task, interruption);
            if (wasKilled(prepared) || !checked(prepared))
                return prepared;
            return worker.ask(request, m_graceSeconds + timeout, interruption);
        });
        if (!reply)
            return std::nullopt;
        if (const auto* failure = std::get_if<Failure>(&*reply))
            return RunResult{.status = failure->kind == Failure::Kind::TimedOut
                                           ? TrialStatus::Timeout
                                           : TrialStatus::RunError,
                             .message = failure->cause};
        return std::get<RunResult>(std::move(*reply));
    }

    std::optional<Sitting> retime(const MeasureTask& task, std::span<const TimedKernel> leaders,
                                  double budgetSeconds, const Interruption& interruption) override {
        double timeout = m_graceSeconds + 2 * std::max(budgetSeconds, 0.0);
        for (const TimedKernel& leader : leaders)
            timeout += secondsJustified(task, leader.seconds);
        const RetimeRequest request{toText(task), {leaders.begin(), leaders.end()}, budgetSeconds};
        const auto job = [&](WorkerClient& worker) {
            return askUnprepared(worker, request, task.inputs, timeout, interruption);
        };
        std::optional<Reply> reply = perform(task.target, interruption, job);
        // These kernels have all run before, so a lost device is hardly their fault.
        const auto* failure = reply ? std::get_if<Failure>(&*reply) : nullptr;
        if (backendOf(task.target).mayLoseDevice && failure &&
            failure->kind != Failure::Kind::Refused)
            reply = perform(task.target, interruption, job);
        return resultOf<Sitting>(std::move(reply), "time the best kernels again");
    }

    std::optional<KernelProfile> profile(const MeasureTask& task, const Trace& schedule,
                                         const Interruption& interruption) override {
        const ProfileRequest request{{toText(task), schedule.steps()}};
        const double timeout = m_graceSeconds + setUpSeconds + secondsJustified(task);
        const auto job = [&](WorkerClient& worker) {
            return askUnprepared(worker, request, task.inputs, timeout, interruption);
        };
        auto profile =
            resultOf<KernelProfile>(perform(task.target, interruption, job), "profile the kernel");
        if (profile && !fitsProgram(*profile, schedule.result()))
            throw Error("cannot profile the kernel: the worker's profile is of another schedule");
        return profile;
    }

    std::optional<Roof> measureRoof(const Target& target,
                                    const Interruption& interruption) override {
        const auto job = [&](WorkerClient& worker) {
            return worker.ask(RoofRequest{target}, m_graceSeconds + setUpSeconds, interruption);
        };
        return resultOf<Roof>(perform(target, interruption, job), "measure this machine's limits");
    }

private:
    /// False if interrupted. Throws Error for a Failure.
    static bool checked(const std::optional<Reply>& preparation) {
        return resultOf<Prepared>(preparation, "check this workload").has_value();
    }

    std::optional<Reply> prepareOn(WorkerClient& worker, const MeasureTask& task,
                                   const TaskText& text, const Interruption& interruption) const {
        if (worker.holdings().prepared == text)
            return Prepared{};
        worker.holdings().prepared.reset();
        std::optional<Reply> reply = sendInputs(worker, task.inputs, interruption);
        if (isPrepared(reply))
            reply =
                worker.ask(PrepareRequest{text},
                           m_graceSeconds + setUpSeconds + secondsJustified(task), interruption);
        if (isPrepared(reply))
            worker.holdings().prepared = text;
        return reply;
    }

    std::optional<Reply> perform(const Target& target, const Interruption& interruption,
                                 const std::function<std::optional<Reply>(WorkerClient&)>& job) {
        for (int attempt = 1;; ++attempt) {
            std::optional<Reply> reply;
            if (m_pool)
                m_pool->perform(target, interruption,
                                [&](WorkerClient& worker) { reply = job(worker); });
            else
                reply = job(m_worker);
            if (!wasKilled(reply) || attempt == triesWhenKilled)
                return reply;
        }
    }

    double m_graceSeconds;
    std::shared_ptr<WorkerPool> m_pool;
    WorkerClient m_worker;
};

} // namespace

std::unique_ptr<Runner> makeWorkerRunner(const WorkerOptions& options) {
    return std::make_unique<WorkerRunner>(options);
}

} // namespace hone
