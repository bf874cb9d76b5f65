#include "gui/main_window.h"
#include "gui/panes/export_dialog.h"
#include "gui/tables/trial_table_model.h"
#include "gui/workspace.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QAction>
#include <QDockWidget>
#include <QTableView>
#include <QToolButton>
#include <QTreeWidget>

using namespace hone;
using namespace hone::gui;

/// What the window gives room to, and what it folds away.
class LayoutTest : public QObject {
    Q_OBJECT

    void resize(int width, int height) {
        m_fixture->window().resize(width, height);
        pass(std::chrono::milliseconds(100));
    }
    [[nodiscard]] int rowsInView() {
        const auto& table = m_fixture->find<QTableView>("trials");
        return table.viewport()->height() / table.rowHeight(0);
    }
    [[nodiscard]] QDockWidget& dock(const char* name) { return m_fixture->find<QDockWidget>(name); }

    std::optional<WindowFixture> m_fixture;

private slots:
    void initTestCase() {
        m_fixture.emplace();
        QVERIFY(m_fixture->tune("conv2d H=8 W=8 CI=16 CO=16", 4));
    }
    void cleanupTestCase() { m_fixture.reset(); }

    void docksFollowTheWindowUntilTheyAreDragged() {
        resize(1366, 740);
        const int few = rowsInView();
        const int narrow = dock("Inspector").width();
        resize(1920, 1050);
        QVERIFY(few >= 4 && rowsInView() >= 11);
        QVERIFY(dock("Inspector").width() > narrow);

        auto& workspace = m_fixture->find<Workspace>();
        const QPoint border(dock("Trials").geometry().center().x(), dock("Trials").y() - 1);
        QTest::mousePress(&workspace, Qt::LeftButton, {}, border);
        QTest::mouseMove(&workspace, border + QPoint(0, 100));
        pass(std::chrono::milliseconds(50));
        QTest::mouseRelease(&workspace, Qt::LeftButton, {}, border + QPoint(0, 100));
        const int dragged = dock("Trials").height();
        QVERIFY(rowsInView() < 11);
        resize(1366, 900);
        QCOMPARE(dock("Trials").height(), dragged);
        QCOMPARE(dock("Inspector").width(), narrow);

        m_fixture->window().close();
        m_fixture->reopen();
        resize(1920, 1050);
        QCOMPARE(dock("Trials").height(), dragged);
        m_fixture->find<QAction>("resetLayout").trigger();
        QVERIFY(eventually([&] { return rowsInView() >= 11; }));
    }

    void everyTabFitsASmallWindow() {
        auto& tabs = m_fixture->find<QTabWidget>("tabs");
        for (int tab = 0; tab < tabs.count(); ++tab)
            tabs.setTabVisible(tab, true);
        resize(1366, 740);
        QCOMPARE(m_fixture->window().width(), 1366);
        QVERIFY(tabs.tabBar()->width() >= tabs.tabBar()->sizeHint().width());
    }

    void theInspectorFoldsKnobsWithOneDecision() {
        auto& table = m_fixture->find<QTreeWidget>("decisions");
        QTreeWidgetItem* fold = table.topLevelItem(table.topLevelItemCount() - 1);
        QStringList forced;
        const auto& entries = m_fixture->workbench().currentTrial()->replayed->trace.entries();
        for (const Trace::Entry& entry : entries)
            if (entry.knob->options.size() == 1)
                forced << QString::fromStdString(entry.knob->name);
        QVERIFY(!forced.isEmpty() && !fold->isExpanded());
        QCOMPARE(fold->childCount(), forced.size());
        QCOMPARE(fold->child(0)->text(0), forced.front());
        QCOMPARE(table.topLevelItemCount() - 1 + fold->childCount(), std::ssize(entries));
        table.setFocus();
        QTest::keyClick(&table, Qt::Key_End);
        QTest::keyClick(&table, Qt::Key_Return);
        QVERIFY(fold->isExpanded());
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {},
                          table.visualItemRect(fold).center());
        QVERIFY(!fold->isExpanded());
    }

    void trialsFoldsKnobsThatDoNotVary() {
        const auto& table = m_fixture->find<QTableView>("trials");
        const std::vector<KnobColumn>& knobs = m_fixture->workbench().trials().knobs();
        for (const bool folded : {true, false}) {
            for (int knob = 0; knob < countOf(knobs); ++knob)
                QCOMPARE(table.isColumnHidden(TrialTableModel::FirstKnob + knob),
                         folded && knobs[knob].decisions.size() == 1);
            QVERIFY(m_fixture->find<QToolButton>("allKnobs").isVisible());
            m_fixture->find<QToolButton>("allKnobs").click();
        }
    }

    void anEmptyNoteColumnIsHidden() {
        const auto& table = m_fixture->find<QTableView>("trials");
        Workbench& workbench = m_fixture->workbench();
        QCOMPARE(table.isColumnHidden(TrialTableModel::Note),
                 std::ranges::all_of(workbench.trials().rows(),
                                     [](const TrialEntry& trial) { return trial.note.empty(); }));
        workbench.write([](Database& database) { database.annotateTrial(1, "mine"); });
        QVERIFY(eventually([&] { return !table.isColumnHidden(TrialTableModel::Note); }));
    }

    void timesATrialAgain() {
        const RecordId trial = m_fixture->workbench().currentTrialId();
        const auto sittings = [&] {
            return openDatabase(m_fixture->workbench().path())->sittingsOf(trial).size();
        };
        const std::size_t before = sittings();
        m_fixture->find<QPushButton>("timeAgain").click();
        QVERIFY(m_fixture->settle());
        QCOMPARE(sittings(), before + 1);
    }

    void exportLeadsWithWhatTheUserGets() {
        m_fixture->find<QAction>("exportKernel").trigger();
        auto& dialog = m_fixture->find<ExportDialog>();
        dialog.findChild<QLineEdit*>("name")->setText("mine");
        QVERIFY(dialog.findChild<QLabel*>("exportOutcome")->text().contains("libmine.a"));
        for (const bool open : {false, true}) {
            QVERIFY(dialog.findChild<QWidget*>("folder")->isVisible());
            for (const char* name : {"compiler", "tolerance", "runtime", "max-threads"})
                QCOMPARE(dialog.findChild<QWidget*>(name)->isVisible(), open);
            QVERIFY(dialog.minimumSizeHint().height() < 720);
            dialog.findChild<QAbstractButton*>("moreOptions")->click();
        }
    }
};

HONE_GUI_TEST(LayoutTest)
#include "tst_layout.moc"
