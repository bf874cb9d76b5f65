#pragma once
#include "engine/ir/dataflow.h"

#include <map>

// Bounds inference for one iteration of each loop, in numbers. That iteration is the second where
// a loop has three full ones, so that no border cuts off a halo, and otherwise the first.
namespace hone::picture {

/// The positions that some code touches along one axis.
struct Runs {
    std::vector<Interval> runs; ///< Sorted, apart from each other, and at least one.
    bool tiles = true;          ///< Other iterations touch runs of this size, with no overlap.

    [[nodiscard]] Int count() const;
    [[nodiscard]] Interval hull() const { return {runs.front().min, runs.back().max}; }
};

/// Every combination of the positions along each axis.
using Patch = std::vector<Runs>;
/// By tensor.
using Patches = std::map<int, Patch>;

[[nodiscard]] double volumeOf(const Patch& patch);

/// Accepts the result of any legal steps. A stage whose site cannot be lowered counts as whole.
class Patcher {
public:
    explicit Patcher(Program program);

    [[nodiscard]] const Program& program() const { return m_program; }
    [[nodiscard]] const Dataflow& dataflow() const { return m_dataflow; }
    /// The loop that `stage` is computed in, if that loop runs and encloses all its readers.
    [[nodiscard]] std::optional<LoopPlace> siteOf(int stage) const { return m_sites[stage]; }

    /// What `stage` covers each time it is computed, over all its axes.
    [[nodiscard]] const Patch& visitOf(int stage);
    /// The same without its reduction axes: the elements of its buffer.
    [[nodiscard]] Patch bufferOf(int stage);
    /// What is left of a visit when each loop that is `fixed` runs one iteration.
    [[nodiscard]] Patch narrowed(int stage, const std::vector<bool>& fixed);
    /// The same for all loops up to `loop`, whose position may be -1. With `allThreads`, the
    /// threads of a workgroup count together.
    [[nodiscard]] Patch narrowed(LoopPlace loop, bool allThreads = false);

    /// The elements that are read or written inside `loop` while its stage covers `own`.
    [[nodiscard]] Patches touched(LoopPlace loop, const Patch& own) const;
    /// Their bytes. A buffer that is filled several times counts once.
    [[nodiscard]] double bytesOf(const Patches& patches);

private:
    Program m_program;
    Dataflow m_dataflow;
    std::vector<std::optional<LoopPlace>> m_sites;
    std::map<int, Patch> m_visits;
};

} // namespace hone::picture
