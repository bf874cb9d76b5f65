#include "engine/export/network_bundle.h"

#include "engine/backend/vulkan/devices.h"
#include "engine/export/kernel_choice.h"
#include "engine/export/manifest.h"
#include "engine/ir/structure.h"
#include "engine/search/session.h"
#include "engine/search/stored_network.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace hone {
namespace {

constexpr std::size_t mostNamesListed = 8;

std::vector<std::string> untunedTasks(Database& database, const Network& network,
                                      const ExportRequest& settings,
                                      const NetworkSchedules& schedules) {
    std::vector<std::string> names;
    for (const NetworkTask& task : network.tasks) {
        if (schedules.empty() ? !trialToExport(database, task.workload, settings)
                              : !schedules.contains(structuralHash(task.workload.program)))
            names.push_back(task.name);
    }
    return names;
}

UntunedTasks untunedRefusal(const Network& network, const Target& target,
                            const std::vector<std::string>& names) {
    const auto listed = std::span(names).first(std::min(names.size(), mostNamesListed));
    return UntunedTasks(fmt::format("{} has no valid trial on {} for {} of its {} tasks: {}{}",
                                    network.name, describe(target), names.size(),
                                    network.tasks.size(), fmt::join(listed, ", "),
                                    listed.size() < names.size() ? ", ..." : ""),
                        "tune it first, with the same layout and dimensions");
}

RecordId measureFormula(const ExportRequest& kernel, Session& session) {
    const RunOutcome outcome = session.measure(kernel.workload, kernel.target,
                                               complete(kernel.workload.program, kernel.target),
                                               kernel.tolerance, {}, kernel.stop);
    checkExportSettings(kernel);
    if (!outcome.result)
        throw Error(outcome.reason);
    return outcome.result->id;
}

/// Checked and fit to ship. Errors name the task.
ExportRequest kernelToShip(const NetworkTask& task, ExportRequest kernel,
                           const std::filesystem::path& path, Database& known, Session& session,
                           const NetworkSchedules& schedules) {
    kernel.name += '_' + task.name;
    kernel.workload = task.workload;
    checkExportSettings(kernel);
    try {
        if (const auto given = schedules.find(structuralHash(task.workload.program));
            given != schedules.end())
            return withSchedule(kernel, given->second, session);
        if (const std::optional<RecordId> best =
                schedules.empty() ? trialToExport(known, task.workload, kernel) : std::nullopt)
            return withTrial(kernel, loadTrial(known, *best, task.workload), session);
        if (kernel.cross || !schedules.empty() ||
            !(kernel.onWorkers || isOfThisMachine(kernel.target)))
            return withFormula(kernel, {}, session);
        const RecordId measured = measureFormula(kernel, session);
        // Measuring may have created the database.
        return withTrial(kernel,
                         loadTrial(*openDatabase(path, IfMissing::Refuse), measured, task.workload),
                         session);
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", task.name, error.cause()), error.hint());
    }
}

nlohmann::json callsOf(const NetworkTask& task) {
    const Program& program = task.workload.program;
    const std::vector<int> tensors = externalTensors(program);
    nlohmann::json calls = nlohmann::json::array();
    for (const TaskOccurrence& occurrence : task.occurrences) {
        if (occurrence.tensors.size() != tensors.size())
            throw Error(fmt::format("the stored tensors of {} do not fit its workload", task.name));
        nlohmann::json arguments = nlohmann::json::array();
        for (const TensorBinding& binding : occurrence.tensors) {
            arguments.push_back({{"argument", parameterName(program[tensors[arguments.size()]])},
                                 {"model_tensor", binding.modelTensor},
                                 {"model_shape", binding.modelShape},
                                 {"axis_order", binding.axisOrder}});
        }
        calls.push_back({{"nodes", occurrence.nodes}, {"arguments", arguments}});
    }
    return calls;
}

void addKernel(nlohmann::json& manifest, const NetworkTask& task, const ExportRequest& kernel,
               bool tuned) {
    nlohmann::json entry = manifestOfKernel(kernel);
    entry.update({{"ops", task.ops},
                  {"count", task.count()},
                  {"layout", task.layout ? nlohmann::json(nameOf(*task.layout)) : nlohmann::json()},
                  {"tuned", tuned},
                  {"schedule", scheduleOf(kernel)},
                  {"calls", callsOf(task)}});
    manifest["kernels"].push_back(std::move(entry));
    for (const TaskOccurrence& occurrence : task.occurrences) {
        for (const std::string& node : occurrence.nodes)
            manifest["nodes"][node] = kernel.name;
    }
}

void addUncovered(nlohmann::json& manifest, const SkippedNode& node) {
    manifest["not_covered"].push_back(
        {{"node", node.node}, {"op", node.op}, {"reason", node.reason}, {"free", node.free}});
}

void addOmitted(nlohmann::json& manifest, const NetworkTask& task) {
    const std::string reason = fmt::format("its task, {}, has not been tuned", task.name);
    for (const TaskOccurrence& occurrence : task.occurrences) {
        // Other occurrences may reach the same workload through other operators.
        const bool alike = occurrence.nodes.size() == task.ops.size();
        for (std::size_t at = 0; at < occurrence.nodes.size(); ++at)
            addUncovered(manifest, {occurrence.nodes[at], alike ? task.ops[at] : "", reason});
    }
}

nlohmann::json manifestOfNetwork(const Network& network) {
    nlohmann::json dimensions = nlohmann::json::object();
    for (const auto& [name, value] : network.dimensions)
        dimensions[name] = value;
    nlohmann::json manifest{{"not_covered", nlohmann::json::array()}};
    manifest["network"] = {{"name", network.name},
                           {"layout", nameOf(network.layout)},
                           {"dimensions", dimensions},
                           {"notices", network.notices}};
    for (const SkippedNode& node : network.skipped)
        addUncovered(manifest, node);
    return manifest;
}

} // namespace

NetworkExport exportNetwork(const Network& network, const ExportRequest& settings, Untuned untuned,
                            const std::filesystem::path& database, Session& session,
                            const NetworkSchedules& schedules) {
    checkExportSettings(settings);
    if (settings.cross && untuned == Untuned::Refuse)
        untuned = Untuned::Formula;
    requireTasks(network);
    const auto known = openDatabase(database, IfMissing::ReadEmpty);
    NetworkExport result{.untuned = untunedTasks(*known, network, settings, schedules),
                         .estimatedSeconds = 0};
    const std::size_t tolerated = untuned == Untuned::Formula ? network.tasks.size()
                                  : untuned == Untuned::Omit  ? network.tasks.size() - 1
                                                              : 0;
    if (result.untuned.size() > tolerated)
        throw untunedRefusal(network, settings.target, result.untuned);

    Library library{settings.name,
                    fmt::format("The kernels of {} ({}), exported by Hone. manifest.json maps its "
                                "nodes to them.",
                                network.name, variantOf(network))};
    nlohmann::json manifest = manifestOfNetwork(network);
    for (const NetworkTask& task : network.tasks) {
        const bool tuned = std::ranges::count(result.untuned, task.name) == 0;
        if (!tuned && untuned == Untuned::Omit) {
            addOmitted(manifest, task);
            continue;
        }
        const ExportRequest& kernel = library.kernels.emplace_back(
            kernelToShip(task, settings, database, *known, session, schedules));
        addKernel(manifest, task, kernel, tuned);
        if (kernel.untimed)
            result.estimatedSeconds.reset();
        else if (result.estimatedSeconds)
            *result.estimatedSeconds += task.count() * kernel.seconds;
    }
    manifest["timed"] = result.estimatedSeconds.has_value();
    manifest["estimated_seconds"] =
        result.estimatedSeconds ? nlohmann::json(*result.estimatedSeconds) : nlohmann::json();
    result.target = library.settings().target;
    result.kernels = countOf(library.kernels);
    result.files = exportLibrary(library, manifest);
    return result;
}

} // namespace hone
