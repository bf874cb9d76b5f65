#include "engine/export/library.h"

#include "engine/export/system_lib.h"
#include "engine/ir/structure.h"
#include "engine/support/embedded_files.h"
#include "engine/support/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cmath>

namespace hone {
namespace {

/// ", const float* in_A" for each tensor with `role`.
std::string parametersWith(const Program& program, Role role) {
    std::string parameters;
    for (const int number : program.withRole(role))
        parameters +=
            fmt::format(", {}{}* {}", role == Role::Output ? "" : "const ",
                        traitsOf(program[number].type).inC, parameterName(program[number]));
    return parameters;
}

/// The header's lines on the target, and on whatever was not timed there.
std::string targetLines(const Library& library) {
    const std::string target = inertText(describe(library.settings().target));
    const auto untimed = std::ranges::find_if(
        library.kernels, [](const ExportRequest& kernel) { return kernel.untimed.has_value(); });
    if (untimed == library.kernels.end())
        return "Tuned for: " + target;
    return fmt::format("Built for: {}\n *            {}", target,
                       library.kernels.size() == 1 ? inertText(untimedLabel(*untimed))
                                                   : "Not timed on this target.");
}

} // namespace

std::string_view runtimeFile(std::string_view name) {
    const std::string path = fmt::format("runtime/{}", name);
    const auto found = std::ranges::find(embeddedFiles(), path, &EmbeddedFile::path);
    assert(found != embeddedFiles().end());
    return found->text;
}

std::string fillTemplate(std::string_view name, const Fields& fields) {
    std::string_view rest = runtimeFile(name);
    std::string filled;
    for (std::size_t open = rest.find('@'); open != std::string_view::npos; open = rest.find('@')) {
        const std::size_t close = rest.find('@', open + 1);
        filled += rest.substr(0, open);
        filled += fields.at(std::string(rest.substr(open + 1, close - open - 1)));
        rest.remove_prefix(close + 1);
    }
    return filled += rest;
}

std::string inertText(std::string_view text) {
    std::string inert(text);
    const auto isActive = [](char c) {
        return c < ' ' || c > '~' || std::string_view("*\\\"%?").find(c) != std::string_view::npos;
    };
    std::ranges::replace_if(inert, isActive, '_');
    return inert;
}

std::string cLiteral(double value) {
    if (std::isnan(value))
        return "NAN";
    if (std::isinf(value))
        return value < 0 ? "-INFINITY" : "INFINITY";
    return fmt::format("{}", value);
}

// The prefix keeps a tensor called `int`, `I` or `EOF` from meeting a keyword or a macro.
std::string parameterName(const Stage& stage) {
    if (stage.role == Role::Constant)
        return "constant_" + stage.name;
    return (stage.role == Role::Input ? "in_" : "out_") + stage.name;
}

std::string accessInitialiser(const Stage& tensor, bool inCallersMemory) {
    return fmt::format("{{{}, {}}}, ", inCallersMemory ? tensorBytes(tensor) : 0,
                       tensor.role == Role::Output);
}

Fields interfaceOf(const ExportRequest& kernel) {
    const Program& program = kernel.workload.program;
    const std::string constants =
        (isFreestanding(kernel.runtime) ? ", void* arena, size_t arena_bytes" : "") +
        parametersWith(program, Role::Constant);
    Fields fields{{"NAME", kernel.name},
                  {"WORKLOAD", inertText(describe(kernel.workload))},
                  {"TENSOR_COUNT", std::to_string(externalTensors(program).size())},
                  {"CREATE_PARAMETERS", constants.empty() ? "void" : constants.substr(2)},
                  {"RUN_PARAMETERS",
                   parametersWith(program, Role::Input) + parametersWith(program, Role::Output)}};
    for (const int number : externalTensors(program)) {
        const Stage& tensor = program[number];
        const bool constant = tensor.role == Role::Constant;
        fields["CREATE_TENSORS"] += (constant ? parameterName(tensor) : "NULL") + ", ";
        fields["RUN_TENSORS"] += (constant ? "NULL" : parameterName(tensor)) + ", ";
        fields["ACCESSES"] += accessInitialiser(tensor, !constant);
        fields["SHAPES"] +=
            fmt::format(" *     {}: {}[{}]{}\n", parameterName(tensor), nameOf(tensor.type),
                        fmt::join(tensor.shape(), ", "),
                        isNibble(tensor.type) ? ", two to a byte, low half first" : "");
    }
    return fields;
}

std::string headerOf(const Library& library, const std::string& needs, const std::string& contract,
                     const std::string& definitions) {
    std::string kernels;
    for (const ExportRequest& kernel : library.kernels)
        kernels += fillTemplate("export_header_kernel.h.in", interfaceOf(kernel));
    return fillTemplate(
        "export_header.h.in",
        {{"NAME", library.name},
         {"SUBJECT", inertText(library.subject)},
         {"TARGET", targetLines(library)},
         {"FEATURES", inertText(needs)},
         {"CONTRACT",
          contract.empty() ? std::string(runtimeFile("export_contract.h.in")) : contract},
         {"DEFINITIONS", definitions + systemLibDeclarations(library)},
         {"KERNELS", kernels}});
}

Trace namedTrace(const ExportRequest& kernel) {
    if (!structurallyEqual(kernel.trace.input(), kernel.workload.program))
        throw Error("the schedule belongs to another workload than " + describe(kernel.workload));
    return kernel.trace.replay(kernel.workload.program);
}

} // namespace hone
