#include "engine/space/gpu/questions.h"

#include "engine/space/plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::space {

Offer sizeOffer(Int size, double cost) {
    return {{std::to_string(size), {real(size)}}, {}, cost};
}

Offer sizeOffer(Sizes sizes, double cost) {
    return {
        {fmt::format("{}x{}", sizes.rows, sizes.columns), {real(sizes.rows), real(sizes.columns)}},
        {},
        cost};
}

Decision Questions::ask(const KnobKind& knob, std::vector<Offer> offers, std::size_t most,
                        std::string_view subject) {
    std::ranges::stable_sort(offers, {}, &Offer::cost);
    std::set<std::string> names;
    std::erase_if(offers, [&](const Offer& offer) {
        return whyNot(m_walk.program(), offer.choice.constraint) ||
               !names.insert(offer.decision.name).second;
    });
    offers.resize(std::min(offers.size(), m_job.tuned ? most : 1));
    if (offers.size() == 1 && offers.front().choice.steps.empty())
        return offers.front().decision;
    return offers[m_walk.decide(knob.of(m_job.name, subject), offers)].decision;
}

Int Questions::askSize(const KnobKind& knob, std::vector<Offer> offers) {
    return static_cast<Int>(ask(knob, std::move(offers)).coordinates.front());
}

Sizes Questions::askSizes(const KnobKind& knob, std::vector<Offer> offers) {
    const std::vector<double> sizes = ask(knob, std::move(offers)).coordinates;
    return {static_cast<Int>(sizes[0]), static_cast<Int>(sizes[1])};
}

void Questions::settle(const KnobKind& knob, std::vector<Step> steps, std::string_view subject) {
    m_walk.fix(knob.of(m_job.name, subject), "fixed", std::move(steps));
}

void LoopList::add(int axis, Int step, LoopKind kind) {
    const auto isSame = [&](const Loop& loop) { return loop.axis == axis && loop.step == step; };
    if (std::ranges::none_of(m_loops, isSame))
        m_loops.push_back({axis, step, kind});
}

void LoopList::arrange(const Program& program, int stage, std::vector<Step>& steps) const {
    std::ranges::move(stepsTo(program, stage, m_loops), std::back_inserter(steps));
}

LoopRef LoopList::last(int stage) const {
    return {stage, m_loops.back().axis, m_loops.back().step};
}

} // namespace hone::space
