#pragma once
#include "engine/backend/backend.h"
#include "engine/backend/vulkan/shaders.h"

#include <map>

namespace hone {

using Spirv = std::vector<std::uint32_t>;

/// A compute shader as a module for Vulkan 1.1 that SPIRV-Tools has validated.
/// Throws Error with the compiler's or the validator's words.
[[nodiscard]] Spirv compileGlsl(const std::string& glsl);

[[nodiscard]] std::string disassemble(const Spirv& module);

/// For each instruction of that module from its first function on, the line of `glsl` that it comes
/// from, counted from 1, or else 0.
[[nodiscard]] std::vector<int> sourceLinesOf(const std::string& glsl);

struct CompiledShaders {
    Shaders shaders;
    std::map<std::string, Spirv> modules; ///< By the name of their dispatch.
};

[[nodiscard]] CompiledShaders compileShaders(Shaders shaders);

/// Shaders travel to and from workers as a CompiledKernel, in its `object`, with only what running
/// them needs: no GLSL, workgroup, shared bytes or features.
[[nodiscard]] CompiledKernel packShaders(const CompiledShaders& compiled);

/// Throws Error for a kernel that `packShaders` did not make.
[[nodiscard]] CompiledShaders unpackShaders(const CompiledKernel& kernel);

} // namespace hone
