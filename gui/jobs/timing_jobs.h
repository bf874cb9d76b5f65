#pragma once
#include "engine/measure/worker.h"
#include "gui/jobs/run_queue.h"

#include <QPointer>

namespace hone {
class Session;
struct Trial;
} // namespace hone

namespace hone::gui {

/// What an experiment gives way to. One that gives way is stopped, and fails without a message.
enum class Purpose : std::uint8_t {
    Writing, ///< Nothing.
    Reading, ///< It stores nothing, so it gives way to another database.
    Unasked, ///< The same, and to a search as well.
};

/// Everything in the window that times a kernel, so that no two timings overlap: searches wait in
/// the queue, experiments run one at a time, and a live search pauses while an experiment runs.
///
/// `done` and `failed` are called on the window's thread, exactly one of them once, unless
/// `receiver` is gone by then. Without `failed`, the message becomes a warning.
class TimingJobs final : public QObject {
    Q_OBJECT
public:
    using Failed = std::function<void(const QString& message)>;
    using Decisions = std::set<std::string>;

    TimingJobs(Workbench& workbench, const WorkerOptions& workers);
    /// Stops all work, and waits until it is stored.
    ~TimingJobs() override;

    /// Calls `work(Session&, const std::stop_token&)` in the background with a Session on the open
    /// database, and then `done` with its result. The status bar shows `title`, such as "Sweeping
    /// C.block.k", and Stop sets the token. Whatever it stored is read afterwards.
    template <typename Work, typename Done>
    void experiment(const QString& title, QObject* receiver, Work work, Done done,
                    Failed failed = {}, Purpose purpose = Purpose::Writing) {
        enqueue(
            {title, receiver, jobOf(std::move(work), std::move(done)), std::move(failed), purpose});
    }

    /// Checks, times and stores `edited.trace` as a child of the trial `edited.record.id`. A live
    /// search of the same workload and target takes it as one of its own. `done` gets the stored
    /// trial, even one that failed.
    void measure(const Trial& edited, QObject* receiver,
                 std::function<void(const TuningRecord&)> done, Failed failed = {});

    /// The title of the experiment under way, or nothing.
    [[nodiscard]] QString experimentTitle() const;
    /// Stops the experiment under way, and fails those that wait.
    void stopExperiments();
    /// Whether a search or an experiment is under way or waiting.
    [[nodiscard]] bool isBusy() const;
    /// Whether any of those may store something.
    [[nodiscard]] bool isWriting() const;

    /// Pins a knob of the current workload and target to `decisions`, for a live search, later
    /// searches and the best trial. An empty set frees the knob.
    void restrict(const std::string& knob, const Decisions& decisions);
    /// The `Pins` of the current run's workload and target.
    [[nodiscard]] std::map<std::string, Decisions> restrictions() const;
    /// Restricts the knobs to the filter's region. Unless the current run's workload and target
    /// have a live search, it starts a short one.
    void searchHere();

    [[nodiscard]] RunQueue& queue() { return m_queue; }
    [[nodiscard]] const WorkerOptions& workers() const { return m_workers; }

signals:
    /// `experimentTitle` or `isBusy` may have changed.
    void activityChanged();
    void restrictionsChanged();

private:
    using Job = std::function<Answer(Session&, const std::stop_token&)>;

    struct Experiment {
        QString title;
        QPointer<QObject> receiver;
        Job job;
        Failed failed;
        Purpose purpose = Purpose::Writing;
    };
    using Task = std::pair<RecordId, RecordId>; ///< A workload and a target.

    void enqueue(Experiment experiment);
    void startNext();
    /// Drops the experiments that are at least as yielding as `least`.
    void makeWay(Purpose least);
    void fail(const Experiment& experiment, const QString& message);
    void setPins(const Pins& wanted);
    [[nodiscard]] Task currentTask() const;

    Workbench& m_workbench;
    WorkerOptions m_workers;
    std::deque<Experiment> m_experiments;
    bool m_firstIsUnderWay = false;
    std::stop_source m_stop;
    std::map<Task, Pins> m_pins; ///< Those that the database does not show yet.
    Pins m_storedPins;           ///< Of the current run's workload and target.
    RunQueue m_queue;
    Background m_bench;
};

} // namespace hone::gui
