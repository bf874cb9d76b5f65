#pragma once
#include "engine/space/space.h"

namespace hone::space {

/// An option of a knob, with the formula's opinion of it: lower is better.
struct Offer {
    Decision decision;
    Choice choice;
    double cost = 0;
};

/// One pass through the space. Rules read the Program so far and put questions to it.
class Walk {
public:
    Walk(const Program& workload, const Target& target, const Assignment& assignment,
         std::mt19937_64* random);

    /// Changes with every answer: rules keep copies or numbers, not references into it.
    [[nodiscard]] const Program& program() const { return m_trace.result(); }
    [[nodiscard]] const Target& target() const { return m_target; }
    [[nodiscard]] Trace finish() && { return std::move(m_trace); }

    /// Adds a knob of the offers whose constraints hold, applies the one that the assignment
    /// picks, and returns its position in `offers`.
    int decide(const std::string& name, std::vector<Offer> offers);
    /// Adds a knob with one decision, unless there are no `steps`.
    void fix(const std::string& name, const std::string& decision, std::vector<Step> steps);

private:
    [[nodiscard]] int pick(const Knob& knob) const;

    Trace m_trace;
    const Target& m_target;
    const Assignment& m_assignment;
    std::mt19937_64* m_random;
};

/// `program` after `step`, or nothing if the step is illegal there.
[[nodiscard]] std::optional<Program> tryStep(const Program& program, const Step& step);

} // namespace hone::space
