#include "engine/space/planner.h"

#include "engine/space/rules.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"

#include <algorithm>

namespace hone::space {

const KnobKind loopsKnob{
    "STAGE.loops",
    "The loops of STAGE that are not searched. It has one decision.",
    {{"fixed",
      "Arranges the loops of STAGE as the other decisions and the analytic model dictate."}}};

Planner::Planner(Walk& walk, int number, bool tuned)
    : m_walk(walk), m_target(walk.target()), m_number(number), m_stage(walk.program()[number]),
      m_tuned(tuned), m_footprints(walk.program()),
      m_extents(extentsOf(m_footprints.boxOf(number))),
      m_accesses(accessesOf(walk.program(), number)),
      m_tiles(m_stage, m_accesses, m_extents, m_target, tuned),
      m_contraction(isContraction(m_stage)) {
    interruptionPoint();
}

void Planner::run() {
    chooseTile();
    chooseOrder();
    chooseThreads();
    chooseReductionBlock();
    chooseBlock(m_plan.columnsInner ? &Plan::columns : &Plan::rows);
    chooseBlock(m_plan.columnsInner ? &Plan::rows : &Plan::columns);
    chooseUnrolling();
    m_walk.fix(loopsKnob.of(m_stage.name), "fixed",
               stepsTo(m_walk.program(), m_number, m_plan.loops()));
}

void Planner::choose(const KnobName& knob, std::vector<Candidate> candidates, std::size_t most,
                     bool alwaysAsk) {
    std::ranges::stable_sort(candidates, {}, &Candidate::cost);
    candidates.resize(std::min(candidates.size(), m_tuned ? most : 1));
    int picked = 0;
    if (candidates.size() > 1 || (alwaysAsk && m_tuned)) {
        std::vector<Offer> offers;
        for (Candidate& candidate : candidates)
            offers.push_back({std::move(candidate.decision),
                              {stepsTo(m_walk.program(), m_number, candidate.plan.loops()),
                               std::move(candidate.constraint)}});
        picked = m_walk.decide(knob, std::move(offers));
    }
    if (!candidates.empty())
        m_plan = std::move(candidates[picked].plan);
}

std::string Planner::nameOf(const std::vector<int>& axes) const {
    std::string name;
    for (const int axis : axes) {
        if (axis >= 0)
            name += (name.empty() ? "" : ",") + m_stage.axes[axis].name;
    }
    return name.empty() ? "none" : name;
}

double Planner::volumeOf(const std::vector<int>& axes) const {
    return productOver(axes, [&](int axis) { return m_extents[axis]; });
}

void chooseLoops(Walk& walk, int stage, bool tuned) {
    Planner(walk, stage, tuned).run();
}

} // namespace hone::space
