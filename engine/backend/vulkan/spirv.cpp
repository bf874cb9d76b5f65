#include "engine/backend/vulkan/spirv.h"

#include "engine/support/error.h"

#include <fmt/core.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <spirv-tools/libspirv.hpp>

#include <cctype>
#include <climits>
#include <mutex>

namespace hone {
namespace {

constexpr spv_target_env spirvEnvironment = SPV_ENV_VULKAN_1_1;

/// Devices have their own limits, which `generateShaders` has checked.
TBuiltInResource unlimitedResources() {
    TBuiltInResource resources = *GetDefaultResources();
    resources.maxComputeWorkGroupSizeX = INT_MAX;
    resources.maxComputeWorkGroupSizeY = INT_MAX;
    resources.maxComputeWorkGroupSizeZ = INT_MAX;
    return resources;
}

Spirv translateGlsl(const std::string& glsl, bool withLines = false) {
    static std::mutex glslangLock; // glslang has tables that all compilations share.
    const std::scoped_lock lock(glslangLock);
    [[maybe_unused]] static const bool started = glslang::InitializeProcess();
    static const TBuiltInResource resources = unlimitedResources();

    const char* text = glsl.c_str();
    glslang::TShader shader(EShLangCompute);
    shader.setStrings(&text, 1);
    shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
    const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
    if (!shader.parse(&resources, 450, false, rules))
        throw Error(fmt::format("the shader does not compile: {:.600}", shader.getInfoLog()));
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules))
        throw Error(fmt::format("the shader does not link: {:.600}", program.getInfoLog()));
    Spirv module;
    glslang::SpvOptions options;
    options.generateDebugInfo = withLines;
    glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), module, &options);
    return module;
}

/// Whether `word` ends as the name of a buffer or a shared array does: "W_12x4".
bool namesAnArray(std::string_view word) {
    const std::size_t last = word.find_last_not_of("0123456789x");
    return last != std::string_view::npos && word[last] == '_' &&
           word.find('x', last) != std::string_view::npos;
}

/// Equal for shaders that differ only in their headings and in the names of their arrays.
std::string withoutNames(std::string_view glsl) {
    const auto isInWord = [](unsigned char letter) {
        return std::isalnum(letter) || letter == '_';
    };
    std::map<std::string_view, std::size_t> arrays;
    std::string text;
    if (glsl.starts_with("//"))
        glsl.remove_prefix(std::min(glsl.find('\n'), glsl.size()));
    while (!glsl.empty()) {
        const std::string_view word(glsl.begin(), isInWord(glsl.front())
                                                      ? std::ranges::find_if_not(glsl, isInWord)
                                                      : glsl.begin() + 1);
        if (namesAnArray(word))
            text += fmt::format("@{}", arrays.try_emplace(word, arrays.size()).first->second);
        else
            text += word;
        glsl.remove_prefix(word.size());
    }
    return text;
}

} // namespace

Spirv compileGlsl(const std::string& glsl) {
    Spirv module = translateGlsl(glsl);
    std::string complaints;
    spvtools::SpirvTools tools(spirvEnvironment);
    tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                                 const char* message) { complaints += message; });
    if (!tools.Validate(module))
        throw Error(fmt::format("the shader's SPIR-V is not valid: {:.600}", complaints));
    return module;
}

std::vector<int> sourceLinesOf(const std::string& glsl) {
    constexpr std::size_t headerWords = 5;
    constexpr std::uint32_t opLine = 8;
    constexpr std::uint32_t opFunction = 54;
    const Spirv module = translateGlsl(glsl, true);
    std::vector<int> lines;
    int line = 0;
    // An instruction's first word holds its length, and below that its opcode.
    for (std::size_t at = headerWords; at < module.size(); at += module[at] >> 16U) {
        const std::uint32_t opcode = module[at] & 0xffffU;
        if (opcode == opLine)
            line = static_cast<int>(module[at + 2]);
        else if (opcode == opFunction)
            lines.push_back(line = 0);
        else if (!lines.empty())
            lines.push_back(line);
    }
    return lines;
}

std::string disassemble(const Spirv& module) {
    std::string text;
    if (!spvtools::SpirvTools(spirvEnvironment)
             .Disassemble(module, &text,
                          SPV_BINARY_TO_TEXT_OPTION_INDENT |
                              SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES))
        throw Error("this is not a SPIR-V module");
    return text;
}

CompiledShaders compileShaders(Shaders shaders) {
    CompiledShaders compiled{std::move(shaders)};
    // Equal layers share one module, which a driver then compiles once.
    std::map<std::string, Spirv> distinct;
    for (const Dispatch& dispatch : allDispatches(compiled.shaders)) {
        const auto [entry, isNew] = distinct.try_emplace(withoutNames(dispatch.glsl));
        if (isNew)
            entry->second = compileGlsl(dispatch.glsl);
        compiled.modules[dispatch.name] = entry->second;
    }
    return compiled;
}

} // namespace hone
