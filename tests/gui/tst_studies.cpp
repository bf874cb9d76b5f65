/// Studies, the heat map, lineages and the Library's nesting, in the real window.
#include "engine/backend/host.h"
#include "engine/search/session.h"
#include "gui/figures/study_figure.h"
#include "gui/panes/launch_dialog.h"
#include "gui/plots/plot.h"
#include "gui/tables/library_model.h"
#include "gui/text.h"
#include "gui/widgets/data_table.h"
#include "tests/gui/support/made_up_runs.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QAbstractItemModelTester>
#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QSpinBox>
#include <QTreeView>

namespace hone::gui {

class StudiesTest : public QObject {
    Q_OBJECT

    template <typename T>
    T& find(const QString& name = {}) {
        return m_fixture->find<T>(name);
    }
    Workbench& workbench() { return m_fixture->workbench(); }
    RunQueue& queue() { return workbench().timingJobs().queue(); }
    Tab shownTab() { return static_cast<Tab>(find<QTabWidget>("tabs").currentIndex()); }
    void type(const QString& field, const QString& text) {
        find<QLineEdit>(field).selectAll();
        QTest::keyClicks(&find<QLineEdit>(field), text);
    }
    void fillStudy(const QString& sides, int trials) {
        m_fixture->fillForm("M", trials);
        type("M", sides);
        type("threads", "1");
    }
    void showKnobView(const QString& title) {
        workbench().showTab(Tab::Knobs);
        auto* views = find<QTabWidget>("tabs").currentWidget()->findChild<QTabWidget*>();
        for (int view = 0; view < views->count(); ++view)
            if (views->tabText(view) == title)
                views->setCurrentIndex(view);
    }
    void clickMark(Plot& plot, qint64 id) {
        const QPoint place = plot.mapTo(&m_fixture->window(), plot.positionOf(id).value());
        QTest::mouseClick(m_fixture->window().windowHandle(), Qt::LeftButton, {}, place);
    }
    static std::vector<Mark> marksNamed(const Figure& figure, const QString& name) {
        const auto found = std::ranges::find(figure.series, name, &Series::name);
        return found == figure.series.end() ? std::vector<Mark>() : found->marks;
    }
    /// The titles from the run's item up to its target.
    QString placeOf(RecordId run) {
        QStringList titles;
        for (QModelIndex index = find<LibraryModel>().indexOfRun(run);
             index.isValid() && index.data(LibraryModel::KindRole) != LibraryModel::Machine;
             index = index.parent())
            titles << index.data().toString();
        return titles.join(" < ");
    }
    std::unique_ptr<Database> database() { return openDatabase(workbench().path()); }
    /// Trials 1 to 6, of two knobs whose coordinates go against their names.
    RecordId storeGrid() {
        const auto stored = database();
        const RecordId run = beginMadeUpRun(*stored, "matmul");
        const std::string tile = R"({"version":1,"name":"tile","options":[
            {"decision":"large","coordinates":[2],"steps":[]},
            {"decision":"small","coordinates":[1],"steps":[]}]})";
        const auto add = [&](const char* size, const char* block, std::optional<double> seconds,
                             std::optional<RecordId> parent = {}) {
            addMadeUpTrial(*stored, run,
                           {.trace = {{"tile", tile, size}, {"block", "", block}},
                            .status = seconds ? TrialStatus::Ok : TrialStatus::Timeout,
                            .statedSeconds = seconds,
                            .parent = parent});
        };
        add("large", "8", 8e-3);
        add("small", "8", 4e-3, 1);
        add("small", "16", 3e-3);
        add("small", "16", 2e-3, 2);
        add("large", "16", {});
        add("small", "128", 6e-3);
        stored->finishRun(run, RunState::Finished, "", 1);
        workbench().showRun(run);
        return eventually([&] { return workbench().trials().size() == 6; }) ? run : 0;
    }

    std::unique_ptr<WindowFixture> m_fixture;

private slots:
    void init() { m_fixture = std::make_unique<WindowFixture>(); }
    void cleanup() { m_fixture.reset(); }

    void runsAndPlotsAStudy() {
        fillStudy("8:32:x2, 16", 2);
        QVERIFY(find<QLabel>("launchRuns").text().contains("3 runs"));
        QVERIFY(find<QLineEdit>("commandLine").text().contains("K=M 'M=8:32:x2, 16' --trials 6"));
        find<QPushButton>("launch").click();
        QCOMPARE(shownTab(), Tab::Studies);
        QVERIFY(find<QLabel>("studyProgress").text().startsWith("Run 1 of 3"));
        QVERIFY(m_fixture->settle());
        auto& plot = find<Plot>("studyPlot");
        QVERIFY(eventually([&] { return plot.positionOf(3).has_value(); }));
        QCOMPARE(m_fixture->warning(), "");
        QCOMPARE(find<QComboBox>("studyAxis").currentText(), "M=N=K");
        QCOMPARE(plot.figure().x.categories, (std::vector<QString>{"8", "16", "32"}));
        QVERIFY(!find<QPushButton>("stopStudy").isVisible());

        clickMark(plot, 1);
        QVERIFY(eventually([&] { return workbench().run()->run.id == 1; }));
        auto& table = find<DataTable>("studyTable");
        QVERIFY(eventually([&] { return table.currentIndex().row() == 0; }));
        QTest::keyClick(&table, Qt::Key_Down);
        QVERIFY(eventually([&] { return workbench().run()->run.id == 2; }));
        find<QPushButton>("copyStudy").click();
        const QStringList csv = QApplication::clipboard()->text().split('\n', Qt::SkipEmptyParts);
        QCOMPARE(csv.size(), 4);
        QVERIFY2(csv[0].startsWith("M,N,K,Threads,GFLOP/s,Time (s),Low (s)"), qPrintable(csv[0]));
        QCOMPARE(csv[2].section(',', 5, 5).toDouble(), workbench().trials().best()->seconds);

        const QModelIndex family = find<LibraryModel>().index(0, 0);
        QCOMPARE(family.data(LibraryModel::ResultRole), "3 sizes");
        QCOMPARE(family.model()->index(0, 0, family).data(), "M=8 N=8 K=8");
        find<QPushButton>("newStudy").click();
        QVERIFY(find<LaunchDialog>().isVisible());
        QCOMPARE(find<QLineEdit>("K").text(), "16");
    }

    void stopsAStudyButNotWhatWaitsBehindIt() {
        fillStudy("100:400:+100", 100'000);
        find<QPushButton>("launch").click();
        queue().add(WindowFixture::requestFor("softmax M=8 N=64", 1));
        QVERIFY(eventually([&] { return queue().isSteerable(); }));
        find<QPushButton>("skipRun").click();
        QVERIFY(eventually([&] { return queue().entries().size() == 4 && queue().isSteerable(); }));
        QVERIFY(find<QLabel>("studyProgress").text().startsWith("Run 2 of 4"));
        find<QPushButton>("stopStudy").click();
        QVERIFY(m_fixture->settle());
        QCOMPARE(workbench().runs().size(), 3U);
        QCOMPARE(workbench().runs()[1].run.state, RunState::Stopped);
        QCOMPARE(workbench().tasks().back().workload.name, "softmax");
    }

    void theFormNamesWhatIsWrong() {
        const auto says = [&](const char* label, const char* words) {
            return find<QLabel>(label).text().contains(words) &&
                   !find<QPushButton>("launch").isEnabled();
        };
        fillStudy("8, 1x, 32", 1);
        QVERIFY(says("fault", "'1x'"));
        type("M", "8, 0");
        QVERIFY(says("fault", "M=0"));
        type("M", "1:1000000000:+1");
        QVERIFY(says("fault", "more than 100"));
        type("M", "8, 16");
        type("threads", "1, 99999");
        QVERIFY(says("launchRuns", "'99999'"));
        find<LaunchDialog>().accept();
        QVERIFY(queue().entries().empty());
        if (availableCores() < 2)
            return;
        type("threads", "1, 2");
        find<QSpinBox>("trialLimit").setValue(0);
        find<QSpinBox>("seconds").setValue(60);
        QVERIFY(find<QLabel>("launchRuns").text().contains(QRegularExpression("4 runs.*4 min")));
        type("M", "1:60:+1");
        QVERIFY(says("launchRuns", "more than 100 runs"));
    }

    void theFormRemembersAndTurnsToProgress() {
        fillStudy("8", 1);
        find<QComboBox>("launchTarget").setCurrentIndex(1);
        find<QComboBox>("policy").setCurrentText("random");
        workbench().showTab(Tab::Knobs);
        find<QPushButton>("launch").click();
        QCOMPARE(shownTab(), Tab::Progress);
        queue().stop();
        QVERIFY(m_fixture->settle());
        m_fixture->reopen();
        find<QAction>("newRun").trigger();
        const QString command = find<QLineEdit>("commandLine").text();
        QVERIFY2(command.startsWith("hone tune matmul --trials 1 --policy random") &&
                     command.contains("--cold"),
                 qPrintable(command));
        QCOMPARE(find<QLineEdit>("threads").text(), "1");
    }

    void threadsAreHeldAgainstIdealScaling() {
        Study study;
        for (const auto& [threads, seconds] : {std::pair(2, 1.0), std::pair(8, 0.5)})
            study.points.push_back({.workload = {.flops = 1e9},
                                    .threads = threads,
                                    .time = {seconds, 0.8 * seconds, 1.25 * seconds}});
        const StudyAxis axis{StudyAxis::Kind::Threads, "Threads", {}, {{"", {{2, 0}, {8, 1}}}}};
        const Figure figure = studyFigure(study, axis, Quantity::Gigaflops, 0);
        QCOMPARE(marksNamed(figure, "Ideal scaling").at(1).y, 4.0);
        QCOMPARE(marksNamed(figure, "Best").at(1).y, 2.0);
        QVERIFY(figure.series.back().marks.at(1).text.contains("50% of ideal scaling"));
        const auto whiskers =
            std::ranges::find(figure.series, Series::Kind::Segments, &Series::kind);
        QCOMPARE(std::pair(whiskers->marks.at(1).y, whiskers->marks.at(1).toY),
                 std::pair(2.5, 1.6));
        QVERIFY(!studyFigure(study, axis, std::nullopt, 0).placeholder.isEmpty());
    }

    void aHeatMapShowsTheBestOfEachPair() {
        QVERIFY(storeGrid() != 0);
        showKnobView("Heat map");
        auto& plot = find<Plot>("heatMap");
        const std::vector<QString> byCoordinates{"small", "large"};
        QVERIFY(eventually([&] { return plot.figure().y.categories == byCoordinates; }));
        QCOMPARE(plot.figure().x.categories, (std::vector<QString>{"8", "16", "128"}));
        QCOMPARE(marksNamed(plot.figure(), "Not tried").size(), 1U);
        QCOMPARE(marksNamed(plot.figure(), "Only failures").size(), 1U);
        QVERIFY(!plot.positionOf(3));
        clickMark(plot, 4);
        QCOMPARE(workbench().selectedTrial(), 4);
        for (const auto& [key, trial] : {std::pair(Qt::Key_Down, 5), std::pair(Qt::Key_Left, 1),
                                         std::pair(Qt::Key_Left, 1), std::pair(Qt::Key_Up, 2)}) {
            QVERIFY(m_fixture->settle());
            QTest::keyClick(&plot, key);
            QCOMPARE(workbench().selectedTrial(), trial);
        }
        workbench().setFilter(TrialFilter("id<=3"));
        QVERIFY(eventually([&] { return plot.positionOf(3).has_value(); }));
        QCOMPARE(marksNamed(plot.figure(), "Filtered out").size(), 2U);
        find<QPushButton>("swapKnobs").click();
        QVERIFY(eventually([&] { return plot.figure().x.categories == byCoordinates; }));

        const RecordId empty = beginMadeUpRun(*database(), "matmul");
        workbench().showRun(empty);
        QVERIFY(eventually([&] { return workbench().run()->run.id == empty; }));
        for (const Qt::Key key : {Qt::Key_Left, Qt::Key_Right, Qt::Key_Up, Qt::Key_Down})
            QTest::keyClick(&plot, key);
        QCOMPARE(workbench().selectedTrial(), 0);
    }

    void aLineageStaysWhileItsAncestorsAreSelected() {
        QVERIFY(storeGrid() != 0);
        showKnobView("Lineage");
        auto& table = find<DataTable>("lineage");
        const QAbstractItemModel& model = *table.model();
        QVERIFY(eventually([&] { return model.rowCount() == 3; }));
        QCOMPARE(model.index(1, 3).data(), "tile large → small");
        QCOMPARE(model.index(2, 2).data(), speedupText(0.5));
        clickMark(find<Plot>("lineagePlot"), 1);
        QVERIFY(eventually([&] { return table.selectionModel()->isRowSelected(0); }));
        QTest::keyClick(&table, Qt::Key_Down);
        QCOMPARE(workbench().selectedTrial(), 2);
        QVERIFY(m_fixture->settle());
        QCOMPARE(model.rowCount(), 3);
        workbench().selectTrial(6);
        QVERIFY(eventually(
            [&] { return find<Plot>("lineagePlot").figure().placeholder.contains("no parent"); }));
    }

    void aRealSweepStandsUnderItsTrial() {
        QVERIFY(m_fixture->tune("matmul M=16 N=16 K=16", 1));
        const auto sweep = [](Session& session, const std::stop_token&) {
            return session.sweep(1, "C.unroll").has_value();
        };
        workbench().timingJobs().experiment("Sweeping", this, sweep, [](bool) {});
        QVERIFY(m_fixture->settle());
        QCOMPARE(m_fixture->warning(), "");
        QCOMPARE(placeOf(2), "Sweep of C.unroll < Trial #1 < Run 1");
    }

    void editsNestAndOutliveTheirRun() {
        const QAbstractItemModelTester tester(&find<LibraryModel>());
        const RecordId search = storeGrid();
        const auto stored = database();
        RecordId parent = 4;
        for (int edit = 0; edit < 3; ++edit) {
            const RecordId run = beginMadeUpRun(*stored, "matmul");
            stored->setRunOptions(run, toJson(RunOptions{.kind = RunKind::Measure}));
            parent = addMadeUpTrial(*stored, run, {.statedSeconds = 1, .parent = parent});
            stored->finishRun(run, RunState::Finished, "", 1);
        }
        workbench().refresh();
        QVERIFY(m_fixture->settle());
        QCOMPARE(placeOf(2), "Edit of #4 < Trial #4 < Run 1");
        QCOMPARE(placeOf(3), "Edit of #7 < Trial #7 < " + placeOf(2));
        QCOMPARE(placeOf(4), "Edit of #8 < Trial #8 < " + placeOf(2));

        auto& tree = find<QTreeView>("library");
        tree.setFocus();
        QTest::keyClick(&tree, Qt::Key_Down);
        QCOMPARE(workbench().selectedTrial(), 4);
        QTest::keyClick(&tree, Qt::Key_Down);
        QVERIFY(eventually([&] { return workbench().run()->run.id == 2; }));
        type("librarySearch", "edit #8");
        QVERIFY(tree.isVisible());
        find<QLineEdit>("librarySearch").clear();

        stored->deleteRun(search);
        QVERIFY(eventually([&] { return placeOf(2) == "Edit of #4"; }));
        QCOMPARE(placeOf(4), "Edit of #8 < Trial #8 < Edit of #7 < Trial #7 < Edit of #4");
        QCOMPARE(tree.currentIndex().data(LibraryModel::RunRole), 2);
        QCOMPARE(workbench().run()->run.id, 2);
    }
};

HONE_GUI_TEST(StudiesTest)

} // namespace hone::gui

#include "tst_studies.moc"
