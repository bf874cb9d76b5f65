#include "engine/search/session/rig.h"

#include "db/error.h"
#include "engine/target/target_json.h"

#include <fmt/core.h>

namespace hone {

MeasureTask checkedTask(const Rig& rig, const Workload& workload, const Target& target,
                        std::optional<double> tolerance, const GivenInputs& inputs) {
    checkTolerance(tolerance);
    checkFitsOnDevice(workload.program, target);
    rig.runner.checkFits(workload.program);
    return {workload.program, target, tolerance, inputs};
}

double toleranceOf(const MeasureTask& task) {
    double loosest = 0;
    for (const int output : task.workload.withRole(Role::Output))
        loosest = std::max(loosest, defaultTolerance(task.workload[output].type));
    return task.tolerance.value_or(loosest);
}

void requireMachineOf(const Rig& rig, const Target& target, const std::string& subject) {
    if (!rig.runner.isMachineOf(target))
        throw Error(fmt::format("{} needs its own machine: {}", subject, describe(target)),
                    "give Hone a worker on such a machine");
}

std::optional<Roof> storedRoof(const Rig& rig, const Target& target) {
    const auto stored =
        openDatabase(rig.database, IfMissing::ReadEmpty)->findTarget(identityOf(target));
    return stored ? roofOf(*stored) : std::nullopt;
}

std::optional<Roof> prepareTask(const Rig& rig, const MeasureTask& task,
                                const Interruption& interruption) {
    const std::optional<Roof> roof = storedRoof(rig, task.target);
    if (!rig.runner.prepare(task, interruption))
        return std::nullopt;
    return roof ? roof : rig.runner.measureRoof(task.target, interruption);
}

RunOutcome neverStarted(const std::stop_token& stop) {
    if (stop.stop_requested())
        return {.state = RunState::Stopped, .reason = stoppedByUser};
    return {.state = RunState::Failed, .reason = "the time budget ran out before the first trial"};
}

std::optional<RunResult> buildAndRun(const Rig& rig, const MeasureTask& task, const Trace& trace,
                                     const Interruption& interruption) {
    const std::vector<std::vector<Step>> schedules(1, trace.steps());
    const std::optional<BuildResult> build =
        rig.builder.build(task, schedules, interruption).front();
    if (!build)
        return std::nullopt;
    return build->status == TrialStatus::Ok
               ? rig.runner.run(task, build->kernel, nullptr, interruption)
               : RunResult{build->status, build->message};
}

RunStart beginStoredRun(Database& database, const Workload& workload, const Target& target,
                        const Roof& roof, RunOptions options) {
    const RecordId workloadId = commitWorkload(database, workload);
    const RecordId targetId = commitTarget(database, target, roof);
    options.spelling = spellingBeside(database.workload(workloadId), workload);
    return {database.beginRun(workloadId, targetId, toJson(options), options.tune.seed), workloadId,
            targetId, roof};
}

} // namespace hone
