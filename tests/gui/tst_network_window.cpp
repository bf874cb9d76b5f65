/// Tuning, reopening and exporting an ONNX network in the real window, and the models behind it.
#include "db/write_file.h"
#include "engine/support/command.h"
#include "gui/main_window.h"
#include "gui/panes/export_dialog.h"
#include "gui/panes/launch_dialog.h"
#include "gui/plots/plot.h"
#include "gui/tables/library_model.h"
#include "gui/tables/network_tables.h"
#include "gui/tables/table_text.h"
#include "gui/text.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"
#include "tests/support/fake_machine.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QSignalSpy>
#include <QSpinBox>
#include <QTabWidget>
#include <QTableView>
#include <QTreeView>

namespace hone::gui {

class NetworkWindowTest : public QObject {
    Q_OBJECT

    static constexpr const char* smallNet = HONE_FIXTURES "/onnx/small_net.onnx";

    static bool startFromForm(WindowFixture& fixture, int trials) {
        auto& start = fixture.find<QPushButton>("launch");
        if (!eventually([&] { return start.isEnabled(); }))
            return false;
        fixture.find<QLineEdit>("threads").setText("1");
        fixture.find<QSpinBox>("seconds").setValue(0);
        fixture.find<QSpinBox>("trialLimit").setValue(trials);
        start.click();
        return fixture.settle();
    }
    static bool labelSays(WindowFixture& fixture, const QString& name, const QString& part) {
        return eventually([&] { return fixture.find<QLabel>(name).text().contains(part); });
    }
    static bool exportInto(WindowFixture& fixture, const QString& folder) {
        fixture.find<QLineEdit>("folder").setText(fixture.pathOf(folder));
        fixture.find<QPushButton>("confirmExport").click();
        return fixture.settle() && QFile::exists(fixture.pathOf(folder + "/manifest.json"));
    }
    static void checkTasksOpen(WindowFixture& fixture);

private slots:
    void figuresFollowTheTrials() {
        test::Bench bench;
        bench.machine.trueSeconds = [](int kernel) { return 1e-3 / (1 + kernel); };
        const Network network = importNetwork(smallNet);
        NetworkReader reader;
        NetworkTaskModel model;
        const QAbstractItemModelTester tester(&model);
        const QSignalSpy resets(&model, &QAbstractItemModel::modelReset);
        const auto read = [&] {
            const auto database = openDatabase(bench.path);
            const NetworkView view =
                reader.read(*database, networkSearches(database->runs(), database->tasks()).back());
            model.setRows(view.rows);
            return view;
        };
        const auto search = bench.session.begin(networkJob(network, bench.target, {.trials = 30}));
        QVERIFY(search->nextRound());
        QVERIFY(read().total.placeholder.contains("once every task has a kernel"));
        QCOMPARE(model.index(1, NetworkTaskModel::Time).data().toString(), "–");
        while (search->nextRound()) {
        }
        const JobOutcome outcome = search->finish();
        const NetworkView view = read();
        QCOMPARE(resets.size(), 1);
        QCOMPARE(model.rowCount(), countOf(network.tasks));
        for (int row = 0; row < model.rowCount(); ++row) {
            const RunOutcome& run = outcome.tasks[row].run;
            const auto raw = [&](int column) {
                return model.index(row, column).data(rawRole).toDouble();
            };
            QCOMPARE(raw(NetworkTaskModel::Share), network.tasks[row].count() *
                                                       *reportedSeconds(*run.result) /
                                                       *outcome.totalSeconds());
            QCOMPARE(raw(NetworkTaskModel::Trials), run.trials);
            if (run.trials <= recentTrials)
                QCOMPARE(raw(NetworkTaskModel::Gain),
                         1 - run.curve.back().kernelSeconds / run.curve.front().kernelSeconds);
        }
        const std::vector<Mark>& marks = view.total.series.at(0).marks;
        QCOMPARE(marks.front().y, outcome.totalCurve().front().kernelSeconds);
        QCOMPARE(marks.back().y, outcome.totalCurve().back().kernelSeconds);
        QVERIFY(marks.back().y < marks.front().y);

        bench.session.tune(networkJob(network, bench.target, {.trials = 1}));
        QCOMPARE(read().total.series.at(0).marks.at(0).y, *outcome.totalSeconds());
    }

    void groupsWhatIsNotCovered() {
        UncoveredModel model;
        const QAbstractItemModelTester tester(&model);
        model.setNetwork({.skipped = {{"a", "Reshape", "free", true},
                                      {"<b>", "Loop", "control flow"},
                                      {"c", "Loop", "control flow"}}});
        QCOMPARE(csvOf(model, {0, 1}).remove('\r'),
                 "Not covered,Nodes,Reason\nLoop,2,control flow\nReshape,1,free\n");
        QVERIFY(model.index(0, 0).data(Qt::ToolTipRole).toString().contains("&lt;b&gt;"));
    }

    void tunesReopensAndShips() {
        WindowFixture fixture;
        const QString file = fixture.pathOf("my net.onnx");
        QVERIFY(QFile::copy(smallNet, file));
        fixture.drop({file});
        QVERIFY(startFromForm(fixture, 12));
        QCOMPARE(fixture.warning(), "");
        QVERIFY(labelSays(fixture, "networkTotal", "Estimated total"));

        QVERIFY(QFile::remove(file));
        fixture.reopen();
        QVERIFY(labelSays(fixture, "networkDetails", "12 trials"));
        QVERIFY(!fixture.find<Plot>("networkPlot").figure().series.at(0).marks.empty());
        QAbstractItemModel& library = *fixture.find<QTreeView>("library").model();
        const QAbstractItemModelTester tester(&fixture.find<LibraryModel>());
        QCOMPARE(library.rowCount(), 1);
        QCOMPARE(library.index(0, 0).data().toString(), "my net");
        checkTasksOpen(fixture);

        fixture.find<QAction>("exportKernel").trigger();
        QVERIFY(exportInto(fixture, "out"));
        const std::filesystem::path out = fixture.pathOf("out").toStdString();
        runCommand(
            {"cc", out / "my_net_check.c", out / "libmy_net.a", "-pthread", "-o", out / "check"});
        QVERIFY(runCommand({out / "check"}).ends_with("kernels are right\n"));

        fixture.find<QAction>("deleteRun").trigger();
        QVERIFY(fixture.find<QMessageBox>().text().contains("12 trials"));
        for (QAbstractButton* button : fixture.find<QMessageBox>().buttons()) {
            if (button->text() == "&Delete")
                button->click();
        }
        QVERIFY(eventually([&] { return library.rowCount() == 0; }));
        QVERIFY(!fixture.find<QTabWidget>("tabs").isTabVisible(static_cast<int>(Tab::Network)));
    }

    void extendsAndExportsAShortSearch() {
        WindowFixture fixture;
        fixture.mainWindow().openFile(smallNet);
        QVERIFY(startFromForm(fixture, 1));
        QVERIFY(labelSays(fixture, "networkTotal", "1 of "));
        fixture.find<QAction>("exportKernel").trigger();
        auto& choice = fixture.find<QComboBox>("exported");
        choice.setCurrentIndex(choice.findText("without", Qt::MatchContains));
        QVERIFY(exportInto(fixture, "out"));
        QVERIFY(fixture.warning().startsWith("Exported 1 of the"));

        fixture.find<QAction>("extend").trigger();
        QVERIFY(fixture.settle());
        QVERIFY(labelSays(fixture, "networkTotal", "Estimated total"));
        QCOMPARE(fixture.workbench().networks().size(), 1U);
    }

    void asksForOpenDimensions() {
        WindowFixture fixture;
        fixture.mainWindow().tune(HONE_FIXTURES "/onnx/open_sequence.onnx");
        QVERIFY(labelSays(fixture, "modelSummary", "fill them in: sequence"));
        QVERIFY(fixture.find<LaunchDialog>().isVisible());
        auto& start = fixture.find<QPushButton>("launch");
        auto& size = fixture.find<QLineEdit>("dimension sequence");
        QTest::keyClicks(&size, "8x");
        QVERIFY(labelSays(fixture, "modelFault", "8x"));
        QVERIFY(!start.isEnabled());
        QTest::keyClick(&size, Qt::Key_Backspace);
        fixture.find<QComboBox>("modelLayout").setCurrentIndex(1);
        QVERIFY(eventually([&] { return start.isEnabled(); }));
        QVERIFY(
            fixture.find<QLineEdit>("commandLine").text().contains("sequence=8 --layout model"));
    }

    void namesAFileThatIsNoModel() {
        WindowFixture fixture;
        writeFile(fixture.pathOf("big.onnx").toStdString(),
                  "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n");
        fixture.mainWindow().openFile(fixture.pathOf("big.onnx"));
        QVERIFY(labelSays(fixture, "modelFault", "LFS"));
        QVERIFY(!fixture.find<QPushButton>("launch").isEnabled());
    }
};

void NetworkWindowTest::checkTasksOpen(WindowFixture& fixture) {
    auto& table = fixture.find<QTableView>("tasks");
    auto& tabs = fixture.find<QTabWidget>("tabs");
    QVERIFY(table.isVisible());
    table.sortByColumn(NetworkTaskModel::Task, Qt::DescendingOrder);
    const QModelIndex cell = table.model()->index(0, NetworkTaskModel::Task);
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(cell).center());
    QVERIFY(fixture.settle());
    QCOMPARE(qt(fixture.workbench().run()->workload.name), "my net." + cell.data().toString());
    QCOMPARE(tabs.currentIndex(), static_cast<int>(Tab::Network));
    QTest::keyClick(&table, Qt::Key_Return);
    QCOMPARE(tabs.currentIndex(), static_cast<int>(Tab::Progress));
}

HONE_GUI_TEST(NetworkWindowTest)

} // namespace hone::gui

#include "tst_network_window.moc"
