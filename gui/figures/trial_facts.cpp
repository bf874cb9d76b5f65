#include "gui/figures/trial_facts.h"

#include "engine/library/queries.h"
#include "engine/space/labels.h"
#include "engine/support/error.h"
#include "gui/figures/comparison.h"
#include "gui/figures/knob_statistics.h"
#include "gui/state/obstacles.h"
#include "gui/text.h"

namespace hone::gui {
namespace {

void addComparison(TrialFacts& facts, const TuningRecord& trial, const TuningRecord& baseline,
                   const std::optional<Comparison>& stored) {
    const Assessment assessment = assess(baseline, trial, stored);
    facts.verdict = assessment.verdict;
    facts.canBeSettled = assessment.isEstimate;
    if (trial.id == baseline.id)
        facts.againstBaseline = "This is the baseline";
    if (assessment.ratio)
        facts.againstBaseline = speedupText(*assessment.ratio, trialName(baseline.id)) +
                                (assessment.isEstimate                  ? ", an estimate"
                                 : facts.verdict == Verdict::CannotTell ? ", within the noise"
                                                                        : "");
    if (assessment.ratio && stored && stored->onOtherData)
        facts.againstBaseline += ", on other data";
    if (trial.workload != baseline.workload)
        return;
    for (const DecisionDifference& difference : differingDecisions(trial, baseline)) {
        auto row =
            std::ranges::find(facts.decisions, qt(difference.knob), &TrialFacts::Decision::knob);
        if (row == facts.decisions.end())
            row = facts.decisions.insert(row, {qt(difference.knob), "–"});
        row->baseline = qt(difference.second.value_or("–"));
    }
}

void markForced(TrialFacts& facts, const LoadedTrial& trial, const TrialSet& trials) {
    std::set<QString> forced;
    if (trial.replayed) {
        for (const Trace::Entry& entry : trial.replayed->trace.entries())
            if (entry.knob->options.size() == 1 && !isCustomDecision(entry.decision))
                forced.insert(qt(entry.knob->name));
    } else if (trials.rowOf(trial.record.id) >= 0) {
        for (const KnobColumn& knob : trials.knobs())
            if (!varies(knob))
                forced.insert(qt(knob.name));
    }
    // A schedule written by hand knows no other decision of any knob.
    if (forced.size() >= trial.record.trace.size())
        return;
    for (TrialFacts::Decision& decision : facts.decisions)
        decision.isForced = decision.baseline.isEmpty() && forced.contains(decision.knob);
}

} // namespace

TrialFacts factsOf(const LoadedTrial& trial, const LoadedTrial* baseline, bool isBest,
                   const std::optional<Comparison>& stored, const TrialSet& trials) {
    const TuningRecord& record = trial.record;
    TrialFacts facts{.title = "Trial " + trialName(record.id),
                     .standing = QString(isBest ? "best of run %1" : "run %1").arg(record.run),
                     .time = qt(nameOf(record.status)),
                     .message = qt(record.message),
                     .remark = qt(record.note)};
    if (record.parent)
        facts.standing += QString(", from #%1").arg(*record.parent);
    for (const DecisionRecord& decision : record.trace)
        facts.decisions.push_back({qt(decision.knob), qt(decision.decision)});
    if (const std::optional<MeasuredTime> time = timeOf(record)) {
        facts.time = timeText(time->seconds);
        if (trial.workload.flops > 0)
            facts.speed = speedText(trial.workload.flops, time->seconds) + " useful";
        facts.interval = time->hasInterval()                     ? intervalText(*time)
                         : !can(Ability::Replay, trial.workload) ? "As timed by TVM"
                                                                 : "Stored without an interval";
        if (isOnSoftwareDriver(trial.target))
            facts.interval += ", on a software driver";
        if (time->disturbed)
            facts.warning =
                QString("Timed only on a busy machine, so it may be faster. ") + noiseAdvice;
        if (const std::optional<MachineLimit>& limit = trial.limit) {
            facts.roofShare = limit->shareAt(time->seconds);
            facts.roof = qt(limit->ratesAt(time->seconds) + ": " + limit->textAt(time->seconds));
        }
    }
    if (baseline)
        addComparison(facts, record, baseline->record, stored);
    facts.canBeSettled = facts.canBeSettled && whyNotTimed(&trial).isEmpty();
    markForced(facts, trial, trials);
    return facts;
}

} // namespace hone::gui
