#pragma once
#include "gui/models/tuner.h"

#include <QWidget>

class QComboBox;
class QGridLayout;
class QLabel;
class QSpinBox;

namespace hone::gui {

/// What to tune, on what, and for how long. Faults show beside the sizes while typing.
class LaunchForm final : public QWidget {
    Q_OBJECT
public:
    explicit LaunchForm(QAction* openWorkload);

    /// A built-in's name or a file's path.
    void chooseWorkload(const QString& nameOrPath, const std::vector<Parameter>& overrides = {});

    /// Reads the workload afresh. Nothing if the form shows a fault.
    [[nodiscard]] std::optional<TuneRequest> request();
    [[nodiscard]] bool isValid() const { return m_valid; }

signals:
    void validityChanged();

private:
    void setUpMachineAndBudget();
    void showWorkload();
    void showSizes(const std::vector<Parameter>& parameters);
    std::optional<Workload> validate();

    QComboBox* m_workload;
    QLabel* m_summary;
    QGridLayout* m_sizeGrid;

    std::map<std::string, std::string> m_overrides;
    QLabel* m_fault;
    QComboBox* m_target;
    QSpinBox* m_threads;
    QSpinBox* m_seconds;
    QSpinBox* m_trials;
    bool m_valid = false;
};

} // namespace hone::gui
