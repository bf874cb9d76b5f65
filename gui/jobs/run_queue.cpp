#include "gui/jobs/run_queue.h"

#include "engine/library/network_inputs.h"
#include "engine/library/stored_network.h"
#include "engine/measure/worker_pool.h"
#include "engine/search/session.h"
#include "engine/support/system_limits.h"
#include "gui/state/run_request.h"
#include "gui/state/saved_workers.h"
#include "gui/state/workbench.h"
#include "gui/text.h"

namespace hone::gui {
namespace {

double extraSeconds(double budget) {
    return std::max(5.0, std::round(budget / 2));
}

Int extraTrials(Int budget) {
    return std::max<Int>(10, budget / 2);
}

/// Gives a resumed job half as much again as it has or has spent, whichever is more.
void lengthen(TuneJob& job) {
    TuneOptions& options = job.options;
    const TuneJob::Resumption& spent = job.resumes.value();
    options.earlyStop.reset();
    if (options.seconds || !options.trials) {
        const double seconds = std::max(options.seconds.value_or(0), std::ceil(spent.seconds));
        options.seconds = seconds + extraSeconds(seconds);
    }
    if (options.trials) {
        const Int trials = std::max(*options.trials, spent.trials);
        options.trials = trials + extraTrials(trials);
    }
}

/// Throws Error if a run of the resumed job had data that the window has not read.
void giveDataAgain(TuneJob& job, Database& database, const KnownData& known) {
    for (std::size_t index = 0; index < job.tasks.size(); ++index) {
        const RecordId run = job.resumes.value().runs[index];
        RunOptions options = runOptionsOf(database.run(run));
        if (options.inputs.empty())
            continue;
        const DataSets own = known.named({options.inputs});
        if (own.empty())
            throw Error("this run needs its input files again",
                        "hone tune --resume " + std::to_string(run) + " --input NAME=FILE.npy");
        options.heldInputs.erase(options.inputs);
        job.tasks[index].inputs = own.front();
        job.tasks[index].furtherInputs = known.named(options.heldInputs);
    }
}

RunQueue::Phase phaseFor(RunPhase phase) {
    return phase == RunPhase::Searching ? RunQueue::Phase::Searching
           : phase == RunPhase::Paused  ? RunQueue::Phase::Paused
                                        : RunQueue::Phase::Retiming;
}

} // namespace

RunQueue::RunQueue(Workbench& workbench, const WorkerOptions& workers, Background& bench)
    : m_workbench(workbench), m_workers(workers), m_bench(bench) {}

RunQueue::Entry RunQueue::entryFor(const RunRequest& request) {
    const auto job = [this, request, database = m_workbench.path()](const WorkerOptions& workers) {
        const Target target =
            request.spec ? workers.pool->targetFor(*request.spec) : request.target;
        TuneJob asked = request.network ? networkJob(*request.network, target, request.options)
                                        : TuneJob{{{request.workload}}, target, request.options};
        giveInputs(asked.tasks, request.inputs);
        if (request.dataOf != 0)
            asked.tasks.front().setData(
                m_data.heldBy(*openDatabase(database, IfMissing::ReadEmpty), request.dataOf));
        for (const WeightedWorkload& task : asked.tasks)
            m_data.remember(task.data());
        return asked;
    };
    return {.workload = qt(request.network ? request.network->name : describe(request.workload)),
            .target = !request.spec ? qt(describe(request.target))
                      : request.spec->threads == 0
                          ? "the workers"
                          : "the workers, " + countText(request.spec->threads, "thread"),
            .plan = qt(request.options.policy) + ", " + budgetText(request.options),
            .job = job,
            .workers = request.workers,
            .options = request.options};
}

void RunQueue::add(const RunRequest& request) {
    addStudy({&request, 1});
}

void RunQueue::addStudy(std::span<const RunRequest> requests) {
    std::vector<Entry> entries;
    for (const RunRequest& request : requests) {
        Entry& entry = entries.emplace_back(entryFor(request));
        entry.place = countOf(entries);
        entry.count = countOf(requests);
        if (entry.count > 1)
            entry.plan += QString(", run %1 of %2").arg(entry.place).arg(entry.count);
    }
    push(std::move(entries));
}

void RunQueue::resume(bool longer) {
    const RunDetails* details = m_workbench.run();
    if (!details || holds(details->run.id))
        return;
    const NetworkSearch* network = m_workbench.network();
    Entry entry{.workload = qt(network ? network->name : describe(details->workload)),
                .target = qt(details->target.description),
                .plan = titleOf(details->run) + (longer ? ", extended" : ", resumed"),
                .job =
                    [this, database = m_workbench.path(), run = details->run.id,
                     longer](const WorkerOptions&) {
                        const auto stored = openDatabase(database, IfMissing::Refuse);
                        TuneJob job = resumedJob(*stored, run);
                        if (longer)
                            lengthen(job);
                        giveDataAgain(job, *stored, m_data);
                        return job;
                    },
                .resumes = details->run.id,
                .workers = workersFor(details->machine.value_or(Target{}))};
    push({std::move(entry)});
}

void RunQueue::push(std::vector<Entry> entries) {
    const int study = m_entries.empty() ? 0 : m_entries.back().study + 1;
    for (Entry& entry : entries)
        m_entries.emplace_back(std::move(entry)).study = study;
    if (m_phase == Phase::Idle) {
        m_watchedRun = 0;
        startNext();
    } else {
        m_workbench.inform("Queued " + (entries.size() > 1 ? countText(countOf(entries), "run")
                                                           : m_entries.back().workload));
        emit changed();
    }
}

void RunQueue::remove(int place) {
    if (place >= 0 && place + 1 < countOf(m_entries)) {
        m_entries.erase(m_entries.begin() + place + 1);
        emit changed();
    }
}

void RunQueue::startNext() {
    m_tasks.clear();
    if (m_entries.empty()) {
        enter(Phase::Idle);
        return;
    }
    m_control = {};
    {
        const std::scoped_lock lock(m_mutex);
        m_progress = {};
        m_latestTrial.reset();
    }
    const auto search = [this, entry = m_entries.front(), database = m_workbench.path(),
                         control = m_control]() -> JobOutcome {
        try {
            const WorkerOptions workers = withWorkers(m_workers, entry.workers, control.token());
            const TuneJob job = entry.job(workers);
            if (workers.pool && workers.pool->has(job.target))
                workers.pool->keepOnly(job.target);
            const CoreLimit limit(workers.pool ? 0 : hostThreadsOf(job.target));
            return makeSession(database, workers).tune(job, events(), control);
        } catch (const std::exception& failure) {
            return {.state = RunState::Failed, .reason = failure.what()};
        }
    };
    m_bench.run(search, [this](const JobOutcome& outcome) { ended(outcome); });
    m_phase = Phase::Idle;
    enter(Phase::Preparing);
}

RunEvents RunQueue::events() {
    const auto post = [this](std::function<void()> news) {
        QMetaObject::invokeMethod(this, std::move(news), Qt::QueuedConnection);
    };
    RunEvents events;
    events.started = [this, post](const RunStart& start) { post([this, start] { began(start); }); };
    events.trial = [this](const TuningRecord& trial) {
        const std::scoped_lock lock(m_mutex);
        m_latestTrial = trial;
    };
    events.newBest = [this, post](const TuningRecord& trial) {
        const QString time = timeText(reportedSeconds(trial).value_or(0));
        post([this, id = trial.id, time] {
            emit noted(QString("New best: trial %1, %2").arg(id).arg(time));
        });
    };
    events.progress = [this, post](const RunProgress& now) {
        const std::scoped_lock lock(m_mutex);
        const RunProgress before = std::exchange(m_progress, now);
        if (now.phase != before.phase || now.budgetSeconds != before.budgetSeconds ||
            now.budgetTrials != before.budgetTrials)
            post([this, phase = phaseFor(now.phase)] { enter(phase); });
    };
    events.warning = [this, post](const std::string& message) {
        post([this, message] { m_workbench.warn(qt(message)); });
    };
    events.pinned = [this, post](RecordId run, const Pins& pins) {
        post([this, run, pins] {
            if (const auto task = std::ranges::find(m_tasks, run, &RunStart::run);
                task != m_tasks.end())
                emit pinned(*task, pins);
        });
    };
    return events;
}

void RunQueue::began(const RunStart& start) {
    m_tasks.push_back(start);
    emit noted(QString("Run %1 began: %2 on %3; %4 known already")
                   .arg(QString::number(start.run), m_entries.front().workload,
                        m_entries.front().target, trialCountText(start.preloaded)));
    const RunDetails* shown = m_workbench.run();
    const bool watching = m_watchedRun == 0 || (shown && shown->run.id == m_watchedRun &&
                                                m_workbench.selectedTrial() == 0);
    if (m_tasks.size() == 1) {
        m_watchedRun = start.run;
        if (watching && m_entries.front().resumes == 0)
            m_workbench.showRun(start.run);
    }
    m_workbench.refresh();
    emit pinned(start, start.pins);
    enter(m_phase == Phase::Preparing ? Phase::Searching : m_phase);
}

void RunQueue::ended(const JobOutcome& outcome) {
    const QString workload = m_entries.front().workload;
    m_entries.pop_front();
    if (outcome.state == RunState::Failed)
        m_workbench.warn(workload + ": " + qt(outcome.reason));
    else
        m_workbench.inform(workload + qt(' ' + nameOf(outcome.state) + ": " + outcome.reason));
    m_workbench.refresh();
    startNext();
}

void RunQueue::enter(Phase phase) {
    if (m_phase != Phase::Stopping || phase == Phase::Idle)
        m_phase = phase;
    emit changed();
}

void RunQueue::pause() {
    if (isSteerable())
        m_control.pause();
}

void RunQueue::proceed() {
    m_control.proceed();
}

void RunQueue::extend() {
    const RunProgress now = progress();
    const double seconds = now.budgetSeconds ? extraSeconds(*now.budgetSeconds) : 0;
    const Int trials = now.budgetTrials ? extraTrials(*now.budgetTrials) : 0;
    if (!isSteerable() || !m_control.extend(seconds, trials))
        return;
    TuneOptions extra;
    if (seconds > 0)
        extra.seconds = seconds;
    if (trials > 0)
        extra.trials = trials;
    m_workbench.inform("Extended by " + budgetText(extra));
}

std::size_t RunQueue::leftOfStudy() const {
    return std::ranges::count_if(
        m_entries, [this](const Entry& entry) { return entry.study == m_entries.front().study; });
}

QString RunQueue::studyProgress() const {
    if (m_entries.empty() || m_entries.front().count == 1)
        return {};
    const Entry& live = m_entries.front();
    return QString("Run %1 of %2: %3 · %4 left")
        .arg(QString::number(live.place), QString::number(live.count), live.workload,
             studyTimeText(leftOfStudy(), live.options, progress()));
}

void RunQueue::stop() {
    if (!m_entries.empty())
        m_entries.erase(m_entries.begin() + 1,
                        m_entries.begin() + static_cast<std::ptrdiff_t>(leftOfStudy()));
    skip();
}

void RunQueue::skip() {
    if (m_phase == Phase::Idle)
        return;
    m_control.stop();
    enter(Phase::Stopping);
}

void RunQueue::stopAll() {
    m_entries.resize(std::min<std::size_t>(m_entries.size(), 1));
    stop();
}

RecordId RunQueue::liveRunOf(RecordId workload, RecordId target) const {
    const auto task = std::ranges::find_if(m_tasks, [&](const RunStart& start) {
        return start.workload == workload && start.target == target;
    });
    return task == m_tasks.end() ? 0 : task->run;
}

bool RunQueue::isLive(RecordId run) const {
    return std::ranges::count(m_tasks, run, &RunStart::run) > 0;
}

bool RunQueue::holds(RecordId run) const {
    return isLive(run) || std::ranges::count(m_entries, run, &Entry::resumes) > 0;
}

RunProgress RunQueue::progress() const {
    const std::scoped_lock lock(m_mutex);
    return m_progress;
}

std::optional<TuningRecord> RunQueue::latestTrial() const {
    const std::scoped_lock lock(m_mutex);
    return m_latestTrial;
}

} // namespace hone::gui
