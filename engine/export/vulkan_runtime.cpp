#include "engine/backend/vulkan/shader_listings.h"
#include "engine/backend/vulkan/spirv.h"
#include "engine/backend/vulkan/vulkan_device.h"
#include "engine/export/linking.h"
#include "engine/support/error.h"
#include "engine/support/json_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

Shaders shadersOf(const ExportRequest& kernel, const Target& target) {
    return generateShaders(kernel.trace.replay(kernel.workload.program).result(), target);
}

std::string shaderFileName(const ExportRequest& kernel, const Dispatch& dispatch,
                           const char* extension) {
    return fmt::format("{}.{}.{}", kernel.name, dispatch.name, extension);
}

bool hasLongLoops(const ExportRequest& kernel, const Shaders& shaders) {
    Target limited = kernel.target;
    limited.gpu->loopLimit = lavapipeLoopLimit;
    try {
        return !std::ranges::equal(allDispatches(shadersOf(kernel, limited)),
                                   allDispatches(shaders), {}, &Dispatch::glsl, &Dispatch::glsl);
    } catch (const Error&) {
        return true;
    }
}

/// The members of a hone_needs.
std::string needsInitialiser(const ExportRequest& kernel, const Shaders& shaders) {
    Dispatch most;
    Int invocations = 1;
    std::size_t bindings = 0;
    for (const Dispatch& dispatch : allDispatches(shaders)) {
        const auto [x, y, z] = dispatch.workgroup;
        invocations = std::max(invocations, x * y * z);
        bindings = std::max(bindings, dispatch.bindings.size());
        most.sharedBytes = std::max(most.sharedBytes, dispatch.sharedBytes);
        for (std::size_t axis = 0; axis < most.grid.size(); ++axis) {
            most.workgroup[axis] = std::max(most.workgroup[axis], dispatch.workgroup[axis]);
            most.grid[axis] = std::max(most.grid[axis], dispatch.grid[axis]);
        }
    }
    return fmt::format("{}, {}, {{{}}}, {{{}}}, {}, {}, {}, {}, {}, {}, {}", most.sharedBytes,
                       invocations, fmt::join(most.workgroup, ", "), fmt::join(most.grid, ", "),
                       bindings, std::ranges::max(shaders.buffers, {}, &ShaderBuffer::bytes).bytes,
                       (shaders.features.float32 ? 32 : 0) + (shaders.features.float64 ? 64 : 0),
                       shaders.features.float64, shaders.features.int64,
                       shaders.features.subgroupArithmetic, hasLongLoops(kernel, shaders));
}

std::string storageInitialiser(const ShaderBuffer& buffer, const Program& program) {
    const char* use = "HONE_OWN";
    std::string values = "NULL";
    if (buffer.kind == ShaderBuffer::Kind::Tensor) {
        const Role role = program[buffer.stage].role;
        use = role == Role::Input    ? "HONE_INPUT"
              : role == Role::Output ? "HONE_OUTPUT"
                                     : "HONE_CONSTANT";
    } else if (buffer.kind == ShaderBuffer::Kind::Table) {
        values = fmt::format("(const {}[{}]){{", traitsOf(buffer.type).inC,
                             buffer.bytes / bytesOf(buffer.type));
        for (const double value : buffer.values) {
            if (isWhole(buffer.type) || isNarrow(buffer.type))
                values += fmt::format("({}){:#x}, ", traitsOf(buffer.type).inC,
                                      encoded(buffer.type, value));
            else
                values += (value == 0 && std::signbit(value) ? "-0.0" : cLiteral(value)) + ", ";
        }
        values += '}';
    }
    return fmt::format("        {{{}, {}, {}}},\n", use, buffer.bytes, values);
}

std::string dispatchInitialiser(const Dispatch& dispatch, const Spirv& module) {
    std::string buffers;
    for (const ShaderBinding& binding : dispatch.bindings)
        buffers += fmt::format("{}, ", binding.buffer);
    return fmt::format(
        "        {{(const uint32_t[]){{{}}}, {}, {{{}}}, {}, {}, (const uint32_t[]){{{}}}}},\n",
        fmt::join(module, ","), module.size() * sizeof module[0], fmt::join(dispatch.grid, ", "),
        dispatch.operations, dispatch.bindings.size(), buffers);
}

/// `interfaceOf`, and the fields of the functions that take the caller's device and buffers.
Fields recordingInterfaceOf(const ExportRequest& kernel) {
    Fields fields = interfaceOf(kernel);
    const Program& program = kernel.workload.program;
    fields["CONSTANT_PARAMETERS"] =
        program.withRole(Role::Constant).empty() ? "" : ", " + fields.at("CREATE_PARAMETERS");
    for (const Role role : {Role::Input, Role::Output})
        for (const int number : program.withRole(role))
            fields["PLACE_PARAMETERS"] += ", hone_place " + parameterName(program[number]);
    for (const int number : externalTensors(program))
        fields["PLACES"] +=
            (program[number].role == Role::Constant ? "{0}" : parameterName(program[number])) +
            ", ";
    return fields;
}

std::string shaderKernelSource(const ExportRequest& kernel, const CompiledShaders& compiled) {
    const Shaders& shaders = compiled.shaders;
    Fields fields = recordingInterfaceOf(kernel);
    fields["SYMBOL"] = kernel.name + "_hone_shaders";
    fields["DEVICE"] = '"';
    for (const char byte : kernel.target.model)
        fields["DEVICE"] += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
    fields["DEVICE"] += '"';
    fields["NEEDS"] = needsInitialiser(kernel, shaders);
    fields["BUFFER_COUNT"] = std::to_string(shaders.buffers.size());
    fields["CREATION_COUNT"] = std::to_string(shaders.creation.size());
    fields["RUN_COUNT"] = std::to_string(shaders.run.size());
    for (const ShaderBuffer& buffer : shaders.buffers)
        fields["BUFFERS"] += storageInitialiser(buffer, kernel.workload.program);
    for (const Dispatch& dispatch : allDispatches(shaders))
        fields["DISPATCHES"] += dispatchInitialiser(dispatch, compiled.modules.at(dispatch.name));
    return fillTemplate("export_vulkan_kernel.c.in", fields);
}

Json launchesOf(const ExportRequest& kernel, const std::vector<Dispatch>& dispatches) {
    Json launches = Json::array();
    for (const Dispatch& dispatch : dispatches) {
        Json bindings = Json::array();
        for (const ShaderBinding& binding : dispatch.bindings)
            bindings.push_back({{"binding", bindings.size()},
                                {"buffer", binding.buffer},
                                {"written", binding.written}});
        launches.push_back({{"name", dispatch.name},
                            {"spirv", shaderFileName(kernel, dispatch, "spv")},
                            {"glsl", shaderFileName(kernel, dispatch, "comp")},
                            {"entry_point", "main"},
                            {"grid", dispatch.grid},
                            {"workgroup", dispatch.workgroup},
                            {"shared_bytes", dispatch.sharedBytes},
                            {"bindings", bindings}});
    }
    return launches;
}

/// "Vulkan 1.1", then what else a device must have, by Vulkan's names.
std::vector<std::string> vulkanFeaturesOf(const Library& library) {
    ShaderFeatures all;
    for (const ExportRequest& kernel : library.kernels) {
        const ShaderFeatures features = shadersOf(kernel, kernel.target).features;
        all.float32 = all.float32 || features.float32;
        all.float64 = all.float64 || features.float64;
        all.int64 = all.int64 || features.int64;
        all.subgroupArithmetic = all.subgroupArithmetic || features.subgroupArithmetic;
    }
    std::vector<std::string> names{"Vulkan 1.1", "VK_KHR_shader_float_controls"};
    if (all.float32)
        names.emplace_back("shaderSignedZeroInfNanPreserveFloat32");
    if (all.float64)
        names.insert(names.end(), {"shaderFloat64", "shaderSignedZeroInfNanPreserveFloat64"});
    if (all.int64)
        names.emplace_back("shaderInt64");
    if (all.subgroupArithmetic)
        names.emplace_back("VK_SUBGROUP_FEATURE_ARITHMETIC_BIT");
    return names;
}

Json launchManifestOf(const ExportRequest& kernel) {
    const Shaders shaders = shadersOf(kernel, kernel.target);
    Json buffers = Json::array();
    for (const ShaderBuffer& buffer : shaders.buffers) {
        buffers.push_back({{"name", buffer.name},
                           {"kind", nameOf(buffer.kind)},
                           {"type", nameOf(buffer.type)},
                           {"bytes", buffer.bytes}});
        if (!buffer.values.empty())
            buffers.back()["values"] = jsonFrom(buffer.values);
    }
    return {{"buffers", buffers},
            {"creation", launchesOf(kernel, shaders.creation)},
            {"run", launchesOf(kernel, shaders.run)}};
}

Files vulkanRuntimeFiles(const Library& library) {
    Files files;
    std::string sources;
    std::string declarations;
    for (const ExportRequest& kernel : library.kernels) {
        const CompiledShaders compiled = compileShaders(shadersOf(kernel, kernel.target));
        for (const Dispatch& dispatch : allDispatches(compiled.shaders)) {
            const Spirv& module = compiled.modules.at(dispatch.name);
            files[shaderFileName(kernel, dispatch, "comp")] = dispatch.glsl;
            files[shaderFileName(kernel, dispatch, "spv")].assign(
                reinterpret_cast<const char*>(module.data()), module.size() * sizeof module[0]);
        }
        if (kernel.extras.contains(Extra::Assembly))
            files[kernel.name + ".spirv.txt"] = spirvListing(namedTrace(kernel), kernel.target);
        sources += shaderKernelSource(kernel, compiled);
        declarations +=
            fillTemplate("export_vulkan_header_kernel.h.in", recordingInterfaceOf(kernel));
    }
    const auto recordingHeader = [&](const std::string& name) {
        return fillTemplate("export_vulkan_header.h.in",
                            {{"NAME", name},
                             {"DEVICE_TYPES", std::string(runtimeFile("hone_device.h"))},
                             {"KERNELS", declarations}});
    };
    files.merge(linkLibrary(
        library, {.runtimeFiles = {"hone_device.h", "hone_gpu.h", "hone_gpu.c", "hone_pace.h",
                                   "hone_pace.c", "hone_refusal.h", "hone_pass.h", "hone_pass.c",
                                   "hone_state.h", "hone_state.c"},
                  .headers = {{"recording.h", recordingHeader("interface")}},
                  .source = fillTemplate("export_vulkan_library.c.in", {{"KERNELS", sources}}),
                  .systemLibraries = {"-ldl"},
                  .requirement =
                      "a C compiler, such as gcc, and Vulkan's headers (on Debian, libvulkan-dev)",
                  .needs = fmt::to_string(fmt::join(vulkanFeaturesOf(library), ", "))}));
    files[library.name + ".vulkan.h"] = recordingHeader(library.name);
    return files;
}

} // namespace

void registerVulkanRuntime(RuntimeRegistry& registry) {
    registry.add("vulkan", "A C library for Vulkan 1.1, with its shaders as SPIR-V and GLSL",
                 {.backend = "vulkan",
                  .filesOf = vulkanRuntimeFiles,
                  .featuresOf = vulkanFeaturesOf,
                  .launchOf = launchManifestOf,
                  .copiesTensors = true,
                  .afterFork = ", or Vulkan was in use when this process was forked"});
    registry.addOption("vulkan", checkElementsOption());
}

} // namespace hone
