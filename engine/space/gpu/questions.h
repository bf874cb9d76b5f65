#pragma once
#include "engine/space/gpu/gpu_rules.h"

namespace hone::space {

/// One or two sizes, the usual answer to a GPU's knob.
struct Sizes {
    Int rows = 1;
    Int columns = 1;

    [[nodiscard]] Int product() const { return rows * columns; }
};

/// "4", at {4}.
[[nodiscard]] Offer sizeOffer(Int size, double cost);
/// "8x4", at {8, 4}.
[[nodiscard]] Offer sizeOffer(Sizes sizes, double cost);

/// Puts the questions of one job to a walk.
class Questions {
public:
    Questions(Walk& walk, const GpuJob& job) : m_walk(walk), m_job(job) {}

    /// Picks among the `most` cheapest offers whose constraints hold, of which there must be one,
    /// and applies its steps. A question with one answer and no steps leaves no knob.
    Decision ask(const std::string& knob, std::vector<Offer> offers, std::size_t most = 16);
    [[nodiscard]] Int askSize(const std::string& knob, std::vector<Offer> offers);
    [[nodiscard]] Sizes askSizes(const std::string& knob, std::vector<Offer> offers);
    /// Applies steps that earlier answers have settled.
    void settle(const std::string& knob, std::vector<Step> steps);

private:
    Walk& m_walk;
    const GpuJob& m_job;
};

/// A stage's loops, collected from the outside in.
class LoopList {
public:
    /// Leaves out a loop that has the step of the last one of its axis, and so would run once.
    void add(int axis, Int step, LoopKind kind);
    /// Adds to `steps` those that give `stage` these loops.
    void arrange(const Program& program, int stage, std::vector<Step>& steps) const;
    [[nodiscard]] LoopRef last(int stage) const;

private:
    std::vector<Loop> m_loops;
};

} // namespace hone::space
