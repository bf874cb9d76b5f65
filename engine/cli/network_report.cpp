#include "engine/cli/network_report.h"

#include "engine/cli/report.h"
#include "engine/ir/structure.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone::cli {

std::string tunedNetworkText(const StoredNetwork& stored, const JobOutcome& outcome) {
    const Network& network = stored.network;
    const std::optional<double> total = outcome.totalSeconds();
    Rows rows{{"task", "operators", "shape", "count", "trials", "time", "GFLOP/s", "share"}};
    int untimed = 0;
    for (const NetworkTask& task : network.tasks) {
        const RunOutcome& run = outcome.tasks.at(rows.size() - 1).run;
        const auto seconds = run.result ? reportedSeconds(*run.result) : std::nullopt;
        untimed += seconds ? 0 : 1;
        rows.push_back(
            {task.name, fmt::to_string(fmt::join(task.ops, "+")), task.shape,
             std::to_string(task.count()), std::to_string(run.trials),
             seconds ? formatSeconds(*seconds) : "-",
             gigaflopsText(flopCount(task.workload.program), seconds),
             total ? fmt::format("{:.1f}%", 100 * task.count() * seconds.value() / *total) : "-"});
    }
    const std::string whole = fmt::format("{} ({})", network.name, variantOf(network));
    if (total && stored.missingTasks == 0) {
        return fmt::format("{}\nEstimated total of {}: {}\n{}\n", table(rows), whole,
                           formatSeconds(*total), estimateCaveat(network));
    }
    return fmt::format("{}\nNo total for {}: it lacks a kernel for {} of its {} tasks.\n",
                       table(rows), whole, untimed + stored.missingTasks,
                       countOf(network.tasks) + stored.missingTasks);
}

Json dimensionsJson(const Network& network) {
    Json json = Json::object();
    for (const auto& [name, value] : network.dimensions)
        json[name] = value;
    return json;
}

Json skippedJson(const Network& network) {
    Json json = Json::array();
    for (const auto& [node, op, reason, free] : network.skipped)
        json.push_back({{"node", node}, {"op", op}, {"reason", reason}, {"free", free}});
    return json;
}

void addNetworkKeys(Json& json, const Network& network) {
    json["network"] = network.name;
    json["layout"] = nameOf(network.layout);
    json["dimensions"] = dimensionsJson(network);
    for (std::size_t index = 0; index < network.tasks.size(); ++index) {
        const NetworkTask& task = network.tasks[index];
        json["tasks"][index].update(
            {{"name", task.name}, {"ops", task.ops}, {"count", task.count()}, {"macs", task.macs}});
    }
    json["skipped"] = skippedJson(network);
}

Report storedNetworksReport(Database& database, const std::vector<RunSummary>& runs,
                            const std::vector<TaskSummary>& summaries) {
    std::map<std::tuple<std::string, std::string, RecordId>, NetworkSearch> latest;
    for (const NetworkSearch& search : networkSearches(runs, summaries))
        latest[{search.name, search.key, search.target}] = search;
    Rows rows{{"network", "target", "tasks", "run", "state", "estimated total"}};
    Json json = Json::array();
    for (const auto& [key, search] : latest) {
        const std::string target = database.target(search.target).description;
        const std::optional<double> total = search.estimatedSeconds();
        const int tasks = countOf(search.tasks) + search.missingTasks;
        rows.push_back({fmt::format("{} ({})", search.name, search.variant), target,
                        std::to_string(tasks), std::to_string(search.lead().id),
                        nameOf(search.state()), total ? formatSeconds(*total) : "-"});
        json.push_back({{"name", search.name},
                        {"variant", search.variant},
                        {"target", target},
                        {"tasks", tasks},
                        {"run", search.lead().id},
                        {"state", nameOf(search.state())},
                        {"estimated_seconds", orNull(total)}});
    }
    return reportOf(latest.empty() ? "" : '\n' + table(rows), std::move(json));
}

} // namespace hone::cli
