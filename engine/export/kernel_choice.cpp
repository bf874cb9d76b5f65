#include "engine/export/kernel_choice.h"

#include "engine/backend/cpu/host.h"
#include "engine/backend/vulkan/devices.h"
#include "engine/schedule/schedule_text.h"
#include "engine/search/session.h"
#include "engine/support/source_text.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {
namespace {

Target shippedTarget(const ExportRequest& request) {
    Target target = request.target;
    if (isFreestanding(request.runtime))
        target.threads = 1;
    return target;
}

/// This machine, as like `target` as lowering can tell.
Target standInFor(const Target& target) {
    Target host = hostTarget(std::min(target.threads, 2));
    host.vectorBytes = target.vectorBytes;
    host.vectorRegisters = target.vectorRegisters;
    return host;
}

ExportRequest withUntimed(ExportRequest request, Trace trace, std::string origin,
                          Session& session) {
    checkExportSettings(request);
    checkTolerance(request.tolerance);
    const Target target = request.target = shippedTarget(request);
    if (target.gpu && !request.onWorkers && !isOfThisMachine(target)) {
        origin += ", and no such device is here to check it";
    } else {
        const RunResult result = session.check(
            {request.workload.program,
             target.gpu || request.onWorkers ? target : standInFor(target), request.tolerance},
            trace);
        if (result.status != TrialStatus::Ok)
            throw Error(fmt::format("the schedule, which is {}, does not pass the check ({}): {}",
                                    origin, nameOf(result.status), result.message));
    }
    request.trace = std::move(trace);
    request.seconds = 0;
    request.untimed = std::move(origin);
    return request;
}

} // namespace

std::optional<RecordId> trialToExport(Database& database, const Workload& workload,
                                      const ExportRequest& request) {
    if (!request.cross)
        return bestTrial(database, workload, request.target);
    const Target wanted = shippedTarget(request);
    std::vector<Target> alike;
    for (const TargetRecord& record : database.targets()) {
        if (isImported(record))
            continue;
        const Target stored = targetFromJson(record.json);
        if (stored.cpu == wanted.cpu && stored.instructionSet == wanted.instructionSet &&
            stored.threads >= wanted.threads)
            alike.push_back(stored);
    }
    std::ranges::stable_sort(
        alike, {}, [](const Target& target) { return std::pair(target.threads, target.cold); });
    for (const Target& target : alike) {
        if (const std::optional<RecordId> best = bestTrial(database, workload, target))
            return best;
    }
    return std::nullopt;
}

ExportRequest withTrial(ExportRequest request, const Trial& trial, Session& session) {
    request.workload = trial.workload;
    if (!request.cross)
        request.target = trial.target;
    else if (trial.target.gpu)
        throw Error(fmt::format("trial {} is one for a GPU, so it cannot be built for a processor",
                                trial.record.id));
    checkExportSettings(request);
    if (trial.record.status == TrialStatus::Ok && shippedTarget(request) != trial.target)
        return withUntimed(
            std::move(request), trial.trace,
            fmt::format("that of trial {}, on {}", trial.record.id, describe(trial.target)),
            session);
    session.checkForExport(trial, request.tolerance);
    request.trace = trial.trace;
    request.seconds = reportedSeconds(trial.record).value_or(0);
    return request;
}

ExportRequest withFormula(ExportRequest request, const Pins& pins, Session& session) {
    Trace trace = complete(request.workload.program, shippedTarget(request), {.pinned = pins});
    std::vector<std::string> met;
    for (const Trace::Entry& entry : trace.entries())
        met.push_back(entry.knob->name);
    for (const auto& [knob, decisions] : pins) {
        if (std::ranges::count(met, knob) == 0)
            throw Error("the schedule has no knob " + inQuotes(knob),
                        fmt::format("its knobs are: {}", fmt::join(met, ", ")));
    }
    return withUntimed(std::move(request), std::move(trace), "the formula's choice", session);
}

ExportRequest withSchedule(ExportRequest request, const ScheduleFile& file, Session& session) {
    Trace trace = parseSchedule(file.text, request.workload.program, file.path);
    return withUntimed(std::move(request), std::move(trace),
                       "that of " + std::filesystem::path(file.path).filename().string(), session);
}

} // namespace hone
