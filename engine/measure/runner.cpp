#include "engine/measure/runner.h"

#include "db/error.h"
#include "engine/backend/vulkan/devices.h"
#include "engine/ir/structure.h"
#include "engine/measure/worker_client.h"

#include <algorithm>

namespace hone {
namespace {

// Timeouts are for hangs, so they allow for poor schedules on a machine that is busy.
constexpr double secondsPerPoint = 2e-7; ///< For all the calls of one trial.
constexpr double secondsPerByte = 5e-8;  ///< To map, fill and compare tensors.
constexpr double callsOfTheBest = 100;
constexpr double driverSeconds = 20; ///< For a Vulkan driver to compile one kernel.
constexpr double setUpSeconds = 60;  ///< For the reference and the roof, which run no candidate.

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
    return calls + externalBytes(workload) * secondsPerByte + (task.target.gpu ? driverSeconds : 0);
}

/// The result in `reply`. Throws Error for a Failure.
template <typename Result>
std::optional<Result> resultOf(std::optional<Reply> reply, const std::string& attempt) {
    if (!reply)
        return std::nullopt;
    if (const auto* failure = std::get_if<Failure>(&*reply))
        throw Error("cannot " + attempt + ": " + failure->cause, failure->hint);
    return std::get<Result>(std::move(*reply));
}

class WorkerRunner final : public Runner {
public:
    explicit WorkerRunner(const WorkerOptions& options)
        : m_graceSeconds(options.graceSeconds), m_worker(options.command) {}

    [[nodiscard]] bool isMachineOf(const Target& target) const override {
        return isOfThisMachine(target);
    }

    bool prepare(const MeasureTask& task, const Interruption& interruption) override {
        TaskText text = toText(task);
        if (m_worker.isRunning() && m_prepared == text)
            return true;
        checkFitsInMemory(task.workload);
        m_prepared.reset();
        const double timeout = setUpSeconds + secondsJustified(task);
        if (!resultOf<Prepared>(ask(PrepareRequest{text}, timeout, interruption),
                                "check this workload"))
            return false;
        m_prepared = std::move(text);
        return true;
    }

    std::optional<RunResult> run(const MeasureTask& task, const CompiledKernel& candidate,
                                 const TimedKernel* incumbent,
                                 const Interruption& interruption) override {
        if (!prepare(task, interruption))
            return std::nullopt;
        RunRequest request{*m_prepared, candidate};
        if (incumbent != nullptr)
            request.incumbent = *incumbent;
        const double timeout = incumbent != nullptr ? secondsJustified(task, incumbent->seconds)
                                                    : secondsJustified(task);
        std::optional<Reply> reply = ask(request, timeout, interruption);
        if (!reply)
            return std::nullopt;
        if (const auto* failure = std::get_if<Failure>(&*reply))
            return RunResult{.status =
                                 failure->timedOut ? TrialStatus::Timeout : TrialStatus::RunError,
                             .message = failure->cause};
        return std::get<RunResult>(std::move(*reply));
    }

    std::optional<std::vector<LeaderTime>> retime(const MeasureTask& task,
                                                  std::span<const TimedKernel> leaders,
                                                  double budgetSeconds,
                                                  const Interruption& interruption) override {
        TaskText text = toText(task);
        if (m_prepared != text)
            m_prepared.reset();
        double timeout = 2 * std::max(budgetSeconds, 0.0);
        for (const TimedKernel& leader : leaders)
            timeout += secondsJustified(task, leader.seconds);
        const RetimeRequest request{
            std::move(text), {leaders.begin(), leaders.end()}, budgetSeconds};
        std::optional<Reply> reply = ask(request, timeout, interruption);
        // These kernels have all run before, so a lost device is hardly their fault.
        if (task.target.gpu && reply && !m_worker.isRunning())
            reply = ask(request, timeout, interruption);
        return resultOf<std::vector<LeaderTime>>(std::move(reply), "time the best kernels again");
    }

    std::optional<Roof> measureRoof(const Target& target,
                                    const Interruption& interruption) override {
        return resultOf<Roof>(ask(RoofRequest{target}, setUpSeconds, interruption),
                              "measure this machine's limits");
    }

private:
    std::optional<Reply> ask(const Request& request, double workSeconds,
                             const Interruption& interruption) {
        if (!m_worker.isRunning())
            m_prepared.reset();
        return m_worker.ask(request, m_graceSeconds + workSeconds, interruption);
    }

    double m_graceSeconds;
    WorkerClient m_worker;
    std::optional<TaskText>
        m_prepared; ///< The latest task, whose reference the worker surely holds.
};

} // namespace

std::unique_ptr<Runner> makeWorkerRunner(const WorkerOptions& options) {
    return std::make_unique<WorkerRunner>(options);
}

} // namespace hone
