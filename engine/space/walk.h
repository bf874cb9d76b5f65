#pragma once
#include "engine/space/knob_kind.h"
#include "engine/space/space.h"

namespace hone::space {

/// An option of a knob, with the analytic model's cost: lower is better.
struct Offer {
    Decision decision;
    Choice choice;
    double cost = 0;
};

/// One pass through the space. Each rule reads the Program so far and adds its knobs.
class Walk {
public:
    Walk(const Program& workload, const Target& target, const Assignment& assignment,
         std::mt19937_64* random);

    /// Changes with every decision, so rules must keep copies or stage numbers, not references.
    [[nodiscard]] const Program& program() const { return m_trace.result(); }
    [[nodiscard]] const Target& target() const { return m_target; }
    [[nodiscard]] Trace finish() && { return std::move(m_trace); }

    /// Adds a knob of the offers whose constraints hold, applies the one that the assignment
    /// picks, and returns its position in `offers`.
    int decide(const KnobName& knobName, std::vector<Offer> offers);
    /// Adds a knob with one decision, unless there are no `steps`.
    void fix(const KnobName& name, const std::string& decision, std::vector<Step> steps);

private:
    [[nodiscard]] int pick(const Knob& knob) const;

    Trace m_trace;
    const Target& m_target;
    const Assignment& m_assignment;
    std::mt19937_64* m_random;
};

/// `program` after `step`, or nothing if the step is refused. Other errors are thrown as bugs.
[[nodiscard]] std::optional<Program> tryStep(const Program& program, const Step& step);

} // namespace hone::space
