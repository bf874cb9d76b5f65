#include "gui/jobs/baseline_kernel_timer.h"
#include "gui/jobs/run_queue.h"
#include "gui/plots/plot.h"
#include "gui/state/run_request.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QComboBox>
#include <QLabel>
#include <QLibrary>
#include <QMenu>
#include <QPushButton>
#include <QScrollArea>
#include <QTabWidget>

namespace hone::gui {

/// One user's way through the Summary, Progress and Knobs tabs; each step goes on from the last.
class WatchSearchTest : public QObject {
    Q_OBJECT

    Workbench& workbench() { return m_fixture->workbench(); }

    template <typename Widget>
    Widget& visible(const QString& label) {
        Widget* found = nullptr;
        const auto search = [&] {
            for (Widget* widget : m_fixture->window().findChildren<Widget*>())
                if (widget->isVisible() && widget->isEnabled() &&
                    (widget->accessibleName() == label || widget->property("text") == label))
                    found = widget;
            return found != nullptr;
        };
        if (!eventually(search))
            qFatal("the window shows no '%s'", qPrintable(label));
        return *found;
    }

    void press(const QString& label) {
        QTest::mouseClick(&visible<QPushButton>(label), Qt::LeftButton);
    }

    Plot& knobView(int view, const QString& name) {
        workbench().showTab(Tab::Knobs);
        visible<QTabWidget>("Views of the knobs").setCurrentIndex(view);
        QCoreApplication::processEvents();
        return visible<Plot>(name);
    }

    /// Every trial of a product has this knob, whichever is the best.
    void chooseRegisterTile() {
        const int knob = workbench().trials().knobNamed("C.register_tile");
        auto& knobs = visible<QComboBox>("Knob");
        QVERIFY(eventually([&] { return knobs.itemText(knob).startsWith("C.register_tile"); }));
        knobs.setCurrentIndex(knob);
        emit knobs.activated(knob);
    }

    static const Series* seriesOf(const Plot& plot, const QString& name) {
        for (const Series& series : plot.figure().series)
            if (series.name.startsWith(name) && !series.marks.empty())
                return &series;
        return nullptr;
    }

    static bool draws(const Plot& plot, const QString& name) {
        return eventually([&] { return seriesOf(plot, name) != nullptr; });
    }

    /// From `from` to `to`, which makes a click if they are the same.
    void drag(const Plot& plot, QPoint from, QPoint to) {
        QWindow* window = m_fixture->window().windowHandle();
        QTest::mousePress(window, Qt::LeftButton, {}, plot.mapTo(plot.window(), from));
        QTest::mouseMove(window, plot.mapTo(plot.window(), to));
        QTest::mouseRelease(window, Qt::LeftButton, {}, plot.mapTo(plot.window(), to));
    }

    /// Whether a click on the best trial's mark selects a trial that the tool tip there names.
    bool clickSelects(const Plot& plot) {
        workbench().selectTrial(0);
        const RecordId best = workbench().trials()[workbench().trials().bestRow()].id;
        if (!eventually([&] { return plot.positionOf(best).has_value(); }))
            return false;
        const QPoint place = *plot.positionOf(best);
        const QString tip = plot.textAt(place);
        drag(plot, place, place);
        return tip.contains(QString("Trial #%1:").arg(workbench().selectedTrial()));
    }

    /// Whether there are restrictions, and the trials from row `first` on keep to them.
    bool keepToRestrictions(int first) {
        const auto restrictions = workbench().timingJobs().restrictions();
        for (const KnobColumn& knob : workbench().trials().knobs()) {
            const auto held = restrictions.find(knob.name);
            for (const int code : std::span(knob.codes).subspan(first))
                if (held != restrictions.end() && code != KnobColumn::absent &&
                    !held->second.contains(knob.decisions[code]))
                    return false;
        }
        return !restrictions.empty();
    }

    std::unique_ptr<WindowFixture> m_fixture;
    RecordId m_firstRun = 0;

private slots:
    void initTestCase() {
        m_fixture = std::make_unique<WindowFixture>();
        QVERIFY(m_fixture->tune("matmul M=48 N=48 K=48", 24));
        m_firstRun = workbench().run()->run.id;
    }

    void cleanupTestCase() { m_fixture.reset(); }

    void summaryAndProgressShowTheResultBetweenItsBaselineKernels() {
        workbench().showTab(Tab::Summary);
        QVERIFY(eventually([&] {
            return m_fixture->find<QLabel>("certainty").text().contains("when the run ended");
        }));
        QVERIFY(m_fixture->settle());
        if (const QString offer = BaselineKernelTimer::of(workbench()).offer(); !offer.isEmpty())
            press(offer);
        QVERIFY(draws(visible<Plot>("Roofline"), "Untuned"));
        QVERIFY(!QLibrary("openblas", 0).load() || draws(visible<Plot>("Roofline"), "OpenBLAS"));
        visible<QScrollArea>("Summary").ensureWidgetVisible(&visible<Plot>("Roofline"));
        QVERIFY(clickSelects(visible<Plot>("Roofline")));

        workbench().showTab(Tab::Progress);
        Plot& progress = visible<Plot>("Progress plot");
        QVERIFY(clickSelects(progress));
        QTest::keyClick(&visible<QComboBox>("Quantity to plot"), Qt::Key_End);
        QVERIFY(eventually([&] { return progress.figure().y.logarithmic; }));
    }

    void everyKnobViewSelectsTrials() {
        Plot& history = knobView(0, "Knob history");
        QVERIFY(clickSelects(history));
        QVERIFY(clickSelects(knobView(1, "Parallel coordinates")));
        QVERIFY(clickSelects(knobView(3, "Analytic model against measured")));
        Plot& importance = knobView(2, "Knob importance");
        QVERIFY(eventually([&] { return !importance.figure().y.categories.empty(); }));
        const QPoint second = importance.pixelOf({1, 1});
        drag(importance, second, second);
        const Plot& decisions = visible<Plot>("Speed by decision");
        QVERIFY(eventually(
            [&] { return decisions.figure().title == importance.figure().y.categories[1]; }));
    }

    void aSweepTimesTheOtherDecisionsOfAKnob() {
        workbench().selectTrial(0);
        QVERIFY(m_fixture->settle());
        chooseRegisterTile();
        knobView(0, "Knob history");
        press("Sweep");
        const Plot& decisions = visible<Plot>("Speed by decision");
        QVERIFY(draws(decisions, "Swept from"));
        QVERIFY(seriesOf(decisions, "Swept from")->marks.size() > 1);
        QVERIFY(m_fixture->settle());
        QCOMPARE(workbench().run()->run.id, m_firstRun);

        const auto speeds = [&] {
            std::vector<double> drawn;
            for (const Mark& mark : seriesOf(knobView(2, "Speed by decision"), "Swept from")->marks)
                drawn.push_back(mark.x);
            return drawn;
        };
        const std::vector<double> before = speeds();
        m_fixture->reopen();
        const Plot& reopened = knobView(2, "Speed by decision");
        chooseRegisterTile();
        QVERIFY(draws(reopened, "Swept from"));
        QCOMPARE(speeds(), before);
    }

    void freezingHoldsAKnobAtTheCurrentDecision() {
        press("Freeze");
        const auto& trace = workbench().currentTrial()->record.trace;
        const auto tile = std::ranges::find(trace, "C.register_tile", &DecisionRecord::knob);
        QVERIFY(workbench().timingJobs().restrictions().at(tile->knob) ==
                TimingJobs::Decisions{tile->decision});
        press("Unfreeze");
        QVERIFY(workbench().timingJobs().restrictions().empty());
    }

    void theSpeedAxisStaysWhileKnobsScroll() {
        Plot& parallel = knobView(1, "Parallel coordinates");
        m_fixture->window().resize(1000, 740);
        QVERIFY(eventually([&] { return parallel.figure().caption.startsWith("knobs 1 to"); }));
        const std::vector<QString> before = parallel.figure().x.categories;
        QTest::keyClick(&parallel, Qt::Key_PageDown);
        QVERIFY(eventually([&] { return parallel.figure().x.categories.at(1) != before.at(1); }));
        QCOMPARE(parallel.figure().x.categories.front(), "Useful GFLOP/s");
        QVERIFY(parallel.visibleX().low < 0);
        m_fixture->window().resize(1366, 740);
    }

    void aBrushFiltersAndSearchHereStaysInsideIt() {
        Plot& parallel = knobView(1, "Parallel coordinates");
        QTest::keyClick(&parallel, Qt::Key_PageUp);
        pass(std::chrono::milliseconds(50));
        drag(parallel, parallel.pixelOf({1, 1.02}), parallel.pixelOf({1, 0.45}));
        const auto region = workbench().filter().region(workbench().trials());
        QCOMPARE(region.size(), 1U);
        QVERIFY(workbench().passingCount() < workbench().trials().size());
        QVERIFY(draws(parallel, "Brush"));

        press("Search here");
        QVERIFY(eventually([&] {
            return workbench().run()->run.id != m_firstRun && workbench().trials().size() > 0;
        }));
        const auto& [name, allowed] = *region.begin();
        const TrialSet& trials = workbench().trials();
        for (const std::string& decision : trials.knobs().at(trials.knobNamed(name)).decisions)
            QVERIFY2(allowed.contains(decision), decision.c_str());
    }

    void anotherRunIsOverlaid() {
        workbench().showTab(Tab::Progress);
        QMenu* menu = visible<QPushButton>("Overlay runs").menu();
        menu->popup({});
        QTest::mouseClick(menu, Qt::LeftButton, {},
                          menu->actionGeometry(menu->actions().back()).center());
        QVERIFY(draws(visible<Plot>("Progress plot"), QString("Run %1 (auto").arg(m_firstRun)));
        QCOMPARE(m_fixture->warning(), "");
    }

    void freezeAndASpeedBrushSteerALiveSearch() {
        RunQueue& queue = workbench().timingJobs().queue();
        queue.stopAll();
        QVERIFY(m_fixture->settle());
        workbench().setFilter({});
        RunRequest request = WindowFixture::requestFor("matmul M=96 N=96 K=96", 100'000);
        request.options.policy = "random";
        queue.add(request);
        QVERIFY(eventually([&] {
            return queue.isLive(workbench().run()->run.id) && workbench().trials().size() >= 16;
        }));
        const RecordId live = workbench().run()->run.id;
        // Whether the trials that follow a rest keep to the restrictions.
        const auto goesOnWithin = [&](const std::function<void()>& steer) {
            queue.pause();
            const auto isPaused = [&] {
                return queue.phase() == RunQueue::Phase::Paused &&
                       workbench().trials().size() == queue.progress().trials;
            };
            if (!eventually(isPaused))
                return false;
            steer();
            const int first = workbench().trials().size();
            queue.proceed();
            return eventually([&] { return workbench().trials().size() >= first + 6; }) &&
                   keepToRestrictions(first);
        };

        Plot& parallel = knobView(1, "Parallel coordinates");
        QVERIFY(goesOnWithin([&] {
            chooseRegisterTile();
            press("Freeze");
        }));
        press("Free all");
        QVERIFY(goesOnWithin([&] {
            std::vector<double> times;
            for (const TrialEntry& trial : workbench().trials().rows()) {
                if (trial.isTimed())
                    times.push_back(trial.seconds);
            }
            std::ranges::sort(times);
            const auto heightOf = [&](double seconds) {
                return (1 / seconds - 1 / times.back()) / (1 / times.front() - 1 / times.back());
            };
            QVERIFY(eventually([&] {
                return std::ssize(seriesOf(parallel, "Slow to fast")->marks) ==
                       std::ssize(times) * std::ssize(parallel.figure().x.categories);
            }));
            drag(parallel, parallel.pixelOf({0, std::min(0.95, heightOf(times[7]))}),
                 parallel.pixelOf({0, 1.03}));
            QVERIFY(workbench().filter().region(workbench().trials()).empty());
            press("Search here");
        }));
        QCOMPARE(workbench().run()->run.id, live);
        QCOMPARE(queue.entries().size(), 1U);
    }
};

HONE_GUI_TEST(WatchSearchTest)

} // namespace hone::gui

#include "tst_watch_search.moc"
