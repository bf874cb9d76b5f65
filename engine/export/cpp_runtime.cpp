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

/// The prefix keeps a tensor called `int`, `I` or `EOF` from meeting a keyword or a macro.
std::string parameterName(const Stage& stage) {
    if (stage.role == Role::Constant)
        return "constant_" + stage.name;
    return (stage.role == Role::Input ? "in_" : "out_") + stage.name;
}

/// ", const float* in_A" for each tensor with `role`.
std::string parametersWith(const Program& program, Role role) {
    std::string parameters;
    for (const int number : program.withRole(role))
        parameters += fmt::format(", {}{}* {}", role == Role::Output ? "" : "const ",
                                  cTypeOf(program[number].type), parameterName(program[number]));
    return parameters;
}

Fields interfaceOf(const ExportRequest& request) {
    const Program& program = request.workload.program;
    std::string shapes;
    for (const int number : externalTensors(program))
        shapes +=
            fmt::format(" *     {}: {}[{}]\n", parameterName(program[number]),
                        nameOf(program[number].type), fmt::join(program[number].shape(), ", "));
    const std::string constants = parametersWith(program, Role::Constant);
    return {
        {"NAME", request.name},
        {"WORKLOAD", inertText(describe(request.workload))},
        {"TARGET", inertText(describe(request.target))},
        {"FEATURES", fmt::to_string(fmt::join(requiredFeatures(request.target), " "))},
        {"SHAPES", shapes},
        {"CREATE_PARAMETERS", constants.empty() ? "void" : constants.substr(2)},
        {"RUN_PARAMETERS",
         parametersWith(program, Role::Input) + parametersWith(program, Role::Output)},
    };
}

std::string librarySource(const ExportRequest& request, const CompiledKernel& kernel,
                          Fields fields) {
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
    fields["PROCESSOR_TEST"] = processorTest(request.target);
    return fillTemplate("export_library.c.in", fields);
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

/// Both libraries, from the kernel's object and the C that surrounds it.
Files link(const ExportRequest& request, const std::string& object, const std::string& header,
           const std::string& source) {
    const ScratchFolder scratch(fs::temp_directory_path());
    const auto path = [&](const std::string& name) { return (scratch.path() / name).string(); };
    for (const char* name : {"hone_kernel.h", "hone_pool.h", "hone_pool.c", "hone_memory.h",
                             "hone_memory.c", "hone_instance.h", "hone_instance.c"})
        writeFile(path(name), runtimeFile(name));
    writeFile(path("interface.h"), header);
    writeFile(path("library.c"), source);
    writeFile(path("kernel.o"), object);

    const std::string shared = "lib" + request.name + ".so";
    const std::string archive = "lib" + request.name + ".a";
    runCompiler(request.compiler, {"-std=c11", "-O2", "-fPIC", "-pthread", "-c", path("library.c"),
                                   "-o", path("library.o")});
    runCompiler(request.compiler, {"-shared", "-pthread", "-Wl,-z,defs,-soname," + shared,
                                   path("library.o"), path("kernel.o"), "-o", path(shared)});
    runCommand({"ar", "rcsD", path(archive), path("library.o"), path("kernel.o")});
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

Files cppRuntimeFiles(const ExportRequest& request) {
    const Int checkElements = positiveOption(request.runtime, checkElementsOption).value_or(1);
    const std::string symbol = request.name + "_hone_kernel";
    const CompiledKernel kernel =
        compileForCpu(request.trace.result(), portableTarget(request.target), symbol);

    Fields interface = interfaceOf(request);
    interface["SYMBOL"] = symbol;
    const std::string header = fillTemplate("export_header.h.in", interface);
    Files files = link(request, kernel.object, header, librarySource(request, kernel, interface));
    files[request.name + ".h"] = header;
    files[request.name + "_check.c"] = checkProgram(request, interface, checkElements);
    return files;
}

} // namespace hone
