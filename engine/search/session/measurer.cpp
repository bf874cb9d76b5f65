#include "engine/search/session/measurer.h"

#include "engine/ir/sensitivity.h"
#include "engine/library/machine_limit.h"
#include "engine/support/error.h"
#include "engine/support/stable_hash.h"
#include "engine/target/target_json.h"

#include <fmt/core.h>

namespace hone {

MeasureTask checkedTask(const Measurer& measurer, const Workload& workload, const Target& target,
                        std::optional<double> tolerance, const GivenInputs& inputs) {
    checkTolerance(tolerance);
    backendOf(target).checkSupports(workload.program, target);
    measurer.runner.checkFits(workload.program);
    return {workload.program, target, tolerance, inputs};
}

double toleranceOf(const MeasureTask& task) {
    const std::vector<Sensitivity> sensitivities = sensitivitiesOf(task.workload);
    double loosest = 0;
    for (const int output : task.workload.withRole(Role::Output))
        loosest = std::max(loosest, sensitivities[output].toleranceAs(task.workload[output].type));
    return task.tolerance.value_or(loosest);
}

std::string dataOf(const MeasureTask& task) {
    return task.inputs.empty() ? "" : '/' + hexDigest(digestOf(task.inputs));
}

void requireMachineOf(const Measurer& measurer, const Target& target, const std::string& subject) {
    if (!measurer.runner.isMachineOf(target))
        throw Error(fmt::format("{} needs its own machine: {}", subject, describe(target)),
                    "give Hone a worker on such a machine");
}

std::optional<Roof> measuredRoof(const Measurer& measurer, const Target& target,
                                 const Interruption& interruption) {
    const std::optional<Roof> fresh = measurer.runner.measureRoof(target, interruption);
    const auto known = measurer.read()->findTarget(identityOf(target));
    const std::optional<Roof> stored = known ? roofOf(*known) : std::nullopt;
    return fresh && stored ? higherOf(*fresh, *stored) : fresh;
}

std::optional<Roof> roofFor(const Measurer& measurer, const Program& workload, const Target& target,
                            const Interruption& interruption) {
    const auto database = measurer.read();
    const auto known = database->findTarget(identityOf(target));
    const std::optional<Roof> stored = known ? roofOf(*known) : std::nullopt;
    // The probe would take too much of a short search.
    const bool isShort =
        interruption.deadline < std::chrono::steady_clock::now() + std::chrono::seconds(3);
    if (stored && (isShort || (stored->quality == RoofQuality::Quiet &&
                               !beatsItsRoof(*database, workload, known->id))))
        return stored;
    return measuredRoof(measurer, target, interruption);
}

std::optional<Roof> prepareTask(const Measurer& measurer, const MeasureTask& task,
                                const Interruption& interruption) {
    if (!measurer.runner.prepare(task, interruption))
        return std::nullopt;
    return roofFor(measurer, task.workload, task.target, interruption);
}

RunOutcome neverStarted(const std::stop_token& stop) {
    if (stop.stop_requested())
        return {.state = RunState::Stopped, .reason = stoppedByUser};
    return {.state = RunState::Failed, .reason = "the time budget ran out before the first trial"};
}

std::optional<RunResult> buildAndRun(const Measurer& measurer, const MeasureTask& task,
                                     const Trace& trace, const Interruption& interruption) {
    const std::vector<std::vector<Step>> schedules(1, trace.steps());
    const std::optional<BuildResult> build =
        measurer.builder.build(task, schedules, interruption).front();
    if (!build)
        return std::nullopt;
    return build->status == TrialStatus::Ok
               ? measurer.runner.run(task, build->kernel, nullptr, interruption)
               : RunResult{build->status, build->message};
}

RunStart beginStoredRun(Database& database, const Workload& workload, const Target& target,
                        const Roof& roof, RunOptions options,
                        const std::optional<NetworkRecord>& network) {
    const RecordId workloadId = commitWorkload(database, workload);
    const RecordId targetId = commitTarget(database, target, roof);
    options.spelling = spellingIfDifferent(database.workload(workloadId), workload);
    return {database.beginRun(workloadId, targetId, toJson(options), options.tune.seed, network),
            workloadId, targetId, roof};
}

} // namespace hone
