#pragma once
#include "gui/look.h"
#include "gui/state/run_request.h"
#include "gui/widgets/inputs_button.h"

#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QPushButton>
#include <QTabWidget>

#include <span>

class QSpinBox;

namespace hone::gui {

class ModelEditor;
class Workbench;
class WorkloadEditor;

/// The one launch form: what to tune, on what, how and for how long. Lists of sizes or threads
/// make a study of several runs. It keeps its entries between uses, and the settings keep the last
/// launch's target, threads, policy and budget.
class LaunchDialog final : public QDialog {
    Q_OBJECT
public:
    LaunchDialog(Workbench& workbench, QAction* openWorkload, QAction* openModel, QWidget* parent);

    // These two also switch the form to that editor.
    [[nodiscard]] WorkloadEditor& editor();
    [[nodiscard]] ModelEditor& modelEditor();
    /// Shows the form with this workload, under a note that stays until the form closes.
    void propose(const Workload& workload, const QString& note);
    /// Shows the form, and reads a chosen file again.
    void open() override;
    /// Queues the runs and closes, or shows the form if it has an error.
    void accept() override;

private:
    [[nodiscard]] QLayout* layOutSettings();
    [[nodiscard]] QLayout* layOutCommand();
    [[nodiscard]] QLayout* layOutPlace();
    void offerWorkers();
    [[nodiscard]] bool runsOnWorkers() const;
    /// Lists the targets and threads of this machine, or of any worker.
    void offerTargets();
    void offerDevices();
    [[nodiscard]] TargetSpec chosenSpec(int threads = 0) const;
    /// Nothing for a back end that has no device here.
    [[nodiscard]] std::optional<Target> chosenTarget(int threads = 0) const;
    void showTarget();
    void showInputs();
    /// Throws Error for a bad list.
    [[nodiscard]] std::vector<int> threadCounts() const;
    /// A run for each size and number of threads, and none if the form is incomplete. Throws Error
    /// for bad threads or too many runs.
    [[nodiscard]] std::vector<RunRequest> requests() const;
    [[nodiscard]] QString commandLine(std::span<const RunRequest> runs) const;
    void recallSettings();
    /// Apart from the rest, since it may have to load drivers.
    void recallTarget();
    void saveSettings() const;
    [[nodiscard]] bool tunesModel() const;
    /// Fits the time to the number of tasks, unless the user has set it.
    void suggestTime();
    void showRequest();

    Workbench& m_workbench;
    WorkloadEditor* m_editor;
    ModelEditor* m_model;
    QTabWidget* m_subjects = named(new QTabWidget, "subjects");
    QComboBox* m_target = named(new QComboBox, "launchTarget");
    QLineEdit* m_threads = named(new QLineEdit, "threads");
    QComboBox* m_place = named(new QComboBox, "launchPlace", "Run on");
    InputsButton* m_inputs = new InputsButton;
    QLabel* m_machine = named(colouredLabel(&Colours::muted), "launchMachine");
    QComboBox* m_policy = named(new QComboBox, "policy");
    QSpinBox* m_seed;
    QSpinBox* m_seconds;
    QSpinBox* m_trials;
    QLabel* m_budget = colouredLabel(&Colours::muted);
    QLabel* m_commandTitle = colouredLabel(&Colours::muted);
    QLineEdit* m_command = named(new QLineEdit, "commandLine", "The equivalent command line");
    QPushButton* m_start = named(new QPushButton, "launch");
    QLabel* m_note = named(colouredLabel(&Colours::accent), "launchNote");
    QLabel* m_runs = named(colouredLabel(&Colours::text), "launchRuns");
    int m_suggestedSeconds;
    QString m_savedTarget; ///< Until it has been chosen again.
};

} // namespace hone::gui
