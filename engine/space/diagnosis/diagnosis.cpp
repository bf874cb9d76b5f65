#include "engine/space/diagnosis/diagnosis.h"

#include "engine/ir/dataflow.h"
#include "engine/space/point.h"
#include "engine/space/rules.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"

#include <algorithm>

namespace hone {
namespace {

constexpr std::size_t mostEdits = 5;
constexpr std::size_t mostWalks = 80;

/// Whether `knob` is of a kind that bears on `cause`.
bool bearsOn(std::string_view knob, Cause cause) {
    const std::vector<std::string_view>& words = traitsOf(cause).knobs;
    return words.empty() || std::ranges::count(words, kindOfKnob(knob)) > 0;
}

/// The names of `stage`, of those that it reads, and of those whose loops are around it.
std::set<std::string_view> neighboursOf(const Program& program, int stage) {
    std::set<std::string_view> names{program[stage].name};
    for (const int other : program.consumers(stage))
        names.insert(program[other].name);
    for (const int other : program.sources(stage))
        names.insert(program[other].name);
    for (auto site = siteOf(program, stage); site; site = siteOf(program, site->stage))
        names.insert(program[site->stage].name);
    return names;
}

/// The schedules that differ from `trace` in one knob that bears on `symptom`. None if only a hand
/// can write `trace`.
std::vector<ScheduleEdit> knobEdits(const Symptom& symptom, const Trace& trace,
                                    const Target& target) {
    const SearchSpace space = searchSpaceOf(trace.input(), target);
    const std::optional<Trace> walk = sameWalk(space, trace);
    if (!walk)
        return {};
    const std::set<std::string_view> stages = neighboursOf(trace.result(), symptom.place.stage);
    // Each knob's most promising decisions come before any knob's worse ones.
    std::multimap<int, std::pair<std::string, Decision>> changes;
    for (const Trace::Entry& entry : walk->entries()) {
        const std::string& knob = entry.knob->name;
        // An inlined stage is no one's neighbour, and a split reduction's parts keep its knobs.
        const int owner = trace.result().find(stageOfKnob(knob));
        if (!bearsOn(knob, symptom.cause) ||
            (!stages.contains(stageOfKnob(knob)) && owner >= 0 && trace.result().isLive(owner)))
            continue;
        for (int rank = 0; const Knob::Option& option : entry.knob->options) {
            if (option.decision.name != entry.decision)
                changes.emplace(rank++, std::pair(knob, option.decision));
        }
    }
    std::vector<ScheduleEdit> edits;
    const Assignment held = assignmentOf(*walk);
    for (const auto& [rank, change] : changes) {
        Assignment wanted = held;
        wanted.preferred[change.first] = change.second;
        if (std::optional<Trace> other = space.walk(std::move(wanted)))
            edits.push_back({change.first, change.second.name, *std::move(other)});
        if (edits.size() == space.affordable(mostWalks))
            break;
    }
    return edits;
}

/// What the analytic model expects of a schedule.
struct Outlook {
    double seconds = 0;
    double wastedSeconds = 0; ///< By a symptom's cause, anywhere.
    double wastedAtPlace = 0; ///< By the symptom itself; 0 if only a measurement has shown it.
};

Outlook outlookOf(const Program& scheduled, const Target& target, const Symptom& symptom) {
    Outlook outlook;
    for (const StageDiagnosis& stage : diagnose(scheduled, target)) {
        outlook.seconds += stage.seconds;
        for (const Symptom& found : stage.symptoms) {
            const double wasted = found.cause == symptom.cause ? found.waste * stage.seconds : 0;
            outlook.wastedSeconds += wasted;
            outlook.wastedAtPlace += found.place == symptom.place ? wasted : 0;
        }
    }
    return outlook;
}

} // namespace

std::vector<StageDiagnosis> diagnose(const Program& scheduled, const Target& target) {
    return space::rulesOf(target).diagnose(scheduled, target);
}

std::vector<ScheduleEdit> editsAgainst(const Symptom& symptom, const Trace& trace,
                                       const Target& target) {
    // The model may be wrong by this much about a schedule that is in truth faster.
    constexpr double modelError = 1.1;
    const Outlook now = outlookOf(trace.result(), target, symptom);
    const double mayRemain = now.wastedSeconds - now.wastedAtPlace / 2;
    std::set<std::string> seen{stepsKey(trace.entries())};
    std::multimap<double, ScheduleEdit> cures;
    std::multimap<double, ScheduleEdit> others;
    const auto judge = [&](std::vector<ScheduleEdit> edits) {
        for (ScheduleEdit& edit : edits) {
            interruptionPoint();
            if (edit.trace.result() == trace.result() ||
                !seen.insert(stepsKey(edit.trace.entries())).second)
                continue;
            const Outlook then = outlookOf(edit.trace.result(), target, symptom);
            const bool isCure =
                then.wastedSeconds <= mayRemain && then.seconds < modelError * now.seconds;
            (isCure ? cures : others).emplace(then.seconds, std::move(edit));
        }
    };
    judge(knobEdits(symptom, trace, target));
    if (const auto edits = space::rulesOf(target).edits; edits && cures.empty())
        judge(edits(symptom, trace, target));
    if (cures.empty())
        cures = std::move(others);
    std::vector<ScheduleEdit> best;
    for (auto cure = cures.begin(); cure != cures.end() && best.size() < mostEdits; ++cure)
        best.push_back(std::move(cure->second));
    return best;
}

} // namespace hone
