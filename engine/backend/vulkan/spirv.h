#pragma once
#include "engine/backend/vulkan/shaders.h"

#include <map>

namespace hone {

using Spirv = std::vector<std::uint32_t>;

/// A compute shader as a module for Vulkan 1.1 that SPIRV-Tools has validated.
/// Throws Error with the compiler's or the validator's words.
[[nodiscard]] Spirv compileGlsl(const std::string& glsl);

[[nodiscard]] std::string disassemble(const Spirv& module);

struct CompiledShaders {
    Shaders shaders;
    std::map<std::string, Spirv> modules; ///< By the name of their dispatch.
};

[[nodiscard]] CompiledShaders compileShaders(Shaders shaders);

/// The dispatches of creation, then those of a run.
[[nodiscard]] std::vector<Dispatch> allDispatches(const Shaders& shaders);

/// "tensor", "table", "created" or "scratch". Manifests have them, so they never change.
[[nodiscard]] std::string nameOf(ShaderBuffer::Kind kind);

} // namespace hone
