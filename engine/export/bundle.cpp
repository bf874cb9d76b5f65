#include "engine/export/bundle.h"

#include "db/error.h"
#include "engine/export/c_text.h"
#include "engine/export/cpp_runtime.h"
#include "engine/export/manifest.h"
#include "engine/export/vulkan_runtime.h"
#include "engine/ir/structure.h"
#include "engine/schedule/schedule_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace hone {
namespace {

constexpr std::size_t longestName = 128;

/// NAME_create, NAME.h or libNAME would hide something that the bundle itself is built with.
constexpr auto takenNames =
    std::to_array<std::string_view>({"c", "features", "hone_pool", "math", "pthread", "stddef",
                                     "stdint", "stdio", "stdlib", "string", "time", "timer"});

bool isIdentifier(std::string_view name) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
    return name.find_first_of(letters) == 0 &&
           name.find_first_not_of(std::string(letters) + "0123456789") == std::string_view::npos;
}

Files libraryFiles(const Library& library, const nlohmann::json& contents, Files files) {
    const std::vector<std::string> libraries = librariesAfter(library);
    const ExportRequest& settings = library.settings();
    if (const std::string fitting = runtimeNameFor(settings.target);
        settings.runtime.name() != fitting)
        throw Error(fmt::format("runtime '{}' cannot run a kernel for {}", settings.runtime.name(),
                                describe(settings.target)),
                    fmt::format("use runtime '{}'", fitting));
    files.merge(settings.target.gpu ? vulkanRuntimeFiles(library) : cppRuntimeFiles(library));
    files["CMakeLists.txt"] = fillTemplate(
        "export_cmake.txt.in",
        {{"NAME", library.name}, {"KERNELS", fmt::to_string(fmt::join(libraries, " "))}});
    return withManifest(std::move(files), library, contents);
}

} // namespace

const RuntimeRegistry& builtinRuntimes() {
    static const RuntimeRegistry registry = [] {
        RuntimeRegistry runtimes;
        registerCppRuntime(runtimes);
        registerVulkanRuntime(runtimes);
        return runtimes;
    }();
    return registry;
}

void checkExportName(const std::string& name) {
    if (!isIdentifier(name) || name.size() > longestName)
        throw Error(fmt::format("'{}' cannot be the name of C functions", name),
                    fmt::format("use up to {} letters, digits and underscores, and no digit first",
                                longestName));
    if (std::ranges::count(takenNames, name) > 0)
        throw Error(fmt::format("the name '{}' clashes with the C library or the runtime", name),
                    fmt::format("try '{}_op'", name));
}

std::vector<std::filesystem::path> exportLibrary(const Library& library,
                                                 const nlohmann::json& contents, Files files) {
    const std::filesystem::path& folder = library.settings().folder;
    checkExportName(library.name);
    if (folder.empty())
        throw Error("the export has no folder to go to");
    std::vector<std::filesystem::path> outdated;
    try {
        files = libraryFiles(library, contents, std::move(files));
        outdated = filesOutdatedBy(files, library);
    } catch (const std::filesystem::filesystem_error& failure) {
        throw Error(fmt::format("cannot export: {}", failure.what()));
    }
    installFiles(files, folder);
    for (std::error_code ignored; const std::filesystem::path& path : outdated)
        std::filesystem::remove(path, ignored);

    std::vector<std::filesystem::path> paths;
    for (const auto& [name, bytes] : files)
        paths.push_back(folder / name);
    return paths;
}

std::string scheduleOf(const ExportRequest& kernel) {
    if (!structurallyEqual(kernel.trace.input(), kernel.workload.program))
        throw Error("the schedule belongs to another workload than " + describe(kernel.workload));
    return printSchedule(kernel.trace.replay(kernel.workload.program));
}

std::vector<std::filesystem::path> exportBundle(const ExportRequest& request) {
    return exportLibrary({request.name, "A kernel exported by Hone.", {request}},
                         manifestOfKernel(request),
                         {{request.name + ".schedule", scheduleOf(request)}});
}

} // namespace hone
