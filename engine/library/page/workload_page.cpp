#include "engine/library/baselines.h"
#include "engine/library/best_trial.h"
#include "engine/library/lineage.h"
#include "engine/library/page/charts.h"
#include "engine/library/page/trial_parts.h"
#include "engine/library/reports/trial_reports.h"
#include "engine/library/run_workload.h"
#include "engine/library/study.h"
#include "engine/schedule/nest_text.h"
#include "engine/schedule/schedule_text.h"
#include "engine/support/command.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <ranges>

namespace hone::page {
namespace {

constexpr std::size_t mostDots = 500;
constexpr int mostCurves = 6;
constexpr int mostSweeps = 12;
constexpr int mostPictures = 6;

const char* speedUnitOf(const WorkloadRecord& workload) {
    return workload.flops > 0 ? "GFLOP/s" : workload.bytes > 0 ? "GB/s" : "calls/s";
}

double speedOf(const WorkloadRecord& workload, double seconds) {
    const double work = workload.flops > 0 ? workload.flops : workload.bytes;
    return (work > 0 ? work / 1e9 : 1) / seconds;
}

std::string speedTextOf(const WorkloadRecord& workload, double seconds) {
    return fmt::format("{} {}", formatNumber(speedOf(workload, seconds)), speedUnitOf(workload));
}

Html studyChartOf(const Study& study, StudyAxis axis) {
    std::ranges::stable_sort(axis.curves, std::greater(),
                             [](const StudyCurve& curve) { return curve.stops.size(); });
    Chart chart{.x = {axis.title, axis.kind != StudyAxis::Kind::Threads, true},
                .y = {speedUnitOf(study.points.front().workload)}};
    for (const StudyCurve& curve : axis.curves | std::views::take(mostCurves)) {
        Chart::Series series{curve.label, inkOfCurve(countOf(chart.series)), true};
        for (const auto& [x, place] : curve.stops) {
            const StudyPoint& point = study.points[place];
            series.dots.push_back({x, speedOf(point.workload, point.time.seconds),
                                   sizesOf(point.workload) + '\n' + point.target.description +
                                       '\n' + speedTextOf(point.workload, point.time.seconds)});
        }
        chart.series.push_back(std::move(series));
    }
    return chartOf(std::move(chart));
}

/// The table's bars compare machines, so they need no chart.
Html studyPart(const Study& study, RecordId target) {
    if (study.points.size() < 2)
        return {};
    Html charts;
    bool hasSizes = false;
    for (const StudyAxis& axis : study.axes) {
        hasSizes = hasSizes || axis.kind == StudyAxis::Kind::Size;
        if (axis.kind != StudyAxis::Kind::Machine &&
            !(hasSizes && axis.kind == StudyAxis::Kind::Work))
            charts += studyChartOf(study, axis);
    }
    const auto speed = [](const StudyPoint& point) {
        return speedOf(point.workload, point.time.seconds);
    };
    const double fastest = std::ranges::max(listOf(study.points, speed));
    std::vector<Cells> rows{{"Sizes", "Target", "Time", "Speed", "Of its limit"}};
    for (const StudyPoint& point : study.points) {
        const std::optional<double> share = point.ofLimit();
        rows.push_back(
            {tag("span class=wraps", sizesOf(point.workload)),
             tag("span class=wraps", point.target.description), formatSeconds(point.time.seconds),
             bar(speed(point) / fastest, speedTextOf(point.workload, point.time.seconds)),
             share ? formatShare(*share) : "-"});
    }
    const auto isHere = [&](const StudyPoint& point) { return point.target.id == target; };
    if (std::ranges::all_of(study.points, isHere)) {
        for (Cells& row : rows)
            row.erase(row.begin() + 1);
    }
    return charts + tableOf(rows);
}

class WorkloadPage {
public:
    WorkloadPage(Database& database, const WorkloadRecord& workload, RecordId target)
        : m_database(database), m_workload(workload),
          m_trials(database.trialsOfTask(workload.id, target)) {
        if (m_trials.empty())
            throw Error(describe(workload) + " has no trial on this target",
                        "tune it first, or give the sizes and the --target that 'hone list' shows");
        m_target = database.target(target);
        if (can(Ability::Replay, workload))
            m_parsed = workloadOf(workload);
        m_best =
            bestOf(database, database.runs(), workload.id, target, m_parsed ? &*m_parsed : nullptr);
        if (m_best.trial && m_parsed) {
            m_winner = loadTrial(database, m_best.trial->id, *m_parsed);
            m_limit = limitOf(*m_winner, m_target);
        }
        for (const auto& [kind, name] :
             {std::pair(Baseline::Untuned, "Untuned"), std::pair(Baseline::OpenBlas, "OpenBLAS")}) {
            if (const auto stored = storedBaseline(database, workload.id, target, kind))
                m_baselines.emplace_back(name, stored->seconds);
        }
    }

    [[nodiscard]] std::string write(const Profiler& profiler) const {
        std::vector<Section> sections{{"Formula", tag("pre", m_workload.source)},
                                      {"Progress", progress()}};
        if (m_winner) {
            const Trace& trace = m_winner->trace;
            sections.insert(
                sections.end(),
                {{"Profile", profilePart(*m_winner, m_target, profiler, false)},
                 {"Picture", picturePart(*m_winner, mostPictures)},
                 {"Schedule", decisionsPart(decisionRecordsOf(trace), m_target) +
                                  titled("h3", "Loop nest", tag("pre", printNest(trace.result()))) +
                                  folded("Schedule text", tag("pre", printSchedule(trace)))},
                 {"Lineage", lineage(m_winner->record.id)},
                 {"Sweeps", sweeps()}});
        } else if (m_best.trial) {
            sections.push_back({"Schedule", decisionsPart(m_best.trial->trace, m_target)});
        }
        sections.push_back(
            {"Sizes and machines", studyPart(studyOf(m_database, m_workload), m_target.id)});
        sections.push_back({"Reproduce", m_winner ? commands(*m_winner) : Html()});
        return documentOf(describe(m_workload), machineLine(m_target) + result(), sections);
    }

private:
    /// Whether the run was given this workload's text, and not another of the same structure.
    [[nodiscard]] bool isOwn(RecordId run) const {
        return workloadRecordOfRun(m_database, m_database.storedRun(run)).source ==
               m_workload.source;
    }

    [[nodiscard]] Html result() const {
        const std::optional<MeasuredTime> time =
            m_best.trial ? timeOf(*m_best.trial) : std::nullopt;
        if (!m_best.trial || !time)
            return tag("p", fmt::format("None of its {} trials is a valid result. {}",
                                        m_trials.size(), m_best.why));
        const double seconds = time->seconds;
        Html cards = figureCard("Time", formatSeconds(seconds),
                                time->hasInterval()
                                    ? fmt::format("95% interval {} to {}", formatSeconds(time->low),
                                                  formatSeconds(time->high))
                                    : "Timed once");
        cards +=
            figureCard("Speed", speedTextOf(m_workload, seconds),
                       fmt::format("Trial {}, the best of {}", m_best.trial->id, m_trials.size()));
        const std::optional<double> share = m_limit ? m_limit->shareAt(seconds) : std::nullopt;
        if (m_limit && share)
            cards +=
                figureCard("Of the machine's limit", formatShare(*share), "The " + m_limit->name);
        for (const auto& [name, theirs] : m_baselines)
            cards += figureCard("Against " + name, formatSpeedup(seconds / theirs),
                                "Which takes " + formatSeconds(theirs));
        Html notes = tag("p class=note", m_best.why);
        if (m_limit)
            notes += tag("p class=note",
                         fmt::format("Its speed is {}, with {}.", m_limit->textAt(seconds),
                                     m_limit->ratesAt(seconds)));
        if (time->disturbed)
            notes += tag(
                "p", "It has been timed only on a busy machine, so it may be faster than this.");
        if (const Origin origin = originOf(m_workload); !origin.title.empty())
            notes +=
                tag("p", origin.title + " timed these trials. Hone cannot profile or draw them.");
        if (isOwn(m_best.trial->run))
            notes += tag("p", m_database.storedRun(m_best.trial->run).annotation.note) +
                     tag("p", m_best.trial->userNote);
        return tag("div class=cards", cards) + notes;
    }

    [[nodiscard]] Html progress() const {
        using picture::Ink;
        Chart::Series trials{"Trials"};
        Chart::Series best{"Fastest so far", Ink::Orange, true};
        const std::size_t stride = m_trials.size() / mostDots + 1;
        double top = 0;
        for (std::size_t at = 0; at < m_trials.size(); ++at) {
            const std::optional<double> seconds = reportedSeconds(m_trials[at]);
            if (!seconds)
                continue;
            const auto x = static_cast<double>(at + 1);
            const double speed = speedOf(m_workload, *seconds);
            if (at % stride == 0 || speed > top)
                trials.dots.push_back(
                    {x, speed,
                     fmt::format("Trial {}: {}", m_trials[at].id, formatSeconds(*seconds))});
            if (speed > top)
                best.dots.insert(best.dots.end(),
                                 {{x, top > 0 ? top : speed, {}, 0}, {x, speed, {}, 0}});
            top = std::max(top, speed);
        }
        if (top == 0)
            return {};
        const double end = countOf(m_trials);
        best.dots.push_back({end, top, {}, 0});
        Chart chart{{.title = "Count of trials, over all runs", .isWhole = true},
                    {speedUnitOf(m_workload)},
                    {trials, best}};
        auto levels = m_baselines;
        if (m_limit)
            levels.emplace_back("The best at the " + m_limit->name, m_limit->seconds);
        for (const auto& [name, seconds] : levels) {
            // A level far above would flatten the curve.
            if (const double speed = speedOf(m_workload, seconds); speed < 2 * top)
                chart.series.push_back({name,
                                        inkOfCurve(countOf(chart.series)),
                                        true,
                                        true,
                                        {{0, speed, {}, 0}, {end, speed, {}, 0}}});
        }
        return chartOf(std::move(chart));
    }

    [[nodiscard]] Html lineage(RecordId winner) const {
        const std::vector<LineageStep> steps = lineageOf(m_database, winner);
        std::vector<Cells> rows{{"Trial", "Time", "Against its parent", "What changed"}};
        bool parentIsOwn = true;
        for (const LineageStep& step : steps) {
            Html changes;
            const bool showsChanges =
                std::exchange(parentIsOwn, isOwn(step.trial.run)) && isOwn(step.trial.run);
            for (const DecisionDifference& change : step.changes)
                changes += tag("span class=wraps", showsChanges ? describe(change) : "");
            rows.push_back({std::to_string(step.trial.id), timeText(step.trial),
                            step.speedUp ? formatSpeedup(1 / *step.speedUp) : "-", changes});
        }
        return steps.size() > 1 ? tableOf(rows) : Html();
    }

    /// The latest first.
    [[nodiscard]] Html sweeps() const {
        std::vector<Sweep> stored =
            storedExperiments(m_database, m_workload.id, m_target.id).sweeps;
        std::erase_if(stored, [&](const Sweep& sweep) { return !isOwn(sweep.run); });
        Html part;
        for (const Sweep& sweep : stored | std::views::reverse | std::views::take(mostSweeps)) {
            double fastest = std::numeric_limits<double>::max();
            for (const SweepPoint& point : sweep.points)
                fastest = std::min(fastest, point.seconds.value_or(fastest));
            std::vector<Cells> rows{{"Decision", "Time", "Speed", "Against the start"}};
            for (const SweepPoint& point : sweep.points) {
                if (!point.seconds || !point.ratio)
                    rows.push_back({point.decision, "-", "-", point.message});
                else
                    rows.push_back(
                        {point.decision, formatSeconds(*point.seconds),
                         bar(fastest / *point.seconds, speedTextOf(m_workload, *point.seconds)),
                         point.trial == sweep.trial ? "the start"
                         : point.ratio->verdict() == Verdict::CannotTell
                             ? "within the noise"
                             : formatSpeedup(point.ratio->value)});
            }
            part += titled("h3", fmt::format("{}, from trial {}", sweep.knob, sweep.trial),
                           tableOf(rows));
        }
        return part;
    }

    [[nodiscard]] Html commands(const Trial& winner) const {
        const auto isThis = [&](const BuiltinWorkload& builtin) {
            return builtin.name == m_workload.name && builtin.source == m_workload.source;
        };
        const bool isBuiltin = std::ranges::any_of(builtinWorkloads(), isThis);
        std::string task = isBuiltin ? m_workload.name : "workload.hone";
        for (const auto& [name, value] : m_workload.parameters)
            task += ' ' + shellWord(name + '=' + value);
        task += targetOptions(winner.target) + checkingOptions(m_database, {&winner});
        return tag("p",
                   fmt::format("Save the schedule text as best.schedule{}. Then check and time "
                               "it, export it as a C library, or search further:",
                               isBuiltin ? "" : ", and the formula as workload.hone")) +
               tag("pre", fmt::format("hone measure {0} --schedule best.schedule\n"
                                      "hone export {0} --out kernel --name kernel\nhone tune {0}",
                                      task));
    }

    Database& m_database;
    const WorkloadRecord& m_workload;
    std::vector<TuningRecord> m_trials;
    TargetRecord m_target;
    std::optional<Workload> m_parsed; ///< None for an import.
    Best m_best;
    std::optional<Trial> m_winner;
    std::optional<MachineLimit> m_limit;
    std::vector<std::pair<std::string, double>> m_baselines;
};

} // namespace

std::string workloadPage(Database& database, const WorkloadRecord& workload, RecordId target,
                         const Profiler& profiler) {
    return WorkloadPage(database, workload, target).write(profiler);
}

} // namespace hone::page
