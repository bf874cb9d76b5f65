#pragma once
#include <QStackedWidget>

class QLabel;

namespace hone::gui {

class Library;

/// The middle of the window: the current run's headline over its plot, or how to get a first run.
class RunPage final : public QStackedWidget {
    Q_OBJECT
public:
    RunPage(Library& library, QAction* exportKernel);

private:
    [[nodiscard]] QLayout* headline(QAction* exportKernel);
    void showRun();

    Library& m_library;
    QLabel* m_workload;
    QLabel* m_target;
    QLabel* m_figure;
    QLabel* m_certainty;
    QLabel* m_remark;
};

} // namespace hone::gui
