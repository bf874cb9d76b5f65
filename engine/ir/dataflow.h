#pragma once
#include "engine/ir/program.h"

namespace hone {

/// A loop, as its stage and its position in that stage's loops.
struct LoopPlace {
    int stage = 0;
    int position = 0;
    bool operator==(const LoopPlace&) const = default;
};

/// The order in which the live stages are computed. Making one looks at all of them, so it is for
/// passes over a whole Program.
class Dataflow {
public:
    explicit Dataflow(Program program);

    /// The computed stages that an output needs, each after all that it reads.
    [[nodiscard]] const std::vector<int>& order() const { return m_order; }
    /// The consumers of `stage`, in the order of a depth-first search from the outputs.
    [[nodiscard]] const std::vector<int>& consumers(int stage) const { return m_consumers[stage]; }
    /// The stages computed at `loop`, in `order`.
    [[nodiscard]] std::vector<int> stagesAt(LoopPlace loop) const;
    /// The stages that run inside `loop`, apart from its own, in `order`.
    [[nodiscard]] std::vector<int> stagesInside(LoopPlace loop) const;

private:
    void visit(int stage, std::vector<bool>& seen);
    [[nodiscard]] std::vector<int> inOrder(std::vector<int> stages) const;

    Program m_program;
    std::vector<int> m_order;
    std::vector<int> m_positions; ///< Each stage's position in `m_order`.
    std::vector<std::vector<int>> m_consumers;
};

/// Whether `consumer` is live and reads `stage`, directly or through others. Paths that lead
/// through `barrier` are not followed.
[[nodiscard]] bool dependsOn(const Program& program, int consumer, int stage, int barrier = -1);

/// A superset of the stages whose definitions contain the reads of `part`, by number.
[[nodiscard]] std::vector<int> stagesThatMayHold(const Program& program, const Expr& part);

/// The loop that `stage` is computed in, if any. Its position is -1 if that loop does not exist.
[[nodiscard]] std::optional<LoopPlace> siteOf(const Program& program, int stage);

/// The loops around `stage`'s statement, other stages' among them, outermost first.
[[nodiscard]] std::vector<LoopPlace> loopsAround(const Program& program, int stage);

/// The position of the innermost loop around a reduction's accumulators, or -1.
[[nodiscard]] int loopAroundTile(const Stage& stage);

/// Whether all of `stage`'s arithmetic runs inside `loop`, which may be one of its own.
[[nodiscard]] bool runsInside(const Program& program, int stage, LoopPlace loop);

/// Whether a parallel loop of another stage encloses `stage`.
[[nodiscard]] bool isInParallelLoop(const Program& program, int stage);

[[nodiscard]] bool runsAtCreation(const Program& program, int stage);

/// Whether `tensor` is an output with one element for each point of `stage`'s axes.
[[nodiscard]] bool coversOutput(const Stage& stage, const Stage& tensor);

} // namespace hone
