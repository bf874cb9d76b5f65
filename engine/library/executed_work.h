#pragma once
#include "engine/ir/types.h"

#include <map>

// The work that a scheduled program executes. Where a compiler may or may not save some, it counts
// as saved, so no kernel does less than this.
namespace hone {

class Program;

/// Arithmetic instructions, counted once for each lane that they work on.
struct Instructions {
    double multiplies = 0; ///< Multiplications and fused multiply-adds.
    double fused = 0;      ///< Those of `multiplies` that also add.
    double others = 0;     ///< Lone additions, comparisons, maxima and minima.
    double divisions = 0;  ///< With square roots.

    void add(const Instructions& more, double times = 1);
    bool operator==(const Instructions&) const = default;
};

struct Work {
    std::map<ScalarType, Instructions> instructions;
    /// Of the tensors that it reads or writes, each once. Those computed in a loop are left out,
    /// since they are meant to stay in a cache.
    double bytes = 0;
    double writtenBytes = 0; ///< The part of `bytes` that it writes.

    /// Executed operations, of which a fused multiply-add is two.
    [[nodiscard]] double flops() const;
    bool operator==(const Work&) const = default;
};

struct ExecutedWork {
    Work total;
    std::map<int, Work> byStage; ///< For each stage that a call computes.
};

/// The work of one call. A function costs what its polynomial does, a shared or loop-invariant
/// subexpression counts once, and a stage that is computed again counts again.
[[nodiscard]] ExecutedWork executedWork(const Program& scheduled);

} // namespace hone
