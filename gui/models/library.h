#pragma once
#include "gui/models/background.h"
#include "gui/models/run_list_model.h"
#include "gui/models/trial_table_model.h"

#include <QTimer>

namespace hone::gui {

/// The open database as every pane sees it: its runs, the current run and the selected trial.
/// All reading happens in the background. A run that is under way, in any process, is read a few
/// times a second, which is also as often as the panes redraw.
class Library final : public QObject {
    Q_OBJECT
public:
    /// Shows the newest run of `database`, which need not exist yet.
    explicit Library(std::filesystem::path database);

    /// The same for another database. If it cannot be read, the present one stays.
    void open(const std::filesystem::path& database);
    void showRun(RecordId run);
    /// 0 selects none.
    void selectTrial(RecordId trial);
    /// Reads the list of runs and the current run again.
    void refresh();

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    [[nodiscard]] RunListModel& runs() { return m_runs; }
    [[nodiscard]] TrialTableModel& trials() { return m_trials; }
    [[nodiscard]] const std::optional<RunDetails>& currentRun() const { return m_run; }
    [[nodiscard]] RecordId selectedTrial() const { return m_selected; }
    /// The selected trial, else the best, else null.
    [[nodiscard]] const TuningRecord* inspectedTrial() const;
    /// The inspected trial's schedule text or why there is none; empty until it has been read.
    [[nodiscard]] const QString& schedule() const { return m_schedule; }
    [[nodiscard]] bool isLoading() const { return m_reader.isBusy(); }

signals:
    /// Another run is current, or the current one has news.
    void runChanged();
    /// The selection, the inspected trial or its schedule has changed.
    void trialChanged();
    void failed(const QString& message);

private:
    struct Snapshot;
    /// Reads the current run's trials above `after`, and from 0 the list of runs too.
    void read(RecordId after);
    void apply(const Snapshot& snapshot);
    void inspect();

    std::filesystem::path m_path;
    RunListModel m_runs;
    TrialTableModel m_trials;
    std::optional<RunDetails> m_run;
    RecordId m_wantedRun = 0;
    RecordId m_selected = 0;
    RecordId m_scheduleOf = 0;
    QString m_schedule;
    QTimer m_poll;
    Background m_reader;
};

} // namespace hone::gui
