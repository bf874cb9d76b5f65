#pragma once
#include "engine/library/job_outcome.h"
#include "engine/library/run_events.h"
#include "engine/library/run_options.h"
#include "engine/search/run_control.h"
#include "gui/jobs/background.h"
#include "gui/state/known_data.h"

#include <deque>
#include <mutex>
#include <span>

namespace hone {
struct TuneJob;
struct WorkerOptions;
} // namespace hone

namespace hone::gui {

struct RunRequest;
class Workbench;

/// The window's searches: one is live, and the rest wait in order. Their trials reach the panes
/// through the database, like those of any other process.
class RunQueue final : public QObject {
    Q_OBJECT
public:
    enum class Phase : std::uint8_t { Idle, Preparing, Searching, Paused, Retiming, Stopping };

    struct Entry {
        QString workload;
        QString target;
        QString plan; ///< "auto, 20 s".
        std::function<TuneJob(const WorkerOptions&)> job;
        RecordId resumes = 0;
        std::vector<std::string> workers; ///< Their commands.
        int study = 0;                    ///< Shared by the entries that were added together.
        int place = 1;                    ///< Among the `count` runs of that study.
        int count = 1;
        TuneOptions options{};
    };

    /// Searches run on `bench`, after whatever it already has to do. The three must outlive this
    /// queue's searches, and the queue must outlive `bench`.
    RunQueue(Workbench& workbench, const WorkerOptions& workers, Background& bench);

    void add(const RunRequest& request);
    /// Adds a run for each request, in order. They are stopped together.
    void addStudy(std::span<const RunRequest> requests);
    /// Continues the current run in place. With `longer`, its budget grows by half first.
    void resume(bool longer);
    /// Removes the waiting search at `place`.
    void remove(int place);

    // These steer the live search, and do nothing without one.
    void pause();
    void proceed();
    /// Adds half of the present budget.
    void extend();
    /// Stops the live search. The next one then begins.
    void skip();
    /// Also drops the rest of its study.
    void stop();
    /// Also drops the waiting searches.
    void stopAll();

    [[nodiscard]] Phase phase() const { return m_phase; }
    /// Whether the live search takes requests.
    [[nodiscard]] bool isSteerable() const {
        return m_phase == Phase::Searching || m_phase == Phase::Paused;
    }
    [[nodiscard]] const RunControl& control() const { return m_control; }
    /// The live search first, if there is one.
    [[nodiscard]] const std::deque<Entry>& entries() const { return m_entries; }
    /// "Run 3 of 8" and what is left, or nothing unless the live search is part of a study.
    [[nodiscard]] QString studyProgress() const;
    /// The live search's stored run for this workload and target, or 0.
    [[nodiscard]] RecordId liveRunOf(RecordId workload, RecordId target) const;
    [[nodiscard]] bool isLive(RecordId run) const;
    /// Whether `run` is live or waits to be resumed.
    [[nodiscard]] bool holds(RecordId run) const;

    // These three may be called from any thread.
    [[nodiscard]] KnownData& data() { return m_data; }
    [[nodiscard]] RunProgress progress() const;
    [[nodiscard]] std::optional<TuningRecord> latestTrial() const;

signals:
    /// The phase, the budget or the entries have changed.
    void changed();
    /// The pins that are in force for a task of the live search.
    void pinned(const hone::RunStart& task, const hone::Pins& pins);
    /// A message for the log only.
    void noted(const QString& message);

private:
    [[nodiscard]] Entry entryFor(const RunRequest& request);
    void push(std::vector<Entry> entries);
    /// How many of the first entries are of the live search's study.
    [[nodiscard]] std::size_t leftOfStudy() const;
    void startNext();
    [[nodiscard]] RunEvents events();
    void began(const RunStart& start);
    void ended(const JobOutcome& outcome);
    void enter(Phase phase);

    Workbench& m_workbench;
    const WorkerOptions& m_workers;
    Background& m_bench;
    std::deque<Entry> m_entries;
    Phase m_phase = Phase::Idle;
    RunControl m_control;
    std::vector<RunStart> m_tasks;
    KnownData m_data;
    RecordId m_watchedRun = 0; ///< The next search is shown unless the user has left this one.

    mutable std::mutex m_mutex; ///< Guards the two below, which the search's thread writes.
    RunProgress m_progress;
    std::optional<TuningRecord> m_latestTrial;
};

} // namespace hone::gui
