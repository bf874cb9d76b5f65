#include "engine/export/cpp_runtime.h"

#include "db/error.h"
#include "engine/backend/cpu/compile.h"
#include "engine/export/check_program.h"
#include "engine/export/processor.h"
#include "engine/export/scratch_folder.h"
#include "engine/support/command.h"
#include "engine/support/text_file.h"

#include <fmt/format.h>

namespace hone {
namespace {

namespace fs = std::filesystem;

constexpr const char* checkElementsOption = "check-elements";
constexpr const char* maxThreadsOption = "max-threads";

std::optional<Int> positiveOption(const Runtime& runtime, const char* name) {
    const std::optional<OptionValue> value = runtime.option(name);
    if (!value)
        return std::nullopt;
    const Int number = std::get<Int>(*value);
    if (number < 1)
        throw Error(fmt::format("option '{}' must be at least 1, not {}", name, number));
    return number;
}

std::string kernelSource(const ExportRequest& request, const CompiledKernel& kernel,
                         const std::string& symbol) {
    Fields fields = interfaceOf(request);
    fields["SYMBOL"] = symbol;
    const Program& program = request.workload.program;
    const std::vector<int> tensors = externalTensors(program);
    for (std::size_t position = 0; position < tensors.size(); ++position) {
        const Stage& stage = program[tensors[position]];
        const bool constant = stage.role == Role::Constant;
        const bool kept = constant && kernel.usedByCompute[position];
        fields["TENSORS"] += fmt::format("{{{}, {}}}, ", constant,
                                         kept ? stage.elementCount() * bytesOf(stage.type) : 0);
        fields["CREATE_TENSORS"] += (constant ? parameterName(stage) : "NULL") + ", ";
        fields["RUN_TENSORS"] += (constant ? "NULL" : parameterName(stage)) + ", ";
    }
    const Int tuned = request.target.threads;
    fields["THREADS"] = std::to_string(
        std::min(tuned, positiveOption(request.runtime, maxThreadsOption).value_or(tuned)));
    fields["PERSISTENT_BYTES"] = std::to_string(kernel.persistentBytes);
    fields["SCRATCH_BYTES"] = std::to_string(kernel.scratchBytes);
    return fillTemplate("export_library_kernel.c.in", fields);
}

void runCompiler(const std::string& compiler, const std::vector<std::string>& arguments) {
    try {
        std::vector<std::string> words = splitCommand(compiler);
        words.insert(words.end(), arguments.begin(), arguments.end());
        runCommand(words);
    } catch (const Error& failure) {
        throw Error(failure.cause(), "an export needs a C compiler for the target, such as gcc");
    }
}

/// Both libraries, from the kernels' objects and the C that surrounds them.
Files link(const Library& library, const std::vector<std::string>& objects,
           const std::string& header, const std::string& source) {
    const ScratchFolder scratch(fs::temp_directory_path());
    const auto path = [&](const std::string& name) { return (scratch.path() / name).string(); };
    for (const char* name : {"hone_kernel.h", "hone_pool.h", "hone_pool.c", "hone_memory.h",
                             "hone_memory.c", "hone_instance.h", "hone_instance.c"})
        writeFile(path(name), runtimeFile(name));
    writeFile(path("interface.h"), header);
    writeFile(path("library.c"), source);
    std::vector<std::string> parts{path("library.o")};
    for (const std::string& object : objects)
        writeFile(parts.emplace_back(path(fmt::format("kernel{}.o", parts.size()))), object);
    const auto withParts = [&](std::vector<std::string> words) {
        words.insert(words.end(), parts.begin(), parts.end());
        return words;
    };

    const std::string& compiler = library.settings().compiler;
    const std::string shared = "lib" + library.name + ".so";
    const std::string archive = "lib" + library.name + ".a";
    runCompiler(compiler, {"-std=c11", "-O2", "-fPIC", "-pthread", "-c", path("library.c"), "-o",
                           path("library.o")});
    runCompiler(compiler, withParts({"-shared", "-pthread", "-Wl,-z,defs,-soname," + shared, "-o",
                                     path(shared)}));
    runCommand(withParts({"ar", "rcsD", path(archive)}));
    return {{shared, readTextFile(path(shared))}, {archive, readTextFile(path(archive))}};
}

} // namespace

void registerCppRuntime(RuntimeRegistry& registry) {
    registry.add("cpp", "A C library for the CPU, static and shared, with its own threads");
    registry.addOption("cpp", {.name = checkElementsOption,
                               .type = OptionType::Integer,
                               .defaultValue = Int{4096},
                               .summary = "The most elements of an output that the check program "
                                          "compares"});
    registry.addOption("cpp", {.name = maxThreadsOption,
                               .type = OptionType::Integer,
                               .summary = "The most threads that the library uses, if fewer than "
                                          "it was tuned for"});
}

Files cppRuntimeFiles(const Library& library) {
    const ExportRequest& settings = library.settings();
    const Int checkElements = positiveOption(settings.runtime, checkElementsOption).value_or(1);
    Fields fields{{"PROCESSOR_TEST", processorTest(settings.target)}};
    std::vector<std::string> objects;
    for (const ExportRequest& request : library.kernels) {
        const std::string symbol = request.name + "_hone_kernel";
        const CompiledKernel kernel =
            compileForCpu(request.trace.result(), portableTarget(request.target), symbol);
        fields["KERNELS"] += kernelSource(request, kernel, symbol);
        objects.push_back(kernel.object);
    }

    const std::string needs = fmt::to_string(fmt::join(requiredFeatures(settings.target), " "));
    const std::string header = headerOf(library, needs);
    Files files = link(library, objects, header, fillTemplate("export_library.c.in", fields));
    files[library.name + ".h"] = header;
    files[library.name + "_check.c"] = checkProgram(library, needs, checkElements);
    return files;
}

} // namespace hone
