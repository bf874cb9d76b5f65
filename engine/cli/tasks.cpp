#include "engine/cli/network_options.h"
#include "engine/cli/network_report.h"
#include "engine/cli/report.h"
#include "engine/support/source_text.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone::cli {
namespace {

Int totalMacs(const Network& network) {
    Int total = 0;
    for (const NetworkTask& task : network.tasks) {
        Int macs = 0;
        if (__builtin_mul_overflow(task.macs, task.count(), &macs) ||
            __builtin_add_overflow(total, macs, &total))
            throw Error("at these sizes, the network has too many operations to count");
    }
    return total;
}

Json listedTaskJson(const NetworkTask& task) {
    Json json{{"name", task.name},
              {"ops", task.ops},
              {"count", task.count()},
              {"macs", task.macs},
              {"shape", task.shape}};
    json["layout"] = task.layout ? Json(nameOf(*task.layout)) : Json();
    for (const TaskOccurrence& occurrence : task.occurrences)
        json["nodes"].push_back(occurrence.nodes);
    json["workload"] = task.workload.source;
    return json;
}

Json listingJson(const Network& network) {
    Json json{{"network", network.name},
              {"layout", nameOf(network.layout)},
              {"dimensions", dimensionsJson(network)},
              {"notices", network.notices},
              {"macs", totalMacs(network)},
              {"tasks", Json::array()},
              {"skipped", skippedJson(network)}};
    for (const NetworkTask& task : network.tasks)
        json["tasks"].push_back(listedTaskJson(task));
    return json;
}

/// A line for each reason with its operators counted, those that cost time first.
std::string skippedSummary(const std::vector<SkippedNode>& skipped) {
    std::map<std::pair<bool, std::string>, std::map<std::string, int>> counts;
    for (const SkippedNode& node : skipped)
        ++counts[{node.free, node.reason}][node.op];
    std::string text;
    for (const auto& [key, ops] : counts) {
        std::vector<std::string> parts;
        for (const auto& [op, count] : ops)
            parts.push_back(fmt::format("{} {}", count, op));
        text += fmt::format("  {}: {}\n", fmt::join(parts, ", "), key.second);
    }
    return text;
}

std::string listingText(const Network& network, bool namesNodes) {
    std::string text = network.name;
    for (const auto& [name, value] : network.dimensions)
        text += fmt::format(" {}={}", name, value);
    text +=
        fmt::format(": {} task{}, {} multiply-accumulates.\n", network.tasks.size(),
                    network.tasks.size() == 1 ? "" : "s", fmt::group_digits(totalMacs(network)));
    if (std::ranges::any_of(network.tasks,
                            [](const NetworkTask& task) { return bool(task.layout); }))
        text += network.layout == NetworkLayout::ChannelsLast
                    ? "Convolution and pooling are channels-last; '--layout model' keeps the "
                      "model's layout.\n"
                    : "Convolution and pooling are in the model's layout, channels first.\n";
    Rows rows{{"Task", "Count", "MACs each", "Operators", "Shape"}};
    for (const NetworkTask& task : network.tasks)
        rows.push_back({task.name, std::to_string(task.count()),
                        fmt::format("{}", fmt::group_digits(task.macs)),
                        fmt::format("{}", fmt::join(task.ops, " ")), task.shape});
    if (!network.tasks.empty())
        text += "\n" + table(rows);
    if (network.skipped.empty())
        return text;
    if (!namesNodes)
        return text + "\nNodes in no task (--verbose names them):\n" +
               skippedSummary(network.skipped);
    rows.clear();
    for (const SkippedNode& node : network.skipped)
        rows.push_back({node.node, node.op, node.reason});
    return text + "\nNodes in no task:\n" + table(rows, "  ");
}

Report listModel(const Arguments& arguments) {
    const Network network = chosenNetwork(arguments);
    const std::optional<std::string> name = arguments.text("--task");
    if (!name)
        return reportOf(listingText(network, arguments.has("--verbose")), listingJson(network));
    const auto task = std::ranges::find(network.tasks, *name, &NetworkTask::name);
    if (task == network.tasks.end())
        throw Error("this network has no task named " + inQuotes(*name),
                    "leave out --task to list them");
    return reportOf(task->workload.source, listedTaskJson(*task));
}

} // namespace

Command tasksCommand() {
    return {"tasks",
            "List the tasks of an ONNX model, and the nodes that none covers",
            {{"MODEL", "", "An ONNX file", Arity::Required},
             {"DIMENSIONS", "", "DIM=VALUE, where DIM is a symbolic name or INPUT[AXIS]",
              Arity::Repeated},
             layoutOption(),
             {"--task", "NAME", "Print only this task's workload text"}},
            listModel};
}

} // namespace hone::cli
