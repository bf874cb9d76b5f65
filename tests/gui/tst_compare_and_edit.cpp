/// Learning why one trial beats another, and editing one by hand, in the real window.
#include "db/write_file.h"
#include "engine/backend/backend.h"
#include "engine/library/queries.h"
#include "engine/support/command.h"
#include "engine/support/text_file.h"
#include "gui/jobs/run_queue.h"
#include "gui/panes/code_tab.h"
#include "gui/plots/plot.h"
#include "gui/state/run_request.h"
#include "gui/tables/trial_table_model.h"
#include "gui/widgets/code_editor.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QScrollBar>
#include <QTabBar>
#include <QTableView>
#include <QTimer>

namespace hone::gui {

class CompareAndEditTest : public QObject {
    Q_OBJECT

    Workbench& workbench() { return m_fixture->workbench(); }
    CodeEditor& editor(const QString& name) { return m_fixture->find<CodeEditor>(name); }
    QString label(const QString& name) { return m_fixture->find<QLabel>(name).text(); }
    bool says(const QString& name, const QString& words) {
        return eventually([&] { return label(name).contains(words); });
    }
    bool isTitled(const QString& title) {
        return eventually([&] { return label("codeTitle") == title; });
    }
    void press(const QString& name) {
        QTest::mouseClick(&m_fixture->find<QPushButton>(name), Qt::LeftButton);
    }

    /// Presses a button that opens a dialog, and lets `answer` end that.
    template <typename Dialog>
    bool pressAndAnswer(const QString& name, const std::function<void(Dialog&)>& answer) {
        bool asked = false;
        QTimer timer;
        connect(&timer, &QTimer::timeout, [&] {
            auto* dialog = qobject_cast<Dialog*>(QApplication::activeModalWidget());
            if (dialog && !std::exchange(asked, true))
                answer(*dialog);
        });
        timer.start(10);
        press(name);
        return asked;
    }
    bool pressAndChoose(const QString& name, const QString& path) {
        return pressAndAnswer<QFileDialog>(name, [&](QFileDialog& dialog) {
            dialog.findChild<QLineEdit*>("fileNameEdit")->setText(path);
            static_cast<QDialog&>(dialog).accept();
        });
    }
    bool closeFork(QMessageBox::StandardButton button) {
        return pressAndAnswer<QMessageBox>("closeFork", [&](QMessageBox& box) {
            const QAbstractButton* onEnter = box.defaultButton();
            const bool enterSaves = onEnter == box.button(QMessageBox::Save);
            box.button(button)->click();
            QVERIFY(enterSaves);
        });
    }

    bool forkTheBest() {
        m_fixture->window().activateWindow();
        workbench().fork(m_best);
        return QTest::qWaitForWindowActive(&m_fixture->window()) &&
               isTitled(QString("Fork of #%1").arg(m_best));
    }
    void typeAtTheEnd(const QString& text) {
        QTest::keyClick(&editor("schedule"), Qt::Key_End, Qt::ControlModifier);
        QTest::keyClicks(&editor("schedule"), text);
    }
    /// A step that is legal after the current trial's, and changes its code.
    QString furtherStep() {
        const Program& program = workbench().currentTrial()->replayed->trace.result();
        const int operand = program[program.find("C")].reads().front()->source;
        return QString("prefetch C %1 4160").arg(QString::fromStdString(program[operand].name));
    }
    /// A valid trial with another register tile than the best, and so other code at every level.
    RecordId rival() {
        const TrialSet& trials = workbench().trials();
        const KnobColumn& tile = trials.knobs().at(trials.knobNamed("C.register_tile"));
        for (int row = 0; row < trials.size(); ++row) {
            if (trials[row].isTimed() && tile.codes[row] != tile.codes[trials.rowOf(m_best)])
                return trials[row].id;
        }
        return 0;
    }
    void checkDiffs(RecordId baseline);

    std::unique_ptr<WindowFixture> m_fixture;
    RecordId m_run = 0;
    RecordId m_best = 0;

private slots:
    void initTestCase() {
        m_fixture = std::make_unique<WindowFixture>();
        QVERIFY(m_fixture->tune());
        m_run = workbench().run()->run.id;
    }
    void init() {
        m_fixture->reopen();
        workbench().showRun(m_run);
        QVERIFY(m_fixture->settle());
        m_best = workbench().currentTrialId();
    }
    void cleanupTestCase() { m_fixture.reset(); }

    void learnsWhyOneBeatsAnother() {
        const RecordId baseline = rival();
        QVERIFY(baseline != 0);
        workbench().selectTrial(baseline);
        workbench().showTab(Tab::Compare);
        QVERIFY(eventually([&] {
            return m_fixture->find<QPushButton>("pinForComparison").text() ==
                   QString("Pin #%1 as the baseline").arg(baseline);
        }));
        press("pinForComparison");
        QVERIFY(says("verdict", "is the baseline itself"));
        workbench().selectTrial(m_best);
        QVERIFY(says("verdictDetail", "it is"));
        QCOMPARE(m_fixture->find<QTableView>("differences").model()->rowCount(),
                 countOf(differingDecisions(workbench().baseline()->record,
                                            workbench().currentTrial()->record)));
        press("timeSideBySide");
        QVERIFY(says("verdictDetail", "95% interval"));
        QVERIFY(m_fixture->find<Plot>("samples").figure().caption.contains("side by side"));
        checkDiffs(baseline);

        press("explainDifference");
        auto& waterfall = m_fixture->find<Plot>("waterfall");
        QVERIFY(
            eventually([&] { return waterfall.isVisible() && waterfall.positionOf(baseline); }));
        const std::vector<QString> bars = waterfall.figure().y.categories;
        QVERIFY(bars.size() >= 3);
        QVERIFY(m_fixture->settle()); // The verdict above the plot may yet change its height.
        const QPoint bar = *waterfall.positionOf(baseline);
        QTest::mouseClick(m_fixture->window().windowHandle(), Qt::LeftButton, {},
                          waterfall.mapTo(&m_fixture->window(), bar));
        QVERIFY(says("verdict", "is the baseline itself"));
        QCOMPARE(waterfall.figure().y.categories, bars);
        QCOMPARE(m_fixture->warning(), "");
    }

    void theInspectorOffersToSettleAnEstimate() {
        // A copy under another code hash has never been timed beside anything.
        const auto database = openDatabase(workbench().path());
        TuningRecord copy = database->tuningRecord(rival()).value();
        copy.codeHash += "-copy";
        copy.statedSeconds = 2 * reportedSeconds(copy).value();
        copy.uid = 0;
        const RecordId stranger = database->commitTuningRecord(copy);
        QVERIFY(eventually([&] { return workbench().trials().rowOf(stranger) >= 0; }));
        auto& settle = m_fixture->find<QPushButton>("settleComparison");
        workbench().setBaseline(m_best);
        workbench().selectTrial(stranger);
        QVERIFY(eventually([&] { return settle.isVisible(); }));
        QVERIFY(label("againstBaseline").endsWith("an estimate"));
        press("settleComparison");
        QVERIFY(eventually([&] { return !settle.isVisible(); }));
        const auto& trials =
            *qobject_cast<TrialTableModel*>(m_fixture->find<QTableView>("trials").model());
        const QModelIndex cell = trials.index(trials.rowOf(workbench().currentTrialId()),
                                              TrialTableModel::AgainstBaseline);
        QVERIFY(m_fixture->settle());
        QVERIFY(label("againstBaseline").startsWith(cell.data().toString() + ' '));
        QVERIFY(!label("againstBaseline").contains("estimate"));
    }

    void showsWhatTheCommandExplained() {
        const RecordId baseline = rival();
        runCommand({HONE_EXECUTABLE, "explain", std::to_string(m_best), std::to_string(baseline),
                    "--db", workbench().path().string()});
        workbench().setBaseline(m_best);
        workbench().selectTrial(baseline);
        workbench().showTab(Tab::Compare);
        const QString title = QString("From #%1 to #%2").arg(m_best).arg(baseline);
        QVERIFY(
            eventually([&] { return m_fixture->find<Plot>("waterfall").figure().title == title; }));
        QVERIFY(says("verdictDetail", "95% interval"));
    }

    void editsByHand() {
        QVERIFY(forkTheBest());
        CodeEditor& schedule = editor("schedule");
        const QString original = schedule.toPlainText();
        auto& tile = m_fixture->find<QComboBox>("C.register_tile");
        const QString before = tile.currentText();
        QTest::keyClick(&tile, tile.currentIndex() == 0 ? Qt::Key_Down : Qt::Key_Up);
        const QString decision = "# knob C.register_tile = " + tile.currentText() + '\n';
        QVERIFY(eventually([&] { return schedule.toPlainText().contains(decision); }));
        QVERIFY(!label("codeState").contains("custom"));
        QTest::keyClick(&schedule, Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(schedule.toPlainText(), original);
        QCOMPARE(m_fixture->find<QComboBox>("C.register_tile").currentText(), before);

        typeAtTheEnd("prefetch C Z 64");
        QVERIFY(label("codeState").contains("custom"));
        QCOMPARE(schedule.errorLine(), schedule.blockCount());
        QVERIFY(schedule.errorText().contains("no stage is named 'Z'"));
        QTest::keyClick(&schedule, Qt::Key_F5);
        QVERIFY(says("forkVerdict", "Not timed"));

        schedule.undo();
        QVERIFY(!label("codeState").contains("custom"));
        typeAtTheEnd(furtherStep());
        QCOMPARE(schedule.errorText(), "");
        const CodeEditor& nest = editor("nest");
        QCOMPARE(nest.litLines().size(), 1);
        QVERIFY(nest.toPlainText().split('\n')[nest.litLines()[0] - 1].contains("+4160"));
        schedule.moveCursor(QTextCursor::Start);
        QVERIFY(schedule.find(QRegularExpression("^[a-z_]+ C")));
        QVERIFY(!nest.toPlainText().contains("+4160"));

        const std::vector<RunSummary> earlier = workbench().runs();
        QStringList experiments;
        const QObject scope;
        connect(&workbench().timingJobs(), &TimingJobs::activityChanged, &scope,
                [&] { experiments << workbench().timingJobs().experimentTitle(); });
        QTest::keyClick(&schedule, Qt::Key_F5);
        QVERIFY(says("forkVerdictDetail", "95% interval"));
        QCOMPARE(experiments.filter("beside"), QStringList());
        for (std::size_t run = 0; run < earlier.size(); ++run)
            QVERIFY(workbench().runs().at(run).run == earlier[run].run);
        QVERIFY(!label("codeState").contains("not timed"));
        press("compareWithParent");
        QVERIFY(says("verdictDetail", "95% interval"));
        const std::shared_ptr<const LoadedTrial> child = workbench().currentTrial();
        QCOMPARE(child->record.parent, m_best);
        QCOMPARE(child->replayed->trace.steps().back().name, "prefetch");
    }

    void aLiveSearchTakesTheFork() {
        QVERIFY(forkTheBest());
        const std::shared_ptr<const Trial> parent = workbench().currentTrial()->replayed;
        const QString step = furtherStep();
        RunQueue& queue = workbench().timingJobs().queue();
        queue.add({parent->workload, parent->target, {.seconds = 500}});
        QVERIFY(eventually([&] {
            queue.pause();
            return queue.phase() == RunQueue::Phase::Paused;
        }));
        const RecordId live = queue.liveRunOf(parent->record.workload, parent->record.target);
        workbench().showTab(Tab::Code);
        typeAtTheEnd('\r' + step);
        // A trial before the pause sets off the baseline kernels, and a fork behind them gets its
        // own run.
        QVERIFY(eventually([&] { return workbench().timingJobs().experimentTitle().isEmpty(); }));
        press("runFork");
        QVERIFY(says("forkVerdictDetail", "95% interval"));
        press("compareWithParent");
        QVERIFY(eventually([&] {
            const std::shared_ptr<const LoadedTrial> child = workbench().currentTrial();
            return child && child->record.parent == m_best && child->record.run == live &&
                   child->record.trace.back().decision == step.toStdString();
        }));
    }

    void showsEveryListingOfTheCurrentTrial() {
        workbench().showTab(Tab::Code);
        QVERIFY(says("codeTitle", "Trial"));
        QCOMPARE(workbench().selectedTrial(), 0);
        QTest::keyClick(&editor("schedule"), Qt::Key_Down);
        QCOMPARE(workbench().selectedTrial(), m_best);
        auto& kinds = m_fixture->find<QComboBox>("listingKind");
        m_fixture->find<QCheckBox>("hideDirectives").setChecked(false);
        for (const RecordId id : {m_best, rival()}) {
            workbench().selectTrial(id);
            QVERIFY(isTitled(QString("Trial #%1").arg(id)));
            QVERIFY(editor("schedule").isReadOnly());
            const std::shared_ptr<const Trial> trial = workbench().currentTrial()->replayed;
            for (const ListingKind& kind : std::span(backends().front().listings).subspan(2)) {
                kinds.setCurrentText(QString::fromUtf8(kind.title));
                const auto wanted = QString::fromStdString(kind.print(trial->trace, trial->target));
                QVERIFY(
                    eventually([&] { return editor("listing").toPlainText() + '\n' == wanted; }));
            }
        }
    }

    void neverLosesAnEdit() {
        QVERIFY(forkTheBest());
        typeAtTheEnd("# mine");
        const QString mine = editor("schedule").toPlainText();
        workbench().selectTrial(rival());
        QVERIFY(m_fixture->tune("softmax M=8 N=64", 3));
        workbench().showTab(Tab::Code);
        QVERIFY(closeFork(QMessageBox::Cancel));
        QCOMPARE(editor("schedule").toPlainText(), mine);

        workbench().open(m_fixture->pathOf("other.db").toStdString());
        QVERIFY(says("forkVerdict", "another database"));
        QVERIFY(!m_fixture->find<QPushButton>("runFork").isEnabled());
        QCOMPARE(editor("schedule").toPlainText(), mine);
        QVERIFY(closeFork(QMessageBox::Discard));
        QVERIFY(says("codeMessage", "Once a run has trials"));
    }

    void asksOnceAboutDiscardedEdits() {
        QVERIFY(forkTheBest());
        typeAtTheEnd("# mine");
        bool asked = false;
        QObject scope;
        QTimer::singleShot(0, &scope, [&] {
            if (auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget())) {
                asked = true;
                box->button(QMessageBox::Discard)->click();
            }
        });
        QVERIFY(m_fixture->find<CodeTab>().releaseEdits() && asked);
        workbench().open(m_fixture->pathOf("other.db").toStdString());
        QVERIFY(eventually([&] { return !editor("schedule").isVisible(); }));
    }

    void savesAndOpensSchedules() {
        QVERIFY(forkTheBest());
        typeAtTheEnd("# mine");
        const QString mine = editor("schedule").toPlainText();
        const QString path = m_fixture->pathOf("my own.schedule");
        QVERIFY(pressAndChoose("saveSchedule", m_fixture->pathOf("my own")));
        QCOMPARE(QString::fromStdString(readTextFile(path.toStdString())), mine);
        QVERIFY(!closeFork(QMessageBox::Cancel));
        QVERIFY(says("codeTitle", "Trial"));

        const QString fromWindows =
            QChar(QChar::ByteOrderMark) + QString(mine).replace("\n", "\r\n");
        writeFile(path.toStdString(), fromWindows.toStdString());
        QVERIFY(pressAndChoose("openSchedule", path));
        QCOMPARE(editor("schedule").toPlainText(), mine);
        QVERIFY(label("codeTitle").startsWith("Fork"));

        writeFile(path.toStdString(), std::string(1 << 20, '#'));
        QVERIFY(pressAndChoose("openSchedule", path));
        QVERIFY(m_fixture->warning().contains("my own.schedule"));
        QCOMPARE(editor("schedule").toPlainText(), mine);
    }
};

void CompareAndEditTest::checkDiffs(RecordId baseline) {
    auto& views = m_fixture->find<QTabBar>("compareViews");
    CodeEditor& first = editor("diffFirst");
    CodeEditor& second = editor("diffSecond");
    const std::shared_ptr<const Trial> best = workbench().currentTrial()->replayed;
    int view = views.count() - countOf(backends().front().listings);
    for (const ListingKind& kind : backends().front().listings) {
        QTest::mouseClick(&views, Qt::LeftButton, {}, views.tabRect(view++).center());
        const auto wanted = QString::fromStdString(kind.print(best->trace, best->target));
        QVERIFY(eventually([&] {
            return first.blockCount() == second.blockCount() &&
                   second.toPlainText().simplified() == wanted.simplified();
        }));
        QVERIFY(label("diffFirstName").startsWith(QString("Baseline #%1 ").arg(baseline)));
        m_fixture->find<QAction>("previousDifference").trigger();
        QVERIFY(label("diffPosition").startsWith("Difference"));
        QCOMPARE(first.cursorLine(), second.cursorLine());
    }
    first.verticalScrollBar()->setValue(17);
    QCOMPARE(second.verticalScrollBar()->value(), 17);
}

HONE_GUI_TEST(CompareAndEditTest)

} // namespace hone::gui

#include "tst_compare_and_edit.moc"
