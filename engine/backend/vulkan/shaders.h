#pragma once
#include "engine/ir/linked_listing.h"
#include "engine/ir/program.h"
#include "engine/target/target.h"

#include <array>

namespace hone {

/// A storage buffer of tightly packed elements.
struct ShaderBuffer {
    enum class Kind : std::uint8_t {
        Tensor,  ///< The caller's: an input, a constant or an output, row-major.
        Table,   ///< Holds `values`, converted to `type`, before any dispatch.
        Created, ///< Written at creation, and kept for every run.
        Scratch, ///< Written and read within one run; needs no initial contents.
    };
    Kind kind = Kind::Tensor;
    std::string name; ///< The stage's, for people.
    int stage = 0;    ///< In the scheduled Program; gives a tensor's role and shape.
    ScalarType type = ScalarType::F32;
    Int bytes = 0; ///< Positive. No shader reaches past its last 32-bit word.
    std::vector<double> values;
};

struct ShaderBinding {
    int buffer = 0; ///< In `Shaders::buffers`.
    bool written = false;
};

/// One `vkCmdDispatch` of a compute shader whose entry point is `main`. It has neither push nor
/// specialisation constants. Binding n of set 0 is the whole of `bindings[n]`, a storage buffer
/// that starts at a multiple of 32 bytes.
struct Dispatch {
    std::string name; ///< A C identifier, unique among the dispatches.
    std::string glsl; ///< For Vulkan 1.1, that is SPIR-V 1.3, with float controls.
    std::array<Int, 3> workgroup{1, 1, 1};
    std::array<Int, 3> grid{1, 1, 1}; ///< In workgroups.
    std::vector<ShaderBinding> bindings;
    Int sharedBytes = 0;
    double operations = 0; ///< Of one workgroup, roughly. They say where a long dispatch is cut.
    /// With the places of `expandGuards`' Program.
    std::vector<LinkedListing::Line> glslLines;
};

/// What a device must offer beyond Vulkan 1.1. No shader depends on the size of a subgroup.
struct ShaderFeatures {
    bool float32 = false;            ///< `shaderSignedZeroInfNanPreserveFloat32`.
    bool float64 = false;            ///< The same for f64, and `shaderFloat64`.
    bool int64 = false;              ///< `shaderInt64`.
    bool subgroupArithmetic = false; ///< Basic and arithmetic operations in compute shaders.
};

/// A schedule as plain data. Dispatches run in order, and each may read what earlier ones wrote,
/// so a barrier belongs between any two, and between one run and the next.
struct Shaders {
    /// First `externalTensors(program)`, in that order, whether or not a shader binds them.
    std::vector<ShaderBuffer> buffers;
    std::vector<Dispatch> creation; ///< Once, when constants and tables are in place.
    std::vector<Dispatch> run;
    ShaderFeatures features;
};

/// The shaders of a scheduled Program. A stage that binds no loop to the GPU, as in a workload that
/// was only parsed, gets one thread an element. Throws Error, with the cause, if the schedule is
/// not one for a GPU or passes a limit of `target`: buffer range, shared memory, invocations, f64,
/// the length of a workgroup's work.
[[nodiscard]] Shaders generateShaders(const Program& scheduled, const Target& target);

/// The dispatches of creation, then those of a run.
[[nodiscard]] std::vector<Dispatch> allDispatches(const Shaders& shaders);

/// "tensor", "table", "created" or "scratch". Manifests have them, so they never change.
[[nodiscard]] std::string nameOf(ShaderBuffer::Kind kind);

} // namespace hone
