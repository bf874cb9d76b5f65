#pragma once
#include "engine/lower/loop_ir.h"
#include "engine/schedule/gpu_nest.h"

#include <set>

// What one thread of a dispatch does: scalar statements, with unrolled loops written out. An array
// is a stage in global memory, unless the kernel lists it as shared.
namespace hone::gpu {

/// The first variables of every kernel. The workgroups of a dispatch, the threads of a workgroup
/// and its subgroups are each numbered from 0. `elected` is 1 in one thread of each subgroup.
inline constexpr int workgroupVariable = 0;
inline constexpr int threadVariable = 1;
inline constexpr int subgroupVariable = 2;
inline constexpr int subgroupCountVariable = 3;
inline constexpr int electedVariable = 4;

/// The most loop iterations of one thread. If each waits for memory, they take an eighth of the 2 s
/// after which a driver's watchdog resets the device.
inline constexpr Int watchdogLoopLimit = Int{1} << 19;

struct Variable {
    std::string name;
    std::optional<Index> value; ///< Empty for the first variables, and for the counters of loops.
};

struct SharedArray {
    std::string name;
    ScalarType type = ScalarType::F32;
    Int elements = 0;
};

struct Kernel {
    std::vector<Variable> variables;
    std::vector<Interval> ranges; ///< Of the variables.
    std::vector<std::string> registers;
    std::map<int, SharedArray> shared;
    loop::Block body;
    loop::Routines routines;         ///< Empty until the back end has called `expandMath`.
    std::set<ScalarType> floatTypes; ///< The floating-point types that it computes with.
    bool usesI64 = false;
    bool usesSubgroups = false;
    double operations = 0; ///< Of one workgroup, roughly, with those of its idle lanes.
};

/// Throws Error if the kernel would be too large to compile, needs a type that `gpu` lacks, or has
/// workgroups that would run too long.
[[nodiscard]] Kernel lower(const Program& program, const GpuNest& nest, const Gpu& gpu);

/// For people to read. `program` gives the names of arrays.
[[nodiscard]] std::string toText(const std::string& name, const Kernel& kernel,
                                 const Program& program);

} // namespace hone::gpu
