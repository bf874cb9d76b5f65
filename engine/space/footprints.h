#pragma once
#include "engine/ir/region.h"

#include <map>

namespace hone::space {

/// What each stage covers in a full iteration of the loops around it, as lowering will infer it.
/// The threads of a workgroup compute an attached stage together, so their loop is one iteration.
class Footprints {
public:
    explicit Footprints(Program program) : m_program(std::move(program)) {}

    [[nodiscard]] const Program& program() const { return m_program; }

    /// The box that `stage` covers each time it is computed, over all its axes.
    [[nodiscard]] Box boxOf(int stage);
    /// The box that `stage` covers in one iteration of `loop`. The loop is the stage's own or
    /// encloses it. If the stage has no site yet, the loop encloses its consumers.
    [[nodiscard]] const Box& boxIn(int stage, LoopPlace loop);

    /// How often `stage` is computed, or `loop`'s body runs. A partial block counts as a fraction.
    [[nodiscard]] double visitsOf(int stage);
    [[nodiscard]] double visitsOf(LoopPlace loop);
    /// The trip count of `loop` alone, where a partial block counts as a fraction.
    [[nodiscard]] double tripsOf(LoopPlace loop);

    /// By tensor, the bytes that one iteration of `loop` touches, or without one a whole call.
    [[nodiscard]] const std::map<int, double>& bytesTouched(const Dataflow& dataflow,
                                                            std::optional<LoopPlace> loop);
    /// Their sum.
    [[nodiscard]] double workingSet(const Dataflow& dataflow, std::optional<LoopPlace> loop);

private:
    [[nodiscard]] Box boxOutside(LoopPlace loop);

    Program m_program;
    std::vector<Interval> m_ranges;
    std::map<std::tuple<int, int, int>, Box> m_boxes;
    std::map<std::pair<int, int>, std::map<int, double>> m_bytesTouched;
};

[[nodiscard]] std::vector<Int> extentsOf(const Box& box);

/// The bytes that `stage` writes when it is computed over `box`.
[[nodiscard]] double resultBytes(const Stage& stage, const Box& box);

} // namespace hone::space
