#include "engine/library/profile/profile.h"
#include "engine/search/session.h"
#include "engine/search/session/moves.h"
#include "engine/search/session/side_by_side.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {
namespace {

/// Throws Error if `trace` has no such knob.
const Trace::Entry& sweptEntry(const Trace& trace, const std::string& knob, RecordId trial) {
    std::vector<std::string> names;
    for (const Trace::Entry& entry : trace.entries()) {
        if (entry.knob->name == knob)
            return entry;
        names.push_back(entry.knob->name);
    }
    throw Error(fmt::format("trial {} has no knob '{}'", trial, knob),
                names.empty() ? "it has no knobs at all"
                              : fmt::format("its knobs are {}", fmt::join(names, ", ")));
}

/// `trace` with another decision for `knob`, and its other steps as they are.
/// Throws Error if they are then illegal.
Trace withDecision(const Trace& trace, const std::shared_ptr<const Knob>& knob,
                   const std::string& decision) {
    Trace changed(trace.input());
    for (const Trace::Entry& entry : trace.entries()) {
        const bool swept = entry.knob->name == knob->name;
        changed.add(swept ? knob : entry.knob, swept ? decision : entry.decision);
    }
    checkSchedule(changed.result());
    return changed;
}

/// A hand-written knob knows one decision, so the space is asked for the rest.
std::shared_ptr<const Knob> knobWithAllDecisions(const SearchSpace& space, const Trace& trace,
                                                 const Trace::Entry& entry) {
    const Trace near = space.complete(assignmentOf(trace), nullptr);
    for (const Trace::Entry& other : near.entries()) {
        if (other.knob->name == entry.knob->name && entry.knob->options.size() == 1)
            return other.knob;
    }
    return entry.knob;
}

/// Gives `sweep` its points, without new trials and times. Returns a proposal for each that has no
/// trial and no message. Throws Error if `origin` has no such knob, or the knob no other decision.
std::vector<Proposal> planSweep(const Trial& origin, Sweep& sweep) {
    const SearchSpace space = searchSpaceOf(origin.workload.program, origin.target);
    const std::optional<Trace> walk = sameWalk(space, origin.trace);
    const Trace& from = walk ? *walk : origin.trace;
    const Trace::Entry& entry = sweptEntry(from, sweep.knob, sweep.trial);
    const auto whole = walk ? entry.knob : knobWithAllDecisions(space, from, entry);
    std::vector<Decision> decisions = listOf(whole->options, &Knob::Option::decision);
    if (std::ranges::count(decisions, entry.decision, &Decision::name) == 0)
        decisions.push_back(entry.option().decision);
    if (decisions.size() == 1) {
        throw Error(fmt::format("in trial {}, knob '{}' has no decision but '{}'", sweep.trial,
                                sweep.knob, entry.decision));
    }
    std::ranges::stable_sort(decisions, {}, &Decision::coordinates);

    std::vector<Proposal> proposals;
    Assignment preferences = assignmentOf(from);
    for (const Decision& decision : decisions) {
        SweepPoint& point = sweep.points.emplace_back(SweepPoint{decision.name});
        if (decision.name == entry.decision) {
            point.trial = sweep.trial;
            continue;
        }
        preferences.pinned[sweep.knob] = {decision.name};
        try {
            Trace trace = walk ? space.complete(preferences, nullptr)
                               : withDecision(from, whole, decision.name);
            point.alsoChanged = differingDecisions(from, trace);
            std::erase_if(point.alsoChanged,
                          [&](const auto& change) { return change.knob == sweep.knob; });
            proposals.push_back({std::move(trace), sweep.trial});
        } catch (const Error& error) {
            point.message = error.cause();
        }
    }
    return proposals;
}

/// Gives the points their trials from `batch`, that of the proposals, and adds the valid ones to
/// `field`. Returns the points of `field`, which begins with the origin.
std::vector<SweepPoint*> addTrials(Sweep& sweep, const Batch& batch,
                                   std::vector<Contender>& field) {
    std::vector<SweepPoint*> timed{
        &*std::ranges::find(sweep.points, std::optional(sweep.trial), &SweepPoint::trial)};
    std::size_t index = 0;
    for (SweepPoint& point : sweep.points) {
        if (point.trial || !point.message.empty())
            continue;
        const TuningRecord& trial = batch.trials.at(index);
        point.trial = trial.id;
        if (timeOf(trial)) {
            field.push_back(contenderOf(batch, index));
            timed.push_back(&point);
        } else {
            point.message = fmt::format("{}: {}", nameOf(trial.status), trial.message);
        }
        ++index;
    }
    return timed;
}

/// Stores the proposals as a run, and times them in turn with `origin`.
std::optional<Sweep> timeSweep(const Measurer& measurer, const Trial& origin, Sweep sweep,
                               std::vector<Proposal> proposals, const RunEvents& events,
                               const std::stop_token& stop, const GivenInputs& inputs) {
    const MeasureTask task = taskOfTrial(measurer, origin, inputs);
    ShortRun plan{origin.workload,
                  task,
                  {.kind = RunKind::Sweep, .knob = sweep.knob},
                  std::move(proposals),
                  fmt::format("'{}' of trial {} is swept", sweep.knob, sweep.trial)};
    bool isTimed = false;
    plan.conclude = [&](RecordId run, const Batch& batch) {
        auto kernels = rebuildTrials(measurer, task, {&origin}, stop);
        if (!kernels)
            return;
        std::vector<Contender>& field = *kernels;
        sweep.run = run;
        const std::vector<SweepPoint*> timed = addTrials(sweep, batch, field);
        isTimed =
            runExperiment(measurer, task, field, stop, [&](Database& database, const Fit& fit) {
                for (std::size_t index = 0; index < timed.size(); ++index) {
                    timed[index]->seconds = fit.timeOf(field[index].name).value().seconds;
                    timed[index]->ratio = fit.ratio(field.front().name, field[index].name);
                }
                return reportOf(database, sweep);
            });
    };
    perform(measurer, std::move(plan), events, stop);
    return isTimed ? std::optional(std::move(sweep)) : std::nullopt;
}

} // namespace

std::optional<Sweep> Session::sweep(RecordId trial, const std::string& knob,
                                    const RunEvents& events, const std::stop_token& stop,
                                    const GivenInputs& inputs) {
    const Trial origin = loadValidTrial(m_measurer, *m_measurer.read(), trial);
    Sweep sweep{.trial = trial, .knob = knob};
    std::vector<Proposal> proposals;
    if (!runUntil({stop}, [&] { proposals = planSweep(origin, sweep); }))
        return std::nullopt;
    return timeSweep(m_measurer, origin, std::move(sweep), std::move(proposals), events, stop,
                     inputs);
}

std::optional<Sweep> Session::tryRemedy(RecordId trial, const Remedy& remedy,
                                        const RunEvents& events, const std::stop_token& stop,
                                        const GivenInputs& inputs) {
    const Trial origin = loadValidTrial(m_measurer, *m_measurer.read(), trial);
    Sweep sweep{.trial = trial, .knob = remedy.knob, .points = {{"as it is", trial}}};
    std::vector<Proposal> proposals;
    for (const auto& [description, trace] : remedy.edits) {
        sweep.points.push_back({description});
        proposals.push_back({trace, trial});
    }
    return timeSweep(m_measurer, origin, std::move(sweep), std::move(proposals), events, stop,
                     inputs);
}

} // namespace hone
