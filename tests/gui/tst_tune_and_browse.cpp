/// Tuning and shipping a kernel, and browsing the history, in the real window.
#include "db/write_file.h"
#include "engine/support/command.h"
#include "engine/support/text_file.h"
#include "gui/jobs/run_queue.h"
#include "gui/main_window.h"
#include "gui/panes/banner.h"
#include "gui/panes/export_dialog.h"
#include "gui/panes/launch_dialog.h"
#include "gui/state/run_request.h"
#include "gui/tables/library_model.h"
#include "gui/tables/trial_table_model.h"
#include "gui/widgets/code_editor.h"
#include "tests/gui/support/made_up_runs.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDockWidget>
#include <QFileDialog>
#include <QInputDialog>
#include <QLabel>
#include <QMessageBox>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>
#include <QTreeWidget>

namespace hone::gui {

class TuneAndBrowseTest : public QObject {
    Q_OBJECT

    template <typename T>
    T& find(const QString& name = {}) {
        return m_fixture->find<T>(name);
    }
    Workbench& workbench() { return m_fixture->workbench(); }
    RunQueue& queue() { return workbench().timingJobs().queue(); }
    std::string pathOf(const QString& file) { return m_fixture->pathOf(file).toStdString(); }
    void trigger(const QString& action) { find<QAction>(action).trigger(); }
    void press(const QString& button) {
        QTest::mouseClick(&find<QAbstractButton>(button), Qt::LeftButton);
    }
    void type(const QString& field, const QString& text) {
        find<QLineEdit>(field).selectAll();
        QTest::keyClick(&find<QLineEdit>(field), Qt::Key_Backspace);
        QTest::keyClicks(&find<QLineEdit>(field), text);
    }
    static void click(QAbstractItemView& view, const QModelIndex& index) {
        view.scrollTo(index);
        QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
    }
    void answer(const QString& text) {
        find<QInputDialog>().setTextValue(text);
        find<QInputDialog>().accept();
        QVERIFY(m_fixture->settle());
    }
    /// Starts a search that would outlast any test, and waits for its first trials.
    bool startLongRun() {
        queue().add(WindowFixture::requestFor("matmul M=200 N=200 K=200", 100'000));
        return eventually([this] { return workbench().trials().size() > 1; });
    }
    void checkExport();

    std::unique_ptr<WindowFixture> m_fixture;

private slots:
    void init() { m_fixture = std::make_unique<WindowFixture>(); }
    void cleanup() { m_fixture.reset(); }

    void tunesAndShips() {
        auto& builtins = find<QTreeWidget>("builtins");
        QVERIFY(builtins.isVisible());
        QVERIFY(!find<QAction>("exportKernel").isEnabled());
        click(builtins,
              builtins.indexFromItem(builtins.findItems("matmul", Qt::MatchExactly).front()));
        QVERIFY(find<LaunchDialog>().isVisible());
        type("M", "48");
        type("N", "50");
        type("K", "31");
        find<QSpinBox>("seconds").setValue(0);
        find<QSpinBox>("trialLimit").setValue(6);
        QVERIFY(find<QLineEdit>("commandLine")
                    .text()
                    .startsWith("hone tune matmul M=48 N=50 K=31 --trials 6 --db "));
        press("launch");
        QVERIFY(find<QAction>("stop").isEnabled());
        QVERIFY(m_fixture->settle());
        QCOMPARE(m_fixture->warning(), "");
        QVERIFY(find<QLabel>("status").text().startsWith("Run 1 finished"));
        QVERIFY(find<QLabel>("trialInterval").text().contains("95% interval"));

        auto& table = find<QTableView>("trials");
        QCOMPARE(find<QLabel>("trialCount").text(), "6 of 6 trials");
        click(table, table.model()->index(2, 1));
        QVERIFY(m_fixture->settle());
        QCOMPARE(workbench().selectedTrial(), 3);
        QCOMPARE(find<QTreeWidget>("decisions").topLevelItem(0)->text(1).toStdString(),
                 workbench().currentTrial()->record.trace.at(0).decision);
        checkExport();

        trigger("extend");
        QVERIFY(m_fixture->settle());
        QCOMPARE(workbench().runs().size(), 1U);
        QCOMPARE(workbench().trials().size(), 16);
        QCOMPARE(workbench().selectedTrial(), 3);
    }

    void tunesATypedWorkload() {
        trigger("newRun");
        auto& editor = find<CodeEditor>("workloadText");
        editor.selectAll();
        editor.insertPlainText("param rows = 70\nin X: f32[rows]\nout Y[i: rows] = Z[i]");
        QCOMPARE(editor.errorLine(), 3);
        QVERIFY(!find<QPushButton>("launch").isEnabled());
        for (int key = 0; key < 4; ++key)
            QTest::keyClick(&editor, Qt::Key_Backspace);
        QTest::keyClicks(&editor, "2 * X[i]");
        QCOMPARE(editor.errorText(), "");
        for (const char* size : {"0", "-4", "<b>x", "99999999999999999999", "2000000000000"}) {
            type("rows", size);
            QVERIFY2(find<QLabel>("fault").isVisible(), size);
            QVERIFY(!find<QPushButton>("launch").isEnabled());
        }
        type("rows", "300");
        find<QSpinBox>("trialLimit").setValue(2);
        press("launch");
        QVERIFY(m_fixture->settle());
        QCOMPARE(describe(workbench().run()->workload), "matmul_edited rows=300");
        m_fixture->reopen();
        find<QComboBox>("workload").setCurrentIndex(0);
        QVERIFY(find<CodeEditor>("workloadText").toPlainText().endsWith("2 * X[i]"));
    }

    void queuesPausesExtendsStopsAndResumes() {
        QVERIFY(startLongRun());
        for (const char* workload : {"softmax M=8 N=64", "transpose"})
            queue().add(WindowFixture::requestFor(workload, 2));
        find<QTableView>("queue").selectRow(2);
        trigger("dequeue");
        trigger("pause");
        QVERIFY(eventually([&] { return find<QLabel>("status").text().startsWith("Paused"); }));
        const auto listed = [&] {
            return find<LibraryModel>().indexOfRun(1).data(LibraryModel::DetailsRole).toString();
        };
        QVERIFY(eventually([&] { return listed().startsWith("paused"); }));
        const Int atPause = queue().progress().trials;
        trigger("extend");
        QVERIFY(eventually([&] { return queue().progress().budgetTrials == 150'000; }));
        QCOMPARE(queue().progress().trials, atPause);
        trigger("pause");
        QVERIFY(eventually([&] { return queue().progress().trials > atPause; }));
        QVERIFY(eventually([&] { return listed().startsWith("running"); }));
        trigger("stop");
        QVERIFY(m_fixture->settle());
        QCOMPARE(workbench().runs().size(), 2U);
        QCOMPARE(workbench().run()->workload.name, "softmax");

        workbench().showRun(1);
        QVERIFY(m_fixture->settle());
        QCOMPARE(workbench().run()->run.state, RunState::Stopped);
        const int atStop = workbench().trials().size();
        QCOMPARE(find<QAction>("pause").iconText(), "Resume");
        trigger("pause");
        QVERIFY(eventually([&] { return workbench().trials().size() > atStop; }));
        QCOMPARE(m_fixture->warning(), "");
    }

    void exportsDuringARun() {
        queue().add(WindowFixture::requestFor("matmul M=48 N=50 K=31", 100'000));
        QVERIFY(eventually([&] { return find<QAction>("exportKernel").isEnabled(); }));
        checkExport();
    }

    void exportsForAnotherProcessor() {
        QVERIFY(m_fixture->tune("matmul M=8 N=8 K=8", 2));
        trigger("exportKernel");
        type("folder", m_fixture->pathOf("out"));
        find<QComboBox>("triple").setCurrentText("thumbv7em-none-eabihf");
        QCOMPARE(find<QComboBox>("processor").currentText(), "cortex-m4");
        QCOMPARE(find<QComboBox>("runtime").currentData(), "crt");
        QVERIFY(find<QComboBox>("exported").currentText().startsWith("What suits"));
        QVERIFY(find<QPlainTextEdit>("usage").toPlainText().contains("(arena, sizeof arena)"));
        find<QCheckBox>("emitAsm").click();
        find<QCheckBox>("system-lib").click();
        press("confirmExport");
        QVERIFY(eventually([&] { return !m_fixture->window().findChild<ExportDialog*>(); }));
        QVERIFY(m_fixture->warning().contains("Not timed on this target"));
        QVERIFY(QFile::exists(m_fixture->pathOf("out/matmul.s")));
        QVERIFY(QFile::exists(m_fixture->pathOf("out/hone-system-lib.h")));

        trigger("exportKernel");
        auto& subject = find<QComboBox>("exported");
        subject.setCurrentIndex(subject.findText("A schedule file"));
        type("scheduleFile", m_fixture->pathOf("out/matmul.schedule"));
        type("folder", m_fixture->pathOf("again"));
        press("confirmExport");
        QVERIFY(eventually([&] { return !m_fixture->window().findChild<ExportDialog*>(); }));
        QVERIFY(m_fixture->warning().contains("that of matmul.schedule"));
    }

    void closingDuringARunAsksAndLosesNothing() {
        QVERIFY(startLongRun());
        m_fixture->window().close();
        press("no");
        QVERIFY(eventually([&] { return !m_fixture->window().findChild<QMessageBox*>(); }));
        QVERIFY(m_fixture->window().isVisible() && queue().isSteerable());
        const int seen = workbench().trials().size();
        m_fixture->window().close();
        press("yes");
        QVERIFY(eventually([&] { return !m_fixture->window().isVisible(); }));
        const RunSummary stored = openDatabase(pathOf("hone.db"))->runs().at(0);
        QCOMPARE(stored.run.state, RunState::Stopped);
        QVERIFY(stored.trials >= seen);
    }

    void browsesTheHistory() {
        QVERIFY(m_fixture->tune());
        runCommand({HONE_EXECUTABLE, "tune", "softmax", "M=8", "N=64", "--trials", "2", "--threads",
                    "1", "--db", pathOf("hone.db")});
        auto& tree = find<QTreeView>("library");
        QVERIFY(eventually([&] { return tree.model()->rowCount() == 2; }));
        QCOMPARE(workbench().run()->run.id, 1);

        trigger("starRun");
        trigger("renameRun");
        answer("<b>first</b>");
        trigger("annotateRun");
        answer("for the 'release'");
        const RunAnnotation said{"<b>first</b>", "for the 'release'", true};
        QCOMPARE(workbench().run()->run.annotation, said);
        type("librarySearch", "RELEASE starred");
        QCOMPARE(tree.model()->rowCount(), 1);
        QCOMPARE(tree.currentIndex().data(), "<b>first</b>");

        workbench().selectTrial(2);
        QVERIFY(m_fixture->settle());
        type("trialNote", "=2+2\r");
        QVERIFY(m_fixture->settle());
        type("filterText", "id<=3\r");
        QCOMPARE(find<QLabel>("trialCount").text(), "3 of 12 trials");
        find<QTableView>("trials").sortByColumn(TrialTableModel::Id, Qt::DescendingOrder);
        QApplication::clipboard()->clear();
        press("copyTrials");
        // The window does not wait for the text, which is of the rows as they were.
        QVERIFY(QApplication::clipboard()->text().isEmpty());
        find<QTableView>("trials").sortByColumn(TrialTableModel::Id, Qt::AscendingOrder);
        QVERIFY(eventually([] { return !QApplication::clipboard()->text().isEmpty(); }));
        const QStringList csv = QApplication::clipboard()->text().split('\n', Qt::SkipEmptyParts);
        QCOMPARE(csv.size(), 4);
        QVERIFY(csv[1].startsWith("3,") && csv[2].contains(",'=2+2,"));
        type("filterText", "time<3\r");
        QVERIFY(m_fixture->warning().contains("needs a time with its unit"));

        type("librarySearch", "softmax");
        QCOMPARE(workbench().run()->run.id, 1);
        click(tree, tree.model()->index(0, 0));
        QVERIFY(m_fixture->settle());
        QCOMPARE(find<QLabel>("trialCount").text(), "2 of 2 trials");
        for (const char* button : {"no", "yes"}) {
            QCOMPARE(workbench().runs().size(), 2U);
            trigger("deleteRun");
            press(button);
            QVERIFY(m_fixture->settle());
        }
        QCOMPARE(workbench().runs().size(), 1U);
        QCOMPARE(workbench().run()->run.annotation, said);
    }

    void picksFolderStores() {
        const auto pick = [&](const QString& action, const QString& folder) {
            (void)beginMadeUpRun(*openDatabase(pathOf(folder) + '/'), "matmul M=8");
            trigger(action);
            QDialog& dialog = find<QFileDialog>();
            dialog.findChild<QLineEdit*>("fileNameEdit")->setText(m_fixture->pathOf(folder));
            dialog.accept();
            return m_fixture->settle();
        };
        QVERIFY(pick("openFolder", "ours"));
        QCOMPARE(workbench().path(), std::filesystem::path(pathOf("ours")));
        QCOMPARE(workbench().runs().size(), 1U);
        QVERIFY(pick("mergeFolder", "theirs"));
        QVERIFY(eventually([&] { return workbench().runs().size() == 2; }));
    }

    void createsMergesAndOpensDatabases() {
        QVERIFY(m_fixture->tune("matmul M=16 N=16 K=16", 3));
        MainWindow& window = m_fixture->mainWindow();
        window.createDatabase(m_fixture->pathOf("hone.db"));
        QVERIFY(m_fixture->warning().contains("exists already"));
        window.createDatabase(m_fixture->pathOf("other.db"));
        QVERIFY(m_fixture->settle());
        QVERIFY(find<QTreeWidget>("recent").isVisible());
        for (const char* report : {"3 new", "0 new"}) {
            window.mergeDatabase(m_fixture->pathOf("hone.db"));
            QVERIFY(m_fixture->settle());
            QVERIFY2(m_fixture->warning().contains(report), qPrintable(m_fixture->warning()));
            QCOMPARE(workbench().trials().size(), 3);
        }

        writeFile(pathOf("notes.db"), "<h1>not a database</h1>");
        window.openFile(m_fixture->pathOf("notes.db"));
        QVERIFY(m_fixture->settle());
        QVERIFY(m_fixture->warning().contains("notes.db"));
        QCOMPARE(workbench().path().string(), pathOf("other.db"));
        QCOMPARE(readTextFile(pathOf("notes.db")), "<h1>not a database</h1>");
    }

    void takesADroppedWorkload() {
        writeFile(pathOf("good.hone"),
                  "\xEF\xBB\xBFparam rows = 7\r\nin X: f32[rows]\r\nout Y[i: rows] = X[i]\r\n");
        m_fixture->drop({m_fixture->pathOf("good.hone")});
        QCOMPARE(find<QLineEdit>("rows").text(), "7");
        QCOMPARE(find<QComboBox>("workload").currentText(), "good.hone");
        QCOMPARE(find<QTreeWidget>("recent").topLevelItem(0)->text(0), "good.hone");
        QVERIFY(!std::filesystem::exists(pathOf("hone.db")));
    }

    void remembersAndResetsItsLook() {
        QVERIFY(m_fixture->tune("matmul M=16 N=16 K=16", 3));
        const QSize least = m_fixture->window().minimumSizeHint();
        QVERIFY2(least.width() <= 1366 && least.height() <= 700,
                 qPrintable(QDebug::toString(least)));
        const bool wasDark = theme().isDark();
        trigger("darkTheme");
        find<QDockWidget>("Inspector").close();
        m_fixture->window().close();
        QVERIFY(eventually([&] { return !m_fixture->window().isVisible(); }));
        m_fixture->reopen();
        QCOMPARE(theme().isDark(), !wasDark);
        QVERIFY(!find<QDockWidget>("Inspector").isVisible());
        trigger("resetLayout");
        QVERIFY(find<QDockWidget>("Inspector").isVisible());
        QCOMPARE(workbench().trials().size(), 3);
    }
};

void TuneAndBrowseTest::checkExport() {
    trigger("exportKernel");
    type("name", "mm");
    type("folder", m_fixture->pathOf("out"));
    QVERIFY(
        find<QPlainTextEdit>("usage").toPlainText().contains("mm_run(state, in_A, in_B, out_C);"));
    type("check-elements", "many");
    press("confirmExport");
    QVERIFY(
        eventually([&] { return find<Banner>("exportError").message().contains("has type int"); }));
    type("check-elements", "100");
    type("tolerance", "1e-4");
    press("confirmExport");
    QVERIFY(eventually([&] { return !m_fixture->window().findChild<ExportDialog*>(); }));
    QVERIFY(m_fixture->warning().startsWith("Exported trial"));
    runCommand(
        {"cc", pathOf("out/mm_check.c"), pathOf("out/libmm.a"), "-pthread", "-o", pathOf("check")});
    QVERIFY(runCommand({pathOf("check")}).find("100 of 2400") != std::string::npos);
}

HONE_GUI_TEST(TuneAndBrowseTest)

} // namespace hone::gui

#include "tst_tune_and_browse.moc"
