/// Every pane shows the one time that the stored sittings give, in the real window.
#include "engine/library/baselines.h"
#include "gui/jobs/baseline_kernel_timer.h"
#include "gui/jobs/run_queue.h"
#include "gui/panes/banner.h"
#include "gui/plots/plot.h"
#include "gui/state/run_request.h"
#include "gui/tables/library_model.h"
#include "gui/tables/trial_table_model.h"
#include "gui/text.h"
#include "tests/gui/support/made_up_runs.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"
#include "tests/support/records.h"
#include "tests/support/says.h"

#include <QAbstractItemModelTester>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QScrollBar>
#include <QSignalSpy>
#include <QTableView>

namespace hone::gui {

class OneTimeTest : public QObject {
    Q_OBJECT

    Workbench& workbench() { return m_fixture->workbench(); }
    QTableView& table() { return m_fixture->find<QTableView>("trials"); }
    TrialTableModel& model() { return *qobject_cast<TrialTableModel*>(table().model()); }
    QString label(const QString& name) { return m_fixture->find<QLabel>(name).text(); }
    QVariant cell(RecordId trial, int column, int role = Qt::DisplayRole) {
        return model().index(model().rowOf(trial), column).data(role);
    }
    QString libraryText(RecordId run, int role) {
        return LibraryModel(workbench()).indexOfRun(run).data(role).toString();
    }

    /// Reads the database again, and lets `tab` draw it.
    bool show(Tab tab) {
        workbench().refresh();
        const bool read = m_fixture->settle();
        workbench().showTab(tab == Tab::Code ? Tab::Summary : Tab::Code);
        workbench().showTab(tab);
        return read && m_fixture->settle();
    }

    Plot& plot(const QString& name) {
        const QList<Plot*> plots = m_fixture->window().findChildren<Plot*>();
        return **std::ranges::find(plots, name, &Plot::accessibleName);
    }

    /// The series of dots, by name, that has a mark for `trial`.
    static std::map<QString, std::pair<Shape, Mark>> dotsOf(const Plot& plot, RecordId trial) {
        std::map<QString, std::pair<Shape, Mark>> dots;
        for (const Series& series : plot.figure().series)
            for (const Mark& mark : series.marks)
                if (series.kind == Series::Kind::Dots && mark.id == trial)
                    dots[series.name] = {series.shape, mark};
        return dots;
    }

    /// A trial with code of its own, which has been timed alone.
    RecordId add(double seconds, bool busy = false) {
        const std::string tile = std::to_string(++m_kernels);
        const TuningRecord trial{
            .trace = {{"C.tile", "", tile}}, .statedSeconds = seconds, .codeHash = "code" + tile};
        const RecordId id = addMadeUpTrial(*m_database, m_run, trial);
        m_database->commitSitting({id, {{{kernelOf(trial), std::vector(4, seconds)}}, busy}});
        return id;
    }
    TuningRecord record(RecordId trial) { return m_database->tuningRecord(trial).value(); }
    double secondsOf(RecordId trial) { return reportedSeconds(record(trial)).value(); }
    void finishWith(RecordId trial) {
        m_database->finishRun(m_run, RunState::Finished, "", 1,
                              RunResultRecord{record(trial).uid, timeOf(record(trial)).value()});
    }
    void beginRun(const RunOptions& options = {}) {
        m_run = beginMadeUpRun(*m_database, "matmul M=40 N=40 K=40");
        m_database->setRunOptions(m_run, toJson(options));
    }
    void storeReport(RecordId trial, const std::string& report) {
        m_database->commitSitting(
            {trial, {{{kernelOf(record(trial)), {secondsOf(trial)}}}}, report});
    }

    /// The best is marked, current and first by time, and all panes give it the stored time.
    void checkBest(RecordId best) {
        QVERIFY(show(Tab::Progress));
        table().sortByColumn(TrialTableModel::Time, Qt::AscendingOrder);
        QCOMPARE(model().trialAt(0), best);
        QVERIFY(cell(best, TrialTableModel::Id, Qt::DecorationRole).isValid());
        QCOMPARE(workbench().currentTrialId(), best);
        const double seconds = secondsOf(best);
        QCOMPARE(cell(best, TrialTableModel::Time), timeText(seconds));
        QCOMPARE(label("trialFigure"), timeText(seconds));
        const auto dots = dotsOf(plot("Progress plot"), best);
        QCOMPARE(dots.size(), 2U);
        for (const auto& [name, dot] : dots)
            QCOMPARE(dot.second.y, workbench().flops() / seconds / 1e9);
        QVERIFY(show(Tab::Summary));
        VERIFY_SAYS(label("certainty"), timeText(seconds));
    }

    std::unique_ptr<WindowFixture> m_fixture;
    std::unique_ptr<Database> m_database;
    RecordId m_run = 0;
    int m_kernels = 0;

private slots:
    void init() {
        m_fixture = std::make_unique<WindowFixture>();
        m_database = openDatabase(m_fixture->pathOf("hone.db").toStdString());
        beginRun();
        for (const double seconds : {4e-3, 1e-3, 1e-3, 2e-3})
            add(seconds);
        QVERIFY(show(Tab::Progress));
    }
    void cleanup() {
        m_fixture.reset();
        m_database.reset();
    }

    void theBestIsFirstWhenSortedByTime() {
        checkBest(2);
        test::storeSitting(*m_database, {{2, 1e-3}, {4, 0.8e-3}});
        checkBest(4);
        finishWith(4);
        m_fixture->reopen();
        checkBest(4);
        m_database->reopenRun(m_run);
        checkBest(add(0.5e-3));
        table().sortByColumn(TrialTableModel::Throughput, Qt::DescendingOrder);
        QCOMPARE(model().trialAt(0), 5);
    }

    void theSameHoldsForAnOlderDatabase() {
        const QString path = m_fixture->pathOf("old.db");
        QVERIFY(QFile::copy(HONE_FIXTURES "/tuned-database-v3.db", path));
        QVERIFY(QFile::setPermissions(path, QFile::ReadOwner | QFile::WriteOwner));
        workbench().open(path.toStdString());
        QVERIFY(m_fixture->settle());
        m_database = openDatabase(path.toStdString());
        QVERIFY(!m_database->runs().empty());
        for (const RunSummary& summary : m_database->runs()) {
            workbench().showRun(summary.run.id);
            if (summary.bestTrial)
                checkBest(*summary.bestTrial);
        }
    }

    void aSortedTableKeepsItsPlaceWhenTimesChange() {
        m_database->atomically([&] {
            for (int trial = 5; trial <= 200; ++trial)
                add(1e-3 * trial);
        });
        workbench().setFilter(TrialFilter("time>1.5ms"));
        QVERIFY(show(Tab::Code));
        const QAbstractItemModelTester tester(&model());
        table().sortByColumn(TrialTableModel::Time, Qt::AscendingOrder);
        QVERIFY(m_fixture->settle());
        table().selectRow(model().rowOf(102));
        table().verticalScrollBar()->setValue(model().rowOf(100));
        const auto heightOf = [&](RecordId trial) {
            return table().rowViewportPosition(model().rowOf(trial));
        };
        const int height = heightOf(102);
        const QSignalSpy resets(&model(), &QAbstractItemModel::modelReset);

        // The top row in view moves far up, and another trial leaves the filter.
        test::storeSitting(*m_database, {{100, 3e-3}, {150, 1e-3}});
        QVERIFY(show(Tab::Code));
        QCOMPARE(model().trialAt(1), 100);
        QCOMPARE(model().rowOf(150), -1);
        QCOMPARE(table().verticalHeader()->count(), 197);
        QCOMPARE(heightOf(102), height);
        QCOMPARE(model().trialAt(table().selectionModel()->selectedRows().at(0).row()), 102);
        QCOMPARE(workbench().selectedTrial(), 102);
        QCOMPARE(resets.count(), 0);
    }

    void aBaselineAndAnOverlayOfAnotherRunFollowTheirTimes() {
        finishWith(2);
        beginRun();
        const RecordId later = add(2e-3);
        workbench().showRun(m_run);
        QVERIFY(show(Tab::Progress));
        workbench().setBaseline(1);
        workbench().setOverlaid(1, true);
        QVERIFY(show(Tab::Progress));
        QCOMPARE(cell(later, TrialTableModel::AgainstBaseline), "2.0x faster");
        test::storeSitting(*m_database, {{1, 2.5e-3}});
        QVERIFY(show(Tab::Progress));
        QCOMPARE(cell(later, TrialTableModel::AgainstBaseline), "25% faster");
        QCOMPARE(workbench().overlays().at(0)->trials[0].seconds, 2.5e-3);
    }

    void pinsSayWhyAnotherTrialIsTheWorkloadsBest() {
        finishWith(2);
        bindPins(*m_database, m_run, {{"C.tile", {record(4).trace.front().decision}}});
        checkBest(2);
        for (const char* name : {"standing", "trialInterval"}) {
            VERIFY_SAYS(label(name), "#4");
            VERIFY_SAYS(label(name), "Trial 2 takes 1.00 ms, but has other decisions");
        }
    }

    void aFinishedRunKeepsItsResult() {
        finishWith(2);
        QVERIFY(show(Tab::Summary));
        const QString result = label("result");
        const QString listed = libraryText(m_run, LibraryModel::ResultRole);
        QCOMPARE(listed, "result " + result);
        VERIFY_SAYS(label("certainty"), "Result when the run ended: trial #2");
        QCOMPARE(label("standing"), "");

        test::storeSitting(*m_database, {{2, 0.9e-3}, {4, 0.7e-3}});
        QVERIFY(show(Tab::Summary));
        QCOMPARE(label("result"), result);
        QCOMPARE(libraryText(m_run, LibraryModel::ResultRole), listed);
        VERIFY_SAYS(libraryText(m_run, LibraryModel::DetailsRole), "no longer best");
        for (const QString& text :
             {label("standing"), libraryText(m_run, Qt::AccessibleDescriptionRole)}) {
            VERIFY_SAYS(text, "Later timings put #2 at 900 µs.");
            VERIFY_SAYS(text, "The workload's best is now #4");
        }

        beginRun();
        add(3e-3);
        finishWith(4);
        workbench().showRun(m_run);
        QVERIFY(show(Tab::Summary));
        VERIFY_SAYS(label("certainty"), "Result when the run ended: trial #4 of run 1");
        VERIFY_SAYS(label("standing"), "this run's fastest trial, #5, at 3.00 ms");
    }

    void aVerdictNeedsPairedEvidenceAndSurvivesARestart() {
        workbench().setBaseline(1);
        QVERIFY(show(Tab::Compare));
        VERIFY_SAYS(label("verdict"), "No verdict on #2 against #1");
        VERIFY_SAYS(label("verdictDetail"), "By estimate it is 4.0x faster");
        QCOMPARE(label("againstBaseline"), "4.0x faster than #1, an estimate");

        test::storeSitting(*m_database, {{1, 1.07e-3}, {2, 1e-3}});
        for (int restarts = 0; restarts < 2; ++restarts) {
            QVERIFY(show(Tab::Compare));
            VERIFY_SAYS(label("verdict"), "#2 is faster than #1");
            VERIFY_SAYS(label("verdictDetail"), "7.0% faster");
            QCOMPARE(label("againstBaseline"), "7.0% faster than #1");
            QCOMPARE(cell(2, TrialTableModel::AgainstBaseline), "7.0% faster");
            m_fixture->reopen();
            workbench().setBaseline(1);
        }
        workbench().selectTrial(4);
        QVERIFY(show(Tab::Compare));
        VERIFY_SAYS(label("verdict"), "No verdict on #4 against #1");
    }

    void aSweepReopensAsItWasDrawn() {
        finishWith(2);
        const auto sweepFrom = [&](RecordId origin) {
            beginRun({.kind = RunKind::Sweep, .knob = "C.tile"});
            const RecordId other = add(8e-3);
            const Sweep sweep{
                m_run, origin, "C.tile", {{"a", origin, 1.28e-3}, {"b", other, 6.4e-3}}};
            storeReport(other, reportOf(*m_database, sweep));
            finishWith(2);
        };
        sweepFrom(1);
        sweepFrom(4);
        m_fixture->reopen();
        workbench().showRun(2);
        QVERIFY(show(Tab::Knobs));
        const Plot& decisions = plot("Speed by decision");
        QVERIFY(decisions.isVisible());
        QCOMPARE(dotsOf(decisions, 5)["Swept from #1"].second.x, workbench().flops() / 6.4e6);
        workbench().showRun(1);
        for (const RecordId origin : {1, 4}) {
            workbench().selectTrial(origin);
            QVERIFY(show(Tab::Knobs));
            QCOMPARE(dotsOf(decisions, origin)[QString("Swept from #%1").arg(origin)].second.x,
                     workbench().flops() / 1.28e6);
        }
    }

    void anExplanationReopensAsItWasDrawn() {
        finishWith(2);
        beginRun({.kind = RunKind::Explain});
        const RecordId step = add(3e-3);
        const Explanation explanation{
            m_run,
            {{1, 4.4e-3}, {2, 1.1e-3}},
            {{{{"a", "1", "2"}}, step, 3.3e-3, -1.1e-3}, {{{"b", "1", "2"}}, 2, 1.1e-3, -2.2e-3}}};
        storeReport(step, reportOf(*m_database, explanation));
        finishWith(2);
        const auto times = [&] { return plot("Waterfall").figure().right.categories; };
        m_fixture->reopen();
        workbench().setBaseline(1);
        QVERIFY(show(Tab::Compare));
        const std::vector<QString> drawn = times();
        QCOMPARE(drawn.size(), 4U);
        QCOMPARE(drawn.front() + ' ' + drawn.back(), "4.40 ms 1.10 ms");
        workbench().selectTrial(4);
        QVERIFY(show(Tab::Compare));
        QVERIFY(times().empty());

        m_fixture->reopen();
        workbench().showRun(m_run);
        QVERIFY(show(Tab::Compare));
        QVERIFY(plot("Waterfall").isVisible());
        QCOMPARE(times(), drawn);
    }

    void aDisturbedTrialIsFlaggedUntilItIsTimedAgain() {
        const RecordId trial = add(3e-3, true);
        workbench().selectTrial(trial);
        workbench().setFilter(TrialFilter("disturbed"));
        for (const auto& [tab, name] :
             {std::pair(Tab::Progress, "Progress plot"), std::pair(Tab::Knobs, "Knob history")}) {
            QVERIFY(show(tab));
            QVERIFY(dotsOf(plot(name), trial)["Disturbed"].first == Shape::Ring);
            VERIFY_SAYS(plot(name).textAt(plot(name).positionOf(trial).value()), "busy machine");
        }
        QCOMPARE(model().rowCount(), 1);
        QCOMPARE(cell(trial, TrialTableModel::Status), "disturbed");
        VERIFY_SAYS(cell(trial, TrialTableModel::Time, Qt::ToolTipRole).toString(), "busy machine");
        VERIFY_SAYS(m_fixture->find<Banner>("trialWarning").message(), "Close other programs");
        QVERIFY(m_fixture->find<QPushButton>("timeAgain").isVisible());

        test::storeSitting(*m_database, {{trial, 2.5e-3}});
        QVERIFY(show(Tab::Progress));
        QCOMPARE(model().rowCount(), 0);
        QCOMPARE(m_fixture->find<Banner>("trialWarning").message(), "");
    }

    void theStatusBarWarnsOfADisturbedBest() {
        const auto& warning = m_fixture->find<Banner>("noiseWarning");
        QVERIFY(show(Tab::Progress) && !warning.isVisible());
        add(1e-5, true);
        QVERIFY(show(Tab::Progress) && warning.isVisible());
        VERIFY_SAYS(warning.message(), "Close other programs");
    }

    void aDisturbedBaselineKernelIsTimedAgainByTheNextSearch() {
        finishWith(2);
        // With neither Summary nor Progress in view, only a disturbed time is taken.
        workbench().showTab(Tab::Code);
        QVERIFY(m_fixture->tune("matmul M=8 N=8 K=8", 2));
        QVERIFY(workbench().run()->baselineKernels.empty());
        const RunRecord run = workbench().run()->run;
        m_fixture->reopen();
        commitBaseline(*m_database, run.workload, run.target, Baseline::Untuned,
                       {{{"", std::vector(4, 50.0)}}, true});
        QVERIFY(show(Tab::Progress));
        const BaselineKernelTimer& timer = BaselineKernelTimer::of(workbench());
        VERIFY_SAYS(timer.offer(), "untuned and OpenBLAS again");
        QVERIFY(std::ranges::any_of(plot("Progress plot").figure().series, [](const Series& line) {
            return !line.marks.empty() && line.marks.front().text.startsWith("Untuned (disturbed)");
        }));
        workbench().showTab(Tab::Code);
        QVERIFY(m_fixture->tune("matmul M=8 N=8 K=8", 6));
        QVERIFY(workbench().run()->baselineKernels.at(0).seconds < 50);
    }
};

HONE_GUI_TEST(OneTimeTest)

} // namespace hone::gui

#include "tst_one_time.moc"
