#include "engine/export/linking.h"

#include "db/error.h"
#include "engine/export/scratch_folder.h"
#include "engine/support/command.h"
#include "engine/support/text_file.h"

#include <fmt/core.h>

namespace hone {

Files linkLibrary(const Library& library, const LibraryParts& parts) {
    const ScratchFolder scratch(std::filesystem::temp_directory_path());
    const auto path = [&](const std::string& name) { return (scratch.path() / name).string(); };
    for (const std::string& name : parts.runtimeFiles)
        writeFile(path(name), runtimeFile(name));
    for (const auto& [name, text] : parts.headers)
        writeFile(path(name), text);
    writeFile(path("library.c"), parts.source);
    std::vector<std::string> objects{path("library.o")};
    for (const std::string& object : parts.objects)
        writeFile(objects.emplace_back(path(fmt::format("kernel{}.o", objects.size()))), object);

    const auto joined = [](std::vector<std::string> words, const std::vector<std::string>& more) {
        words.insert(words.end(), more.begin(), more.end());
        return words;
    };
    const auto runCompiler = [&](const std::vector<std::string>& arguments) {
        try {
            runCommand(joined(splitCommand(library.settings().compiler), arguments));
        } catch (const Error& failure) {
            throw Error(failure.cause(), "an export needs " + parts.requirement);
        }
    };
    const std::string shared = "lib" + library.name + ".so";
    const std::string archive = "lib" + library.name + ".a";
    runCompiler(
        {"-std=c11", "-O2", "-fPIC", "-pthread", "-c", path("library.c"), "-o", objects[0]});
    runCompiler(joined({"-shared", "-pthread", "-Wl,-z,defs,-soname," + shared, "-o", path(shared)},
                       joined(objects, parts.systemLibraries)));
    runCommand(joined({"ar", "rcsD", path(archive)}, objects));
    return {{shared, readTextFile(path(shared))}, {archive, readTextFile(path(archive))}};
}

} // namespace hone
