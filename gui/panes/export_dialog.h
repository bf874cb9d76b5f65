#pragma once
#include "engine/export/runtime.h"
#include "engine/measure/worker.h"
#include "gui/models/background.h"

#include <QDialog>

#include <filesystem>

class QComboBox;
class QDialogButtonBox;
class QFormLayout;
class QLineEdit;

namespace hone::gui {

class Banner;
class Library;

/// Exports the best or the selected trial in the background, and stays open if that fails.
/// Its runtimes and their options come from the registry.
class ExportDialog final : public QDialog {
    Q_OBJECT
public:
    /// Expects a current run with a `bestEver`.
    ExportDialog(Library& library, WorkerOptions workers, QWidget* parent);

    void accept() override;
    void reject() override;

signals:
    void exported(const QString& summary);

private:
    void offerTrials(Library& library);
    [[nodiscard]] QLayout* folderRow();
    void showOptions();
    [[nodiscard]] std::vector<std::string> optionAssignments() const;
    void fitHeight();
    void setWorking(bool working);

    std::filesystem::path m_database;
    WorkerOptions m_workers;
    QComboBox* m_trial;
    QLineEdit* m_name;
    QLineEdit* m_folder;
    QLineEdit* m_compiler;
    QComboBox* m_runtime;
    QFormLayout* m_form;
    int m_fixedRows = 0;
    QList<QLineEdit*> m_options; ///< Each has its option's name as its object name.
    Banner* m_banner;
    QDialogButtonBox* m_buttons;
    Background m_export;
};

} // namespace hone::gui
