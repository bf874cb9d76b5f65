#pragma once
#include "engine/schedule/gpu_nest.h"

#include <map>
#include <variant>

// What one thread of a dispatch does: scalar statements, with unrolled loops written out. Values
// are Exprs, in which
//  - a Read's `source` is a stage in global memory or an array in shared memory. Its first index is
//    an offset in elements; if any further index is negative, it gives `outside` instead;
//  - an Accumulator's `source` is a register.
namespace hone::gpu {

/// The first variables of every kernel. The workgroups of a dispatch, the threads of a workgroup
/// and its subgroups are each numbered from 0. `elected` is 1 in one thread of each subgroup.
inline constexpr int workgroupVariable = 0;
inline constexpr int threadVariable = 1;
inline constexpr int subgroupVariable = 2;
inline constexpr int subgroupCountVariable = 3;
inline constexpr int electedVariable = 4;

struct Variable {
    std::string name;
    std::optional<Index> value; ///< None for those above, and for those of loops.
};

struct Statement;
using Block = std::vector<Statement>;

/// From the start of the variable's range, for as long as it is below `end`.
struct For {
    int variable = 0;
    Index end;
    Block body;
};

/// Runs `body` unless one of `conditions` is negative.
struct If {
    std::vector<Index> conditions;
    Block body;
};

/// With `fold`, `value` is reduced over the subgroup.
struct Assign {
    int target = 0;
    Expr value;
    Reduction fold = Reduction::None;
};

/// `place` is a Read.
struct Store {
    Expr place;
    Expr value;
};

/// Every thread of the workgroup reaches it.
struct Barrier {};

struct Statement {
    std::variant<For, If, Assign, Store, Barrier> node;
};

struct SharedArray {
    std::string name;
    Int elements = 0;
};

struct Kernel {
    std::vector<Variable> variables;
    std::vector<Interval> ranges; ///< Of the variables.
    std::vector<std::string> registers;
    std::map<int, SharedArray> shared;
    Block body;
    bool usesSubgroups = false;
    double operations = 0; ///< Of one workgroup, roughly, with those of its idle lanes.
};

/// Throws Error if the kernel would be too large to compile, or a workgroup would run too long.
[[nodiscard]] Kernel lower(const Program& program, const GpuNest& nest, const Gpu& gpu);

/// The statements nested in `statement`, if its kind has any.
[[nodiscard]] const Block* bodyOf(const Statement& statement);

} // namespace hone::gpu
