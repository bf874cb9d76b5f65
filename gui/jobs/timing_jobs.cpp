#include "gui/jobs/timing_jobs.h"

#include "engine/search/session.h"
#include "engine/support/error.h"
#include "gui/state/brushed_region.h"
#include "gui/state/run_request.h"
#include "gui/state/saved_workers.h"
#include "gui/state/workbench.h"
#include "gui/text.h"

namespace hone::gui {
namespace {

constexpr double searchHereSeconds = 10;

bool hasDecisionsOf(const TuningRecord& trial, const Trace& trace) {
    return std::ranges::equal(
        trial.trace, trace.entries(), [](const DecisionRecord& stored, const Trace::Entry& entry) {
            return stored.knob == entry.knob->name && stored.decision == entry.decision;
        });
}

} // namespace

TimingJobs::Task TimingJobs::currentTask() const {
    const RunDetails* shown = m_workbench.run();
    return shown ? Task(shown->workload.id, shown->target.id) : Task();
}

void TimingJobs::startNext() {
    // A search takes errands only once it has begun, and may be long.
    if (m_firstIsUnderWay || m_experiments.empty() || m_queue.phase() == RunQueue::Phase::Preparing)
        return;
    m_firstIsUnderWay = true;
    m_stop = {};
    const auto errand = [this, job = m_experiments.front().job,
                         token = m_stop.get_token()](Session& session) {
        Answer answer;
        QString failure;
        try {
            answer = job(session, token);
        } catch (const std::exception& thrown) {
            failure = QString::fromUtf8(thrown.what());
        }
        const auto deliver = [this, answer, failure] {
            const Experiment done = std::move(m_experiments.front());
            m_experiments.pop_front();
            m_firstIsUnderWay = false;
            m_workbench.refresh();
            if (!answer)
                fail(done, failure);
            else if (done.receiver)
                answer();
            startNext();
            emit activityChanged();
        };
        QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
    };
    const RunDetails* shown = m_workbench.run();
    const std::vector<std::string> commands =
        shown && shown->machine ? workersFor(*shown->machine) : std::vector<std::string>();
    // The live search's own Session serves, unless only one of the two needs workers.
    if (m_queue.isSteerable() &&
        (!shown || m_queue.isLive(shown->run.id) ||
         commands.empty() == m_queue.entries().front().workers.empty()) &&
        m_queue.control().interject(errand))
        return;
    const auto chosen = std::make_shared<WorkerOptions>(m_workers);
    try {
        *chosen = withWorkers(m_workers, commands, m_stop.get_token());
    } catch (const Error& malformed) {
        m_workbench.warn(malformed.what());
    }
    const auto inOwnSession = [errand, database = m_workbench.path(), chosen] {
        // The workers must end on this thread, since that can take seconds.
        Session session = makeSession(database, std::exchange(*chosen, {}));
        errand(session);
        return true;
    };
    if (!m_queue.isSteerable() ||
        !m_queue.control().interject([inOwnSession](Session&) { inOwnSession(); }))
        m_bench.run(inOwnSession, [](bool) {});
}

void TimingJobs::makeWay(Purpose least) {
    std::vector<Experiment> dropped;
    for (int place = countOf(m_experiments) - 1; place >= 0; --place) {
        if (m_experiments[place].purpose < least)
            continue;
        dropped.push_back(m_experiments[place]);
        if (place == 0 && m_firstIsUnderWay) {
            m_experiments.front().receiver.clear();
            m_stop.request_stop();
        } else {
            m_experiments.erase(m_experiments.begin() + place);
        }
    }
    for (const Experiment& each : dropped)
        fail(each, {});
    emit activityChanged();
}

void TimingJobs::fail(const Experiment& experiment, const QString& message) {
    if (!experiment.failed)
        m_workbench.warn(message);
    else if (experiment.receiver)
        experiment.failed(message);
}

void TimingJobs::setPins(const Pins& wanted) {
    const Task task = currentTask();
    m_pins[task] = wanted;
    if (const RecordId run = m_queue.liveRunOf(task.first, task.second))
        m_queue.control().setPins(wanted, run);
    else if (const RunDetails* shown = m_workbench.run())
        m_workbench.write(
            [id = shown->run.id, wanted](Database& database) { bindPins(database, id, wanted); });
    emit restrictionsChanged();
}

TimingJobs::TimingJobs(Workbench& workbench, const WorkerOptions& workers)
    : m_workbench(workbench), m_workers(workers), m_queue(workbench, m_workers, m_bench) {
    m_workers.warn = [this](const std::string& message) {
        QMetaObject::invokeMethod(
            this, [this, message] { m_workbench.warn(qt(message)); }, Qt::QueuedConnection);
    };
    connect(&queue(), &RunQueue::changed, this, [this] {
        if (m_queue.phase() == RunQueue::Phase::Preparing)
            makeWay(Purpose::Unasked);
        startNext();
        emit activityChanged();
    });
    connect(&queue(), &RunQueue::pinned, this, [this](const RunStart& task, const Pins& pins) {
        m_pins[{task.workload, task.target}] = pins;
        m_workbench.refresh();
        emit restrictionsChanged();
    });
    const auto follow = [this] {
        const RunDetails* shown = m_workbench.run();
        const Pins stored = shown ? shown->best.conditions.pins : Pins();
        if (stored == restrictions())
            m_pins.erase(currentTask());
        if (std::exchange(m_storedPins, stored) != stored)
            emit restrictionsChanged();
    };
    connect(&workbench, &Workbench::runChanged, this, follow);
    connect(&workbench, &Workbench::runUpdated, this, follow);
    connect(&workbench, &Workbench::runChanged, this, &TimingJobs::restrictionsChanged);
    connect(this, &TimingJobs::restrictionsChanged, this, follow);
    connect(&workbench, &Workbench::databaseChanged, this, [this] {
        m_pins.clear();
        makeWay(Purpose::Reading);
    });
}

TimingJobs::~TimingJobs() {
    m_stop.request_stop();
    m_queue.control().stop();
}

void TimingJobs::enqueue(Experiment experiment) {
    m_experiments.push_back(std::move(experiment));
    startNext();
    emit activityChanged();
}

void TimingJobs::measure(const Trial& edited, QObject* receiver,
                         std::function<void(const TuningRecord&)> done, Failed failed) {
    // A search answers requests in order, so the errand below finds the injected trial done.
    const RecordId live = queue().liveRunOf(edited.record.workload, edited.record.target);
    const bool injected = live != 0 && m_experiments.empty() &&
                          queue().control().inject(edited.trace, edited.record.id, live);
    const auto work = [searches = &queue(), edited, injected](Session& session,
                                                              const std::stop_token& stop) {
        if (const auto latest = searches->latestTrial();
            injected && latest && hasDecisionsOf(*latest, edited.trace))
            return *latest;
        const RunOutcome outcome = session.measure(
            edited.workload, edited.target, edited.trace, {}, {}, stop, edited.record.id,
            searches->data().forTrial(session.database(), edited.record.id));
        if (!outcome.result)
            throw Error(outcome.reason);
        return *outcome.result;
    };
    experiment("Timing the edited schedule", receiver, work, std::move(done), std::move(failed));
}

QString TimingJobs::experimentTitle() const {
    return m_experiments.empty() ? QString() : m_experiments.front().title;
}

void TimingJobs::stopExperiments() {
    m_stop.request_stop();
    const std::size_t kept = m_firstIsUnderWay ? 1 : 0;
    while (m_experiments.size() > kept) {
        const Experiment dropped = std::move(m_experiments.back());
        m_experiments.pop_back();
        fail(dropped, dropped.title + " was stopped before it began.");
    }
    emit activityChanged();
}

bool TimingJobs::isBusy() const {
    return !m_experiments.empty() || m_queue.phase() != RunQueue::Phase::Idle;
}

bool TimingJobs::isWriting() const {
    return m_queue.phase() != RunQueue::Phase::Idle ||
           std::ranges::count(m_experiments, Purpose::Writing, &Experiment::purpose) > 0;
}

void TimingJobs::restrict(const std::string& knob, const Decisions& decisions) {
    Pins pins = restrictions();
    if (decisions.empty())
        pins.erase(knob);
    else
        pins[knob] = decisions;
    setPins(pins);
}

std::map<std::string, TimingJobs::Decisions> TimingJobs::restrictions() const {
    const auto found = m_pins.find(currentTask());
    if (found != m_pins.end())
        return found->second;
    const RunDetails* shown = m_workbench.run();
    return shown ? shown->best.conditions.pins : Pins();
}

void TimingJobs::searchHere() {
    const RunDetails* shown = m_workbench.run();
    if (!shown)
        return;
    if (!shown->machine || !mayRun(*shown->machine)) {
        m_workbench.warn(
            "This run was made on another machine, so its search needs a worker there.");
        return;
    }
    Pins pins = restrictions();
    for (const auto& [knob, decisions] : brushedRegion(m_workbench)) {
        if (decisions.empty()) {
            m_workbench.warn("The filter leaves " + qt(knob) + " no decision to search.");
            return;
        }
        pins[knob] = decisions;
    }
    setPins(pins);
    if (m_queue.isSteerable() && m_queue.liveRunOf(shown->workload.id, shown->target.id) != 0) {
        m_workbench.inform("The live search now keeps to the chosen decisions");
        return;
    }
    try {
        m_queue.add({.workload = workloadOf(shown->workload),
                     .target = *shown->machine,
                     .options = {.seconds = searchHereSeconds, .pins = pins},
                     .workers = workersFor(*shown->machine),
                     .dataOf = shown->workload.id});
    } catch (const Error& failure) {
        m_workbench.warn(failure.what());
    }
}

} // namespace hone::gui
