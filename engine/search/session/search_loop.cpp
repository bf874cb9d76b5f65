#include "engine/search/session/search_loop.h"

#include "engine/ir/structure.h"
#include "engine/ir/useful_work.h"
#include "engine/measure/timing.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace hone {
namespace {

/// With one task for each structure. Throws Error for bad input.
TuneJob checkedJob(TuneJob job) {
    checkOptions(job.options);
    if (job.tasks.empty())
        throw Error("there is no workload to tune");
    std::vector<WeightedWorkload> distinct;
    for (WeightedWorkload& task : job.tasks) {
        if (!std::isfinite(task.weight) || task.weight <= 0) {
            throw Error(fmt::format("the weight of {} must be above 0, not {}",
                                    describe(task.workload), task.weight));
        }
        const auto twin = std::ranges::find_if(distinct, [&](const WeightedWorkload& other) {
            return structurallyEqual(other.workload.program, task.workload.program);
        });
        if (twin == distinct.end())
            distinct.push_back(std::move(task));
        else
            twin->weight += task.weight;
    }
    job.tasks = std::move(distinct);
    if (job.resumes && job.resumes->runs.size() != job.tasks.size())
        throw Error("a resumed search cannot gain or lose tasks");
    return job;
}

void requireSameInputs(Database& database, const TuneJob& job) {
    for (std::size_t index = 0; index < job.tasks.size(); ++index) {
        const RecordId run = job.resumes->runs[index];
        if (const std::string own = runOptionsOf(database.run(run)).inputs;
            own != digestOf(job.tasks[index].inputs)) {
            throw Error(fmt::format("run {} checks its trials on other data", run),
                        own.empty() ? "resume it without inputs of your own, or tune anew"
                                    : "resume it with the input files that it had, or tune anew");
        }
    }
}

double roofSeconds(const Program& workload, const Roof& roof) {
    return std::max(flopCount(workload) / (1e9 * peakGigaflops(roof, workload)),
                    usefulBytes(workload) /
                        std::max(roof.l2BytesPerSecond, roof.memoryBytesPerSecond));
}

} // namespace

SearchLoop::SearchLoop(Session& session, const Measurer& measurer, TuneJob job, RunEvents events,
                       RunControl control)
    : m_session(session), m_measurer(measurer),
      m_clock(job.setUpSeconds + (job.resumes ? job.resumes->seconds : 0)),
      m_job(checkedJob(std::move(job))), m_events(std::move(events)), m_control(std::move(control)),
      m_budget(m_job.options, m_job.tasks.size(), m_clock, m_control.token()),
      m_scheduler(m_job.options.scheduler) {
    m_events.trial = [this, told = m_events.trial](const TuningRecord& record) {
        notify(told, record);
        notify(m_events.progress, progress());
    };
    if (m_job.resumes) {
        requireMachineOf(m_measurer, m_job.target,
                         fmt::format("run {}", m_job.resumes->runs.front()));
        requireSameInputs(*m_measurer.read(), m_job);
    }
    open();
}

SearchLoop::~SearchLoop() {
    m_control.close();
    for (TuningTask& task : m_tasks) {
        try {
            task.abandon(RunState::Interrupted, "left unfinished");
        } catch (const Error&) {
            // The run counts as interrupted all the same once this process has ended.
        }
    }
}

void SearchLoop::open() {
    const TuningTask::Shared shared{m_measurer, m_job, m_events, m_clock, m_budget, m_scheduler};
    const bool several = m_job.tasks.size() > 1;
    const Interruption interruption =
        m_job.resumes ? Interruption{m_control.token()} : m_budget.interruption();
    for (const WeightedWorkload& task : m_job.tasks) {
        try {
            if (!runUntil(interruption, [&] { m_tasks.emplace_back(shared, m_tasks.size()); }))
                return;
        } catch (const Error& error) {
            if (!several)
                throw;
            throw Error(fmt::format("{}: {}", describe(task.workload), error.cause()),
                        error.hint());
        }
    }
    // A lone task is refused before anything is stored. Several wait for their turns to be
    // prepared, so that the first trial comes soon, and one that is refused stops no other.
    const MeasureTask& first = m_tasks.front().measureTask();
    const std::optional<Roof> roof =
        several ? roofFor(m_measurer, first.workload, first.target, interruption)
                : prepareTask(m_measurer, first, interruption);
    if (!roof)
        return;
    m_database = openDatabase(m_measurer.database);
    const std::string group = several ? fmt::format("{:016x}", newUid()) : "";
    m_database->atomically([&] {
        for (TuningTask& task : m_tasks) {
            task.open(*m_database, *roof, group);
            m_scheduler.add(task.weighted().weight,
                            roofSeconds(task.measureTask().workload, *roof));
        }
    });
}

void SearchLoop::guarded(const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& failure) {
        const auto* error = dynamic_cast<const Error*>(&failure);
        for (TuningTask& task : m_tasks)
            task.abandon(RunState::Failed, error ? error->cause() : failure.what());
        answerTheRest();
        throw;
    }
}

void SearchLoop::contained(TuningTask& task, const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        if (m_tasks.size() == 1)
            throw;
        task.abandon(RunState::Failed, error.cause());
        notify(m_events.warning, fmt::format("{} is given up: {}",
                                             describe(task.weighted().workload), error.cause()));
    }
}

RunProgress SearchLoop::progress() {
    RunProgress progress{.phase = m_phase,
                         .seconds = m_clock.seconds(),
                         .budgetSeconds = m_budget.seconds(),
                         .budgetTrials = m_budget.options().trials,
                         .noise = m_tasks[m_current].run().noise()};
    for (TuningTask& task : m_tasks) {
        progress.trials += task.run().outcome().trials;
        progress.failed += task.run().outcome().failed;
    }
    return progress;
}

double SearchLoop::shortestEnd() {
    // A callback that hung once must not take that time from the search again.
    return std::min(m_callbackSeconds, 1.0) +
           sumOver(m_tasks, [](TuningTask& task) { return task.run().shortestRetiming(); });
}

std::optional<std::string> SearchLoop::end() {
    if (m_control.token().stop_requested())
        return stoppedByUser;
    // A trial that is cut short costs its worker, whose tensors the re-timing needs.
    const double trialSeconds =
        std::ranges::min_element(m_tasks, {}, &TuningTask::trialSeconds)->trialSeconds();
    if (std::optional<std::string> reason =
            m_budget.end(progress().trials, shortestEnd() + trialSeconds))
        return reason;
    if (!std::ranges::all_of(m_tasks,
                             [](const TuningTask& task) { return task.end().has_value(); }))
        return std::nullopt;
    return m_tasks.size() == 1 ? m_tasks.front().end() : "every task has ended";
}

void SearchLoop::enter(RunPhase phase) {
    if (std::exchange(m_phase, phase) == phase)
        return;
    m_clock.setRunning(phase != RunPhase::Paused);
    notify(m_events.progress, progress());
}

bool SearchLoop::ready(std::size_t index) {
    TuningTask& task = m_tasks[index];
    const Interruption interruption = m_budget.interruption(shortestEnd());
    bool prepared = false;
    if (!task.hasEnded())
        contained(task,
                  [&] { prepared = m_measurer.runner.prepare(task.measureTask(), interruption); });
    if (!prepared)
        return false;
    if (std::exchange(m_current, index) != index && task.hasStarted())
        task.noteReturn(interruption);
    if (!task.hasStarted()) {
        task.start(interruption);
        const RunOutcome& outcome = task.run().outcome();
        m_scheduler.task(index).earlierTrials = outcome.start.preloaded + outcome.trials;
        notify(m_events.progress, progress());
    }
    return true;
}

void SearchLoop::playRound(std::size_t index) {
    if (!ready(index) || end())
        return;
    TuningTask& task = m_tasks[index];
    // Every task gets a kernel before any gets a good one.
    const bool hurried = m_tasks.size() > 1 && m_scheduler.tasks()[index].rounds.empty();
    const auto wanted = [&] {
        return !m_control.isPaused() && !m_control.hasRequests() && !task.end() && !end();
    };
    if (!wanted())
        return;
    Batch batch = task.measureRound(
        hurried ? 1 : m_budget.nextBatch(progress().trials, m_measurer.runner.width(m_job.target)),
        m_budget.interruption(shortestEnd()), wanted);
    digest(index, std::move(batch), task.roundSeconds());
}

void SearchLoop::digest(std::size_t index, Batch batch, double wallSeconds) {
    TuningTask& task = m_tasks[index];
    if (batch.trials.empty() && !task.end())
        return;
    m_scheduler.noteRound(index, {std::ssize(batch.trials), wallSeconds, task.run().bestScore(),
                                  task.run().bestSeconds()});
    if (batch.trials.empty())
        return;
    m_callbackSeconds = secondsOf([&] { task.digest(batch, m_budget.interruption()); });
    m_batches.push_back(std::move(batch));
}

bool SearchLoop::step() {
    if (m_control.token().stop_requested())
        return false;
    enter(m_control.isPaused() ? RunPhase::Paused : RunPhase::Searching);
    if (const std::optional<RunControl::Request> request = m_control.takeRequest()) {
        answer(*request);
    } else if (m_phase == RunPhase::Paused) {
        m_control.waitWhilePaused();
    } else if (end()) {
        return false;
    } else {
        for (std::size_t index = 0; index < m_tasks.size(); ++index)
            m_scheduler.task(index).open = !m_tasks[index].end();
        playRound(m_scheduler.next().value());
    }
    return true;
}

std::optional<Batch> SearchLoop::nextRound() {
    guarded([&] {
        while (m_database && m_phase != RunPhase::Retiming && m_batches.empty() && step()) {
        }
    });
    if (m_batches.empty())
        return std::nullopt;
    Batch batch = std::move(m_batches.front());
    m_batches.pop_front();
    return batch;
}

JobOutcome SearchLoop::finish() {
    answerTheRest();
    if (!m_database) {
        const RunOutcome never = neverStarted(m_control.token());
        JobOutcome outcome{.state = never.state, .reason = never.reason};
        for (const WeightedWorkload& task : m_job.tasks)
            outcome.tasks.push_back({task, never});
        return outcome;
    }
    const std::string reason = end().value_or(stoppedByUser);
    const RunState state = reason == stoppedByUser ? RunState::Stopped : RunState::Finished;
    guarded([&] {
        enter(RunPhase::Retiming);
        notify(m_events.retiming);
        const double seconds = m_budget.retimingSeconds();
        const Interruption lastCall = m_budget.lastCall();
        for (TuningTask& task : m_tasks) {
            const bool ownEnd = state == RunState::Finished && m_tasks.size() > 1;
            contained(task, [&] {
                task.finish(state, ownEnd ? task.end().value_or(reason) : reason, seconds,
                            lastCall);
            });
        }
    });
    JobOutcome outcome{.state = state,
                       .reason = reason,
                       .wallSeconds = m_clock.seconds(),
                       .deadline = m_budget.lastCall().deadline};
    for (TuningTask& task : m_tasks) {
        const RunOutcome& run = task.run().outcome();
        outcome.tasks.push_back({task.weighted(), run});
        if (run.state != RunState::Failed || outcome.state != RunState::Finished)
            continue;
        outcome.state = RunState::Failed;
        outcome.reason =
            m_tasks.size() == 1
                ? run.reason
                : fmt::format("{}: {}", describe(task.weighted().workload), run.reason);
    }
    return outcome;
}

} // namespace hone
