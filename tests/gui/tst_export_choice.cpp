/// What the window exports, and where to.
#include "engine/library/queries.h"
#include "engine/support/text_file.h"
#include "gui/jobs/run_queue.h"
#include "gui/panes/export_dialog.h"
#include "gui/state/run_request.h"
#include "gui/widgets/inputs_button.h"
#include "tests/gui/support/made_up_runs.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"
#include "tests/support/says.h"

#include <QAction>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>

namespace hone::gui {

class ExportChoiceTest : public QObject {
    Q_OBJECT

    static void openExport(WindowFixture& fixture, const QString& folder) {
        fixture.find<QAction>("exportKernel").trigger();
        QVERIFY(fixture.settle());
        fixture.find<QLineEdit>("folder").setText(fixture.pathOf(folder));
        fixture.find<QLineEdit>("folder").setModified(true);
    }
    static bool isDone(WindowFixture& fixture) {
        return eventually([&] { return !fixture.window().findChild<ExportDialog*>(); });
    }

private slots:
    void saysAtOnceThatAnOldTrialNeedsItsOwnMachine() {
        WindowFixture fixture;
        QVERIFY(fixture.tune("matmul M=8 N=8 K=8", 1));
        const auto database = openDatabase(fixture.workbench().path());
        Target far = fixture.workbench().run()->machine.value();
        far.model = "Another processor";
        far.cpu = "another";
        TuningRecord old = requireTrial(*database, 1);
        const RecordId run = database->beginRun(
            old.workload, commitTarget(*database, far, fixture.workbench().run()->roof.value()),
            toJson(RunOptions()), 0);
        old.uid = 0;
        --old.generatorVersion;
        addMadeUpTrial(*database, run, old);
        fixture.workbench().showRun(run);
        fixture.workbench().refresh();
        QVERIFY(fixture.settle());
        VERIFY_SAYS(fixture.find<QAction>("explain").toolTip(), "another machine");
        openExport(fixture, "out");
        const auto& confirm = fixture.find<QPushButton>("confirmExport");
        QVERIFY(!confirm.isEnabled());
        VERIFY_SAYS(confirm.toolTip(), "its own machine");
        fixture.find<QComboBox>("triple").setCurrentText("aarch64-linux-gnu");
        QVERIFY(confirm.isEnabled());
    }

    void asksBeforeItReplacesAnExport() {
        WindowFixture fixture;
        QStringList folders;
        for (const char* workload : {"matmul M=8 N=8 K=8", "matmul M=4 N=8 K=8"}) {
            QVERIFY(fixture.tune(workload, 1));
            fixture.find<QAction>("exportKernel").trigger();
            folders << fixture.find<QLineEdit>("folder").text();
            fixture.find<QLineEdit>("folder").setText(fixture.pathOf("out"));
            fixture.find<QPushButton>("confirmExport").click();
            QVERIFY(folders.size() == 2 || isDone(fixture));
        }
        QVERIFY(folders[0] != folders[1]);
        VERIFY_SAYS(fixture.find<QMessageBox>().text(), "matmul K=8 M=8 N=8");
        const auto manifest = [&] {
            return readTextFile(fixture.pathOf("out/manifest.json").toStdString());
        };
        QVERIFY(fixture.settle());
        VERIFY_SAYS(manifest(), "\"M\": \"8\"");
        fixture.find<QPushButton>("yes").click();
        QVERIFY(isDone(fixture));
        VERIFY_SAYS(manifest(), "\"M\": \"4\"");
    }

    void keepsToDataAndFrozenKnobsUntilTheyAreDropped() {
        WindowFixture fixture;
        RunRequest request = WindowFixture::requestFor("matmul M=2 N=40 K=3", 1);
        request.inputs = {"A=" HONE_FIXTURES "/npy/version1.npy"};
        fixture.workbench().timingJobs().queue().add(request);
        QVERIFY(fixture.settle());
        const DecisionRecord frozen = fixture.workbench().run()->best.trial.value().trace.front();
        fixture.workbench().timingJobs().restrict(frozen.knob, {frozen.decision});
        QVERIFY(fixture.settle());
        QVERIFY(fixture.tune("matmul M=2 N=40 K=3", 4));

        // Another tolerance takes another check, for which the window still has the data.
        openExport(fixture, "first");
        fixture.find<QLineEdit>("tolerance").setText("1e-3");
        fixture.find<QPushButton>("confirmExport").click();
        QVERIFY(isDone(fixture));
        VERIFY_SAYS(fixture.warning(), "Exported trial 1 ");
        VERIFY_SAYS(fixture.warning(), "passed on your data of run 1 and has " + frozen.knob);

        fixture.reopen();
        QVERIFY(fixture.settle());
        QVERIFY(fixture.workbench().timingJobs().restrictions().contains(frozen.knob));
        openExport(fixture, "second");
        for (const char* button : {"dropData", "dropPins"}) {
            QVERIFY(fixture.find<QPushButton>(button).isVisible());
            fixture.find<QPushButton>(button).click();
            QVERIFY(eventually([&] { return !fixture.find<QPushButton>(button).isVisible(); }));
        }
        VERIFY_SAYS(fixture.find<QLabel>("why").text(), "It is the fastest valid trial.");
        QVERIFY(fixture.workbench().timingJobs().restrictions().empty());
    }

    void theLaunchFormOffersAModelsTensors() {
        WindowFixture fixture;
        fixture.drop({HONE_FIXTURES "/onnx/small_net.onnx"});
        auto& inputs = fixture.find<InputsButton>("inputs");
        QVERIFY(eventually([&] { return fixture.find<QPushButton>("launch").isEnabled(); }));
        inputs.choose("image", HONE_FIXTURES "/npy/version1.npy");
        VERIFY_SAYS(fixture.find<QLineEdit>("commandLine").text(), "image=");
        fixture.find<QPushButton>("launch").click();
        QVERIFY(fixture.settle());
        VERIFY_SAYS(fixture.warning(), "'image' is [1, 3, 16, 16]");
    }
};

HONE_GUI_TEST(ExportChoiceTest)

} // namespace hone::gui

#include "tst_export_choice.moc"
