#pragma once
#include "engine/ir/code_place.h"
#include "gui/jobs/background.h"
#include "gui/state/run_reader.h"
#include "gui/state/trial_filter.h"

#include <QTimer>

namespace hone {
class DatabaseWatcher;
struct WorkerOptions;
} // namespace hone

namespace hone::gui {

class TimingJobs;

enum class Tab : std::uint8_t {
    Summary,
    Progress,
    Profile,
    Knobs,
    Compare,
    Code,
    Studies,
    Network
};

/// What all panes share: the open database, the current run with its trials, and one current trial,
/// baseline and filter. It lives on the window's thread and reads in the background, so a setter's
/// effect comes with its signal. A run under way, in any process, brings news about twice a second.
///
/// Nothing here redraws: a pane that is hidden should only note that it is out of date.
class Workbench final : public QObject {
    Q_OBJECT
public:
    /// Shows the newest search of `database`, which need not exist yet.
    Workbench(std::filesystem::path database, const WorkerOptions& workers);
    ~Workbench() override;

    /// Runs and experiments (gui/jobs/timing_jobs.h).
    [[nodiscard]] TimingJobs& timingJobs() { return *m_timingJobs; }

    // The database.

    /// Shows its newest search. If it cannot be read, the present one stays.
    void open(const std::filesystem::path& database);
    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    /// Every run, oldest first, and every workload and target that has one.
    [[nodiscard]] const std::vector<RunSummary>& runs() const { return m_lists.runs; }
    [[nodiscard]] const std::vector<TaskSummary>& tasks() const { return m_lists.tasks; }
    /// The searches among those runs that are over a network's tasks (stored_network.h).
    [[nodiscard]] const std::vector<NetworkSearch>& networks() const { return m_lists.networks; }
    /// The one that `run` is a task of, or null. It lasts until the next signal.
    [[nodiscard]] const NetworkSearch* networkOf(RecordId run) const;
    /// The same for the current run.
    [[nodiscard]] const NetworkSearch* network() const;
    /// As `finalResultOf`, or null. It lasts until the next signal.
    [[nodiscard]] const FinalResult* resultOf(RecordId run) const;
    /// By run, for those that are no searches of Hone's.
    [[nodiscard]] const std::map<RecordId, RunOrigin>& origins() const { return m_lists.origins; }
    /// Looks for news now.
    void refresh();
    [[nodiscard]] bool isLoading() const { return m_reading.isBusy() || m_writing.isBusy(); }

    /// Calls `work(Database&)` in the background, then `done` with its result here, unless
    /// `receiver` is gone or another database is open by then. What it throws becomes a warning.
    template <typename Work, typename Done>
    void read(QObject* receiver, Work work, Done done) {
        access(receiver, jobOf(std::move(work), std::move(done)));
    }
    /// Calls `change` in the background. Unless it throws, the database is then read again and
    /// `done` is called here.
    void write(std::function<void(Database&)> change, std::function<void()> done = {});

    // The current run.

    void showRun(RecordId run);
    /// Null if the database has no runs. It lasts until the next signal.
    [[nodiscard]] const RunDetails* run() const { return m_run ? &*m_run : nullptr; }
    [[nodiscard]] const TrialSet& trials() const { return m_trials; }
    /// The sweeps and explanations of its workload and target. `runsChanged` announces new ones.
    [[nodiscard]] const StoredExperiments& experiments() const { return m_experiments; }
    /// The current workload's operations, or 0.
    [[nodiscard]] double flops() const { return run() ? run()->workload.flops : 0; }

    // The current trial and the baseline.

    /// Of any run; 0 selects none. The current run stays as it is.
    void selectTrial(RecordId trial);
    [[nodiscard]] RecordId selectedTrial() const { return m_selected; }
    /// The selected trial, else the current run's best, else 0.
    [[nodiscard]] RecordId currentTrialId() const;
    /// The same in full. It follows the id once it has been read; null if there is none.
    [[nodiscard]] std::shared_ptr<const LoadedTrial> currentTrial() const;

    /// Of any run; 0 clears it. Showing a run of another workload clears it too.
    void setBaseline(RecordId trial);
    [[nodiscard]] RecordId baselineId() const { return m_baseline.id; }
    [[nodiscard]] std::shared_ptr<const LoadedTrial> baseline() const { return m_baseline.trial; }

    // The filter.

    /// Takes effect at once.
    void setFilter(TrialFilter filter);
    [[nodiscard]] const TrialFilter& filter() const { return m_filter; }
    /// By row of `trials()`: 1 if it passes the filter.
    [[nodiscard]] const std::vector<std::uint8_t>& mask() const { return m_mask; }
    [[nodiscard]] int passingCount() const {
        return static_cast<int>(std::ranges::count(m_mask, 1));
    }

    // Runs to draw over the current one.

    void setOverlaid(RecordId run, bool overlaid);
    [[nodiscard]] bool isOverlaid(RecordId run) const;
    /// Those that have been read, in the order chosen. They may be of any workload or target, and
    /// the current run may be among them.
    [[nodiscard]] std::vector<std::shared_ptr<const OverlaidRun>> overlays() const;

    // The part of the current trial's kernel that the user points at.

    /// Views of the kernel highlight it. A place without a stage or a tensor stands for nothing.
    void setHoveredPlace(CodePlace place) {
        if (std::exchange(m_hoveredPlace, place) != place)
            emit hoveredPlaceChanged();
    }
    [[nodiscard]] CodePlace hoveredPlace() const { return m_hoveredPlace; }

    // Requests that cross panes.

    /// Shows the Code tab, scrolled to the code of `place` in the current trial.
    void revealInCode(CodePlace place) {
        showTab(Tab::Code);
        emit revealRequested(place);
    }
    /// Selects `trial`, and does the same once it is loaded.
    void revealInTrial(RecordId trial, CodePlace place);

    /// Selects `trial`, shows the Code tab and emits `forkRequested`.
    void fork(RecordId trial);
    /// Selects `trial` and shows the Profile tab.
    void profile(RecordId trial) {
        selectTrial(trial);
        showTab(Tab::Profile);
    }
    /// Shows the Compare tab and emits `explainRequested`. Without a baseline it first pins the
    /// current trial's parent, else the run's first valid trial.
    void explain();
    void showTab(Tab tab) { emit tabRequested(tab); }
    /// Opens the launch form on the current workload.
    void proposeStudy() { emit studyProposed(); }
    /// Plain text for a banner.
    void warn(const QString& message) { emit warned(message); }
    /// Plain text for the status bar and the log.
    void inform(const QString& message) { emit informed(message); }

signals:
    /// Another database is open. `runsChanged` and `runChanged` follow.
    void databaseChanged();
    void runsChanged();
    /// Another run is current, or none: `run()`, `trials()` and `mask()` are all new.
    void runChanged();
    /// The same run has another state, wall time, name, result or roof.
    void runUpdated();
    /// Rows from `first` on are new, and may have brought knobs and decisions. `mask()` covers
    /// them.
    void trialsAppended(int first);
    /// Known rows have other times or notes. `mask()` is up to date.
    void trialsUpdated();
    /// `currentTrialId()` or `selectedTrial()` has changed. Mark it in plots and tables on this.
    void selectionChanged();
    /// `currentTrial()` is another trial, or has another time or note.
    void currentTrialChanged();
    /// The same for `baseline()`.
    void baselineChanged();
    /// `filter()` and `mask()` have changed.
    void filterChanged();
    void overlaysChanged();
    void hoveredPlaceChanged();

    /// Emitted once `currentTrial()` is the trial to fork.
    void forkRequested();
    /// Emitted once `currentTrial()` and `baseline()` are the two trials to explain.
    void explainRequested();
    void revealRequested(hone::CodePlace place);
    void tabRequested(hone::gui::Tab tab);
    void studyProposed();
    void warned(const QString& message);
    void informed(const QString& message);

private:
    void access(QObject* receiver, std::function<Answer(Database&)> job);

    /// A trial that is wanted in full.
    struct Slot {
        RecordId id = 0;
        std::shared_ptr<const LoadedTrial> trial;

        [[nodiscard]] bool isLoaded() const { return id == (trial ? trial->record.id : 0); }
    };

    void poll();
    void look();
    void take(News& news);
    void takeOtherRun(News& news);
    void takeSameRun(const News& news);
    void followSelection();
    void load(Slot& slot, void (Workbench::*changed)());
    void loadBestLimit(bool again);
    void emitRequests();
    void loadOverlays();

    std::filesystem::path m_path;
    std::unique_ptr<DatabaseWatcher> m_watcher;
    /// Used on the reading thread only. An answer from an earlier reader is dropped.
    std::shared_ptr<RunReader> m_reader;
    News::Lists m_lists;
    std::optional<RunDetails> m_run;
    StoredExperiments m_experiments;
    RecordId m_wantedRun = 0;
    TrialSet m_trials;
    TrialFilter m_filter;
    std::vector<std::uint8_t> m_mask;
    RecordId m_selected = 0;
    Slot m_current;
    Slot m_baseline;
    RecordId m_limitWanted = 0; ///< The trial whose limit was last asked for.
    std::vector<RecordId> m_overlaid;
    std::map<RecordId, std::shared_ptr<const OverlaidRun>> m_overlays; ///< Null until read.
    CodePlace m_hoveredPlace;
    std::optional<std::pair<RecordId, CodePlace>> m_revealWaits;
    bool m_forkWaits = false;
    bool m_explainWaits = false;

    bool m_looking = false;
    bool m_lookAgain = false;
    bool m_urgent = false;
    bool m_listsStale = false;
    int m_quietPolls = 0;
    QString m_lastFailure;
    QTimer m_timer;
    Background m_reading;
    Background m_writing;
    std::unique_ptr<TimingJobs> m_timingJobs;
};

} // namespace hone::gui
