#include "engine/backend/vulkan/shaders.h"

#include "engine/backend/vulkan/glsl_operations.h"
#include "engine/backend/vulkan/glsl_scopes.h"
#include "engine/backend/vulkan/glsl_writer.h"
#include "engine/lower/guards.h"
#include "engine/schedule/step.h"
#include "engine/support/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hone {
namespace {

/// Folds a long row of workgroups, leaving few over. Exports may run on other devices, so the
/// grid keeps to what Vulkan promises even where this one allows more.
std::array<Int, 3> foldedGrid(const Stage& host, Int workgroups, const Gpu& gpu) {
    constexpr Int portableCount = 65535;
    std::array<Int, 3> grid{};
    Int left = workgroups;
    for (std::size_t dimension = 0; dimension < grid.size(); ++dimension) {
        const Int rows = ceilDiv(left, std::min(gpu.workgroupCount[dimension], portableCount));
        grid[dimension] = ceilDiv(std::exchange(left, rows), rows);
    }
    if (left > 1)
        throw Error(fmt::format("'{}' needs {} workgroups, more than this device can dispatch",
                                host.name, workgroups));
    return grid;
}

/// The number of the stage's buffer, which is added if it is new.
int bufferFor(const Program& program, int number, std::vector<ShaderBuffer>& buffers) {
    using Kind = ShaderBuffer::Kind;
    const auto known = std::ranges::find(buffers, number, &ShaderBuffer::stage);
    if (known != buffers.end())
        return static_cast<int>(known - buffers.begin());
    const Stage& stage = program[number];
    const Kind kind = stage.role == Role::Table                 ? Kind::Table
                      : stage.role != Role::Intermediate        ? Kind::Tensor
                      : stage.site.kind == Site::Kind::Creation ? Kind::Created
                                                                : Kind::Scratch;
    buffers.push_back({kind, stage.name, number, stage.type, gpuBytes(stage), stage.values});
    return countOf(buffers) - 1;
}

} // namespace

Shaders generateShaders(const Program& scheduled, const Target& target) {
    const Gpu& gpu = target.gpu.value();
    checkSchedule(scheduled);
    const Program program = expandGuards(scheduled, target).program;
    Shaders shaders;
    for (const int tensor : externalTensors(program))
        bufferFor(program, tensor, shaders.buffers);
    for (const GpuNest& nest : gpuNestsOf(program)) {
        checkLimits(program, nest, gpu);
        const Stage& host = program[nest.host.stage];
        gpu::Kernel kernel = gpu::lower(program, nest, gpu);
        glsl::expandMath(kernel);
        Dispatch dispatch{.name =
                              fmt::format("{}_{}", glsl::identifierOf(host.name), nest.host.stage),
                          .workgroup = {nest.host.threads, 1, 1},
                          .grid = foldedGrid(host, nest.workgroups, gpu),
                          .sharedBytes = nest.sharedBytes,
                          .operations = kernel.operations};
        LinkedListing source = glsl::shaderSource(program, nest, kernel, dispatch.grid);
        dispatch.glsl = std::move(source.text);
        dispatch.glslLines = std::move(source.lines);
        for (const int tensor : nest.tensors)
            dispatch.bindings.push_back(
                {bufferFor(program, tensor, shaders.buffers), tensor == nest.host.stage});
        shaders.features.float32 |= kernel.floatTypes.contains(ScalarType::F32);
        shaders.features.float64 |= kernel.floatTypes.contains(ScalarType::F64);
        shaders.features.int64 |= kernel.usesI64;
        shaders.features.subgroupArithmetic |= kernel.usesSubgroups;
        (host.site.kind == Site::Kind::Creation ? shaders.creation : shaders.run)
            .push_back(std::move(dispatch));
    }
    return shaders;
}

std::vector<Dispatch> allDispatches(const Shaders& shaders) {
    std::vector<Dispatch> all = shaders.creation;
    all.insert(all.end(), shaders.run.begin(), shaders.run.end());
    return all;
}

std::string nameOf(ShaderBuffer::Kind kind) {
    return std::array{"tensor", "table", "created", "scratch"}.at(static_cast<std::size_t>(kind));
}

} // namespace hone
