#include "engine/export/bindings.h"

#include "engine/export/system_lib.h"

#include <fmt/format.h>

namespace hone {
namespace {

/// "in_A, in_B, out_C": the tensors with one of `roles`, a role at a time.
std::string argumentList(const Program& program, std::initializer_list<Role> roles) {
    std::vector<std::string> names;
    for (const Role role : roles)
        for (const int number : program.withRole(role))
            names.push_back(parameterName(program[number]));
    return fmt::to_string(fmt::join(names, ", "));
}

/// The length of the array that holds a tensor, in which 4-bit elements share bytes.
Int lengthInC(const Stage& tensor) {
    return tensorBytes(tensor) / bytesOf(tensor.type);
}

/// The template fields NAME, CONSTANTS, INPUTS, OUTPUTS and OTHERS (inputs and outputs).
Fields callFields(const ExportRequest& kernel) {
    const Program& program = kernel.workload.program;
    return {{"NAME", kernel.name},
            {"CONSTANTS", argumentList(program, {Role::Constant})},
            {"INPUTS", argumentList(program, {Role::Input})},
            {"OUTPUTS", argumentList(program, {Role::Output})},
            {"OTHERS", argumentList(program, {Role::Input, Role::Output})}};
}

std::string cppClassOf(const ExportRequest& kernel) {
    const Program& program = kernel.workload.program;
    Fields fields = interfaceOf(kernel);
    fields.merge(callFields(kernel));
    fields["AFTER_FORK"] = codeOf(kernel.runtime).afterFork;
    fields["RUN_PARAMETERS"].erase(0, 2);
    for (const int number : externalTensors(program))
        fields["SIZES"] += fmt::format("    static constexpr std::size_t size_of_{} = {};\n",
                                       parameterName(program[number]), lengthInC(program[number]));
    return fillTemplate("export_class.hpp.in", fields);
}

std::string pythonClassOf(const ExportRequest& kernel) {
    const Program& program = kernel.workload.program;
    Fields fields = callFields(kernel);
    fields["WORKLOAD"] = inertText(describe(kernel.workload));
    fields["CREATE_PARAMETERS"] = fields["RUN_PARAMETERS"] = "";
    for (const Role role : {Role::Constant, Role::Input, Role::Output}) {
        for (const int number : program.withRole(role)) {
            const Stage& stage = program[number];
            const std::vector<Int> shape = shapeInNumPy(stage);
            fields["TENSORS"] += fmt::format("        Tensor(\"{}\", np.dtype(\"{}\"), ({}{})),\n",
                                             parameterName(stage), traitsOf(stage.type).inNumPy,
                                             fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
            fields[role == Role::Constant ? "CREATE_PARAMETERS" : "RUN_PARAMETERS"] +=
                fmt::format(", {}: Array{}", parameterName(stage),
                            role == Role::Output ? " | None = None" : "");
        }
    }
    fields["RESULT"] = program.withRole(Role::Output).size() == 1 ? "Array" : "tuple[Array, ...]";
    fields["PICK"] = program.withRole(Role::Output).size() == 1 ? "[0]" : "";
    return fillTemplate("export_class.py.in", fields);
}

Files buildSystemFiles(const Library& library) {
    const bool hosted = !isFreestanding(library.settings().runtime);
    const std::string flag = systemLibLinkFlag(library);
    // The table holds only what is linked statically.
    std::string libraries = fmt::format("-Wl,-rpath,${{prefix}} -l{}", library.name);
    if (!hosted || !flag.empty())
        libraries = fmt::format("{}{}-l:lib{}.a{}", flag, flag.empty() ? "" : " ", library.name,
                                hosted ? " -pthread" : "");
    const Fields fields{{"NAME", library.name},
                        {"HOSTED", hosted ? "TRUE" : "FALSE"},
                        {"LINK_FLAG", flag},
                        {"LIBRARIES", libraries},
                        {"PRIVATE_LIBRARIES", hosted ? " -pthread -ldl" : ""}};
    return {{library.name + "Config.cmake", fillTemplate("export_config.cmake.in", fields)},
            {library.name + ".pc", fillTemplate("export_package.pc.in", fields)}};
}

} // namespace

Files bindingFiles(const Library& library) {
    Files files = buildSystemFiles(library);
    files.merge(systemLibFiles(library));
    if (isFreestanding(library.settings().runtime))
        return files;
    Fields cpp{{"NAME", library.name},
               {"AFTER_FORK", codeOf(library.settings().runtime).afterFork}};
    Fields python = cpp;
    for (const ExportRequest& kernel : library.kernels) {
        cpp["CLASSES"] += cppClassOf(kernel);
        python["CLASSES"] += pythonClassOf(kernel);
    }
    files[library.name + ".hpp"] = fillTemplate("export_header.hpp.in", cpp);
    // The suffix keeps a name such as `for` importable, and one such as `select` from hiding a
    // module.
    files[library.name + "_numpy.py"] = fillTemplate("export_module.py.in", python);
    return files;
}

std::vector<UsageExample> usageOf(const ExportRequest& kernel, const std::string& library) {
    const Program& program = kernel.workload.program;
    const bool hosted = !isFreestanding(kernel.runtime);
    Fields fields = callFields(kernel);
    fields["LIBRARY"] = library;
    fields["THREADS"] = hosted ? " -pthread" : "";
    for (const int number : externalTensors(program))
        fields["ARRAYS"] += fmt::format("static {} {}[{}];\n", traitsOf(program[number].type).inC,
                                        parameterName(program[number]), lengthInC(program[number]));
    if (!hosted) {
        fields["ARRAYS"] +=
            fmt::format("static unsigned char arena[{}_ARENA_BYTES];\n", kernel.name);
        fields["CONSTANTS"].insert(0, fields["CONSTANTS"].empty() ? "arena, sizeof arena"
                                                                  : "arena, sizeof arena, ");
    }
    std::vector<UsageExample> examples{{"C", fillTemplate("usage.c.in", fields)}};
    if (hosted) {
        examples.push_back({"C++", fillTemplate("usage.cpp.in", fields)});
        examples.push_back({"Python", fillTemplate("usage.py.in", fields)});
    }
    examples.push_back({"CMake", fillTemplate("usage.cmake.in", fields)});
    return examples;
}

} // namespace hone
