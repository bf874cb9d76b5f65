#include "gui/state/workbench.h"

#include "db/database_watcher.h"
#include "engine/support/lists.h"
#include "gui/jobs/timing_jobs.h"

#include <QPointer>

namespace hone::gui {

void Workbench::poll() {
    // A process that dies changes nothing in the database, yet its run is then interrupted.
    constexpr int pollsPerCheck = 6;
    const bool anyRunning = std::ranges::any_of(m_lists.runs, [](const RunSummary& listed) {
        return listed.run.state == RunState::Running;
    });
    if (m_watcher->changed() || m_listsStale || (anyRunning && ++m_quietPolls >= pollsPerCheck))
        look();
}

void Workbench::look() {
    m_lookAgain = std::exchange(m_looking, true);
    if (m_lookAgain)
        return;
    m_quietPolls = 0;
    const auto work = [from = m_reader, id = m_wantedRun, now = std::exchange(m_urgent, false)] {
        try {
            return std::pair(std::make_shared<News>(from->look(id, now)), QString());
        } catch (const std::exception& failure) {
            return std::pair(std::shared_ptr<News>(), QString::fromUtf8(failure.what()));
        }
    };
    m_reading.run(work, [this, from = m_reader, id = m_wantedRun](const auto& answer) {
        m_looking = false;
        const auto& [news, failure] = answer;
        if (from == m_reader && news) {
            if (id == m_wantedRun)
                m_wantedRun = news->run ? news->run->run.id : 0;
            take(*news);
        }
        if (from == m_reader && std::exchange(m_lastFailure, failure) != failure && !news)
            warn(failure);
        if (m_lookAgain)
            look();
    });
}

void Workbench::take(News& news) {
    m_listsStale = !news.lists;
    if (news.experiments)
        m_experiments = *std::move(news.experiments);
    if (news.lists) {
        m_lists = *std::move(news.lists);
        emit runsChanged();
        loadOverlays();
    }
    if (news.allTrials)
        takeOtherRun(news);
    else
        takeSameRun(news);
    followSelection();
    loadBestLimit(!m_listsStale || news.allTrials);
    if (!m_listsStale || !news.changedTrials.empty()) {
        // Either may have another time or note, or be deleted, whichever run it is of.
        load(m_current, &Workbench::currentTrialChanged);
        load(m_baseline, &Workbench::baselineChanged);
    }
}

void Workbench::takeOtherRun(News& news) {
    const RecordId workload = news.run ? news.run->workload.id : 0;
    const bool dropFilter = m_run && m_run->workload.id != workload && !m_filter.isEmpty();
    if (dropFilter)
        m_filter = {};
    m_run = std::move(news.run);
    m_trials = *std::move(news.allTrials);
    m_filter.mark(m_trials, flops(), 0, m_mask);
    emit runChanged();
    if (dropFilter)
        emit filterChanged();
    if (m_baseline.trial && m_baseline.isLoaded() && m_baseline.trial->workload.id != workload)
        setBaseline(0);
}

void Workbench::takeSameRun(const News& news) {
    const bool updated = std::exchange(m_run, news.run) != news.run;
    if (const int first = m_trials.size(); !news.newTrials.rows.empty()) {
        m_trials.append(news.newTrials);
        m_filter.mark(m_trials, flops(), first, m_mask);
        emit trialsAppended(first);
    }
    if (!news.changedTrials.empty()) {
        m_trials.update(news.changedTrials);
        m_filter.mark(m_trials, flops(), 0, m_mask);
        emit trialsUpdated();
    }
    if (updated)
        emit runUpdated();
}

void Workbench::followSelection() {
    if (std::exchange(m_current.id, currentTrialId()) != currentTrialId()) {
        load(m_current, &Workbench::currentTrialChanged);
        emit selectionChanged();
    }
}

void Workbench::load(Slot& slot, void (Workbench::*changed)()) {
    if (slot.id == 0) {
        if (std::exchange(slot.trial, nullptr))
            emit(this->*changed)();
        return;
    }
    const auto keep = [this, &slot, changed, from = m_reader,
                       id = slot.id](const std::shared_ptr<const LoadedTrial>& trial) {
        if (from != m_reader || id != slot.id)
            return;
        if (!trial)
            slot.id = 0;
        if (!trial || !slot.trial || trial->record != slot.trial->record ||
            trial->limit != slot.trial->limit) {
            slot.trial = trial;
            emit(this->*changed)();
        }
        // It was read later than the table, which must not stay behind it.
        if (const int row = m_trials.rowOf(id); trial && row >= 0 && m_trials[row].isTimed() &&
                                                timeOf(trial->record) != m_trials[row].time())
            look();
        if (!trial && m_selected == id)
            selectTrial(0);
        emitRequests();
    };
    m_reading.run([from = m_reader, id = slot.id] { return from->load(id); }, keep);
}

void Workbench::loadBestLimit(bool again) {
    const RecordId id = m_trials.best() ? m_trials.best()->id : 0;
    if ((std::exchange(m_limitWanted, id) == id && !again) || id == 0)
        return;
    m_reading.run([from = m_reader, id] { return from->load(id); },
                  [this, from = m_reader, id](const std::shared_ptr<const LoadedTrial>& best) {
                      if (from == m_reader && best && m_trials.setLimit(id, best->limit))
                          emit runUpdated();
                  });
}

void Workbench::emitRequests() {
    if (!m_current.isLoaded() || !m_baseline.isLoaded())
        return;
    if (const auto wanted = std::exchange(m_revealWaits, {});
        wanted && wanted->first == m_current.id)
        revealInCode(wanted->second);
    if (std::exchange(m_forkWaits, false) && m_current.trial)
        emit forkRequested();
    if (std::exchange(m_explainWaits, false) && m_current.trial && m_baseline.trial)
        emit explainRequested();
}

void Workbench::loadOverlays() {
    for (const RecordId id : std::vector(m_overlaid)) {
        const auto keep = [this, id, from = m_reader](const auto& whole) {
            if (!whole || from != m_reader || !isOverlaid(id))
                return;
            m_overlays[id] = whole;
            emit overlaysChanged();
        };
        if (const RunSummary* listed = summaryOf(m_lists.runs, id); listed && isOverlaid(id))
            m_reading.run(
                [from = m_reader, summary = *listed, before = m_overlays[id]] {
                    return from->loadWhole(summary, before.get());
                },
                keep);
        else
            setOverlaid(id, false);
    }
}

Workbench::Workbench(std::filesystem::path database, const WorkerOptions& workers)
    : m_path(std::move(database)), m_watcher(std::make_unique<DatabaseWatcher>(m_path)),
      m_reader(std::make_shared<RunReader>(m_path)) {
    m_timingJobs = std::make_unique<TimingJobs>(*this, workers);
    for (Background* thread : {&m_reading, &m_writing})
        connect(thread, &Background::failed, this, &Workbench::warn);
    connect(&m_timer, &QTimer::timeout, this, &Workbench::poll);
    m_timer.start(std::chrono::milliseconds(500));
    refresh();
}

Workbench::~Workbench() = default;

void Workbench::open(const std::filesystem::path& database) {
    auto reader = std::make_shared<RunReader>(database);
    const auto enter = [this, reader, database](const std::shared_ptr<News>& news) {
        // First, so that a note on the trial that is left goes to its own database.
        m_selected = m_current.id = 0;
        load(m_current, &Workbench::currentTrialChanged);
        m_path = database;
        m_reader = reader;
        m_watcher = std::make_unique<DatabaseWatcher>(database);
        m_wantedRun = news->run ? news->run->run.id : 0;
        m_overlaid.clear();
        m_overlays.clear();
        setBaseline(0);
        setFilter({});
        emit databaseChanged();
        take(*news);
        emit overlaysChanged();
    };
    m_reading.run([reader] { return std::make_shared<News>(reader->look(0, true)); }, enter);
}

const NetworkSearch* Workbench::networkOf(RecordId run) const {
    const auto found = std::ranges::find_if(
        networks(), [run](const NetworkSearch& search) { return search.holds(run); });
    return found == networks().end() ? nullptr : &*found;
}

const NetworkSearch* Workbench::network() const {
    return run() ? networkOf(run()->run.id) : nullptr;
}

const FinalResult* Workbench::resultOf(RecordId run) const {
    const auto found = m_lists.results.find(run);
    return found == m_lists.results.end() ? nullptr : &found->second;
}

void Workbench::refresh() {
    m_urgent = true;
    look();
}

void Workbench::access(QObject* receiver, std::function<Answer(Database&)> job) {
    m_reading.run([from = m_reader, job = std::move(job)] { return job(from->database()); },
                  [this, from = m_reader, alive = QPointer(receiver)](const Answer& answer) {
                      if (alive && from == m_reader)
                          answer();
                  });
}

void Workbench::write(std::function<void(Database&)> change, std::function<void()> done) {
    m_writing.run(
        [database = path(), change = std::move(change)] {
            change(*openDatabase(database));
            return true;
        },
        [this, done = std::move(done)](bool) {
            refresh();
            if (done)
                done();
        });
}

void Workbench::showRun(RecordId run) {
    if (std::exchange(m_wantedRun, run) == run)
        return;
    selectTrial(0);
    look();
}

void Workbench::selectTrial(RecordId trial) {
    if (std::exchange(m_selected, trial) == trial)
        return;
    if (m_current.id == currentTrialId())
        emit selectionChanged();
    else
        followSelection();
}

RecordId Workbench::currentTrialId() const {
    const TrialEntry* best = trials().best();
    return m_selected != 0 || !best ? m_selected : best->id;
}

std::shared_ptr<const LoadedTrial> Workbench::currentTrial() const {
    return m_current.trial;
}

void Workbench::setBaseline(RecordId trial) {
    if (std::exchange(m_baseline.id, trial) != trial)
        load(m_baseline, &Workbench::baselineChanged);
}

void Workbench::setFilter(TrialFilter filter) {
    if (filter.text() == m_filter.text())
        return;
    m_filter = std::move(filter);
    m_filter.mark(m_trials, flops(), 0, m_mask);
    emit filterChanged();
}

void Workbench::setOverlaid(RecordId run, bool overlaid) {
    if (overlaid == isOverlaid(run))
        return;
    if (overlaid) {
        m_overlaid.push_back(run);
        m_overlays[run] = nullptr;
        loadOverlays();
    } else {
        std::erase(m_overlaid, run);
        m_overlays.erase(run);
    }
    emit overlaysChanged();
}

bool Workbench::isOverlaid(RecordId run) const {
    return m_overlays.contains(run);
}

std::vector<std::shared_ptr<const OverlaidRun>> Workbench::overlays() const {
    auto read = listOf(m_overlaid, [this](RecordId run) { return m_overlays.at(run); });
    std::erase(read, nullptr);
    return read;
}

void Workbench::revealInTrial(RecordId trial, CodePlace place) {
    selectTrial(trial);
    m_revealWaits = {trial, place};
    emitRequests();
}

void Workbench::fork(RecordId trial) {
    selectTrial(trial);
    showTab(Tab::Code);
    m_forkWaits = true;
    emitRequests();
}

void Workbench::explain() {
    const RecordId trial = currentTrialId();
    if (baselineId() == 0) {
        const auto isOther = [trial](const TrialEntry& row) {
            return row.isTimed() && row.id != trial;
        };
        const int row = trials().rowOf(trial);
        const RecordId parent = row < 0 ? 0 : trials()[row].parent;
        const auto first = std::ranges::find_if(trials().rows(), isOther);
        setBaseline(parent != 0 || first == trials().rows().end() ? parent : first->id);
    }
    if (baselineId() == 0 || baselineId() == trial) {
        warn("Explain needs two trials: pin one as the baseline, and select another.");
        return;
    }
    selectTrial(trial);
    showTab(Tab::Compare);
    m_explainWaits = true;
    emitRequests();
}

} // namespace hone::gui
