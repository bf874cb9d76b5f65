#include "db/write_file.h"
#include "engine/support/text_file.h"
#include "gui/jobs/run_queue.h"
#include "gui/main_window.h"
#include "gui/panes/import_bar.h"
#include "gui/panes/launch_dialog.h"
#include "gui/panes/workload_editor.h"
#include "gui/plots/plot.h"
#include "gui/tables/library_model.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QAbstractItemView>
#include <QAction>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>

using namespace hone;
using namespace hone::gui;

class ImportedRunsTest : public QObject {
    Q_OBJECT

    [[nodiscard]] static QString madeUp(const QString& name) {
        return HONE_FIXTURES "/tvm/" + name;
    }
    [[nodiscard]] bool imported() {
        return eventually([this] { return !m_fixture->find<ImportBar>().isBusy(); }) &&
               m_fixture->settle();
    }
    [[nodiscard]] bool open(const QString& path, RecordId run) {
        m_fixture->mainWindow().openFile(path);
        const bool done = imported();
        m_fixture->workbench().showRun(run);
        return done && m_fixture->settle() && m_fixture->workbench().run();
    }
    [[nodiscard]] QString textOf(const char* label) {
        return m_fixture->find<QLabel>(label).text();
    }
    [[nodiscard]] bool draws(const QString& plot) {
        return eventually([&] {
            return std::ranges::any_of(m_fixture->window().findChildren<Plot*>(), [&](Plot* found) {
                return found->accessibleName() == plot && !found->figure().series.empty();
            });
        });
    }

    std::optional<WindowFixture> m_fixture;

private slots:
    void init() { m_fixture.emplace(); }
    void cleanup() { m_fixture.reset(); }

    void browsesALogAndListsWhatItSkipped() {
        const QString log = m_fixture->pathOf("mine");
        writeFile(log.toStdString(),
                  readTextFile(madeUp("ansor.json").toStdString()) + "{\"i\": [");
        QVERIFY(open(log, 1));
        QCOMPARE(textOf("importText"),
                 "Imported mine: 7 records of 3 workloads, 7 new, 2 failed. Skipped 1 line.");
        m_fixture->find<QPushButton>("skippedLines").click();
        QCOMPARE(m_fixture->find<QPlainTextEdit>("skippedList").toPlainText(),
                 "mine:9: this line is cut off");

        Workbench& workbench = m_fixture->workbench();
        const LibraryModel library(workbench);
        QCOMPARE(library.rowCount(), 1);
        QCOMPARE(library.index(0, 0).data(), "Imports");
        QCOMPARE(library.indexOfRun(1).parent().data(), "my_matmul");
        QVERIFY(draws("Progress plot"));
        workbench.showTab(Tab::Knobs);
        QVERIFY(draws("Knob history"));
        workbench.showTab(Tab::Profile);
        QVERIFY(eventually([&] { return textOf("profileMessage").contains("TVM's Ansor"); }));

        workbench.setBaseline(1);
        workbench.explain();
        QVERIFY(eventually(
            [&] { return textOf("verdict").contains("#4 against #1, as TVM timed them"); }));
        QVERIFY(textOf("verdictDetail").contains("cannot"));
        QVERIFY(m_fixture->find<QAbstractItemView>("differences").model()->rowCount() > 3);
        QVERIFY(!m_fixture->find<QPushButton>("timeSideBySide").isEnabled());
        QVERIFY(m_fixture->find<QPushButton>("timeSideBySide").toolTip().contains("Ansor"));
        for (const char* name : {"exportKernel", "fork", "explain", "extend", "pause"}) {
            const auto& action = m_fixture->find<QAction>(name);
            QVERIFY2(!action.isEnabled() && action.toolTip().contains("TVM's Ansor"), name);
        }
        QVERIFY(m_fixture->tune());
        QVERIFY(m_fixture->find<QAction>("exportKernel").isEnabled());
        QCOMPARE(m_fixture->find<QAction>("exportKernel").toolTip(),
                 "Write a kernel as a C library (Ctrl+E)");
    }

    void codeShowsWhatTheLogHas() {
        const auto shows = [&](const char* editor, const char* words) {
            const auto& found = m_fixture->find<QPlainTextEdit>(editor);
            return eventually(
                [&] { return found.isVisible() && found.toPlainText().contains(words); });
        };
        QVERIFY(open(madeUp("ansor.json"), 1));
        m_fixture->workbench().showTab(Tab::Code);
        QVERIFY(shows("importedWorkload", "my_matmul"));
        QVERIFY(shows("importedDecisions", ".tile.i0 = "));
        QVERIFY(shows("importedSteps", "SP"));
        QVERIFY(m_fixture->find<QPushButton>("retune").isVisible());
        QVERIFY(open(madeUp("metaschedule"), 5));
        QVERIFY(shows("importedWorkload", "out "));
        QVERIFY(!m_fixture->find<QPlainTextEdit>("importedSteps").isVisible());
    }

    void proposesTheLikelyBuiltinOrSaysWhyNot() {
        QVERIFY(open(madeUp("ansor.json"), 4));
        m_fixture->find<QAction>("retune").trigger();
        QVERIFY(eventually([&] { return m_fixture->warning().contains("cannot be retuned"); }));
        QVERIFY(open(madeUp("ansor.json"), 1));
        m_fixture->find<QAction>("retune").trigger();
        auto& form = m_fixture->find<LaunchDialog>();
        QVERIFY(eventually([&] { return form.isVisible(); }));
        QCOMPARE(describe(form.editor().workloads().at(0)), "matmul M=48 N=40 K=32");
        QVERIFY(textOf("launchNote").contains("guess"));
        QVERIFY(!m_fixture->workbench().timingJobs().isBusy());
    }

    void retunesADroppedDatabase() {
        m_fixture->drop({madeUp("metaschedule/database_workload.json"),
                         madeUp("metaschedule/database_tuning_record.json")});
        QVERIFY(imported());
        Workbench& workbench = m_fixture->workbench();
        QCOMPARE(workbench.runs().size(), 2U);
        QVERIFY(m_fixture->find<QLabel>("importedNotice").isVisible());
        m_fixture->find<QAction>("retune").trigger();
        auto& form = m_fixture->find<LaunchDialog>();
        QVERIFY(eventually([&] { return form.isVisible(); }));
        m_fixture->find<QSpinBox>("trialLimit").setValue(2);
        form.accept();
        QVERIFY(m_fixture->settle());
        QVERIFY(!isImported(workbench.run()->workload) && workbench.run()->result);
        QCOMPARE(workbench.flops(), workbench.tasks().front().workload.flops);
        QVERIFY(!m_fixture->find<QLabel>("importedNotice").isVisible());
    }

    void cancels() {
        const std::string records = readTextFile(madeUp("ansor.json").toStdString());
        std::string text;
        for (int copy = 0; copy < 20'000; ++copy)
            text += records;
        writeFile(m_fixture->pathOf("long").toStdString(), text);
        // The second waits its turn, so it is cancelled however quick the first is.
        m_fixture->mainWindow().openFile(m_fixture->pathOf("long"));
        m_fixture->mainWindow().openFile(madeUp("autotvm.log"));
        QVERIFY(m_fixture->find<QPushButton>("cancelImport").isVisible());
        m_fixture->find<QPushButton>("cancelImport").click();
        QVERIFY(imported());
        QVERIFY(textOf("importText").contains("Cancelled the import of autotvm.log: 0 records"));
        QVERIFY(open(madeUp("autotvm.log"), 1));
        QVERIFY(textOf("importText").contains("3 new"));
    }
};

HONE_GUI_TEST(ImportedRunsTest)
#include "tst_imported_runs.moc"
