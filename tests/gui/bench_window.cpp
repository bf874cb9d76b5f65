// Times the window on a run of 100,000 trials, and compares tuning in it with tuning without it.
// Usage: bench_window [stalls | code | kernels]. docs/workbench.md describes the method.
#include "engine/backend/host.h"
#include "engine/library/import/import.h"
#include "engine/search/session.h"
#include "engine/space/estimate.h"
#include "gui/jobs/run_queue.h"
#include "gui/plots/plot.h"
#include "gui/state/run_request.h"
#include "gui/state/saved_workers.h"
#include "gui/widgets/code_editor.h"
#include "tests/gui/support/made_up_runs.h"
#include "tests/gui/support/window_fixture.h"

#include <QApplication>
#include <QClipboard>
#include <QElapsedTimer>
#include <QLineEdit>
#include <QTabWidget>
#include <QTableView>
#include <QTimer>
#include <QToolButton>
#include <fmt/format.h>

#include <thread>

namespace hone::gui {
namespace {

constexpr int benchTrials = 100'000;
constexpr const char* benchWorkload = "matmul M=512 N=512 K=512";

/// Random walks of the real space, with times scattered about the analytic model's and 2% failures.
class TrialMaker {
public:
    TrialMaker() {
        const Workload workload = WindowFixture::requestFor(benchWorkload, 1).workload;
        const Target target = hostTarget(1);
        for (int walk = 0; walk < 500; ++walk) {
            const Trace trace = complete(workload.program, target, {}, &m_random);
            m_schedules.push_back({.trace = decisionRecordsOf(trace),
                                   .estimate = estimateSeconds(trace.result(), target)});
        }
    }

    TuningRecord next() {
        TuningRecord trial = m_schedules[m_random() % m_schedules.size()];
        trial.elapsedSeconds = m_elapsed += 0.05;
        trial.prediction = *trial.estimate * m_scatter(m_random);
        // Ids count from 1, so a trial has some twelve ancestors.
        if (++m_count > 1)
            trial.parent = 1 + static_cast<RecordId>(m_random() % (m_count - 1));
        if (m_random() % 50 == 0) {
            trial.status = TrialStatus::Timeout;
            trial.message = "it ran for too long";
        } else {
            trial.statedSeconds = *trial.prediction * m_scatter(m_random);
            trial.samples.assign(16, *trial.statedSeconds);
        }
        return trial;
    }

private:
    std::mt19937_64 m_random{1};
    std::lognormal_distribution<double> m_scatter{0, 0.1};
    std::vector<TuningRecord> m_schedules;
    double m_elapsed = 0;
    std::uint64_t m_count = 0;
};

/// Fills the Studies tab and the Library: 100 more sizes, and 2000 edits of trials of the long run.
void addSizesAndEdits(Database& database) {
    const auto addRun = [&](const std::string& workload, RunKind kind,
                            std::optional<RecordId> parent) {
        const RecordId run = beginMadeUpRun(database, workload);
        database.setRunOptions(run, toJson(RunOptions{.kind = kind}));
        addMadeUpTrial(database, run, {.statedSeconds = 1, .parent = parent});
        database.finishRun(run, RunState::Finished, "", 1);
    };
    for (int side = 1; side <= 100; ++side)
        addRun(fmt::format("matmul M={0} N={0} K={0}", side), RunKind::Tune, {});
    for (int edit = 0; edit < 2000; ++edit)
        addRun(benchWorkload, RunKind::Measure, 1 + edit / 4);
}

/// The longest wait, in milliseconds, of a timer that asks for every fifth one during `activity`.
double longestStall(const std::function<void()>& activity) {
    QElapsedTimer clock;
    qint64 longest = 0;
    QTimer probe;
    probe.setTimerType(Qt::PreciseTimer);
    QObject::connect(&probe, &QTimer::timeout,
                     [&] { longest = std::max(longest, clock.restart()); });
    clock.start();
    probe.start(5);
    activity();
    return static_cast<double>(std::max(longest, clock.elapsed()));
}

void filterTwice(WindowFixture& fixture) {
    auto& field = fixture.find<QLineEdit>("filterText");
    for (const char* text : {"block.k>=64 ok", ""}) {
        field.setText(text);
        QTest::keyClick(&field, Qt::Key_Return);
        pass(std::chrono::milliseconds(350));
    }
}

/// Drags along an axis of the parallel coordinates, or where they are hidden sets such a filter.
void brush(WindowFixture& fixture) {
    Workbench& workbench = fixture.workbench();
    const KnobColumn& knob = workbench.trials().knobs().front();
    const QList<Plot*> plots = fixture.window().findChildren<Plot*>();
    const auto plot = std::ranges::find_if(plots, [](const Plot* one) {
        return one->isVisible() && one->accessibleName() == "Parallel coordinates";
    });
    if (plot == plots.end()) {
        workbench.setFilter(workbench.filter().withDecisions(knob.name, {knob.decisions.front()}));
    } else {
        QWindow* window = fixture.window().windowHandle();
        const auto at = [&](double y) {
            return (*plot)->mapTo(&fixture.window(), (*plot)->pixelOf({1, y}));
        };
        QTest::mousePress(window, Qt::LeftButton, {}, at(1.02));
        for (const double y : {0.9, 0.7, 0.45}) {
            QTest::mouseMove(window, at(y));
            pass(std::chrono::milliseconds(20));
        }
        QTest::mouseRelease(window, Qt::LeftButton, {}, at(0.45));
    }
    pass(std::chrono::milliseconds(350));
    if (workbench.filter().isEmpty())
        qFatal("the brush set no filter");
    workbench.setFilter({});
    pass(std::chrono::milliseconds(250));
}

/// During a search, only a selected trial is profiled.
void awaitProfile(WindowFixture& fixture) {
    fixture.workbench().profile(fixture.workbench().currentTrialId());
    if (!eventually([&] { return fixture.find<QWidget>("profileTime").isVisible(); }))
        qFatal("the trial was not profiled");
    fixture.workbench().selectTrial(0);
}

void reportStalls(WindowFixture& fixture) {
    fmt::print("\nLongest stall of the event loop (ms)\n{:36}{:>8}{:>8}{:>11}{:>10}\n", "View",
               "showing", "tuning", "filtering", "brushing");
    auto& tabs = fixture.find<QTabWidget>("tabs");
    for (int tab = 0; tab < tabs.count(); ++tab) {
        auto* views = static_cast<Tab>(tab) == Tab::Knobs
                          ? tabs.widget(tab)->findChild<QTabWidget*>()
                          : nullptr;
        for (int view = 0; view < (views ? views->count() : 1); ++view) {
            const double showing = longestStall([&] {
                tabs.setCurrentIndex(tab);
                if (static_cast<Tab>(tab) == Tab::Profile)
                    awaitProfile(fixture);
                if (views)
                    views->setCurrentIndex(view);
                pass(std::chrono::milliseconds(400));
            });
            const double tuning = longestStall([] { pass(std::chrono::milliseconds(1600)); });
            const double filtering = longestStall([&] { filterTwice(fixture); });
            const double brushing = longestStall([&] { brush(fixture); });
            const QString name = tabs.tabText(tab) + (views ? ": " + views->tabText(view) : "");
            fmt::print("{:36}{:8}{:8}{:11}{:10}\n", name.toStdString(), showing, tuning, filtering,
                       brushing);
        }
    }
}

void benchStalls() {
    WindowFixture fixture;
    Workbench& workbench = fixture.workbench();
    const std::string path = fixture.pathOf("large.db").toStdString();
    const auto database = openDatabase(path);
    const RecordId run = beginMadeUpRun(*database, benchWorkload);
    TrialMaker maker;
    database->atomically([&] {
        for (int trial = 0; trial < benchTrials; ++trial)
            addMadeUpTrial(*database, run, maker.next());
    });

    QElapsedTimer clock;
    clock.start();
    workbench.open(path);
    if (!eventually(
            [&] { return workbench.trials().size() == benchTrials && workbench.currentTrial(); }))
        qFatal("the run did not open");
    fixture.window().repaint();
    fmt::print("Opened {} trials of {} knobs in {} ms\n", benchTrials,
               workbench.trials().knobs().size(), clock.elapsed());

    const double copying = longestStall([&] {
        fixture.find<QToolButton>("copyTrials").click();
        if (!eventually([] { return !QApplication::clipboard()->text().isEmpty(); }))
            qFatal("nothing was copied");
    });
    fmt::print("Longest stall while copying them as CSV: {} ms\n", copying);

    database->atomically([&] { addSizesAndEdits(*database); });
    fmt::print("Longest stall while listing 2100 more runs, and searching them: {} ms\n",
               longestStall([&] {
                   if (!eventually([&] { return workbench.runs().size() > 2000; }))
                       qFatal("the runs were not listed");
                   for (const char* words : {"edit #2", ""}) {
                       fixture.find<QLineEdit>("librarySearch").setText(words);
                       pass(std::chrono::milliseconds(200));
                   }
               }));

    // A real search keeps every core busy, while the run on show grows as fast as a search does.
    RunRequest request = WindowFixture::requestFor("conv2d", benchTrials);
    request.target = hostTarget();
    RunQueue& queue = workbench.timingJobs().queue();
    queue.add(request);
    if (!eventually([&] { return queue.progress().trials > 0; }))
        qFatal("the search did not begin");
    workbench.showRun(run);
    const std::jthread feeder([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            addMadeUpTrial(*database, run, maker.next());
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
        }
    });
    if (!eventually([&] { return workbench.trials().size() > benchTrials; }))
        qFatal("the run does not grow");
    workbench.setBaseline(workbench.trials()[0].id);
    fixture.find<QTableView>("trials").sortByColumn(1, Qt::AscendingOrder);
    reportStalls(fixture);
    if (!queue.isSteerable())
        qFatal("the search ended early");
}

void benchCode() {
    WindowFixture fixture;
    if (!fixture.tune("conv2d", 2))
        qFatal("there is no trial to fork");
    const auto report = [](const char* what, const std::function<void()>& activity) {
        fmt::print("{:36}{:8}\n", what, longestStall([&] {
                       activity();
                       pass(std::chrono::milliseconds(400));
                   }));
    };
    report("Code: forking conv2d",
           [&] { fixture.workbench().fork(fixture.workbench().currentTrialId()); });
    report("Code: typing", [&] {
        auto& schedule = fixture.find<CodeEditor>("schedule");
        schedule.moveCursor(QTextCursor::End);
        for (const char key : std::string_view("split Y.o 32")) {
            QTest::keyClick(&schedule, key);
            pass(std::chrono::milliseconds(30));
        }
    });
    if (!fixture.tune("in X: f32[64, 256]\nout Y[i: 64, j: 256] = X[i, j] * X[63 - i, j]", 1))
        qFatal("there is no trial to unroll");
    auto& schedule = fixture.find<CodeEditor>("schedule");
    while (schedule.document()->isUndoAvailable())
        schedule.undo();
    fixture.workbench().fork(fixture.workbench().currentTrialId());
    fixture.window().resize(1920, 1052);
    pass(std::chrono::milliseconds(400));
    fixture.workbench().revealInCode({});
    pass(std::chrono::milliseconds(400));
    auto& listing = fixture.find<CodeEditor>("listing");
    report("Code: showing 50,000 lines", [&] {
        schedule.replaceText("hone-schedule 1\nunroll Y.i:1\nunroll Y.j:1\n");
        if (!eventually([&] { return listing.blockCount() > 49'000; }))
            qFatal("the listing did not arrive");
    });
    report("Code: linking them", [&] { fixture.workbench().revealInCode({.tensor = 0}); });
    report("Code: searching them", [&] {
        QTest::keyClick(&listing, Qt::Key_F, Qt::ControlModifier);
        QTest::keyClick(listing.findChild<QLineEdit*>(), 'm');
    });
    report("Code: replacing them", [&] {
        schedule.undo();
        if (!eventually([&] { return listing.blockCount() < 1000; }))
            qFatal("the listing stayed");
    });
}

/// The time of the winner found in the window over that of the one found without it.
double compareWinners(std::uint64_t seed) {
    RunRequest request{WindowFixture::requestFor(benchWorkload, 1).workload,
                       hostTarget(),
                       {.seconds = 6, .seed = seed}};
    const WorkerOptions workers{.command = {HONE_EXECUTABLE, "worker"}};
    const QTemporaryDir folder;
    const std::string path = folder.filePath("headless.db").toStdString();
    Session session = makeSession(path, workers);
    RunOutcome headless;
    const auto tuneHeadless = [&] {
        headless =
            session.tune({{{request.workload}}, request.target, request.options}).tasks.front().run;
    };

    if (seed % 2 == 0)
        tuneHeadless();
    WindowFixture fixture;
    fixture.workbench().timingJobs().queue().add(request);
    if (!fixture.settle() || !fixture.workbench().currentTrial())
        qFatal("the window found no kernel");
    const RecordUid winner = fixture.workbench().currentTrial()->record.uid;
    const int trials = fixture.workbench().trials().size();
    if (seed % 2 != 0)
        tuneHeadless();

    const auto database = openDatabase(path);
    importRecords(*database, fixture.workbench().path());
    const double ratio =
        session.compare(headless.result.value().id, database->findTrial(winner).value())
            .value()
            .ratio.value;
    fmt::print("{:4}{:17}{:15}{:12.3f}\n", seed, headless.trials, trials, ratio);
    return ratio;
}

void benchKernels() {
    constexpr int pairs = 6;
    fmt::print("\n{}\nSeed  Headless trials  Window trials  Time ratio\n", benchWorkload);
    double logarithms = 0;
    for (int seed = 0; seed < pairs; ++seed)
        logarithms += std::log(compareWinners(seed));
    fmt::print("Window over headless, geometric mean: {:.3f}\n", std::exp(logarithms / pairs));
}

} // namespace
} // namespace hone::gui

int main(int argc, char** argv) {
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const QString part = QApplication::arguments().value(1);
    if (!QStringList{"", "stalls", "code", "kernels"}.contains(part)) {
        qCritical("usage: bench_window [stalls | code | kernels]");
        return 2;
    }
    if (part.isEmpty() || part == "stalls")
        hone::gui::benchStalls();
    if (part.isEmpty() || part == "code")
        hone::gui::benchCode();
    if (part.isEmpty() || part == "kernels")
        hone::gui::benchKernels();
    return 0;
}
