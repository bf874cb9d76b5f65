/// Saved workers and the user's own data, in the real window.
#include "engine/support/text_file.h"
#include "gui/widgets/inputs_button.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QAction>
#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>
#include <QTreeWidget>

namespace hone::gui {

class WorkerRunTest : public QObject {
    Q_OBJECT

    static void fillForm(WindowFixture& fixture) {
        fixture.find<QAction>("newRun").trigger();
        for (const char* size : {"M", "N", "K"}) {
            fixture.find<QLineEdit>(size).selectAll();
            QTest::keyClicks(&fixture.find<QLineEdit>(size), "8");
        }
        fixture.find<QSpinBox>("seconds").setValue(0);
        fixture.find<QSpinBox>("trialLimit").setValue(3);
    }

private slots:
    void savesChecksAndTunesOnAWorker() {
        WindowFixture fixture;
        const QString starts = fixture.pathOf("starts");
        fixture.find<QPushButton>("editWorkers").click();
        for (const QString& command :
             {QString("sh -c 'echo >>\"$0\"; exec \"$1\" worker' '%1' '%2'")
                  .arg(starts, HONE_EXECUTABLE),
              QString("false")}) {
            fixture.find<QLineEdit>("workerCommand").setText(command);
            fixture.find<QPushButton>("addWorker").click();
        }
        fixture.find<QPushButton>("checkWorkers").click();
        const auto row = [&](int index) {
            return fixture.find<QTreeWidget>("workerList").topLevelItem(index);
        };
        QVERIFY(eventually([&] { return row(0)->text(1).startsWith("Hone "); }));
        QVERIFY(row(1)->text(1).startsWith("Not usable"));
        row(1)->setCheckState(0, Qt::Unchecked);

        fixture.reopen();
        fillForm(fixture);
        QVERIFY(!fixture.find<QLineEdit>("commandLine").text().contains("--worker"));
        fixture.find<QComboBox>("launchPlace").setCurrentText("1 worker");
        QCOMPARE(fixture.find<QLineEdit>("commandLine").text().count("--worker"), 1);
        fixture.find<QPushButton>("launch").click();
        QVERIFY(fixture.settle());
        QCOMPARE(fixture.warning(), "");
        QCOMPARE(fixture.workbench().runs().back().trials, 3);
        QCOMPARE(readTextFile(starts.toStdString()), "\n\n");
    }

    void aFaultyInputFileIsNamed() {
        WindowFixture fixture;
        fillForm(fixture);
        writeFile(fixture.pathOf("a.npy").toStdString(), "1,2,3");
        fixture.find<InputsButton>().choose("A", fixture.pathOf("a.npy"));
        QVERIFY(fixture.find<QLineEdit>("commandLine").text().contains("--input"));
        fixture.find<QPushButton>("launch").click();
        QVERIFY(fixture.settle());
        QVERIFY2(fixture.warning().contains("a.npy: this is no .npy file"),
                 qPrintable(fixture.warning()));
    }
};

HONE_GUI_TEST(WorkerRunTest)

} // namespace hone::gui

#include "tst_worker_run.moc"
