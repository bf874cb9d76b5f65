#include "engine/search/run.h"

#include "db/error.h"
#include "engine/schedule/trace_json.h"
#include "engine/space/estimate.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {
namespace {

constexpr std::size_t revivedLeaders = 3;
/// How far down the stored ranking to look for leaders that keep the pins.
constexpr int revivalDepth = 200;
/// A new best that is faster than this ratio ends a plateau.
constexpr double realGain = 0.99;
/// Within this ratio of the winner, a kernel's samples speak for the winner too.
constexpr double levelRatio = 1.05;

template <typename Function, typename... Arguments>
void notify(const Function& function, const Arguments&... arguments) {
    if (function)
        function(arguments...);
}

std::vector<std::vector<Step>> schedulesOf(const std::vector<Proposal>& proposals) {
    std::vector<std::vector<Step>> schedules;
    schedules.reserve(proposals.size());
    for (const Proposal& proposal : proposals)
        schedules.push_back(proposal.trace.steps());
    return schedules;
}

/// As `topK`, but led by the trials that beat its head in a run that never got to its re-timing.
std::vector<TuningRecord> storedRanking(Database& database, const RunStart& start, int depth) {
    std::vector<TuningRecord> ranking = database.topK(start.workload, start.target, depth);
    if (ranking.empty())
        return ranking;
    const TuningRecord head = ranking.front();
    std::ranges::stable_partition(ranking, [&](const TuningRecord& record) {
        if (record.run <= head.run || reportedSeconds(record) >= reportedSeconds(head))
            return false;
        const RunState state = database.run(record.run).state;
        return !record.retimed && state != RunState::Finished && state != RunState::Stopped;
    });
    return ranking;
}

/// Paired ratios give the order, and the clock gives the winner's time. A re-timing can fall wholly
/// into a slow spell, so the samples that the search took of the same kernels count too.
std::vector<RetimedTrial> figuresOf(const std::vector<Contender>& field,
                                    const std::vector<LeaderTime>& times) {
    const double retimed = std::ranges::min_element(times, {}, &LeaderTime::relative)->seconds;
    double undisturbed = retimed;
    for (std::size_t index = 0; index < field.size(); ++index) {
        if (times[index].relative <= levelRatio)
            undisturbed = std::min(undisturbed, field[index].clocked.seconds().value_or(retimed));
    }
    std::vector<RetimedTrial> figures;
    for (std::size_t index = 0; index < field.size(); ++index) {
        const LeaderTime& time = times[index];
        const double seconds = undisturbed * time.relative;
        const double low = time.low * (seconds / time.seconds);
        const double high = time.high * (retimed * time.relative / time.seconds);
        figures.push_back(
            {field[index].trial, {seconds, std::min(seconds, low), std::max(seconds, high)}});
    }
    return figures;
}

} // namespace

double toleranceOf(const MeasureTask& task) {
    double loosest = 0;
    for (const int output : task.workload.withRole(Role::Output))
        loosest = std::max(loosest, defaultTolerance(task.workload[output].type));
    return task.tolerance.value_or(loosest);
}

Run::Run(Context context, const RunStart& start)
    : m_context(std::move(context)), m_outcome{.start = start} {}

double Run::elapsedSeconds() const {
    return std::chrono::duration<double>(Clock::now() - m_context.began).count();
}

bool Run::stillCounts(const TuningRecord& record) const {
    const double tolerance = toleranceOf(m_context.task);
    if (record.generatorVersion != generatorVersion)
        return false;
    if (record.status == TrialStatus::WrongOutput)
        return record.tolerance >= tolerance;
    return record.status != TrialStatus::Ok || record.tolerance <= tolerance;
}

std::vector<Trace::Entry> Run::entriesOf(const TuningRecord& record) {
    std::vector<Trace::Entry> entries;
    for (const DecisionRecord& decision : record.trace) {
        std::shared_ptr<const Knob>& knob = m_knobs[decision.knobJson];
        if (!knob)
            knob = knobFromJsonText(decision.knobJson);
        entries.push_back({knob, decision.decision});
    }
    return entries;
}

std::optional<Trace> Run::replay(const TuningRecord& record) {
    Trace trace(m_context.task.workload);
    try {
        for (const Trace::Entry& entry : entriesOf(record))
            trace.add(entry.knob, entry.decision);
    } catch (const Error&) {
        // A step that today's registry refuses only takes this trial out of the running.
        return std::nullopt;
    }
    return trace;
}

void Run::reviveLeaders(Preloaded& preloaded, const Interruption& interruption) {
    const int depth = m_context.pins.empty() ? 4 * int{revivedLeaders} : revivalDepth;
    std::vector<TuningRecord> records;
    std::vector<Proposal> revived;
    for (TuningRecord& record : storedRanking(m_context.database, m_outcome.start, depth)) {
        const bool eligible = keepsPins(entriesOf(record), m_context.pins);
        const bool counts = stillCounts(record);
        std::vector<Proposal>& list = counts ? revived : preloaded.stale;
        if (list.size() == revivedLeaders || !(eligible || (counts && revived.empty())))
            continue;
        if (std::optional<Trace> trace = replay(record)) {
            list.push_back({*std::move(trace), record.id});
            if (counts)
                records.push_back(std::move(record));
        }
    }
    const auto builds = m_context.builder.build(m_context.task, schedulesOf(revived), interruption);
    // A re-timing of only some leaders could take the lead from the best.
    if (std::ranges::any_of(builds, std::logical_not()))
        return;
    for (std::size_t index = 0; index < builds.size(); ++index) {
        const std::optional<BuildResult>& build = builds[index];
        if (!build || build->status != TrialStatus::Ok)
            continue;
        const TuningRecord& record = records[index];
        const Placing placing = m_standings.placeBehind(reportedSeconds(record).value());
        Contender contender{
            record.id, {build->kernel, placing.seconds}, placing.score, build->codeHash};
        if (build->codeHash != record.codeHash)
            preloaded.stale.push_back(revived[index]);
        else if (keepsPins(revived[index].trace.entries(), m_context.pins))
            m_standings.admit(std::move(contender));
        else
            m_outsider = std::move(contender);
    }
}

Run::Preloaded Run::preload(const Interruption& interruption) {
    Database& database = m_context.database;
    Preloaded preloaded;
    reviveLeaders(preloaded, interruption);
    const Contender* incumbent = m_standings.incumbent();
    for (const TuningRecord& summary :
         database.trialsOfTask(m_outcome.start.workload, m_outcome.start.target)) {
        if (interruption.isDue())
            break;
        if (!stillCounts(summary))
            continue;
        Observation observation{summary.id, summary.parent,
                                entriesOf(database.tuningRecord(summary.id).value())};
        if (const std::optional<double> seconds = reportedSeconds(summary)) {
            const bool leads = incumbent && incumbent->trial == summary.id;
            observation.seconds =
                leads ? incumbent->score : m_standings.placeBehind(*seconds).score;
            if (incumbent && keepsPins(observation.decisions, m_context.pins))
                m_timedCode.try_emplace(summary.codeHash, summary.id, *observation.seconds);
        }
        preloaded.observations.push_back(std::move(observation));
    }
    m_knobs.clear();
    m_scoreAtGain = incumbent ? incumbent->score : 0;
    m_outcome.start.preloaded = std::ssize(preloaded.observations);
    notify(m_context.events.started, m_outcome.start);
    return preloaded;
}

std::optional<Run::Timing> Run::time(const BuildResult& build, const Interruption& interruption) {
    if (build.status != TrialStatus::Ok)
        return Timing{.result = {.status = build.status, .message = build.message}};
    const Contender* incumbent = m_standings.incumbent();
    if (const auto twin = m_timedCode.find(build.codeHash); twin != m_timedCode.end()) {
        const auto& [trial, score] = twin->second;
        const RunStart& start = m_outcome.start;
        if (auto known =
                m_context.database.measurement(start.workload, start.target, twin->first)) {
            return Timing{{.samples = std::move(known->samples)},
                          m_standings.behindBy(score / incumbent->score),
                          fmt::format("same code as trial {}", trial)};
        }
    }
    ClockedTime clocked;
    const auto run = [&] {
        std::optional<RunResult> result = m_context.runner.run(
            m_context.task, build.kernel, incumbent ? &incumbent->timed : nullptr, interruption);
        if (result) {
            clocked.add(result->samples);
            m_standings.clockIncumbent(*result);
        }
        return result;
    };
    std::optional<RunResult> result = run();
    if (!result)
        return std::nullopt;
    std::optional<RunResult> confirmation;
    if (m_standings.challenges(*result))
        confirmation = run();
    if (confirmation && confirmation->status != TrialStatus::Ok)
        result = confirmation;
    if (result->status != TrialStatus::Ok)
        return Timing{.result = *std::move(result)};
    const Placing placing = m_standings.place(*result, confirmation ? &*confirmation : nullptr);
    return Timing{.result = *std::move(result), .placing = placing, .clocked = clocked};
}

Observation Run::store(const Proposal& proposal, const BuildResult& build, const Timing& timing) {
    const RunStart& start = m_outcome.start;
    const bool ok = timing.result.status == TrialStatus::Ok;
    TuningRecord record{.run = start.run,
                        .workload = start.workload,
                        .target = start.target,
                        .trace = decisionRecordsOf(proposal.trace),
                        .status = timing.result.status,
                        .message = timing.result.message,
                        .seconds = ok ? std::optional(timing.placing.seconds) : std::nullopt,
                        .samples = timing.result.samples,
                        .estimate = estimateSeconds(proposal.trace.result(), m_context.task.target),
                        .tolerance = toleranceOf(m_context.task),
                        .generatorVersion = generatorVersion,
                        .codeHash = build.codeHash,
                        .parent = proposal.parent,
                        .note = timing.note,
                        .elapsedSeconds = elapsedSeconds()};
    record.id = m_context.database.commitTuningRecord(record);
    Observation observation{record.id, proposal.parent, proposal.trace.entries()};
    m_latest = Contender{record.id,
                         {build.kernel, timing.placing.seconds},
                         timing.placing.score,
                         build.codeHash,
                         timing.clocked};
    if (ok) {
        observation.seconds = timing.placing.score;
        if (m_timedCode.try_emplace(build.codeHash, record.id, timing.placing.score).second) {
            m_context.database.commitMeasurement({start.workload, start.target, build.codeHash,
                                                  timing.placing.seconds, record.samples});
        }
        m_standings.admit(*m_latest);
    } else {
        m_latest.reset();
    }
    tally(record, timing.placing);
    return observation;
}

void Run::tally(const TuningRecord& record, const Placing& placing) {
    ++m_outcome.trials;
    if (record.status == TrialStatus::Ok) {
        m_outcome.firstTrialSeconds = m_outcome.firstTrialSeconds.value_or(record.elapsedSeconds);
    } else if (m_outcome.failed++ == 0) {
        m_firstFailure =
            fmt::format("trial {}, {}: {}", record.id, nameOf(record.status), record.message);
    }
    m_outcome.wrong += record.status == TrialStatus::WrongOutput ? 1 : 0;
    notify(m_context.events.trial, record);
    if (!placing.leads)
        return;
    m_bestAtTrial = m_outcome.trials;
    if (m_scoreAtGain == 0 || placing.score < m_scoreAtGain * realGain) {
        m_gainAtTrial = m_outcome.trials;
        m_scoreAtGain = placing.score;
    }
    m_outcome.curve.push_back({record.elapsedSeconds, placing.seconds});
    notify(m_context.events.newBest, record);
}

std::vector<Observation> Run::measure(const std::vector<Proposal>& proposals,
                                      const Interruption& interruption,
                                      const std::function<bool()>& wanted) {
    const auto builds =
        m_context.builder.build(m_context.task, schedulesOf(proposals), interruption);
    std::vector<Observation> observations;
    for (std::size_t index = 0; index < builds.size(); ++index) {
        if (interruption.isDue() || (wanted && !wanted()))
            break;
        const std::optional<BuildResult>& build = builds[index];
        if (const std::optional<Timing> timing = build ? time(*build, interruption) : std::nullopt)
            observations.push_back(store(proposals[index], *build, *timing));
    }
    return observations;
}

double Run::shortestRetiming() const {
    constexpr double callsEach = 3;
    double seconds = m_outsider ? m_outsider->timed.seconds : 0;
    for (const Contender& leader : m_standings.leaders())
        seconds += leader.timed.seconds;
    return callsEach * seconds;
}

void Run::retime(double budgetSeconds, bool withLatest) {
    std::vector<Contender> field = m_standings.finalists();
    if (field.empty())
        return;
    notify(m_context.events.retiming);
    const std::size_t eligible = field.size();
    for (const auto& guest : {m_outsider, withLatest ? m_latest : std::nullopt}) {
        if (guest && std::ranges::count(field, guest->trial, &Contender::trial) == 0)
            field.push_back(*guest);
    }
    std::vector<TimedKernel> kernels;
    kernels.reserve(field.size());
    for (const Contender& contender : field)
        kernels.push_back(contender.timed);
    const std::vector<RetimedTrial> figures = figuresOf(
        field, m_context.runner.retime(m_context.task, kernels, budgetSeconds, {}).value());
    m_context.database.commitRetiming(figures);
    m_winner = std::ranges::min(std::span(figures).first(eligible), {}, [](const auto& leader) {
                   return std::pair(leader.figure.seconds, leader.trial);
               }).trial;
}

RunOutcome Run::finish(RunState state, const std::string& reason, std::optional<RecordId> trial) {
    m_outcome.state = state;
    m_outcome.reason = reason;
    m_outcome.wallSeconds = elapsedSeconds();
    m_context.database.finishRun(m_outcome.start.run, state, reason, m_outcome.wallSeconds);
    if (const std::optional<RecordId> result = trial ? trial : m_winner)
        m_outcome.result = m_context.database.tuningRecord(*result);
    return m_outcome;
}

} // namespace hone
