#include "engine/export/library.h"

#include <fmt/format.h>

namespace hone {
namespace {

/// ", const float* in_A" for each tensor with `role`.
std::string parametersWith(const Program& program, Role role) {
    std::string parameters;
    for (const int number : program.withRole(role))
        parameters += fmt::format(", {}{}* {}", role == Role::Output ? "" : "const ",
                                  cTypeOf(program[number].type), parameterName(program[number]));
    return parameters;
}

} // namespace

// The prefix keeps a tensor called `int`, `I` or `EOF` from meeting a keyword or a macro.
std::string parameterName(const Stage& stage) {
    if (stage.role == Role::Constant)
        return "constant_" + stage.name;
    return (stage.role == Role::Input ? "in_" : "out_") + stage.name;
}

Fields interfaceOf(const ExportRequest& kernel) {
    const Program& program = kernel.workload.program;
    std::string shapes;
    std::string createTensors;
    std::string runTensors;
    for (const int number : externalTensors(program)) {
        const bool constant = program[number].role == Role::Constant;
        createTensors += (constant ? parameterName(program[number]) : "NULL") + ", ";
        runTensors += (constant ? "NULL" : parameterName(program[number])) + ", ";
        shapes +=
            fmt::format(" *     {}: {}[{}]\n", parameterName(program[number]),
                        nameOf(program[number].type), fmt::join(program[number].shape(), ", "));
    }
    const std::string constants = parametersWith(program, Role::Constant);
    return {
        {"NAME", kernel.name},
        {"WORKLOAD", inertText(describe(kernel.workload))},
        {"SHAPES", shapes},
        {"CREATE_TENSORS", createTensors},
        {"RUN_TENSORS", runTensors},
        {"CREATE_PARAMETERS", constants.empty() ? "void" : constants.substr(2)},
        {"RUN_PARAMETERS",
         parametersWith(program, Role::Input) + parametersWith(program, Role::Output)},
    };
}

std::string headerOf(const Library& library, const std::string& needs) {
    std::string kernels;
    for (const ExportRequest& kernel : library.kernels)
        kernels += fillTemplate("export_header_kernel.h.in", interfaceOf(kernel));
    return fillTemplate("export_header.h.in",
                        {{"NAME", library.name},
                         {"SUBJECT", inertText(library.subject)},
                         {"TARGET", inertText(describe(library.settings().target))},
                         {"FEATURES", inertText(needs)},
                         {"KERNELS", kernels}});
}

} // namespace hone
