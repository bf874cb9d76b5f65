#pragma once
#include "gui/jobs/export_job.h"
#include "gui/look.h"
#include "gui/panes/banner.h"
#include "gui/widgets/inputs_button.h"

#include <QComboBox>
#include <QDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTabBar>

#include <stop_token>

class QCheckBox;

namespace hone::gui {

class ConditionsBox;
class Workbench;

/// Exports a trial, a schedule file, or the network that the current run is a task of, for the
/// run's machine or another processor. It works in the background, and stays open if that fails.
/// Its runtimes and their options come from the registry.
class ExportDialog final : public QDialog {
    Q_OBJECT
public:
    /// Expects a valid current trial of the current run's workload, or a current run that has a
    /// best trial, a reason why it has none, or a network.
    ExportDialog(Workbench& workbench, QWidget* parent);

    /// Asks first if it would replace an earlier export.
    void accept() override;
    /// An export that has not begun to write its files is dropped.
    void reject() override;

signals:
    void exported(const QString& summary);

private:
    struct Offer {
        QString label;
        ExportJob::Subject subject;
    };

    void addRows();
    [[nodiscard]] QLayout* processorRow();
    [[nodiscard]] QLayout* buttonRow();
    void offerNetwork();
    void offerTrials();
    /// Updates the best trial's entry, as after a condition is dropped.
    void followBest();
    void begin();
    void showTriple();
    void showTarget();
    void showSubject();
    void showNamesOf(const ExportJob& asked);
    [[nodiscard]] QString whyNotExportable(const ExportJob& asked) const;
    void showOptions();
    void showUsage();
    [[nodiscard]] ExportJob job() const;
    void setWorking(bool working);

    Workbench& m_workbench;
    WorkloadRecord m_workload;
    Target m_machine;
    bool m_cross = false; ///< Whether `m_subject` lists the choices for another processor.
    std::optional<NetworkSearch> m_network;
    std::shared_ptr<const Network> m_tasks; ///< The tasks of `m_network`, once they have been read.
    std::vector<Offer> m_offers;            ///< Each item of `m_subject` holds an index into this.
    QLabel* m_heading = headingLabel(1.2);
    QLabel* m_outcome = named(plainLabel(), "exportOutcome");
    QComboBox* m_subject = named(new QComboBox, "exported", "What to export");
    ConditionsBox* m_conditions;
    InputsButton* m_inputs =
        named(new InputsButton("Those that this window has read, if any"), "exportInputs");
    QLineEdit* m_schedule = named(new QLineEdit, "scheduleFile", "Schedule file");
    QWidget* m_scheduleRow = nullptr;
    QComboBox* m_triple = named(new QComboBox, "triple", "Machine");
    QComboBox* m_cpu = named(new QComboBox, "processor", "Processor");
    QSpinBox* m_threads = named(new QSpinBox, "crossThreads", "Threads");
    QLabel* m_untimed = named(unwrapped(colouredLabel(&Colours::muted)), "untimed");
    QLineEdit* m_name = named(new QLineEdit, "name", "Name");
    QLineEdit* m_folder = named(new QLineEdit, "folder", "Folder");
    QLineEdit* m_compiler = named(new QLineEdit, "compiler", "compiler");
    QLineEdit* m_tolerance = named(new QLineEdit, "tolerance", "tolerance");
    QList<QCheckBox*> m_extras; ///< In the order of Extra.
    QComboBox* m_runtime = named(new QComboBox, "runtime", "runtime");
    QFormLayout* m_form = new QFormLayout;
    QFormLayout* m_more = new QFormLayout; ///< What few need, which `m_fold` hides.
    QAbstractButton* m_fold = nullptr;
    int m_fixedRows = 0;
    QList<QWidget*> m_options; ///< Each has its option's name as its object name.
    QTabBar* m_language = named(new QTabBar, "language");
    QPlainTextEdit* m_usage = named(new QPlainTextEdit, "usage", "How to call the kernel");
    Banner* m_obstacle = new Banner(Banner::Kind::Standing);
    bool m_working = false;
    Banner* m_banner = named(new Banner, "exportError");
    QPushButton* m_export = named(new QPushButton, "confirmExport");
    std::stop_source m_cancelled;
};

} // namespace hone::gui
