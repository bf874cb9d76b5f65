#pragma once
#include "engine/lower/gpu/kernel.h"

#include <array>

namespace hone::glsl {

/// The compute shader of `kernel`, which was lowered from `nest` and has been through `expandMath`.
/// Binding n is `nest.tensors[n]`. `grid` holds at least the nest's workgroups; those that are left
/// over do nothing.
[[nodiscard]] LinkedListing shaderSource(const Program& program, const GpuNest& nest,
                                         const gpu::Kernel& kernel, const std::array<Int, 3>& grid);

} // namespace hone::glsl
