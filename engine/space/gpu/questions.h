#pragma once
#include "engine/space/gpu/gpu_rules.h"

namespace hone::space {

/// The usual decision of a GPU's knob: one or two sizes.
struct Sizes {
    Int rows = 1;
    Int columns = 1;

    [[nodiscard]] Int product() const { return rows * columns; }
};

/// An offer such as "4", at coordinates {4}.
[[nodiscard]] Offer sizeOffer(Int size, double cost);
/// An offer such as "8x4", at coordinates {8, 4}.
[[nodiscard]] Offer sizeOffer(Sizes sizes, double cost);

/// Adds the knobs of one dispatch to a walk.
class Questions {
public:
    Questions(Walk& walk, const GpuJob& job) : m_walk(walk), m_job(job) {}

    /// Picks one of the `most` cheapest offers whose constraints hold, and applies its steps.
    /// Expects at least one such offer. A single offer without steps adds no knob. `subject`
    /// ends the name of a knob that is about one tensor.
    Decision ask(const KnobKind& knob, std::vector<Offer> offers, std::size_t most = 16,
                 std::string_view subject = {});
    [[nodiscard]] Int askSize(const KnobKind& knob, std::vector<Offer> offers);
    [[nodiscard]] Sizes askSizes(const KnobKind& knob, std::vector<Offer> offers);
    /// Applies steps that follow from earlier decisions.
    void settle(const KnobKind& knob, std::vector<Step> steps, std::string_view subject = {});

private:
    Walk& m_walk;
    const GpuJob& m_job;
};

/// A stage's loops, collected from the outside in.
class LoopList {
public:
    /// Skips a loop that repeats a step of its axis, since it would run once.
    void add(int axis, Int step, LoopKind kind);
    /// Appends to `steps` what gives `stage` these loops.
    void arrange(const Program& program, int stage, std::vector<Step>& steps) const;
    [[nodiscard]] LoopRef last(int stage) const;

private:
    std::vector<Loop> m_loops;
};

} // namespace hone::space
