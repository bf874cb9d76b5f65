#include "engine/space/walk.h"

#include "engine/support/error.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"
#include "engine/support/refusal.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::space {
namespace {

/// Runs `work`, in which any Error but a Refusal is a bug in the rule for the knob or step `name`.
template <typename Work>
auto blamingRule(const std::string& name, const Work& work) {
    try {
        return work();
    } catch (const Refusal&) {
        throw;
    } catch (const Error& error) {
        throw Error(
            fmt::format("the search space's rule for '{}' is faulty: {}", name, error.cause()),
            "this is a bug in Hone; please report it with the workload and the target");
    }
}

} // namespace

Walk::Walk(const Program& workload, const Target& target, const Assignment& assignment,
           std::mt19937_64* random)
    : m_trace(workload), m_target(target), m_assignment(assignment), m_random(random) {}

int Walk::decide(const KnobName& knobName, std::vector<Offer> offers) {
    const std::string& name = knobName.text();
    interruptionPoint();
    std::vector<int> order = numbersBetween(0, countOf(offers));
    blamingRule(name, [&] {
        std::erase_if(order, [&](int at) {
            return whyNot(program(), offers[at].choice.constraint).has_value();
        });
        if (order.empty())
            throw Error("it offers no legal decision");
    });
    std::ranges::stable_sort(order, {}, [&](int at) { return offers[at].cost; });
    auto knob = std::make_shared<Knob>(Knob{name});
    for (const int at : order)
        knob->options.push_back({std::move(offers[at].decision), std::move(offers[at].choice)});
    const int picked = pick(*knob);
    blamingRule(name, [&] { m_trace.add(knob, knob->options[picked].decision.name); });
    return order[picked];
}

void Walk::fix(const KnobName& name, const std::string& decision, std::vector<Step> steps) {
    if (!steps.empty())
        decide(name, {{{decision}, {std::move(steps)}}});
}

int Walk::pick(const Knob& knob) const {
    std::vector<int> open = numbersBetween(0, countOf(knob.options));
    const auto decisionAt = [&](int at) -> const Decision& { return knob.options[at].decision; };
    if (const auto pin = m_assignment.pinned.find(knob.name); pin != m_assignment.pinned.end()) {
        std::erase_if(open, [&](int at) { return !pin->second.contains(decisionAt(at).name); });
        if (open.empty()) // `option` then throws a Refusal that lists the knob's decisions.
            std::ignore = knob.option(pin->second.empty() ? "" : *pin->second.begin());
    }
    if (const auto preference = m_assignment.preferred.find(knob.name);
        preference != m_assignment.preferred.end()) {
        return std::ranges::min(open, {}, [&](int at) {
            return decisionAt(at).name == preference->second.name
                       ? -1
                       : distance(decisionAt(at), preference->second);
        });
    }
    if (m_random && m_assignment.evenDraws)
        return open[(*m_random)() % open.size()];
    // Each option is about two thirds as likely as the one before it.
    int picked = 0;
    while (m_random && (*m_random)() % 3 != 0)
        ++picked;
    return open[picked % countOf(open)];
}

std::optional<Program> tryStep(const Program& program, const Step& step) {
    try {
        return blamingRule(step.name, [&] { return applyStep(program, step); });
    } catch (const Refusal&) {
        return std::nullopt;
    }
}

} // namespace hone::space
