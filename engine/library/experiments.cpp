#include "engine/library/experiments.h"

#include "engine/support/json_fields.h"
#include "engine/timing/fit.h"

namespace hone {

static void jsonFields(PairedRatio& ratio, JsonFields& field) {
    field("value", ratio.value);
    field("low", ratio.low);
    field("high", ratio.high);
    field("paired", ratio.paired);
}

static void jsonFields(DecisionDifference& change, JsonFields& field) {
    field("knob", change.knob);
    field("first", change.first);
    field("second", change.second);
}

static void jsonFields(Comparison::Side& side, JsonFields& field) {
    field("trial", side.trial);
    field("seconds", side.seconds);
}

static void jsonFields(Comparison& comparison, JsonFields& field) {
    field("first", comparison.first);
    field("second", comparison.second);
    field("ratio", comparison.ratio);
}

static void jsonFields(ExplainStep& step, JsonFields& field) {
    field("changes", step.changes);
    field("trial", step.trial);
    field("seconds", step.seconds);
    field("deltaSeconds", step.deltaSeconds);
    field("share", step.share);
    field("ratio", step.ratio);
    field("note", step.note);
}

static void jsonFields(Explanation& explanation, JsonFields& field) {
    field("ends", explanation.ends);
    field("steps", explanation.steps);
}

static void jsonFields(SweepPoint& point, JsonFields& field) {
    field("decision", point.decision);
    field("trial", point.trial);
    field("seconds", point.seconds);
    field("ratio", point.ratio);
    field("message", point.message);
    field("alsoChanged", point.alsoChanged);
}

static void jsonFields(Sweep& sweep, JsonFields& field) {
    field("trial", sweep.trial);
    field("knob", sweep.knob);
    field("points", sweep.points);
}

namespace {

std::vector<RecordId*> trialsIn(Sweep& sweep) {
    std::vector<RecordId*> trials{&sweep.trial};
    for (SweepPoint& point : sweep.points) {
        if (point.trial)
            trials.push_back(&*point.trial);
    }
    return trials;
}

std::vector<RecordId*> trialsIn(Explanation& explanation) {
    std::vector<RecordId*> trials{&explanation.ends.first.trial, &explanation.ends.second.trial};
    for (ExplainStep& step : explanation.steps)
        trials.push_back(&step.trial);
    return trials;
}

/// A report names trials by their uids, since it is copied to other stores.
template <typename Experiment>
std::string writeReport(Database& database, const char* kind, Experiment experiment) {
    for (RecordId* trial : trialsIn(experiment))
        *trial = static_cast<RecordId>(database.tuningRecord(*trial).value_or(TuningRecord{}).uid);
    const RecordUid run = experiment.run != 0 ? database.storedRun(experiment.run).uid : 0;
    return storedJson(Json{{kind, jsonFrom(experiment)}, {"run", run}});
}

template <typename Experiment>
void readReport(Database& database, const char* kind, const JsonValue& report,
                std::vector<Experiment>& experiments) {
    if (!report.has(kind))
        return;
    auto experiment = report[kind].as<Experiment>();
    experiment.run = database.findRun(report["run"].as<RecordUid>()).value_or(0);
    for (RecordId* trial : trialsIn(experiment)) {
        *trial = database.findTrial(static_cast<RecordUid>(*trial)).value_or(0);
        if (*trial == 0)
            return;
    }
    experiments.push_back(std::move(experiment));
}

/// The sittings that two kernels share. The sides of `comparison` get the longest one's samples.
Evidence sharedEvidence(Database& database, const TuningRecord& trial, const std::string& one,
                        const std::string& other, Comparison& comparison) {
    Evidence shared;
    for (const SittingRecord& record :
         database.sittingsWith(trial.workload, trial.target, one, other)) {
        shared.add(record.sitting);
        const auto samplesOf = [&](const std::string& kernel) -> const std::vector<double>& {
            return std::ranges::find(record.sitting.series, kernel, &Sitting::Series::kernel)
                ->samples;
        };
        if (samplesOf(one).size() >= comparison.first.samples.size()) {
            comparison.first.samples = samplesOf(one);
            comparison.second.samples = samplesOf(other);
        }
    }
    return shared;
}

/// Nothing unless the two kernels were timed in turn on `data` for long enough.
std::optional<Comparison> comparisonOnData(Database& database, const TuningRecord& first,
                                           const TuningRecord& second, const std::string& data) {
    const std::string one = first.codeHash + data;
    const std::string other = second.codeHash + data;
    Comparison comparison{.first = {first.id}, .second = {second.id}, .onOtherData = true};
    Evidence shared = sharedEvidence(database, first, one, other, comparison);
    if (comparison.first.samples.empty())
        return std::nullopt;
    const Fit fit(std::move(shared));
    comparison.first.seconds = fit.timeOf(one).value().seconds;
    comparison.second.seconds = fit.timeOf(other).value().seconds;
    comparison.ratio = fit.ratio(one, other);
    return comparison.ratio.paired ? std::optional(std::move(comparison)) : std::nullopt;
}

} // namespace

Comparison storedComparison(Database& database, const TuningRecord& first,
                            const TuningRecord& second) {
    const TimeOfKernel one{kernelOf(first), timeOf(first).value()};
    const TimeOfKernel other{kernelOf(second), timeOf(second).value()};
    Comparison comparison{{first.id, one.time.seconds}, {second.id, other.time.seconds}};
    comparison.ratio =
        ratioOf(sharedEvidence(database, first, one.kernel, other.kernel, comparison), one, other);
    if (comparison.ratio.paired || (first.data.empty() && second.data.empty()))
        return comparison;
    for (const std::string& data : {second.data, first.data, std::string()}) {
        if (std::optional<Comparison> found = comparisonOnData(database, first, second, data))
            return *std::move(found);
    }
    return comparison;
}

std::string reportOf(Database& database, Sweep sweep) {
    return writeReport(database, "sweep", std::move(sweep));
}

std::string reportOf(Database& database, Explanation explanation) {
    return writeReport(database, "explanation", std::move(explanation));
}

StoredExperiments storedExperiments(Database& database, RecordId workload, RecordId target) {
    StoredExperiments found;
    for (const std::string& text : database.reports(workload, target)) {
        try {
            JsonReader reader;
            const JsonValue report = reader.read(text);
            readReport(database, "sweep", report, found.sweeps);
            readReport(database, "explanation", report, found.explanations);
        } catch (const Error&) {
            // An imported report may hold anything. Its samples count all the same.
        }
    }
    return found;
}

} // namespace hone
