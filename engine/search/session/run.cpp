#include "engine/search/session/run.h"

#include "engine/search/model/cost_model.h"
#include "engine/space/estimate.h"
#include "engine/timing/statistics.h"

#include <fmt/core.h>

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
      m_pins(m_context.database, m_context.pins, start.run), m_outcome{.start = start},
      m_leaders(m_context.database.evidence(start.workload, start.target)),
      m_data(dataOf(m_context.task)) {
    m_outcome.start.pins = m_context.pins;
    for (const TuningRecord& record : m_context.database.trialsOfRun(start.run, 0))
        tally(record);
    m_gainAtTrial = m_bestAtTrial = m_outcome.trials;
}

void Run::setPins(Pins pins) {
    m_context.pins = std::move(pins);
    m_pins = PinCheck(m_context.database, m_context.pins, m_outcome.start.run);
    bindPins(m_context.database, m_outcome.start.run, m_context.pins);
}

std::optional<double> Run::bestScore() const {
    const std::optional<double> seconds = bestSeconds();
    return seconds ? std::optional(m_leaders.scoreOf(*seconds)) : std::nullopt;
}

std::optional<double> Run::bestSeconds() const {
    const Contender* incumbent = m_leaders.incumbent();
    return incumbent ? std::optional(incumbent->time.seconds) : std::nullopt;
}

double Run::secondsOf(const TimeOfKernel& kernel) const {
    return m_leaders.fit().timeOf(kernel.kernel).value_or(kernel.time).seconds;
}

std::optional<double> Run::noise() const {
    if (m_deviations.empty())
        return std::nullopt;
    return median({m_deviations.begin(), m_deviations.end()});
}

void Run::noteNoise(const RunResult& result) {
    const std::vector<double>& samples = result.incumbentSamples;
    if (samples.size() < 4)
        return;
    const double middle = median(samples);
    for (const double sample : samples)
        m_deviations.push_back(std::abs(sample / middle - 1));
    while (m_deviations.size() > noiseSamples)
        m_deviations.pop_front();
}

/// The model learns scores, and a prediction is read beside the trial's seconds.
std::optional<double> Run::predict(const Proposal& proposal) const {
    if (!m_context.model || !m_leaders.incumbent())
        return std::nullopt;
    const std::optional<double> score = m_context.model->predict(proposal.trace.result());
    return score ? std::optional(*score / m_leaders.scoreOf(1.0)) : std::nullopt;
}

TuningRecord Run::recordOf(const Proposal& proposal, const BuildResult& build,
                           const RunResult& result) const {
    const RunStart& start = m_outcome.start;
    // The user may have deleted the parent's run meanwhile.
    const bool hasParent = proposal.parent && (m_unstored.contains(*proposal.parent) ||
                                               m_context.database.tuningRecord(*proposal.parent));
    return {.run = start.run,
            .workload = start.workload,
            .target = start.target,
            .trace = decisionRecordsOf(proposal.trace),
            .status = result.status,
            .message = result.message,
            .samples = result.samples,
            .estimate = estimateSeconds(proposal.trace.result(), m_context.task.target),
            .tolerance = toleranceOf(m_context.task),
            .generatorVersion = generatorVersion,
            .codeHash = build.codeHash,
            .parent = hasParent ? proposal.parent : std::nullopt,
            .elapsedSeconds = m_context.clock.seconds(),
            .uid = newUid(),
            .data = m_data};
}

void Run::keep(TuningRecord& record, std::span<const Sitting> sittings) {
    // One commit, since over a network each waits for the disk.
    m_context.database.atomically([&] {
        for (const MeasureCallback& callback : m_context.callbacks)
            notify(callback.keepTrial, std::ref(m_context.database), std::ref(record));
        for (const Sitting& sitting : sittings)
            m_context.database.commitSitting({record.id, sitting});
    });
    if (record.id == 0) {
        record.id = -1 - std::ssize(m_unstored);
        m_unstored.emplace(record.id, record);
    }
    record.fitted = trialNamed(record.id).value_or(record).fitted;
}

void Run::keepSittings(RecordId trial, std::span<const Sitting> sittings) {
    m_context.database.atomically([&] {
        for (const Sitting& sitting : sittings) {
            if (m_context.database.commitSitting({trial, sitting}))
                m_revised.insert(trial);
        }
    });
}

std::optional<TuningRecord> Run::trialNamed(RecordId id) {
    if (id > 0)
        return m_context.database.tuningRecord(id);
    TuningRecord record = m_unstored.at(id);
    record.fitted = m_leaders.fit().timeOf(kernelOf(record));
    return record;
}

void Run::tally(const TuningRecord& record) {
    ++m_outcome.trials;
    if (const std::optional<MeasuredTime> time = timeOf(record)) {
        m_outcome.firstTrialSeconds = m_outcome.firstTrialSeconds.value_or(record.elapsedSeconds);
        m_points.push_back({record.elapsedSeconds, {kernelOf(record), *time}});
    } else if (m_outcome.failed++ == 0) {
        m_firstFailure =
            fmt::format("trial {}, {}: {}", record.id, nameOf(record.status), record.message);
    }
    m_outcome.wrong += record.status == TrialStatus::WrongOutput ? 1 : 0;
}

void Run::noteNewBest(const TuningRecord& record) {
    m_bestAtTrial = m_outcome.trials;
    if (const double score = bestScore().value();
        m_scoreAtGain == 0 || score < m_scoreAtGain * realGain) {
        m_gainAtTrial = m_outcome.trials;
        m_scoreAtGain = score;
    }
    notify(m_context.events.newBest, record);
}

RunOutcome Run::finish(RunState state, const std::string& reason, std::optional<RecordId> trial) {
    m_outcome.state = state;
    m_outcome.reason = reason;
    m_outcome.wallSeconds = m_context.clock.seconds();
    const bool concludes = state == RunState::Finished || state == RunState::Stopped;
    const std::optional<TuningRecord> best = concludes ? winner() : std::nullopt;
    std::optional<RunResultRecord> result;
    if (best && best->id > 0)
        result = {best->uid, timeOf(*best).value()};
    m_context.database.finishRun(m_outcome.start.run, state, reason, m_outcome.wallSeconds, result);
    m_outcome.result = trial ? trialNamed(*trial) : best;
    double lowest = m_earlierBest ? secondsOf(*m_earlierBest) : HUGE_VAL;
    for (const auto& [elapsed, kernel] : m_points) {
        if (secondsOf(kernel) < lowest)
            m_outcome.curve.push_back({elapsed, lowest = secondsOf(kernel)});
    }
    return m_outcome;
}

} // namespace hone
