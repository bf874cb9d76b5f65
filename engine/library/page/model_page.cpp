#include "engine/ir/useful_work.h"
#include "engine/library/best_trial.h"
#include "engine/library/page/charts.h"
#include "engine/library/page/trial_parts.h"
#include "engine/library/reports/trial_reports.h"
#include "engine/schedule/schedule_text.h"
#include "engine/support/command.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"
#include "engine/target/hardware.h"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

namespace hone::page {
namespace {

constexpr int mostProfiledTasks = 3;
constexpr int mostPicturedTasks = 12;

struct Layer {
    const NetworkTask* task = nullptr;
    std::optional<Trial> best;
    double seconds = 0; ///< Of one call; 0 without a best.
    std::optional<MachineLimit> limit;

    [[nodiscard]] double total() const { return seconds * task->count(); }
};

/// The heaviest first.
std::vector<Layer> layersOf(Database& database, const Network& network, RecordId target) {
    const std::vector<RunSummary> runs = database.runs();
    std::vector<Layer> layers;
    for (const NetworkTask& task : network.tasks) {
        Layer& layer = layers.emplace_back(Layer{&task});
        const std::optional<RecordId> workload = findWorkload(database, task.workload);
        const Best best =
            workload ? bestOf(database, runs, *workload, target, &task.workload) : Best();
        if (!best.trial)
            continue;
        layer.best = loadTrial(database, best.trial->id, task.workload);
        layer.seconds = reportedSeconds(*best.trial).value_or(0);
        layer.limit = limitOf(*layer.best, database.target(target));
    }
    std::ranges::stable_sort(layers, std::greater(), &Layer::total);
    return layers;
}

Html layerTable(const std::vector<Layer>& layers, double total) {
    std::vector<Cells> rows{{"Task", "Share", "Calls", "Time", "GFLOP/s", "Of its limit", "Shape"}};
    for (const Layer& layer : layers) {
        const NetworkTask& task = *layer.task;
        const auto seconds = layer.best ? std::optional(layer.seconds) : std::nullopt;
        const auto share = layer.limit ? layer.limit->shareAt(layer.seconds) : std::nullopt;
        rows.push_back({tag("code", task.name),
                        seconds ? bar(layer.total() / layers.front().total(),
                                      formatShare(layer.total() / total))
                                : "not tuned",
                        std::to_string(task.count()), seconds ? formatSeconds(*seconds) : "-",
                        gigaflopsText(flopCount(task.workload.program), seconds),
                        share ? formatShare(*share) : "-", tag("span class=wraps", task.shape)});
    }
    return tableOf(rows);
}

Html rooflineOf(const std::vector<Layer>& layers, double total, const Trial& any,
                const std::optional<Roof>& roof) {
    Chart::Series dots{"Tasks, by their share of the time"};
    for (const Layer& layer : layers) {
        if (!layer.limit || layer.limit->work.flops() <= 0 || layer.limit->work.bytes <= 0)
            continue;
        const Work& work = layer.limit->work;
        dots.dots.push_back({work.flops() / work.bytes, gigaflops(work.flops(), layer.seconds),
                             layer.task->name + ": " + layer.limit->textAt(layer.seconds),
                             3 + 14 * std::sqrt(layer.total() / total), layer.task->name});
    }
    if (dots.dots.empty() || !roof)
        return {};
    const auto [low, high] = std::ranges::minmax(listOf(dots.dots, &Chart::Dot::x));
    const double peak = peakGigaflops(*roof, any.workload.program);
    Chart chart{{"Executed operations for each byte", true}, {"Executed GFLOP/s", true}};
    for (const MemoryLevel& level : hardwareOf(any.target).memoryLevels(any.target, *roof)) {
        const double slope = level.bytesPerSecond / 1e9;
        Chart::Series line{"Limit from " + level.name, inkOfCurve(countOf(chart.series) + 1), true,
                           true};
        for (const double x : {low / 2, std::clamp(peak / slope, low / 2, high * 2), high * 2})
            line.dots.push_back({x, std::min(peak, slope * x), {}, 0});
        chart.series.push_back(std::move(line));
    }
    chart.series.push_back(std::move(dots));
    return chartOf(std::move(chart));
}

std::string someNames(const std::vector<std::string>& names) {
    constexpr std::size_t most = 6;
    return fmt::format("{}{}", fmt::join(names | std::views::take(most), ", "),
                       names.size() > most ? fmt::format(", and {} more", names.size() - most)
                                           : "");
}

Html skippedPart(const Network& network) {
    std::vector<Cells> rows{{"Operator", "Nodes", "At run time", "Why", "Names"}};
    for (const SkippedGroup& group : skippedGroups(network))
        rows.push_back({group.op, std::to_string(group.nodes.size()),
                        group.free ? "free" : "costs time", tag("span class=wraps", group.reason),
                        tag("span class=wraps", someNames(group.nodes))});
    Html part = tableOf(rows);
    for (const std::string& notice : network.notices)
        part += tag("p class=note", notice);
    return part;
}

Html layerSections(const std::vector<Layer>& layers, const TargetRecord& target,
                   const Profiler& profiler) {
    Html part;
    for (int rank = 0; const Layer& layer : layers) {
        if (!layer.best)
            continue;
        const NetworkTask& task = *layer.task;
        const Trial& best = *layer.best;
        std::vector<std::string> nodes;
        for (const TaskOccurrence& occurrence : task.occurrences)
            std::ranges::copy(occurrence.nodes, std::back_inserter(nodes));
        Html content =
            tag("p", fmt::format("Trial {} takes {}{}.", best.record.id, timeText(best.record),
                                 layer.limit ? ": " + layer.limit->textAt(layer.seconds) : "")) +
            tag("p class=note", "Nodes: " + someNames(nodes)) + tag("pre", task.workload.source);
        if (rank < mostProfiledTasks)
            content += profilePart(best, target, profiler, true);
        if (rank < mostPicturedTasks)
            content += titled("h3", "Picture", picturePart(best, 1));
        content += titled("h3", "Decisions", decisionsPart(decisionRecordsOf(best.trace), target)) +
                   folded("Schedule text", tag("pre", printSchedule(best.trace)));
        const Html summary = tag("b", task.name) +
                             tag("span class=note",
                                 fmt::format(" · {} · {}", fmt::join(task.ops, ", "), task.shape));
        part += rank++ == 0 ? tag("details open", titled("summary", summary, content))
                            : folded(summary, content);
    }
    return part;
}

} // namespace

std::string modelPage(Database& database, const StoredNetwork& model, RecordId target,
                      const Profiler& profiler) {
    const Network& network = model.network;
    requireTasks(network);
    const std::vector<Layer> layers = layersOf(database, network, target);
    const std::optional<Trial>& heaviest = layers.front().best;
    if (!heaviest)
        throw Error(
            fmt::format("no task of {} has a time on this target", network.name),
            "tune it first, or give the dimensions and the --target that 'hone list' shows");
    const TargetRecord machine = database.target(target);
    const double total = sumOver(layers, &Layer::total);
    const int tuned =
        sumOver<int>(layers, [](const Layer& layer) { return layer.best.has_value(); });
    const int tasks = countOf(layers) + model.missingTasks;
    const double flops = sumOver(layers, [](const Layer& layer) {
        return layer.best ? flopCount(layer.task->workload.program) * layer.task->count() : 0;
    });
    const Html cards =
        figureCard(tuned == tasks ? "Estimated total" : "Total of the tuned tasks",
                   formatSeconds(total), "Each task's time, times its calls") +
        figureCard("Speed", gigaflopsText(flops, total) + " GFLOP/s", "Useful operations") +
        figureCard("Tasks", fmt::format("{} of {}", tuned, tasks), "Have a time") +
        figureCard("Not covered",
                   std::to_string(std::ranges::count(network.skipped, false, &SkippedNode::free)),
                   "Nodes that cost time");
    std::string task = shellWord(network.name + ".onnx");
    for (const auto& [name, value] : network.dimensions)
        task += ' ' + shellWord(fmt::format("{}={}", name, value));
    std::vector<const Trial*> winners;
    for (const Layer& layer : layers) {
        if (layer.best)
            winners.push_back(&*layer.best);
    }
    task += " --layout " + nameOf(network.layout) + targetOptions(heaviest->target) +
            checkingOptions(database, winners);
    return documentOf(
        fmt::format("{} ({})", network.name, variantOf(network)),
        machineLine(machine) + tag("div class=cards", cards) +
            tag("p class=note", estimateCaveat(network)),
        {{"Tasks", layerTable(layers, total)},
         {"Roofline", rooflineOf(layers, total, *heaviest, roofOf(machine))},
         {"Not covered", skippedPart(network)},
         {"Each task", layerSections(layers, machine, profiler)},
         {"Reproduce",
          tag("pre",
              fmt::format("hone tune {0}\nhone export {0} --out kernels --name net", task))}});
}

} // namespace hone::page
