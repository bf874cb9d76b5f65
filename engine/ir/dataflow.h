#pragma once
#include "engine/ir/program.h"

namespace hone {

/// Who reads whom among the stages that outputs depend on.
class Dataflow {
public:
    explicit Dataflow(const Program& program);

    /// The computed stages that an output needs, each after all that it reads.
    [[nodiscard]] const std::vector<int>& order() const { return m_order; }
    [[nodiscard]] bool isLive(int stage) const;
    [[nodiscard]] const std::vector<int>& consumers(int stage) const { return m_consumers[stage]; }
    /// Whether its value is known at creation. No output's is: outputs are written by every call.
    [[nodiscard]] bool isConstant(int stage) const { return m_constant[stage]; }

private:
    void visit(const Program& program, int stage, std::vector<bool>& seen);

    std::vector<int> m_order;
    std::vector<std::vector<int>> m_consumers;
    std::vector<bool> m_constant;
};

/// A loop, as its stage and its position in that stage's loops.
struct LoopPlace {
    int stage = 0;
    int position = 0;
    bool operator==(const LoopPlace&) const = default;
};

/// The loop that `stage` is computed in, if any. Its position is -1 if that loop does not exist.
[[nodiscard]] std::optional<LoopPlace> siteOf(const Program& program, int stage);

/// Whether all of `stage`'s arithmetic runs inside `loop`, which may be one of its own.
[[nodiscard]] bool runsInside(const Program& program, int stage, LoopPlace loop);

/// Whether a parallel loop of another stage encloses `stage`.
[[nodiscard]] bool isInParallelLoop(const Program& program, int stage);

[[nodiscard]] bool runsAtCreation(const Program& program, int stage);

/// Whether `tensor` is an output with one element for each point of `stage`'s axes.
[[nodiscard]] bool coversOutput(const Stage& stage, const Stage& tensor);

} // namespace hone
