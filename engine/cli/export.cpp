#include "engine/cli/common_options.h"
#include "engine/cli/network_options.h"
#include "engine/cli/network_report.h"
#include "engine/cli/report.h"
#include "engine/export/network_bundle.h"
#include "engine/search/session.h"
#include "engine/support/units.h"

#include <fmt/format.h>

namespace hone::cli {
namespace {

Trial chosenTrial(const Arguments& arguments) {
    std::optional<RecordId> id = arguments.integer("--trial", 1);
    const Target target = chosenTarget(arguments);
    const Workload workload = chosenWorkload(arguments);
    const auto database = readDatabase(arguments);
    if (!id)
        id = bestTrial(*database, workload, target);
    if (!id) {
        throw Error(
            fmt::format("{} has no valid trial on {}", describe(workload), describe(target)),
            fmt::format("run '{}' first", commandForSameTask("tune", arguments)));
    }
    return loadTrial(*database, *id, workload);
}

Runtime chosenRuntime(const Arguments& arguments, const Target& target) {
    return asUsage([&] {
        return builtinRuntimes().parse(arguments.text("--runtime").value_or(runtimeNameFor(target)),
                                       arguments.texts("--runtime-option"));
    });
}

/// All but the kernel.
ExportRequest chosenSettings(const Arguments& arguments) {
    const std::string name = arguments.text("--name").value();
    asUsage([&] { checkExportName(name); });
    const Target target = chosenTarget(arguments);
    return {.target = target,
            .tolerance = arguments.number("--tolerance"),
            .name = name,
            .folder = arguments.text("--out").value(),
            .runtime = chosenRuntime(arguments, target),
            .compiler = arguments.text("--cc").value_or("cc")};
}

Report reportOfExport(std::string text, Json json, const ExportRequest& request,
                      const std::vector<std::filesystem::path>& files) {
    json["runtime"] = request.runtime.name();
    for (const std::filesystem::path& file : files) {
        text += fmt::format("  {}\n", file.string());
        json["files"].push_back(file.string());
    }
    return withTarget(reportOf(std::move(text), std::move(json)), request.target);
}

Report exportKernel(const Arguments& arguments) {
    ExportRequest request = chosenSettings(arguments);
    const Trial trial = chosenTrial(arguments);
    Session(databasePath(arguments)).checkForExport(trial, request.tolerance);
    request.workload = trial.workload;
    request.target = trial.target;
    request.runtime = chosenRuntime(arguments, trial.target);
    request.trace = trial.trace;
    request.seconds = trial.trace.seconds().value_or(0);
    return reportOfExport(fmt::format("Exported trial {} of {}, {}:\n", trial.record.id,
                                      describe(trial.workload), timeText(trial.record)),
                          {{"trial", trial.record.id}, {"seconds", request.seconds}}, request,
                          exportBundle(request));
}

Report exportModel(const Arguments& arguments) {
    if (arguments.has("--trial"))
        throw UsageError("a model takes no --trial: each task has its own best");
    const ExportRequest settings = chosenSettings(arguments);
    const Network network = chosenNetwork(arguments);
    const std::optional<std::string> choice = arguments.text("--untuned");
    const Untuned untuned = !choice            ? Untuned::Refuse
                            : choice == "omit" ? Untuned::Omit
                                               : Untuned::Formula;
    Session session(databasePath(arguments));
    NetworkExport done;
    try {
        done = exportNetwork(network, settings, untuned, databasePath(arguments), session);
    } catch (const UntunedTasks& refusal) {
        throw Error(refusal.cause(), fmt::format("run '{}' first, or give --untuned formula{}",
                                                 commandForSameTask("tune", arguments),
                                                 choice ? "" : " or --untuned omit"));
    }
    std::string text;
    if (!done.untuned.empty()) {
        text = fmt::format("Not tuned, so {}: {}.\n",
                           untuned == Untuned::Omit ? "left out" : "with the formula's schedule",
                           fmt::join(done.untuned, ", "));
    }
    text += fmt::format("Exported {} of the {} tasks of {} ({}), with an estimated total of {}:\n",
                        done.kernels, network.tasks.size(), network.name, variantOf(network),
                        formatSeconds(done.estimatedSeconds));
    return reportOfExport(text,
                          {{"network", network.name},
                           {"layout", nameOf(network.layout)},
                           {"kernels", done.kernels},
                           {"untuned", done.untuned},
                           {"seconds", done.estimatedSeconds}},
                          settings, done.files);
}

} // namespace

Command exportCommand() {
    return {"export", "Write the best schedule, or those of an ONNX model, as a C library",
            withWorkloadOptions({
                {"--out", "DIR", "The folder to write to", Arity::Required},
                {"--name", "NAME", "The prefix of its files and functions", Arity::Required},
                {"--trial", "ID", "Export this trial instead of the best"},
                {"--runtime", "NAME", "See 'hone runtimes' (default: cpp, or vulkan on Vulkan)"},
                {"--runtime-option", "KEY=VALUE", "An option of the runtime; may be repeated",
                 Arity::Repeated},
                {"--cc", "COMMAND", "The C compiler that links it (default: cc)"},
                toleranceOption(),
                layoutOption(),
                {"--untuned",
                 "WHAT",
                 "For a model's tasks without a trial: formula or omit (default: refuse)",
                 Arity::Optional,
                 {"formula", "omit"}},
            }),
            [](const Arguments& arguments) {
                return namesModel(arguments) ? exportModel(arguments) : exportKernel(arguments);
            }};
}

} // namespace hone::cli
