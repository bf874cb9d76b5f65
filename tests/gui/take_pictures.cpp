// Does the manual's tour in the real window, from an empty database, and saves a picture of each
// step.
#include "engine/backend/host.h"
#include "gui/jobs/run_queue.h"
#include "gui/state/run_request.h"
#include "gui/theme.h"
#include "tests/gui/support/window_fixture.h"

#include <QAction>
#include <QApplication>
#include <QDialog>
#include <QDir>
#include <QLineEdit>
#include <QPushButton>
#include <QTabWidget>
#include <QTableView>

namespace hone::gui {
namespace {

class Tour {
public:
    explicit Tour(const QString& folder) : m_folder(folder) {}

    void tuneAndShip() {
        trigger("newRun");
        auto* form = QApplication::activeModalWidget();
        // The form names this tour's own database, which is of no interest.
        auto& command = m_fixture.find<QLineEdit>("commandLine");
        command.setText(command.text().section(" --db", 0, 0));
        save("launch", form);
        form->close();
        explainAKernel();
        tune("conv2d", 4, "random");
        tune("matmul", 15);
        m_fixture.find<QTableView>("trials").sortByColumn(1, Qt::AscendingOrder);
        save("workbench");
        workbench().showTab(Tab::Summary);
        save("summary");
    }

    /// Profiles a slow trial, and tries its first remedy.
    void explainAKernel() {
        tune("attention", 4, "random");
        workbench().profile(slowTrial());
        rest();
        m_fixture.find<QPushButton>("tryRemedy").click();
        save("profile");
        workbench().showTab(Tab::Progress);
    }

    void lookInside() {
        workbench().showTab(Tab::Knobs);
        m_fixture.find<QTabWidget>("tabs")
            .currentWidget()
            ->findChild<QTabWidget*>()
            ->setCurrentIndex(1);
        const double best = workbench().trials()[workbench().trials().bestRow()].seconds;
        workbench().setFilter(workbench().filter().withTimes(noValue, 1.1 * best));
        save("knobs");
        workbench().setFilter({});

        workbench().setBaseline(slowTrial());
        trigger("explain");
        save("compare");
        trigger("darkTheme");
        trigger("fork");
        save("code");
    }

private:
    Workbench& workbench() { return m_fixture.workbench(); }
    /// One of the current run that nine in ten beat.
    RecordId slowTrial() {
        std::vector<TrialEntry> timed = workbench().trials().rows();
        std::erase_if(timed, [](const TrialEntry& row) { return !row.isTimed(); });
        std::ranges::sort(timed, {}, &TrialEntry::seconds);
        return timed[timed.size() * 9 / 10].id;
    }
    void trigger(const char* action) {
        m_fixture.find<QAction>(action).trigger();
        rest();
    }
    void rest() {
        for (int round = 0; round < 2; ++round) {
            if (!m_fixture.settle() || !m_fixture.warning().isEmpty())
                qFatal("the tour failed: %s", qPrintable(m_fixture.warning()));
            pass(std::chrono::milliseconds(600));
        }
    }
    void tune(const char* workload, double seconds, const char* policy = defaultPolicy) {
        workbench().timingJobs().queue().add(
            {loadWorkload(workload), hostTarget(), {.seconds = seconds, .policy = policy}});
        rest();
    }
    void save(const QString& name, QWidget* dialog = nullptr) {
        rest();
        const QString path = m_folder.filePath(name + ".png");
        if (!(dialog ? dialog : &m_fixture.window())->grab().save(path, nullptr, 0))
            qFatal("cannot write %s", qPrintable(path));
    }

    QDir m_folder;
    WindowFixture m_fixture;
};

} // namespace
} // namespace hone::gui

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    if (argc != 2) {
        qCritical("usage: take_pictures FOLDER");
        return 2;
    }
    hone::gui::Tour tour(QString::fromLocal8Bit(argv[1]));
    tour.tuneAndShip();
    tour.lookInside();
    return 0;
}
