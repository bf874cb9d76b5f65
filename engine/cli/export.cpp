#include "engine/cli/common_options.h"
#include "engine/cli/report.h"
#include "engine/export/bundle.h"
#include "engine/search/session.h"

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

Report exportKernel(const Arguments& arguments) {
    const std::string name = arguments.text("--name").value();
    asUsage([&] { checkExportName(name); });
    const Runtime runtime = asUsage([&] {
        return builtinRuntimes().parse(arguments.text("--runtime").value_or(defaultRuntime),
                                       arguments.texts("--runtime-option"));
    });
    const std::optional<double> tolerance = arguments.number("--tolerance");
    const Trial trial = chosenTrial(arguments);
    Session(databasePath(arguments)).checkForExport(trial, tolerance);

    const double seconds = trial.trace.seconds().value_or(0);
    const auto files = exportBundle({.workload = trial.workload,
                                     .target = trial.target,
                                     .trace = trial.trace,
                                     .seconds = seconds,
                                     .tolerance = tolerance,
                                     .name = name,
                                     .folder = arguments.text("--out").value(),
                                     .runtime = runtime,
                                     .compiler = arguments.text("--cc").value_or("cc")});
    std::string text = fmt::format("Exported trial {} of {}, {}:\n", trial.record.id,
                                   describe(trial.workload), timeText(trial.record));
    Json json;
    json["trial"] = trial.record.id;
    json["seconds"] = seconds;
    json["runtime"] = runtime.name();
    for (const std::filesystem::path& file : files) {
        text += fmt::format("  {}\n", file.string());
        json["files"].push_back(file.string());
    }
    return reportOf(std::move(text), std::move(json));
}

} // namespace

Command exportCommand() {
    return {
        "export", "Write the best schedule as a C library",
        withWorkloadOptions({
            {"--out", "DIR", "The folder to write to", Arity::Required},
            {"--name", "NAME", "The prefix of its files and functions", Arity::Required},
            {"--trial", "ID", "Export this trial instead of the best"},
            {"--runtime", "NAME", fmt::format("See 'hone runtimes' (default: {})", defaultRuntime)},
            {"--runtime-option", "KEY=VALUE", "An option of the runtime; may be repeated",
             Arity::Repeated},
            {"--cc", "COMMAND", "The C compiler that links it (default: cc)"},
            toleranceOption(),
        }),
        exportKernel};
}

} // namespace hone::cli
