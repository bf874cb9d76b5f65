#include "tests/gui/support/window_fixture.h"

#include "engine/backend/cpu/host.h"
#include "gui/main_window.h"
#include "gui/models/run_queue.h"
#include "gui/models/run_request.h"
#include "gui/panes/banner.h"

#include <QDeadlineTimer>
#include <QEventLoop>
#include <QSettings>
#include <QTimer>

namespace hone::gui {

WindowFixture::WindowFixture() {
    QCoreApplication::setOrganizationName("hone");
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, pathOf("settings"));
    reopen();
}

WindowFixture::~WindowFixture() = default;

void WindowFixture::reopen() {
    m_window.reset();
    m_window = std::make_unique<MainWindow>(pathOf("hone.db").toStdString(),
                                            WorkerOptions{.command = {HONE_EXECUTABLE, "worker"}});
    m_window->resize(1366, 740);
    m_window->show();
    if (!QTest::qWaitForWindowActive(m_window.get()) || !settle())
        qWarning("the window is slow to appear");
}

QMainWindow& WindowFixture::window() {
    return *m_window;
}

Workbench& WindowFixture::workbench() {
    return m_window->workbench();
}

RunRequest WindowFixture::requestFor(const QString& workload, int trials) {
    const QStringList words = workload.split(' ');
    std::vector<Parameter> sizes;
    for (const QString& word : words.mid(1))
        sizes.push_back(parseOverride(word.toStdString()));
    return {loadWorkload(words.front().toStdString(), sizes), hostTarget(1), {.trials = trials}};
}

bool WindowFixture::tune(const QString& workload, int trials) {
    workbench().lab().queue().add(requestFor(workload, trials));
    return settle() && workbench().run() && workbench().run()->run.state == RunState::Finished &&
           workbench().currentTrial();
}

bool WindowFixture::settle() {
    // The panes hear of the last answer in a later turn of the event loop, and may then ask for
    // more.
    int quietLooks = 0;
    return eventually([&] {
        quietLooks = workbench().lab().isBusy() || workbench().isLoading() ? 0 : quietLooks + 1;
        return quietLooks >= 2;
    });
}

QString WindowFixture::warning() {
    return find<Banner>("banner").message();
}

void pass(std::chrono::milliseconds time) {
    QEventLoop loop;
    QTimer::singleShot(time, &loop, &QEventLoop::quit);
    loop.exec();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

bool eventually(const std::function<bool()>& condition) {
    const QDeadlineTimer deadline(std::chrono::minutes(2));
    do {
        pass(std::chrono::milliseconds(20));
        if (condition())
            return true;
    } while (!deadline.hasExpired());
    return false;
}

} // namespace hone::gui
