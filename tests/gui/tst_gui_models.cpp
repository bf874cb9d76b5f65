#include "engine/search/queries.h"
#include "gui/models/library.h"
#include "gui/models/progress.h"
#include "gui/panes/trial_table.h"
#include "gui/plots/progress_plot.h"

#include <QAbstractItemModelTester>
#include <QScrollBar>
#include <QSignalSpy>
#include <QTemporaryDir>
#include <QTest>

using namespace hone;
using namespace hone::gui;

namespace {

constexpr int patience = 30'000;

TuningRecord trialWith(RecordId id, std::optional<double> seconds) {
    return {
        .id = id, .status = seconds ? TrialStatus::Ok : TrialStatus::Timeout, .seconds = seconds};
}

QString cell(const QAbstractItemModel& model, int row, int column) {
    return model.index(row, column).data().toString();
}

/// A run whose trials the test makes up, written through a connection of its own.
class ScriptedRun {
public:
    explicit ScriptedRun(const std::filesystem::path& path) : m_database(openDatabase(path)) {
        m_trial.workload = commitWorkload(*m_database, loadWorkload("matmul"));
        m_trial.target = commitTarget(*m_database, genericTarget(InstructionSet::Avx2),
                                      {.f32FlopsPerSecond = 1e11});
        m_trial.run = m_database->beginRun(m_trial.workload, m_trial.target, "{}", 0);
    }

    RecordId add(std::optional<double> seconds) {
        m_trial.seconds = seconds;
        m_trial.status = seconds ? TrialStatus::Ok : TrialStatus::WrongOutput;
        return m_database->commitTuningRecord(m_trial);
    }

    void finish(RecordId winner, const RetimedFigure& figure) {
        m_database->commitRetiming({{winner, figure}});
        m_database->finishRun(m_trial.run, RunState::Finished, "done", 1);
    }

private:
    std::unique_ptr<Database> m_database;
    TuningRecord m_trial;
};

} // namespace

class GuiModelsTest : public QObject {
    Q_OBJECT

    std::filesystem::path databasePath() const {
        return m_folder.filePath(QTest::currentTestFunction()).toStdString();
    }

    QTemporaryDir m_folder;

private slots:
    void trialsMergeAndSortByValue() {
        TrialTableModel model;
        const QAbstractItemModelTester tester(&model);
        model.reset(1.8e6);
        const QSignalSpy resets(&model, &QAbstractItemModel::modelReset);
        model.merge({trialWith(9, 1.2e-3), trialWith(10, std::nullopt)});
        model.merge({trialWith(10, std::nullopt), trialWith(11, 9e-4)});
        QCOMPARE(model.rowCount(), 3);
        QCOMPARE(model.failedCount(), 1);
        QCOMPARE(cell(model, 2, TrialTableModel::Throughput), "2.00");

        QSortFilterProxyModel sorted;
        sorted.setSourceModel(&model);
        sorted.setSortRole(TrialTableModel::sortRole);
        sorted.sort(TrialTableModel::Time);
        QCOMPARE(cell(sorted, 0, TrialTableModel::Id), "★ 11");
        QCOMPARE(cell(sorted, 2, TrialTableModel::Status), "timeout");

        model.merge({}, 9);
        QCOMPARE(model.best()->id, 9);
        QCOMPARE(resets.size(), 0);
    }

    void messagesAreNeverMarkup() {
        TrialTableModel model;
        model.merge({{.id = 1, .message = "<b>bold</b>"}});
        QVERIFY(model.index(0, 0).data(Qt::ToolTipRole).toString().contains("&lt;b&gt;bold"));
    }

    void progressShowsThroughputOrTime() {
        const std::vector trials{trialWith(1, 2), trialWith(2, 4), trialWith(3, 1),
                                 trialWith(4, std::nullopt)};
        const ProgressSeries speed = progressOf(trials, 8e9);
        QCOMPARE(speed.timed, (QList<QPointF>{{1, 4}, {2, 2}, {3, 8}}));
        QCOMPARE(speed.bestSoFar, (QList<QPointF>{{1, 4}, {3, 8}, {4, 8}}));
        QCOMPARE(speed.failed, (QList<QPointF>{{4, 0}}));

        const ProgressSeries time = progressOf(trials, 0);
        QCOMPARE(time.quantity, "Time (µs)");
        QCOMPARE(time.bestSoFar.back(), QPointF(4, 1e6));
    }

    void libraryFollowsARunToItsEnd() {
        ScriptedRun run(databasePath());
        const RecordId slower = run.add(6e-3);
        Library library(databasePath());
        const QAbstractItemModelTester runsTester(&library.runs());
        const QAbstractItemModelTester trialsTester(&library.trials());
        QTRY_COMPARE_WITH_TIMEOUT(library.trials().rowCount(), 1, patience);
        const RecordId lucky = run.add(5e-3);
        QTRY_COMPARE_WITH_TIMEOUT(library.inspectedTrial()->id, lucky, patience);

        run.finish(slower, {5.37e-3, 5.3e-3, 5.5e-3});
        QTRY_COMPARE_WITH_TIMEOUT(library.inspectedTrial()->id, slower, patience);
        const Verdict verdict = verdictOn(*library.currentRun(), library.trials().best());
        QCOMPARE(verdict.figure, "50.0 GFLOP/s");
        QCOMPARE(verdict.certainty, "5.37 ms (5.30 ms to 5.50 ms), re-timed");
        QCOMPARE(verdict.remark, "Trial 1 · 50% of the machine's peak");

        ScriptedRun second(databasePath());
        library.refresh();
        QTRY_COMPARE_WITH_TIMEOUT(library.runs().rowCount(), 2, patience);
        QCOMPARE(library.currentRun()->run.id, 1);
        QCOMPARE(library.runs().indexOf(1).data(RunListModel::DetailsRole),
                 "Run 1 · 50.0 GFLOP/s · 2 trials");
        library.showRun(2);
        QTRY_COMPARE_WITH_TIMEOUT(library.trials().rowCount(), 0, patience);
    }

    void newTrialsMoveNeitherSelectionNorScrolling() {
        ScriptedRun run(databasePath());
        for (int count = 0; count < 60; ++count)
            run.add(1 + count);
        Library library(databasePath());
        TrialTable table(library);
        table.resize(600, 200);
        table.show();
        table.sortByColumn(TrialTableModel::Time, Qt::AscendingOrder);
        QTRY_COMPARE_WITH_TIMEOUT(library.trials().rowCount(), 60, patience);
        library.selectTrial(5);
        table.scrollTo(table.model()->index(30, 0), QAbstractItemView::PositionAtTop);
        QCOMPARE(table.indexAt({2, 2}).data(), "31");

        for (const double seconds : {0.5, 0.25, 100.0})
            run.add(seconds);
        QTRY_COMPARE_WITH_TIMEOUT(library.trials().rowCount(), 63, patience);
        QCOMPARE(table.indexAt({2, 2}).data(), "31");
        QCOMPARE(table.selectionModel()->selectedRows().value(0).data(), "5");
        QCOMPARE(library.inspectedTrial()->id, 5);
    }

    void clickingAMarkSelectsItsTrial() {
        ScriptedRun run(databasePath());
        const std::array trials{run.add(1e-2), run.add(std::nullopt), run.add(5e-3)};
        Library library(databasePath());
        ProgressPlot plot(library);
        plot.resize(600, 300);
        plot.show();
        QTRY_COMPARE_WITH_TIMEOUT(library.trials().rowCount(), 3, patience);
        QCoreApplication::processEvents();
        for (const RecordId trial : trials) {
            QTest::mouseClick(plot.windowHandle(), Qt::LeftButton, {},
                              plot.positionOf(trial).value());
            QCOMPARE(library.selectedTrial(), trial);
        }
        QTest::mouseClick(plot.windowHandle(), Qt::LeftButton, {}, {550, 150});
        QCOMPARE(library.selectedTrial(), 0);
    }
};

QTEST_MAIN(GuiModelsTest)
#include "tst_gui_models.moc"
