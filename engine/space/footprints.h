#pragma once
#include "engine/ir/region.h"

#include <map>

namespace hone::space {

/// What each stage covers in a full iteration of the loops around it, as lowering will infer it.
class Footprints {
public:
    explicit Footprints(Program program) : m_program(std::move(program)) {}

    [[nodiscard]] const Program& program() const { return m_program; }

    /// All axes of `stage` each time that it is computed.
    [[nodiscard]] Box boxOf(int stage);
    /// All axes of `stage` in one iteration of `loop`, which is its own or encloses it or, for a
    /// stage without a site, encloses its consumers.
    [[nodiscard]] const Box& boxIn(int stage, LoopPlace loop);

    /// How often `stage` is computed, and how often `loop`'s body runs. A partial block counts
    /// for its share.
    [[nodiscard]] double visitsOf(int stage);
    [[nodiscard]] double visitsOf(LoopPlace loop);
    /// The iterations of `loop` alone, counted in the same way.
    [[nodiscard]] double tripsOf(LoopPlace loop);

private:
    [[nodiscard]] Box boxOutside(LoopPlace loop);

    Program m_program;
    std::vector<Interval> m_ranges;
    std::map<std::tuple<int, int, int>, Box> m_boxes;
};

[[nodiscard]] std::vector<Int> extentsOf(const Box& box);

/// The bytes that `stage` writes when it is computed over `box`.
[[nodiscard]] double resultBytes(const Stage& stage, const Box& box);

} // namespace hone::space
