#include "engine/search/session/run.h"

#include "engine/measure/timing.h"
#include "engine/search/model/cost_model.h"
#include "engine/space/estimate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

/// A new best that is faster than this ratio ends a plateau.
constexpr double realGain = 0.99;
constexpr std::size_t noiseSamples = 300;

} // namespace

Run::Run(Context context, const RunStart& start)
    : m_context(std::move(context)),
      m_history(m_context.database, m_context.task, start.workload, start.target),
      m_pins(m_context.database, m_context.pins, start.run), m_outcome{.start = start} {
    m_outcome.start.pins = m_context.pins;
    if (m_context.database.trialsOfRun(start.run, 0).empty())
        return;
    double lead = HUGE_VAL;
    for (const TuningRecord& record :
         m_context.database.trialsOfTask(start.workload, start.target)) {
        const bool own = record.run == start.run;
        const bool rivals = own || (m_outcome.trials == 0 && m_pins.keptBy(record));
        const bool leads = rivals && record.seconds && *record.seconds < lead;
        lead = leads ? *record.seconds : lead;
        if (own)
            tally(record, leads);
    }
    m_gainAtTrial = m_bestAtTrial = m_outcome.trials;
}

void Run::setPins(Pins pins) {
    m_context.pins = std::move(pins);
    m_pins = PinCheck(m_context.database, m_context.pins, m_outcome.start.run);
    bindPins(m_context.database, m_outcome.start.run, m_context.pins);
}

std::optional<double> Run::bestScore() const {
    const Contender* incumbent = m_standings.incumbent();
    return incumbent ? std::optional(incumbent->score) : std::nullopt;
}

std::optional<double> Run::bestSeconds() const {
    const Contender* incumbent = m_standings.incumbent();
    return incumbent ? std::optional(incumbent->timed.seconds) : std::nullopt;
}

std::optional<double> Run::noise() const {
    if (m_deviations.empty())
        return std::nullopt;
    return quantile({m_deviations.begin(), m_deviations.end()}, 0.5);
}

void Run::noteNoise(const RunResult& result) {
    const std::vector<double>& samples = result.incumbentSamples;
    if (samples.size() < 4)
        return;
    const double middle = quantile(samples, 0.5);
    for (const double sample : samples)
        m_deviations.push_back(std::abs(sample / middle - 1));
    while (m_deviations.size() > noiseSamples)
        m_deviations.pop_front();
}

/// The model learns scores, and a prediction is read beside the trial's seconds.
std::optional<double> Run::predict(const Proposal& proposal) const {
    if (!m_context.model || !m_standings.incumbent())
        return std::nullopt;
    const std::optional<double> score = m_context.model->predict(proposal.trace.result());
    const Placing scale = m_standings.behindBy(1);
    return score ? std::optional(*score * scale.seconds / scale.score) : std::nullopt;
}

TuningRecord Run::recordOf(const Proposal& proposal, const BuildResult& build,
                           const Timing& timing) const {
    const RunStart& start = m_outcome.start;
    const bool ok = timing.result.status == TrialStatus::Ok;
    // The user may have deleted the parent's run meanwhile.
    const bool hasParent = proposal.parent && (m_unstored.contains(*proposal.parent) ||
                                               m_context.database.tuningRecord(*proposal.parent));
    return {.run = start.run,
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
            .parent = hasParent ? proposal.parent : std::nullopt,
            .note = timing.note,
            .elapsedSeconds = m_context.clock.seconds(),
            .uid = newUid()};
}

void Run::keep(TuningRecord& record) {
    m_context.keepTrial(m_context.database, record);
    if (record.id == 0) {
        record.id = -1 - std::ssize(m_unstored);
        m_unstored.emplace(record.id, record);
    }
    m_met.insert(record.id);
}

void Run::place(const TuningRecord& record, const BuildResult& build, const Timing& timing) {
    m_latest.reset();
    if (record.status != TrialStatus::Ok)
        return;
    const Placing& placing = timing.placing;
    m_latest = Contender{
        record.id, {build.kernel, placing.seconds}, placing.score, build.codeHash, timing.clocked};
    // Until the re-timing, only this tells a new best from a time taken on a calmer day.
    if (placing.leads && record.id > 0) {
        changeRunOptions(m_context.database, record.run, [&](RunOptions& options) {
            options.leader = {record.uid, unixMicroseconds()};
        });
    }
    m_standings.admit(*m_latest);
    if (m_timedCode.try_emplace(build.codeHash, record.id, placing.score).second && record.id > 0) {
        m_context.database.commitMeasurement(
            {record.workload, record.target, build.codeHash, placing.seconds, record.samples});
    }
    if (placing.leads && (m_scoreAtGain == 0 || placing.score < m_scoreAtGain * realGain)) {
        m_gainAtTrial = m_outcome.trials + 1;
        m_scoreAtGain = placing.score;
    }
}

void Run::tally(const TuningRecord& record, bool leads) {
    ++m_outcome.trials;
    if (record.status == TrialStatus::Ok) {
        m_outcome.firstTrialSeconds = m_outcome.firstTrialSeconds.value_or(record.elapsedSeconds);
    } else if (m_outcome.failed++ == 0) {
        m_firstFailure =
            fmt::format("trial {}, {}: {}", record.id, nameOf(record.status), record.message);
    }
    m_outcome.wrong += record.status == TrialStatus::WrongOutput ? 1 : 0;
    if (leads) {
        m_bestAtTrial = m_outcome.trials;
        m_outcome.curve.push_back({record.elapsedSeconds, record.seconds.value()});
    }
}

RunOutcome Run::finish(RunState state, const std::string& reason, std::optional<RecordId> trial) {
    m_outcome.state = state;
    m_outcome.reason = reason;
    m_outcome.wallSeconds = m_context.clock.seconds();
    m_context.database.finishRun(m_outcome.start.run, state, reason, m_outcome.wallSeconds);
    if (const std::optional<RecordId> result = trial ? trial : m_winner)
        m_outcome.result =
            *result < 0 ? m_unstored.at(*result) : m_context.database.tuningRecord(*result);
    return m_outcome;
}

} // namespace hone
