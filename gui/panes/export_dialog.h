#pragma once
#include "engine/search/stored_network.h"

#include <QDialog>

#include <stop_token>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace hone::gui {

class Banner;
class Workbench;

/// Exports the best or the current trial, or the network that the current run is a task of, in the
/// background, and stays open if that fails.
/// Its runtimes and their options come from the registry.
class ExportDialog final : public QDialog {
    Q_OBJECT
public:
    /// Expects a valid current trial of the current run's workload, or a current run with a
    /// `bestEver` or a network.
    ExportDialog(Workbench& workbench, QWidget* parent);

    void accept() override;
    /// An export that has not begun to link is dropped.
    void reject() override;

signals:
    void exported(const QString& summary);

private:
    void offerNetwork();
    void offerTrials();
    [[nodiscard]] bool exportsNetwork() const;
    void showSubject();
    [[nodiscard]] QLayout* folderRow();
    void showOptions();
    void showUsage();
    [[nodiscard]] std::vector<std::string> optionAssignments() const;
    void setWorking(bool working);

    Workbench& m_workbench;
    WorkloadRecord m_workload;
    std::optional<NetworkSearch> m_network;
    QLabel* m_heading;
    QComboBox* m_trial; ///< Its data is a trial, or for the network an Untuned, negated.
    QLineEdit* m_name;
    QLineEdit* m_folder;
    QLineEdit* m_compiler;
    QLineEdit* m_tolerance;
    QComboBox* m_runtime;
    QFormLayout* m_form;
    int m_fixedRows = 0;
    QList<QWidget*> m_options; ///< Each has its option's name as its object name.
    QPlainTextEdit* m_usage;
    Banner* m_banner;
    QPushButton* m_cancel;
    QPushButton* m_export;
    std::stop_source m_cancelled;
};

} // namespace hone::gui
