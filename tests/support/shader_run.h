#pragma once
#include "engine/backend/vulkan/shaders.h"
#include "engine/backend/vulkan/vulkan_device.h"
#include "engine/ir/interpreter.h"
#include "tests/support/kernel_check.h"

namespace hone::test {

/// This machine's preferred device, under the validation layer with its synchronisation checks.
/// Its `target()` is the one to generate shaders for.
[[nodiscard]] VulkanDevice& validatedDevice();

struct ShaderRun {
    TensorValues outputs; ///< By stage. An element that was never written is NaN.
    TensorBytes bytes;    ///< The same, as they are stored.
    /// Empty unless a canary was hurt, the validation layer spoke, or a second run gave other bits.
    std::string fault;
};

/// Compiles `shaders` and runs them twice on `validatedDevice()`, with outputs and scratch poisoned
/// at first. Every tensor that has no values in `inputs` is an output. Throws Error if a shader
/// does not compile or is not valid.
[[nodiscard]] ShaderRun runShaders(const Shaders& shaders, const TensorValues& inputs);
[[nodiscard]] ShaderRun runShadersOnBytes(const Shaders& shaders, const TensorBytes& inputs);

} // namespace hone::test
