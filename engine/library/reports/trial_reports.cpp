#include "engine/library/reports/trial_reports.h"

#include "engine/library/knob_guide.h"
#include "engine/library/machine_limit.h"
#include "engine/library/reports/knob_report.h"
#include "engine/library/run_workload.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <cmath>

namespace hone {
namespace {

bool sameTask(const TuningRecord& first, const TuningRecord& second) {
    return first.workload == second.workload && first.target == second.target;
}

Json differencesJson(const std::vector<DecisionDifference>& differences) {
    Json json = Json::array();
    for (const auto& [knob, first, second] : differences)
        json.push_back({{"knob", knob}, {"first", orNull(first)}, {"second", orNull(second)}});
    return json;
}

Json ratioJson(const std::optional<PairedRatio>& ratio) {
    return {{"ratio", ratio ? Json(ratio->value) : Json()},
            {"ratio_interval",
             ratio && ratio->paired ? Json::array({ratio->low, ratio->high}) : Json()},
            {"verdict", ratio ? Json(nameOf(ratio->verdict())) : Json()}};
}

Json stepJson(const ExplainStep& step) {
    Json json{{"changes", differencesJson(step.changes)},
              {"trial", step.trial},
              {"seconds", step.seconds},
              {"delta_seconds", step.deltaSeconds},
              {"share", orNull(step.share)}};
    json.update(ratioJson(step.ratio));
    json["note"] = step.note;
    return json;
}

void addStepRows(Rows& rows, const ExplainStep& step) {
    const bool clear = step.ratio.verdict() != Verdict::CannotTell;
    rows.push_back({"", "", "", std::to_string(step.trial), formatSeconds(step.seconds),
                    formatSpeedup(step.seconds / (step.seconds - step.deltaSeconds)),
                    step.share ? fmt::format("{}%", std::lround(100 * *step.share)) : "-",
                    !step.note.empty() || clear ? step.note : "within the noise"});
    for (const auto& [knob, first, second] : step.changes) {
        const bool leads = rows.back().front().empty();
        std::vector<std::string>& row = leads ? rows.back() : rows.emplace_back(3);
        row[0] = leads ? knob : "  with " + knob;
        row[1] = first.value_or("-");
        row[2] = second.value_or("-");
    }
}

Json pointJson(const SweepPoint& point) {
    Json json{{"decision", point.decision},
              {"trial", orNull(point.trial)},
              {"seconds", orNull(point.seconds)}};
    json.update(ratioJson(point.ratio));
    json["message"] = point.message;
    json["also_changed"] = differencesJson(point.alsoChanged);
    return json;
}

std::vector<std::string> pointRow(const SweepPoint& point, RecordId origin) {
    const std::string trial = point.trial ? std::to_string(*point.trial) : "-";
    if (!point.seconds || !point.ratio)
        return {point.decision, trial, "-", "-", "-", point.message};
    std::vector<std::string> moved;
    for (const DecisionDifference& change : point.alsoChanged) {
        if (change.second)
            moved.push_back(fmt::format("{}={}", change.knob, *change.second));
    }
    return {point.decision,
            trial,
            formatSeconds(*point.seconds),
            point.trial == origin ? "-" : formatSpeedup(point.ratio->value),
            point.trial == origin ? "the start" : nameOf(point.ratio->verdict()),
            moved.empty() ? "" : fmt::format("with {}", fmt::join(moved, " "))};
}

} // namespace

std::optional<double> flopsOf(const WorkloadRecord& workload) {
    return can(Ability::CountFlops, workload) ? std::optional(workload.flops) : std::nullopt;
}

std::optional<double> gigaflopsOf(std::optional<double> flops, std::optional<double> seconds) {
    return flops && seconds ? std::optional(gigaflops(*flops, *seconds)) : std::nullopt;
}

std::string gigaflopsText(std::optional<double> flops, std::optional<double> seconds) {
    return flops && seconds ? formatNumber(gigaflops(*flops, *seconds)) : "-";
}

std::string timeText(const TuningRecord& trial) {
    const std::optional<MeasuredTime> time = timeOf(trial);
    if (!time)
        return nameOf(trial.status);
    if (!time->hasInterval())
        return formatSeconds(time->seconds);
    return fmt::format("{} ({} to {}{})", formatSeconds(time->seconds), formatSeconds(time->low),
                       formatSeconds(time->high), time->disturbed ? ", disturbed" : "");
}

std::string trialText(Database& database, const TuningRecord& trial) {
    return trialText(database, trial, workloadRecordOfRun(database, database.storedRun(trial.run)));
}

std::string trialText(Database& database, const TuningRecord& trial, const WorkloadRecord& workload,
                      const KnobGuide* guide) {
    const TargetRecord target = database.target(trial.target);
    Rows facts{{"trial", fmt::format("{}, of run {}", trial.id, trial.run)},
               {"workload", describe(workload)},
               {"target", target.description}};
    if (const std::optional<double> seconds = reportedSeconds(trial)) {
        facts.push_back({"time", timeText(trial)});
        if (workload.flops > 0)
            facts.push_back({"speed", gigaflopsText(workload.flops, seconds) + " GFLOP/s useful"});
        else if (workload.bytes > 0)
            facts.push_back(
                {"speed", formatNumber(workload.bytes / *seconds / 1e9) + " GB/s useful"});
        if (const std::optional<MachineLimit> limit = limitOf(database, trial))
            facts.push_back(
                {"limit", limit->textAt(*seconds) + ", with " + limit->ratesAt(*seconds)});
    } else {
        facts.push_back({"status", fmt::format("{}: {}", nameOf(trial.status), trial.message)});
    }
    if (trial.parent)
        facts.push_back({"parent", fmt::format("trial {}", *trial.parent)});
    if (!trial.note.empty())
        facts.push_back({"note", trial.note});
    Rows decisions;
    for (const DecisionRecord& decision : trial.trace)
        decisions.push_back(
            {decision.knob, decision.decision, guide ? guide->decision(decision) : ""});
    return table(facts) + (decisions.empty() ? "" : "decisions\n" + table(decisions, "  "));
}

Json limitJson(Database& database, const std::optional<TuningRecord>& trial) {
    const std::optional<double> seconds = trial ? reportedSeconds(*trial) : std::nullopt;
    const std::optional<MachineLimit> limit = seconds ? limitOf(database, *trial) : std::nullopt;
    return {{"executed_flops", limit ? Json(std::round(limit->work.flops())) : Json()},
            {"executed_bytes", limit ? Json(std::round(limit->work.bytes)) : Json()},
            {"limit", limit ? Json(limit->name) : Json()},
            {"of_limit", limit ? orNull(limit->shareAt(*seconds)) : Json()}};
}

Json trialJson(const TuningRecord& trial, std::optional<double> flops) {
    const MeasuredTime time = timeOf(trial).value_or(MeasuredTime{});
    Json decisions = Json::object();
    for (const DecisionRecord& decision : trial.trace)
        decisions[decision.knob] = decision.decision;
    return {{"trial", trial.id},
            {"run", trial.run},
            {"status", nameOf(trial.status)},
            {"message", trial.message},
            {"seconds", orNull(reportedSeconds(trial))},
            {"interval", time.hasInterval() ? Json::array({time.low, time.high}) : Json()},
            {"disturbed", time.disturbed},
            {"gflops", orNull(gigaflopsOf(flops, reportedSeconds(trial)))},
            {"estimate", orNull(trial.estimate)},
            {"prediction", orNull(trial.prediction)},
            {"parent", orNull(trial.parent)},
            {"note", trial.note},
            {"decisions", std::move(decisions)}};
}

Json comparisonJson(const Comparison& comparison) {
    Json json{
        {"first", {{"trial", comparison.first.trial}, {"seconds", comparison.first.seconds}}},
        {"second", {{"trial", comparison.second.trial}, {"seconds", comparison.second.seconds}}}};
    json.update(ratioJson(comparison.ratio));
    return json;
}

std::string comparisonText(const Comparison& comparison) {
    const PairedRatio& ratio = comparison.ratio;
    const std::string claim =
        fmt::format("Trial {} is {}", comparison.second.trial,
                    formatSpeedup(ratio.value, fmt::format("trial {}", comparison.first.trial)));
    if (!ratio.paired)
        return claim + ", by estimate. A verdict needs the two timed side by side, as 'hone "
                       "explain' does.\n";
    // Only a kernel that is held against itself has no margin.
    if (ratio.low == ratio.high)
        return claim + ": they have the same code.\n";
    return fmt::format("{} ({} to {}): {}.{}\n", claim, formatSpeedup(ratio.low),
                       formatSpeedup(ratio.high), nameOf(ratio.verdict()),
                       comparison.onOtherData ? std::string(" ") + otherDataNote : "");
}

Json conditionsJson(const Conditions& conditions) {
    std::set<RecordId> runs;
    for (const auto& [digest, run] : conditions.data)
        runs.insert(run);
    return {{"input_runs", runs}, {"pins", conditions.pins}};
}

void addWhy(Json& json, const std::string& why, const Conditions& conditions) {
    json["why"] = why;
    json["conditions"] = conditionsJson(conditions);
}

Report trialReport(Database& database, RecordId id) {
    const TuningRecord trial = requireTrial(database, id);
    const WorkloadRecord workload = workloadRecordOfRun(database, database.storedRun(trial.run));
    Json json = trialJson(trial, flopsOf(workload));
    json["workload"] = describe(workload);
    json["target"] = database.target(trial.target).description;
    json["samples"] = trial.samples;
    json.update(limitJson(database, trial));
    json["knobs"] = knobReport(database, trial).json;
    const KnobGuide guide(database.target(trial.target));
    return {trialText(database, trial, workload, &guide), std::move(json)};
}

Report diffReport(Database& database, RecordId firstId, RecordId secondId) {
    const TuningRecord first = requireTrial(database, firstId);
    const TuningRecord second = requireTrial(database, secondId);

    Rows rows{{""}, {"workload"}, {"target"}, {"time"}, {"GFLOP/s"}};
    Json json;
    for (const auto& [key, trial] : {std::pair("first", &first), std::pair("second", &second)}) {
        const WorkloadRecord workload =
            workloadRecordOfRun(database, database.storedRun(trial->run));
        rows[0].push_back(fmt::format("trial {}", trial->id));
        rows[1].push_back(describe(workload));
        rows[2].push_back(database.target(trial->target).description);
        rows[3].push_back(timeText(*trial));
        rows[4].push_back(gigaflopsText(flopsOf(workload), reportedSeconds(*trial)));
        json[key] = trialJson(*trial, flopsOf(workload));
    }
    std::optional<Comparison> comparison;
    if (timeOf(first) && timeOf(second) && sameTask(first, second))
        comparison = storedComparison(database, first, second);
    json.update(ratioJson(comparison ? std::optional(comparison->ratio) : std::nullopt));
    const std::vector<DecisionDifference> differences = differingDecisions(first, second);
    json["differences"] = differencesJson(differences);
    for (const auto& [knob, a, b] : differences)
        rows.push_back({knob, a.value_or("-"), b.value_or("-")});

    std::string text = table(rows);
    if (json["differences"].empty())
        text += "\nTheir decisions are the same.\n";
    if (comparison)
        text += '\n' + comparisonText(*comparison);
    else if (!sameTask(first, second))
        text += "\nTheir workloads or targets differ, so their times are not compared.\n";
    return {std::move(text), std::move(json)};
}

Report explanationReport(const Explanation& explanation) {
    const Comparison& ends = explanation.ends;
    Json json = comparisonJson(ends);
    json["run"] = explanation.run == 0 ? Json() : Json(explanation.run);
    json["steps"] = listOf(explanation.steps, stepJson);
    Rows rows{{"knob", "from", "to", "trial", "time", "change", "share"},
              {"", "", "", std::to_string(ends.first.trial), formatSeconds(ends.first.seconds)}};
    for (const ExplainStep& step : explanation.steps)
        addStepRows(rows, step);
    const std::string text = fmt::format(
        "{}\n{}", explanation.steps.empty() ? "Their steps are the same.\n" : table(rows),
        comparisonText(ends));
    return {text, std::move(json)};
}

Report sweepReport(const Sweep& sweep) {
    Json json{{"trial", sweep.trial}, {"knob", sweep.knob}, {"run", sweep.run}};
    Rows rows{{sweep.knob, "trial", "time", "change", "verdict"}};
    for (const SweepPoint& point : sweep.points) {
        json["points"].push_back(pointJson(point));
        rows.push_back(pointRow(point, sweep.trial));
    }
    return {table(rows), std::move(json)};
}

} // namespace hone
