#include "engine/cli/common_options.h"

#include "engine/backend/backend.h"
#include "engine/cli/machines.h"
#include "engine/library/abilities.h"
#include "engine/library/reports/list_reports.h"
#include "engine/measure/worker_pool.h"
#include "engine/support/command.h"
#include "engine/support/parse_whole.h"
#include "engine/target/hardware.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone::cli {
namespace {

constexpr Int mostThreads = 1024;

/// "vulkan, vulkan:INDEX or stored:N".
std::string otherTargetNames() {
    std::vector<std::string> names;
    for (const Backend& backend : backends()) {
        if (backend.name != hostBackend)
            names.push_back(backend.name);
        if (hardwareOf(backend.name).isNumbered)
            names.push_back(backend.name + ":INDEX");
    }
    return fmt::format("{} or {}N", fmt::join(names, ", "), storedTargetPrefix);
}

int numberInTarget(std::string_view name, const char* hint) {
    const int number = parseWhole<int>(name.substr(name.find(':') + 1)).value_or(-1);
    if (number < 0)
        throw UsageError(fmt::format("unknown target '{}'", name), hint);
    return number;
}

Target storedTarget(const Arguments& arguments, std::string_view name) {
    const char* hint = "'hone list' shows the names of stored targets";
    const int id = numberInTarget(name, hint);
    if (arguments.has("--threads") || arguments.has("--cold"))
        throw UsageError("a stored target takes no --threads or --cold: it has its own");
    for (const TargetRecord& record : requireDatabase(arguments)->targets()) {
        if (record.id == id && canBuildFor(record))
            return targetFromJson(record.json);
    }
    throw Error(fmt::format("the database has no target {}", name), hint);
}

} // namespace

std::vector<Option> commonOptions() {
    return {{"--db", "FILE", "The database (default: $XDG_DATA_HOME/hone/hone.db)"},
            {"--target", "TARGET", "What kernels run on: cpu (the default), " + otherTargetNames()},
            {"--worker", "COMMAND",
             "Measure where this starts 'hone worker', as ssh or srun does; may be repeated",
             Arity::Repeated},
            {"--threads", "N",
             "Threads of a kernel, and cores to tune on (default: the cores this process may use)"},
            {"--json", "", "Print the result, or the error, as one JSON object"},
            {"--verbose", "", "Report every trial with its estimate and decisions"},
            {"--quiet", "", "Report no progress"}};
}

std::vector<Option> withWorkloadOptions(const std::vector<Option>& others, Arity arity) {
    std::vector<Option> options{
        {"WORKLOAD", "", "A built-in workload's name, or a .hone file", arity},
        {"OVERRIDES", "", "NAME=VALUE for parameters of the workload", Arity::Repeated}};
    options.insert(options.end(), others.begin(), others.end());
    options.push_back({"--cold", "", "The target whose caches are flushed before each timed call"});
    return options;
}

Option toleranceOption() {
    return {"--tolerance", "X", "Of the output check (default: 1e-11 for f64, else 2e-4)"};
}

std::filesystem::path databasePath(const Arguments& arguments) {
    const std::optional<std::string> path = arguments.text("--db");
    if (path && path->empty())
        throw UsageError("--db takes a file name, and this one is empty");
    return path ? std::filesystem::path(*path) : defaultDatabasePath();
}

std::unique_ptr<Database> readDatabase(const Arguments& arguments) {
    return openDatabase(databasePath(arguments), IfMissing::ReadEmpty);
}

std::unique_ptr<Database> requireDatabase(const Arguments& arguments) {
    if (namesNoDatabase(arguments))
        throw Error(Place{.file = databasePath(arguments).string()}, "there is no such database",
                    "check the path that --db gives");
    return readDatabase(arguments);
}

bool namesNoDatabase(const Arguments& arguments) {
    std::error_code failure;
    return arguments.has("--db") && !exists(databasePath(arguments), failure) && !failure;
}

Option inputOption() {
    return {"--input", "NAME=FILE.npy",
            "Check candidates on this data, not on random values; may be repeated",
            Arity::Repeated};
}

TargetSpec chosenSpec(const Arguments& arguments) {
    const std::string name = arguments.text("--target").value_or(hostBackend);
    TargetSpec spec{.backend = name.substr(0, name.find(':')), .cold = arguments.has("--cold")};
    const auto backend = std::ranges::find(backends(), spec.backend, &Backend::name);
    if (backend == backends().end() ||
        (name != spec.backend && !hardwareOf(spec.backend).isNumbered))
        throw UsageError(fmt::format("unknown target '{}'", name),
                         "give cpu, " + otherTargetNames());
    if (name != spec.backend)
        spec.device =
            numberInTarget(name, "a device's index is a number, which 'hone targets' shows");
    if (arguments.has("--threads") && !hardwareOf(spec.backend).hasThreads)
        throw UsageError("--threads is for the CPU",
                         "on " + backend->title + ", the schedule sets the threads");
    if (spec.cold && !hardwareOf(spec.backend).hasColdMode)
        throw UsageError("--cold is for the CPU",
                         backend->title + " has no way to empty a device's caches");
    spec.threads = static_cast<int>(arguments.integer("--threads", 1, mostThreads).value_or(0));
    return spec;
}

Target chosenTarget(const Arguments& arguments) {
    if (const std::string name = arguments.text("--target").value_or("");
        name.starts_with(storedTargetPrefix))
        return storedTarget(arguments, name);
    const TargetSpec spec = chosenSpec(arguments);
    const std::shared_ptr<WorkerPool>& pool = chosenWorkers(arguments).pool;
    return pool ? pool->targetFor(spec) : localTarget(spec);
}

Workload chosenWorkload(const Arguments& arguments) {
    std::vector<Parameter> overrides;
    for (const std::string& text : arguments.texts("OVERRIDES"))
        overrides.push_back(asUsage([&] { return parseOverride(text); }));
    return loadWorkload(arguments.text("WORKLOAD").value(), overrides);
}

Option layoutOption() {
    return {"--layout",
            "LAYOUT",
            "Of a model's convolution and pooling tasks (default: channels-last)",
            Arity::Optional,
            {nameOf(NetworkLayout::ChannelsLast), nameOf(NetworkLayout::Model)}};
}

Network chosenNetwork(const Arguments& arguments) {
    const bool isModel = arguments.has("MODEL");
    NetworkOptions options;
    for (const std::string& text : arguments.texts(isModel ? "DIMENSIONS" : "OVERRIDES"))
        options.dimensions.push_back(asUsage([&] { return parseDimension(text); }));
    if (const std::optional<std::string> layout = arguments.text("--layout"))
        options.layout = parseNetworkLayout(*layout);
    Network network =
        importNetwork(arguments.text(isModel ? "MODEL" : "WORKLOAD").value(), options);
    if (!arguments.has("--quiet")) {
        for (const std::string& notice : network.notices)
            std::fputs((notice + '\n').c_str(), stderr);
    }
    return network;
}

bool namesModel(const Arguments& arguments) {
    const std::optional<std::string> word = arguments.text("WORKLOAD");
    if (word && !isBuiltinWorkload(*word) && looksLikeModel(*word))
        return true;
    if (const char* name = arguments.anyOf({"--layout", "--untuned"}))
        throw UsageError(fmt::format("{} is for an ONNX model", name));
    return false;
}

std::string commandForSameTask(const std::string& command, const Arguments& arguments) {
    std::string line = "hone " + command;
    for (const char* name : {"WORKLOAD", "OVERRIDES"}) {
        for (const std::string& word : arguments.texts(name))
            line += " " + shellWord(word);
    }
    for (const char* name : {"--layout", "--db", "--target", "--threads", "--tolerance"}) {
        if (const std::optional<std::string> value = arguments.text(name))
            line += fmt::format(" {} {}", name, shellWord(*value));
    }
    for (const std::string name : {"--worker", "--input"}) {
        for (const std::string& value : arguments.texts(name))
            line += fmt::format(" {} {}", name, shellWord(value));
    }
    return arguments.has("--cold") ? line + " --cold" : line;
}

} // namespace hone::cli
