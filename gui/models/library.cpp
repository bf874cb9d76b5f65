#include "gui/models/library.h"

#include "db/error.h"
#include "engine/schedule/schedule_text.h"
#include "engine/search/queries.h"
#include "gui/models/text.h"

namespace hone::gui {
namespace {

constexpr std::chrono::milliseconds pollInterval{400};

QString scheduleOf(const std::filesystem::path& path, RecordId trial) {
    try {
        return qt(printSchedule(loadTrial(*openDatabase(path, IfMissing::ReadEmpty), trial).trace));
    } catch (const Error& failure) {
        return "# " + qt(failure.cause());
    }
}

} // namespace

struct Library::Snapshot {
    std::optional<std::vector<RunEntry>> runs;
    std::optional<RunDetails> run;
    std::vector<TuningRecord> trials;

    /// Run 0 stands for the newest. A run that has ended is read whole, for its re-timed figures.
    static Snapshot load(const std::filesystem::path& path, RecordId id, RecordId after) {
        const auto database = openDatabase(path, IfMissing::ReadEmpty);
        Snapshot snapshot;
        if (id == 0) {
            const std::vector<RunSummary> all = database->runs();
            id = all.empty() ? 0 : all.back().run.id;
        }
        if (id != 0) {
            snapshot.run = loadRunDetails(*database, id);
            after = snapshot.run->run.state == RunState::Running ? after : 0;
            snapshot.trials = database->trialsOfRun(id, after);
        }
        if (after == 0)
            snapshot.runs = loadRunEntries(*database);
        return snapshot;
    }
};

Library::Library(std::filesystem::path database) : m_path(std::move(database)) {
    m_poll.setSingleShot(true);
    m_poll.setInterval(pollInterval);
    connect(&m_poll, &QTimer::timeout, this,
            [this] { read(m_trials.trials().empty() ? 0 : m_trials.trials().back().id); });
    connect(&m_reader, &Background::failed, this, &Library::failed);
    refresh();
}

void Library::open(const std::filesystem::path& database) {
    m_reader.run([database] { return Snapshot::load(database, 0, 0); },
                 [this, database](const Snapshot& snapshot) {
                     m_path = database;
                     m_run.reset();
                     m_runs.setEntries({});
                     apply(snapshot);
                 });
}

void Library::showRun(RecordId run) {
    if (std::exchange(m_wantedRun, run) != run)
        refresh();
}

void Library::refresh() {
    read(0);
}

void Library::read(RecordId after) {
    m_poll.stop();
    m_reader.run(
        [path = m_path, run = m_wantedRun, after] { return Snapshot::load(path, run, after); },
        [this, path = m_path, run = m_wantedRun](const Snapshot& snapshot) {
            if (path == m_path && run == m_wantedRun)
                apply(snapshot);
        });
}

void Library::apply(const Snapshot& snapshot) {
    const bool sameRun = m_run && snapshot.run && m_run->run.id == snapshot.run->run.id;
    m_run = snapshot.run;
    m_wantedRun = m_run ? m_run->run.id : 0;
    if (snapshot.runs)
        m_runs.setEntries(*snapshot.runs);
    if (!sameRun) {
        m_selected = 0;
        m_scheduleOf = -1;
        m_trials.reset(m_run ? m_run->workload.flops : 0);
    }
    m_trials.merge(snapshot.trials, m_run ? m_run->winner : std::nullopt);
    if (m_run && m_run->run.state == RunState::Running)
        m_poll.start();
    emit runChanged();
    inspect();
}

void Library::selectTrial(RecordId trial) {
    if (std::exchange(m_selected, trial) != trial)
        inspect();
}

const TuningRecord* Library::inspectedTrial() const {
    return m_selected != 0 ? m_trials.find(m_selected) : m_trials.best();
}

void Library::inspect() {
    const RecordId trial = inspectedTrial() ? inspectedTrial()->id : 0;
    if (std::exchange(m_scheduleOf, trial) != trial) {
        m_schedule.clear();
        if (trial != 0) {
            m_reader.run([path = m_path, trial] { return scheduleOf(path, trial); },
                         [this, trial](const QString& text) {
                             if (trial == m_scheduleOf) {
                                 m_schedule = text;
                                 emit trialChanged();
                             }
                         });
        }
    }
    emit trialChanged();
}

} // namespace hone::gui
