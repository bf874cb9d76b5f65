#include "engine/cli/common_options.h"

#include "engine/backend/cpu/host.h"
#include "engine/backend/vulkan/devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace hone::cli {
namespace {

constexpr Int mostThreads = 1024;

std::string shellWord(const std::string& word) {
    const auto plain = [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               std::string_view("_-+=./:,").find(c) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, plain))
        return word;
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return quoted + "'";
}

Target chosenDevice(const Arguments& arguments, std::string_view name) {
    std::optional<int> index;
    if (name != "vulkan") {
        const char* end = name.data() + name.size();
        const auto [stop, fault] = std::from_chars(&name[name.find(':')] + 1, end, index.emplace());
        if (fault != std::errc{} || stop != end || *index < 0)
            throw UsageError(fmt::format("unknown target '{}'", name),
                             "a device's index is a number, which 'hone targets' shows");
    }
    if (arguments.has("--threads"))
        throw UsageError("--threads is for the CPU", "on Vulkan, the schedule sets the threads");
    if (arguments.has("--cold"))
        throw UsageError("--cold is for the CPU", "Vulkan has no way to empty a device's caches");
    return vulkanTarget(index);
}

} // namespace

std::vector<Option> commonOptions() {
    return {
        {"--db", "FILE", "The database (default: $XDG_DATA_HOME/hone/hone.db)"},
        {"--target", "TARGET", "What kernels run on: cpu (the default), vulkan or vulkan:INDEX"},
        {"--threads", "N", "Threads of a kernel (default: the cores this process may use)"},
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
    return {"--tolerance", "X", "Of the output check (default: 2e-4 for f32, 1e-11 for f64)"};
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

Target chosenTarget(const Arguments& arguments) {
    const std::string kind = arguments.text("--target").value_or("cpu");
    if (kind == "vulkan" || kind.starts_with("vulkan:"))
        return chosenDevice(arguments, kind);
    if (kind != "cpu")
        throw UsageError(fmt::format("unknown target '{}'", kind),
                         "give cpu, vulkan or vulkan:INDEX");
    Target target =
        hostTarget(static_cast<int>(arguments.integer("--threads", 1, mostThreads).value_or(0)));
    target.cold = arguments.has("--cold");
    return target;
}

Workload chosenWorkload(const Arguments& arguments) {
    std::vector<Parameter> overrides;
    for (const std::string& text : arguments.texts("OVERRIDES"))
        overrides.push_back(asUsage([&] { return parseOverride(text); }));
    return loadWorkload(arguments.text("WORKLOAD").value(), overrides);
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
    return arguments.has("--cold") ? line + " --cold" : line;
}

} // namespace hone::cli
