#include "engine/export/library.h"
#include "engine/ir/sensitivity.h"
#include "engine/ir/structure.h"
#include "engine/ir/useful_work.h"
#include "engine/measure/task.h"
#include "engine/space/space.h"
#include "engine/support/error.h"
#include "engine/support/json_fields.h"
#include "engine/support/text_file.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {
namespace {

namespace fs = std::filesystem;

constexpr const char* manifestFormat = "hone-export";
/// Version 2 has `kernels` in place of one kernel's keys, and only a network needs it.
constexpr int kernelVersion = 1;
constexpr int networkVersion = 2;

Error inTheWay(const fs::path& path, const std::string& why) {
    return {Place{.file = path.string()}, "the export would replace this file, " + why,
            "move it away, or choose another folder"};
}

fs::file_type typeAt(const fs::path& path) {
    std::error_code unreadable;
    const fs::file_type type = fs::symlink_status(path, unreadable).type();
    return unreadable ? fs::file_type::not_found : type;
}

bool describesLibrary(const JsonValue& json) {
    return json.has("name") && json["name"].isText() && json.has("files") &&
           json["files"].isObject();
}

/// The manifest of each library that `folder` holds.
std::vector<Json> earlierLibraries(const fs::path& folder) {
    const fs::path path = folder / manifestName;
    if (typeAt(path) == fs::file_type::not_found)
        return {};
    JsonReader reader;
    const auto latest =
        typeAt(path) == fs::file_type::regular ? reader.tryRead(readTextFile(path)) : std::nullopt;
    if (!latest || !describesLibrary(*latest) || !latest->has("format") ||
        !(*latest)["format"].is(manifestFormat))
        throw inTheWay(path, "which no export wrote");
    Json own = latest->as<Json>();
    if (own["version"] != kernelVersion && own["version"] != networkVersion)
        throw inTheWay(path, "which a newer Hone wrote");

    std::vector<Json> libraries;
    if (const auto others = latest->find("other_kernels"); others && others->isList()) {
        for (const JsonValue& other : others->items()) {
            if (describesLibrary(other))
                libraries.push_back(other.as<Json>());
        }
    }
    own.erase("other_kernels");
    libraries.push_back(std::move(own));
    return libraries;
}

bool isUnchanged(const fs::path& path, const Json& hash) {
    return typeAt(path) == fs::file_type::regular &&
           hash == hashOfContents(readTextFile(path, fs::file_size(path)));
}

void checkReplaceable(const fs::path& path, const std::vector<Json>& earlier) {
    if (typeAt(path) == fs::file_type::not_found || isFromKilledExport(path))
        return;
    const std::string name = path.filename();
    Json recorded;
    for (const Json& kernel : earlier)
        recorded = kernel["files"].value(name, recorded);
    if (recorded.is_null())
        throw inTheWay(path, "which no export wrote");
    if (!isUnchanged(path, recorded))
        throw inTheWay(path, "which has changed since it was exported");
}

Json tensorsOf(const ExportRequest& request) {
    Json tensors = Json::array();
    for (const int number : externalTensors(request.workload.program)) {
        const Stage& stage = request.workload.program[number];
        Json tensor = {{"name", stage.name},
                       {"role", stage.role == Role::Input ? "in" : "const"},
                       {"type", nameOf(stage.type)},
                       {"shape", stage.shape()}};
        if (stage.role == Role::Output) {
            tensor["role"] = "out";
            tensor["tolerance"] = request.tolerance.value_or(
                sensitivitiesOf(request.workload.program)[number].toleranceAs(stage.type));
        }
        tensors.push_back(std::move(tensor));
    }
    return tensors;
}

Json manifestOf(const Library& library, const Json& contents) {
    const ExportRequest& request = library.settings();
    Json options = Json::object();
    for (const auto& [key, value] : request.runtime.options())
        options[key] = std::visit([](const auto& held) { return Json(held); }, value);
    Json manifest = contents;
    manifest.update({{"format", manifestFormat},
                     {"version", contents.contains("kernels") ? networkVersion : kernelVersion},
                     {"name", library.name},
                     {"target", jsonFrom(request.target)},
                     {"required_features", codeOf(request.runtime).featuresOf(library)},
                     {"runtime", {{"name", request.runtime.name()}, {"options", options}}},
                     {"generator_version", generatorVersion}});
    return manifest;
}

} // namespace

Json manifestOfKernel(const ExportRequest& kernel) {
    Json parameters = Json::object();
    for (const Parameter& parameter : kernel.workload.parameters)
        parameters[parameter.name] = parameter.value;
    Json manifest{{"name", kernel.name},
                  {"workload",
                   {{"name", kernel.workload.name},
                    {"parameters", parameters},
                    {"source", kernel.workload.source},
                    {"hash", structuralHash(kernel.workload.program)}}},
                  {"tensors", tensorsOf(kernel)},
                  {"seconds", kernel.untimed ? Json() : Json(kernel.seconds)},
                  {"timed", !kernel.untimed},
                  {"flops", flopCount(kernel.workload.program)}};
    if (kernel.untimed)
        manifest["note"] = untimedLabel(kernel);
    if (const RuntimeCode& code = codeOf(kernel.runtime); code.launchOf != nullptr)
        manifest[code.backend] = code.launchOf(kernel);
    return manifest;
}

void installLibrary(Files& files, const Library& library, const Json& contents) {
    const fs::path& folder = library.settings().folder;
    const FolderLock lock(folder);
    const std::vector<Json> earlier = earlierLibraries(folder);
    std::vector<Json> others;
    std::vector<std::string> names{library.name};
    for (const Json& other : earlier) {
        const auto name = other["name"].get<std::string>();
        checkCIdentifier(name);
        if (name == library.name)
            continue;
        others.push_back(other);
        if (typeAt(folder / (name + ".h")) == fs::file_type::regular)
            names.push_back(name);
    }
    std::ranges::sort(names);
    files["CMakeLists.txt"] =
        fillTemplate("export_cmake.txt.in",
                     {{"NAME", library.name}, {"KERNELS", fmt::to_string(fmt::join(names, " "))}});

    Json manifest = manifestOf(library, contents);
    for (const auto& [name, bytes] : files) {
        checkReplaceable(folder / name, earlier);
        manifest["files"][name] = hashOfContents(bytes);
    }
    manifest["other_kernels"] = others;
    files[manifestName] = jsonText(manifest, {.sorted = true, .indented = true}) + '\n';

    std::vector<fs::path> outdated;
    for (const Json& one : earlier) {
        for (const auto& file : one["files"].items()) {
            const std::string& name = file.key();
            const auto lists = [&](const Json& other) { return other["files"].contains(name); };
            if (fs::path(name).filename() == name && !files.contains(name) &&
                std::ranges::none_of(others, lists) && isUnchanged(folder / name, file.value()))
                outdated.push_back(folder / name);
        }
    }
    checkExportSettings(library.settings()); // The last chance to cancel.
    installFiles(files, folder, library.name);
    for (std::error_code ignored; const fs::path& path : outdated)
        fs::remove(path, ignored);
}

} // namespace hone
