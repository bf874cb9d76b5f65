/// The models that all panes share, on made-up trials in a real database.
#include "engine/backend/host.h"
#include "engine/measure/worker.h"
#include "engine/support/command.h"
#include "engine/support/error.h"
#include "gui/figures/trial_facts.h"
#include "gui/state/run_request.h"
#include "gui/state/status.h"
#include "gui/tables/library_model.h"
#include "gui/tables/problems_model.h"
#include "gui/tables/table_text.h"
#include "gui/tables/trial_table_model.h"
#include "tests/gui/support/made_up_runs.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"
#include "tests/support/errors.h"

#include <QAbstractItemModelTester>
#include <QSignalSpy>

namespace hone::gui {

class SharedModelsTest : public QObject {
    Q_OBJECT

    RecordId add(double seconds, const std::string& tile, const std::string& block = {}) {
        TuningRecord trial{.trace = {{"C.tile", "", tile}}, .statedSeconds = seconds};
        if (!block.empty())
            trial.trace.push_back({"C.block.k", "", block});
        return addMadeUpTrial(*m_database, m_run, trial);
    }
    void addFailure(TrialStatus status, const std::string& message, const std::string& tile) {
        addMadeUpTrial(*m_database, m_run,
                       {.trace = {{"C.tile", "", tile}}, .status = status, .message = message});
    }
    bool catchUp() {
        m_workbench->refresh();
        return eventually([this] { return !m_workbench->isLoading(); });
    }
    static QString columnOf(const QAbstractItemModel& model, int column) {
        QStringList cells;
        for (int row = 0; row < model.rowCount(); ++row)
            cells << model.index(row, column).data().toString();
        return cells.join(' ');
    }

    std::optional<QTemporaryDir> m_folder;
    std::unique_ptr<Database> m_database;
    std::unique_ptr<Workbench> m_workbench;
    RecordId m_run = 0;

private slots:
    void init() {
        const std::string path = m_folder.emplace().filePath("hone.db").toStdString();
        m_database = openDatabase(path);
        m_run = beginMadeUpRun(*m_database, "matmul M=100 N=100 K=100");
        add(1.2e-3, "12x8", "256");
        add(9e-4, "6x16", "64");
        add(2e-3, "4x24", "32");
        addFailure(TrialStatus::Timeout, "it ran for over 5 s", "a \"b\", c");
        add(1e-2, "6x16", "whole");
        m_workbench = std::make_unique<Workbench>(path, WorkerOptions());
        QVERIFY(catchUp());
    }
    void cleanup() { m_workbench.reset(); }

    void filters_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("passing");
        const QList<std::pair<QString, QString>> cases{{"", "1 2 3 4 5"},
                                                       {" ok ", "1 2 3 5"},
                                                       {"failed", "4"},
                                                       {"timeout", "4"},
                                                       {"wrong", ""},
                                                       {"block.k>=64 ok", "1 2"},
                                                       {"block.k<64", "3"},
                                                       {"C.block.k!=64", "1 3 5"},
                                                       {"lock.k=64", ""},
                                                       {"tile=6x16,4x24", "2 3 5"},
                                                       {"tile>6x16", "1"},
                                                       {"time<1.5ms", "1 2"},
                                                       {"time>=2000us", "3 5"},
                                                       {"gflops>2", "2"},
                                                       {"id>3", "4 5"},
                                                       {"#2", "2"},
                                                       {"\"RAN for\"", "4"},
                                                       {"x16 whole", "5"},
                                                       {R"(tile="a ""b"", c")", "4"}};
        for (const auto& [text, passing] : cases)
            QTest::newRow(qPrintable(text)) << text << passing;
    }
    void filters() {
        QFETCH(QString, text);
        TrialTableModel model(*m_workbench);
        const QAbstractItemModelTester tester(&model);
        m_workbench->setFilter(TrialFilter(text.toStdString()));
        QTEST(columnOf(model, TrialTableModel::Id), "passing");
        QCOMPARE(m_workbench->passingCount(), model.rowCount());
    }

    void aDecisionMayHaveCommas() {
        add(1e-3, "i,j");
        add(1e-3, "j,i");
        QVERIFY(catchUp());
        m_workbench->setFilter(TrialFilter("tile=i,j"));
        QCOMPARE(columnOf(TrialTableModel(*m_workbench), TrialTableModel::Id), "6");
    }

    void aBadFilterNamesItsPlace() {
        for (const std::string word : {"time<3", "gflops>fast", "k>=", ">=4", "#x", "k<1,2"})
            QCOMPARE(test::errorFrom([&] { (void)TrialFilter("ok " + word); }).where().column, 4);
    }

    void aBrushRewritesOnlyItsOwnConditions() {
        const TrialFilter filter = TrialFilter("ok block.k>=64 gflops>1 tile=4x24")
                                       .withDecisions("C.tile", {"12x8", "6x16", "a \"b\", c"})
                                       .withTimes(9.00004e-4, 1.19996e-3);
        QCOMPARE(filter.text(),
                 R"(ok block.k>=64 C.tile=6x16,12x8,"a ""b"", c" time>=900us time<=1.2ms)");
        const Pins region{{"C.block.k", {"256", "64"}}, {"C.tile", {"12x8", "6x16", "a \"b\", c"}}};
        QCOMPARE(filter.region(m_workbench->trials()), region);
        QCOMPARE(TrialFilter("nope=1").unknownKnob(m_workbench->trials()), "nope");
    }

    void theTableSortsByValueAndTakesNewTrialsInPlace() {
        TrialTableModel model(*m_workbench);
        const QAbstractItemModelTester tester(&model);
        model.sort(TrialTableModel::FirstKnob + 1, Qt::DescendingOrder);
        QCOMPARE(columnOf(model, TrialTableModel::FirstKnob + 1), "whole 256 64 32 ");
        model.sort(TrialTableModel::Time, Qt::AscendingOrder);
        QCOMPARE(columnOf(model, TrialTableModel::Time), "900 µs 1.20 ms 2.00 ms 10.0 ms ");

        m_workbench->selectTrial(1);
        const QPersistentModelIndex held = model.index(1, 0);
        const QSignalSpy resets(&model, &QAbstractItemModel::modelReset);
        addMadeUpTrial(*m_database, m_run, {.trace = {{"C.new", "", "1"}}, .statedSeconds = 5e-4});
        QVERIFY(eventually([&] { return model.rowCount() == 6; }));
        QCOMPARE(columnOf(model, TrialTableModel::Id), "6 2 1 3 5 4");
        QCOMPARE(model.columnCount(), TrialTableModel::FirstKnob + 3);
        m_database->stateRetiming(3, {1e-4, 9e-5, 2e-4, 1});
        QVERIFY(catchUp());
        QCOMPARE(columnOf(model, TrialTableModel::Id), "3 6 2 1 5 4");
        QCOMPARE(held.data(), "1");
        QCOMPARE(m_workbench->currentTrialId(), 1);
        QCOMPARE(resets.count(), 0);
    }

    void csvHasRawNumbersAndNoFormulas() {
        m_database->annotateTrial(2, "=1+1");
        QVERIFY(catchUp());
        const QStringList lines = csvOf(TrialTableModel(*m_workbench), {1}).split('\n');
        QVERIFY(lines[0].startsWith("Trial,Time (s),GFLOP/s,"));
        QCOMPARE(lines[1].section(',', 1, 1).toDouble(), 9e-4);
        QVERIFY2(lines[1].endsWith(",'=1+1,6x16,64"), qPrintable(lines[1]));
    }

    void problemsAreGroupedByCause() {
        ProblemsModel model(*m_workbench);
        const QAbstractItemModelTester tester(&model);
        addFailure(TrialStatus::WrongOutput, "C[3, 4] is 1.5, not 2", "2x8");
        addFailure(TrialStatus::WrongOutput, "C[0, 7] is 0, not -3e4", "2x8");
        addFailure(TrialStatus::Timeout, "it ran for over 12 s", "2x8");
        QVERIFY(catchUp());
        QCOMPARE(columnOf(model, ProblemsModel::Count), "2 2");
        QCOMPARE(columnOf(model, ProblemsModel::Shared), " C.tile=2x8");
        QCOMPARE(model.trialAt(1), 6);
    }

    void theLibraryFollowsTheDatabase() {
        LibraryModel model(*m_workbench);
        const QAbstractItemModelTester tester(&model);
        const QPersistentModelIndex first = model.indexOfRun(m_run);
        const RecordId other = beginMadeUpRun(*m_database, "softmax");
        m_database->finishRun(other, RunState::Stopped, "", 1);
        m_database->annotateRun(m_run, {.name = "<b>mine", .starred = true});
        m_workbench->showRun(other);
        QVERIFY(catchUp());
        m_workbench->setOverlaid(other, true);
        QVERIFY(catchUp());
        QCOMPARE(columnOf(model, 0), "softmax matmul");
        QCOMPARE(first.data(), "<b>mine");
        QVERIFY(first.data(LibraryModel::SearchRole).toString().contains("starred"));
        QCOMPARE(m_workbench->overlays().size(), 1U);

        m_database->deleteRun(other);
        QVERIFY(eventually([&] { return model.rowCount() == 1; }));
        QVERIFY(first.isValid());
        QCOMPARE(m_workbench->run()->run.id, m_run);
        QVERIFY(m_workbench->overlays().empty());
    }

    void aBaselineLastsAsLongAsItsWorkloadIsShown() {
        m_workbench->setBaseline(3);
        const RecordId first =
            std::exchange(m_run, beginMadeUpRun(*m_database, "matmul M=100 N=100 K=100"));
        add(1.9e-3, "6x16", "32");
        m_workbench->showRun(m_run);
        QVERIFY(catchUp());
        QCOMPARE(m_workbench->baseline()->record.run, first);
        const TrialFacts facts =
            factsOf(*m_workbench->currentTrial(), m_workbench->baseline().get(), true);
        QCOMPARE(facts.againstBaseline, "5.3% faster than #3, an estimate");
        const Comparison paired{{3, 2e-3}, {6, 1.6e-3}, {0.8, 0.78, 0.82, true}};
        QCOMPARE(factsOf(*m_workbench->currentTrial(), m_workbench->baseline().get(), true, paired)
                     .againstBaseline,
                 "25% faster than #3");
        QCOMPARE(facts.decisions[0].baseline, "4x24");
        QCOMPARE(facts.decisions[1].baseline, "");
        m_workbench->showRun(beginMadeUpRun(*m_database, "softmax"));
        QVERIFY(catchUp());
        QVERIFY(!m_workbench->baseline());
    }

    void aSearchOpensRatherThanALaterExperiment() {
        const RecordId byHand = beginMadeUpRun(*m_database, "matmul M=100 N=100 K=100");
        m_database->setRunOptions(byHand, toJson(RunOptions{.kind = RunKind::Measure}));
        m_workbench->open(m_workbench->path());
        QVERIFY(catchUp());
        QCOMPARE(m_workbench->run()->run.id, m_run);
        QCOMPARE(
            LibraryModel(*m_workbench).index(0, 0).data(LibraryModel::NewestRunRole).toLongLong(),
            m_run);
    }

    void theStatusCountsDownTheNearerLimit() {
        RunProgress progress{.seconds = 10,
                             .budgetSeconds = 100,
                             .trials = 400,
                             .failed = 9,
                             .budgetTrials = 2000,
                             .noise = 0.011};
        QCOMPARE(statusOf(RunQueue::Phase::Searching, progress).parts.join(" | "),
                 "Running | 400 of 2000 trials | 9 failed | noise 1.1% | about 40 s left");
        QCOMPARE(statusOf(RunQueue::Phase::Searching, progress).warning, "");
        progress.noise = 0.23;
        QCOMPARE(statusOf(RunQueue::Phase::Searching, progress).warning,
                 "High noise, 23%. Close other programs, or pause until they end.");
    }

    void theCommandLineSurvivesAShell() {
        RunRequest request = WindowFixture::requestFor("matmul", 5);
        request.target = hostTarget();
        const QString line = commandLineOf(request, "it's $HOME.hone", {{"M", "8"}}, "/a b/c.db");
        QCOMPARE(runCommand({"sh", "-c", "printf '%s|' " + line.toStdString()}),
                 "hone|tune|it's $HOME.hone|M=8|--trials|5|--db|/a b/c.db|");
    }
};

HONE_GUI_TEST(SharedModelsTest)

} // namespace hone::gui

#include "tst_shared_models.moc"
