// Tunes matmul in the real window, from an empty database, and saves a picture of the result.
#include "gui/main_window.h"
#include "gui/panes/trial_table.h"

#include <QApplication>
#include <QDir>
#include <QTemporaryDir>
#include <QTest>

using namespace hone::gui;

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    if (argc != 2) {
        qCritical("usage: take_picture FILE.png");
        return 2;
    }
    const QTemporaryDir folder;
    MainWindow window(folder.filePath("hone.db").toStdString(),
                      {.command = {HONE_EXECUTABLE, "worker"}});
    window.resize(1360, 820);
    window.show();
    window.tune("matmul");

    // An event loop that sleeps, because polling would take time from the kernels.
    QObject::connect(&window.tuner(), &Tuner::phaseChanged, [&] {
        if (window.tuner().phase() == Tuner::Phase::Idle)
            QCoreApplication::exit();
    });
    QApplication::exec();
    if (!QTest::qWaitFor([&] { return !window.library().isLoading(); }) ||
        !window.library().trials().best()) {
        qCritical("the run found no valid trial");
        return 1;
    }
    window.findChild<TrialTable*>()->sortByColumn(TrialTableModel::Retimed, Qt::AscendingOrder);
    window.library().selectTrial(window.library().trials().best()->id);
    QTest::qWait(100);
    const QFileInfo picture(QString::fromLocal8Bit(argv[1]));
    return picture.dir().mkpath(".") && window.grab().save(picture.filePath()) ? 0 : 1;
}
