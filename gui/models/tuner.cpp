#include "gui/models/tuner.h"

#include "gui/models/text.h"

namespace hone::gui {

Session makeSession(const std::filesystem::path& database, const WorkerOptions& workers) {
    return Session(database, makeWorkerBuilder(workers), makeWorkerRunner(workers));
}

Tuner::Tuner(WorkerOptions workers) : m_workers(std::move(workers)) {
    connect(&m_search, &Background::failed, this, [this](const QString& message) {
        emit failed(message);
        enter(Phase::Idle);
    });
}

Tuner::~Tuner() {
    m_stop.request_stop();
}

void Tuner::start(const std::filesystem::path& database, const TuneRequest& request) {
    Q_ASSERT(m_phase == Phase::Idle);
    m_stop = {};
    m_secondsBudget.reset();
    m_trialBudget = request.options.trials;
    m_trials = 0;
    m_clock.start();
    m_search.run(
        [this, database, request, stop = m_stop.get_token()] {
            return makeSession(database, m_workers)
                .tune(request.workload, request.target, request.options, events(), stop);
        },
        [this](const RunOutcome& outcome) {
            if (outcome.state == RunState::Failed)
                emit failed(qt(outcome.reason));
            enter(Phase::Idle);
        });
    enter(Phase::Preparing);
}

RunEvents Tuner::events() {
    const auto post = [this](auto news) {
        QMetaObject::invokeMethod(this, news, Qt::QueuedConnection);
    };
    RunEvents events;
    events.started = [this, post](const RunStart& start) {
        post([this, start] {
            m_secondsBudget = start.budgetSeconds;
            emit runBegan(start.run);
            enter(Phase::Searching);
        });
    };
    events.trial = [this](const TuningRecord&) { ++m_trials; };
    events.retiming = [this, post] { post([this] { enter(Phase::Retiming); }); };
    return events;
}

void Tuner::stop() {
    if (m_phase == Phase::Idle)
        return;
    m_stop.request_stop();
    enter(Phase::Stopping);
}

void Tuner::enter(Phase phase) {
    if (m_phase == Phase::Stopping && phase != Phase::Idle)
        return;
    m_phase = phase;
    emit phaseChanged();
}

double Tuner::progress() const {
    const double seconds = 1e-3 * static_cast<double>(m_clock.elapsed());
    const double ofTime = m_secondsBudget ? seconds / *m_secondsBudget : 0;
    const double ofTrials =
        m_trialBudget ? static_cast<double>(m_trials) / static_cast<double>(*m_trialBudget) : 0;
    return std::min(1.0, std::max(ofTime, ofTrials));
}

} // namespace hone::gui
