#include "engine/ir/structure.h"
#include "engine/search/session/budget.h"
#include "engine/search/task_scheduler.h"
#include "tests/support/errors.h"
#include "tests/support/fake_machine.h"

#include <QTest>

#include <cmath>
#include <future>
#include <thread>

using namespace hone;
using test::Bench;

namespace {

/// Events that call `action` once, when trial `id` is told.
RunEvents atTrial(RecordId id, const std::function<void()>& action) {
    return {.trial = [=](const TuningRecord& trial) {
        if (trial.id == id)
            action();
    }};
}

TuneJob jobOfSizes(const Bench& bench, const std::vector<int>& sizes, const TuneOptions& options) {
    TuneJob job{.target = bench.target, .options = options};
    for (const int size : sizes)
        job.tasks.push_back(
            {loadWorkload("matmul", {{"M", std::to_string(size)}, {"N", "48"}, {"K", "32"}})});
    return job;
}

/// The rounds that each task gets out of 60, if its best time after so many is `bestAfter`.
std::vector<int>
roundsGiven(const std::string& name, const std::vector<double>& weights,
            const std::function<std::optional<double>(std::size_t, int)>& bestAfter) {
    TaskScheduler scheduler(name);
    for (const double weight : weights)
        scheduler.add(weight, 1);
    std::vector<int> rounds(weights.size());
    for (int turn = 0; turn < 60; ++turn) {
        const std::size_t task = scheduler.next().value();
        scheduler.noteRound(task, {4, 0.4, bestAfter(task, ++rounds[task])});
    }
    return rounds;
}

} // namespace

class ControlTest : public QObject {
    Q_OBJECT
private slots:
    void aPauseStopsTheClockAndStillAnswers() {
        Bench bench;
        const RunControl control;
        std::promise<RunProgress> paused;
        std::promise<void> injected;
        std::vector<RunProgress> whilePaused;
        RunEvents events = atTrial(3, [&] { control.pause(); });
        events.progress = [&](const RunProgress& progress) {
            if (progress.phase != RunPhase::Paused)
                return;
            whilePaused.push_back(progress);
            if (whilePaused.size() == 1)
                paused.set_value(progress);
            else
                injected.set_value();
        };
        auto outcome = std::async(std::launch::async,
                                  [&] { return bench.tune({.trials = 9}, events, control); });
        const Int before = paused.get_future().get().trials;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        control.inject(Trace(bench.workload.program));
        injected.get_future().wait();
        control.proceed();
        QCOMPARE(outcome.get().trials, 9);
        QCOMPARE(before, 3);
        QCOMPARE(whilePaused.at(1).trials, 4);
        QCOMPARE(whilePaused.at(1).seconds, whilePaused.at(0).seconds);
        // What the pause cut from its round was measured afterwards.
        QCOMPARE(bench.machine.kernels.size(), 9U);
        QVERIFY(!control.extend(1));
    }

    void aStopEndsAPauseAndErrandsAreStillRun() {
        Bench bench;
        const RunControl control;
        std::optional<Comparison> comparison;
        RunEvents events = atTrial(2, [&] { control.pause(); });
        events.progress = [&](const RunProgress& progress) {
            if (progress.phase != RunPhase::Paused)
                return;
            control.stop();
            control.interject([&](Session& session) { comparison = session.compare(1, 2); });
        };
        QCOMPARE(bench.tune({}, events, control).state, RunState::Stopped);
        QCOMPARE(comparison.value().ratio.value, 2.0);
    }

    void extendingIsStoredAndTold() {
        Bench bench;
        bench.machine.jitter = {0.98, 0.98, 1, 1.02, 1.02};
        const RunControl control;
        RunProgress latest;
        RunEvents events = atTrial(4, [&] {
            control.extend(0, 3);
            control.extend(5);
            control.extend(NAN);
        });
        events.progress = [&](const RunProgress& progress) { latest = progress; };
        QCOMPARE(bench.tune({.trials = 4}, bench.noting(events), control).trials, 7);
        QCOMPARE(runOptionsOf(bench.run(1)).tune.trials, 7);
        QCOMPARE(latest.budgetTrials, 7);
        QCOMPARE(latest.phase, RunPhase::Retiming);
        QCOMPARE(latest.noise.value(), 0.02);
        QVERIFY(bench.warnedOnce("no such limit") && bench.warnedOnce("cannot grow by nan"));
    }

    void pinsChangeWhileItRuns() {
        Bench bench;
        const RunControl control;
        const Knob knob = bench.wideKnob();
        const Pins pins{
            {knob.name, {knob.options[1].decision.name, knob.options[2].decision.name}}};
        std::vector<Pins> inForce;
        RunEvents events = atTrial(6, [&] {
            control.setPins(pins);
            control.setPins({{knob.name, {"no such decision"}}});
        });
        events.pinned = [&](RecordId, const Pins& now) { inForce.push_back(now); };
        const RunOutcome outcome = bench.tune({.trials = 20}, bench.noting(events), control);
        QCOMPARE(outcome.trials, 20);
        QVERIFY(inForce == std::vector(2, pins));
        QVERIFY(bench.warnedOnce("does not offer 'no such decision'"));
        QVERIFY(runOptionsOf(bench.run(1)).tune.pins == pins);
        std::set<std::string> codes;
        for (const TuningRecord& trial : bench.trials(outcome)) {
            QVERIFY(codes.insert(trial.codeHash).second);
            QVERIFY(
                trial.id <= 6 ||
                keepsPins(loadTrial(*openDatabase(bench.path), trial.id).trace.entries(), pins));
        }
    }

    void anInjectedScheduleIsNextAndMayWin() {
        Bench bench;
        bench.machine.kernels[""] = 0;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 0 ? 1e-3 : 2e-3; };
        const RunControl control;
        const RunEvents events = atTrial(3, [&] {
            control.inject(Trace(loadWorkload("softmax").program));
            control.inject(Trace(bench.workload.program), 77);
            control.inject(Trace(bench.workload.program), 2);
        });
        const RunOutcome outcome = bench.tune({.trials = 8}, bench.noting(events), control);
        QCOMPARE(outcome.result->id, 4);
        QCOMPARE(outcome.result->parent, 2);
        QVERIFY(bench.warnedOnce("another workload") && bench.warnedOnce("no trial 77"));
    }

    void aWinnerFoundByAnErrandIsNotDisplaced() {
        Bench bench;
        bench.machine.kernels[""] = 0;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 0 ? 1e-3 : 2e-3; };
        const RunControl control;
        const auto byHand = [&](Session& session) {
            session.measure(bench.workload, bench.target, Trace(bench.workload.program));
        };
        bench.tune({.trials = 6}, atTrial(3, [&] { control.interject(byHand); }), control);
        QCOMPARE(bench.best(), 4);
    }

    void aSweepJoinsTheRun() {
        Bench bench;
        const RunControl control;
        const Knob knob = bench.wideKnob();
        Sweep sweep;
        RunEvents events = atTrial(1, [&] { control.sweep(1, knob.name); });
        events.swept = [&](const Sweep& swept) { sweep = swept; };
        QCOMPARE(bench.tune({.trials = 2}, events, control).trials, std::ssize(knob.options));
        QCOMPARE(sweep.points.size(), knob.options.size());
        for (const SweepPoint& point : sweep.points) {
            QCOMPARE(bench.record(point.trial.value()).run, 1);
            QCOMPARE(point.seconds.value(), bench.trueSeconds(*point.trial));
        }
    }

    void aStoppedRunGoesOnInItsOwnWordsWithWhatIsLeft() {
        Bench bench;
        bench.tune({.trials = 1});
        bench.workload = parseWorkload("in P: f32[96, 96]\nin Q: f32[96, 96]\n"
                                       "out R[a: 96, b: 96] = sum(c: 96) P[a, c] * Q[c, b]");
        const Knob knob = bench.wideKnob();
        const TuneOptions options{
            .trials = 10, .seed = 7, .pins = {{knob.name, {knob.options[1].decision.name}}}};
        const RunControl control;
        const RunOutcome stopped =
            bench.tune(options, atTrial(5, [&] { control.stop(); }), control);
        QVERIFY(resumedJob(*openDatabase(bench.path), 2).options == options);

        const RunOutcome resumed = bench.session.resume(2).tasks.at(0).run;
        QCOMPARE(resumed.start.run, 2);
        QCOMPARE(resumed.trials, 10);
        QCOMPARE(resumed.start.preloaded, 1);
        QCOMPARE(bench.trials(resumed).size(), 11U);
        QVERIFY(bench.record(6).elapsedSeconds > stopped.wallSeconds);
        QCOMPARE(bench.run(2).state, RunState::Finished);
    }

    void aRunKilledWithNoTimeLeftOnlyGetsItsRetiming() {
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 2 ? 1e-3 : 2e-3; };
        bench.tune({.trials = 1});
        QVERIFY(bench.session.begin(bench.job({.seconds = 1000, .batch = 3, .policy = "random"}))
                    ->nextRound());
        openDatabase(bench.path)->finishRun(2, RunState::Interrupted, "", 1000);
        const RunOutcome outcome = bench.session.resume(2).tasks.at(0).run;
        QCOMPARE(outcome.reason, "the time budget is spent");
        QCOMPARE(outcome.trials, 3);
        QCOMPARE(bench.best(), 3);
    }

    void refusesToResumeWhatItCannot() {
        Bench bench;
        const auto refusal = [&](RecordId run) {
            return test::errorFrom([&] { bench.session.resume(run); }).cause();
        };
        QCOMPARE(refusal(1), "the database has no run 1");
        std::string whileRunning;
        bench.tune({.trials = 1}, atTrial(1, [&] { whileRunning = refusal(1); }));
        QCOMPARE(whileRunning, "run 1 is still running");
        bench.session.measure(bench.workload, bench.target, Trace(bench.workload.program));
        QVERIFY(refusal(2).starts_with("run 2 comes from 'measure'"));
        bench.machine.foreign = true;
        QVERIFY(refusal(1).starts_with("run 1 needs its own machine"));
    }

    void readsStoredOptionsOfAnyAge() {
        const RunOptions old = runOptionsOf(
            {.optionsJson =
                 R"({"version":1,"kind":"tune","trials":8,"policy":"descent","fix":{"a":"1"}})",
             .seed = 3});
        QVERIFY(old.tune ==
                (TuneOptions{.trials = 8, .policy = "descent", .seed = 3, .pins = {{"a", {"1"}}}}));
        for (const char* broken : {"", "[]", R"({"trials":"many","kind":7,"fix":[1]})"})
            QVERIFY(runOptionsOf({.optionsJson = broken}) == RunOptions{});
        const Pins pins{{"C.order", {"i,j", "j,i"}}, {"C.tile", {"6x16"}}};
        QVERIFY(pinsOfFixArguments({"C.order=i,j|j,i", "C.tile=6x16"}) == pins);
        for (const std::string bad : {"a", "=1", "a=", "a=1|", "a=|1"})
            QVERIFY_THROWS_EXCEPTION(Error, (void)pinsOfFixArguments({bad}));
    }

    void theSchedulerFollowsTheExpectedGain() {
        const auto flat = [](std::size_t, int) { return 2.0; };
        QCOMPARE(roundsGiven("round-robin", {1, 9, 1}, flat), std::vector(3, 20));
        const std::vector<int> byWeight = roundsGiven("gain", {1, 9}, flat);
        QVERIFY(byWeight[1] > 7 * byWeight[0] && byWeight[0] > 2);
        const std::vector<int> byHeadroom = roundsGiven(
            "gain", {1, 1}, [](std::size_t task, int) { return task == 0 ? 1.01 : 1.9; });
        QVERIFY(byHeadroom[1] > 5 * byHeadroom[0]);
        const std::vector<int> byTrend =
            roundsGiven("gain", {1, 1}, [](std::size_t task, int round) {
                return task == 0 ? 1.5 : 2.0 - 0.03 * std::min(round, 16);
            });
        QVERIFY(byTrend[1] > byTrend[0]);
        const auto oneFails = [](std::size_t task, int) {
            return task == 0 ? std::nullopt : std::optional(2.0);
        };
        QCOMPARE(roundsGiven("gain", {1, 1}, oneFails)[0], 4);
    }

    void manyTasksShareOneBudgetAndEachGetsAKernel() {
        Bench bench;
        std::vector<int> sizes{8};
        for (int size = 8; size < 8 + 25; ++size)
            sizes.push_back(size);
        TuneJob job = jobOfSizes(bench, sizes, {.trials = 45});
        job.tasks.back().weight = 1e6;
        const JobOutcome outcome = bench.session.tune(job);
        QCOMPARE(outcome.state, RunState::Finished);
        QCOMPARE(outcome.tasks.size(), 25U);
        QCOMPARE(outcome.tasks.front().task.weight, 2.0);
        QCOMPARE(outcome.tasks.back().run.trials, 21);
        double total = 0;
        for (const auto& [task, run] : outcome.tasks)
            total += task.weight * bench.trueSeconds(run.result.value().id);
        QCOMPARE(outcome.totalSeconds().value(), total);
        QCOMPARE(outcome.totalCurve().back().kernelSeconds, total);
    }

    void aTaskHearsOfTheOthersWhenItsTurnComesBack() {
        Bench bench;
        TuneJob job =
            jobOfSizes(bench, {8, 16}, {.trials = 10, .batch = 1, .scheduler = "round-robin"});
        std::vector<std::size_t> returns;
        job.searchCallbacks.front().onReturn = [&](const SearchTask& task) {
            returns.push_back(task.index);
        };
        bench.session.tune(job);
        QCOMPARE(returns, (std::vector<std::size_t>{0, 1, 0, 1, 0, 1}));
    }

    void aTaskThatCannotBeCheckedLeavesTheOthersGoing() {
        Bench bench;
        const TuneJob job = jobOfSizes(bench, {8, 16, 24}, {.trials = 6});
        bench.machine.refuses = [&](const Program& workload) {
            return structurallyEqual(workload, job.tasks[1].workload.program);
        };
        const JobOutcome outcome = bench.session.tune(job, bench.noting());
        QCOMPARE(outcome.reason, "matmul M=16 N=48 K=32: all outputs are zero");
        QCOMPARE(outcome.tasks[1].run.state, RunState::Failed);
        QCOMPARE(outcome.tasks[0].run.trials + outcome.tasks[2].run.trials, 6);
        QVERIFY(outcome.tasks[2].run.result && bench.warnedOnce("M=16 N=48 K=32 is given up"));
    }

    void aRefusedFirstTaskLeavesTheOthersGoing() {
        Bench bench;
        const TuneJob job = jobOfSizes(bench, {8, 16}, {.trials = 3});
        bench.machine.refuses = [&](const Program& workload) {
            return structurallyEqual(workload, job.tasks[0].workload.program);
        };
        const JobOutcome outcome = bench.session.tune(job);
        QCOMPARE(outcome.tasks[0].run.state, RunState::Failed);
        QCOMPARE(outcome.tasks[1].run.trials, 3);
    }

    void aLongRunResumedBrieflyStillTriesSomething() {
        const RunClock clock(6000);
        const Budget budget({.seconds = 6010}, 10, clock, {});
        QCOMPARE(budget.end(0, 0), std::nullopt);
        QVERIFY(10 * budget.retimingSeconds() < 5);
    }

    void anyRunOfASearchResumesThemAll() {
        Bench bench;
        TuneJob job =
            jobOfSizes(bench, {8, 16, 24}, {.trials = 9, .batch = 1, .scheduler = "round-robin"});
        job.tasks[2].weight = 5;
        const RunControl control;
        bench.session.tune(job, atTrial(2, [&] { control.stop(); }), control);
        const JobOutcome outcome = bench.session.resume(2);
        QCOMPARE(outcome.tasks.at(2).task.weight, 5.0);
        Int trials = 0;
        for (const RunSummary& summary : openDatabase(bench.path)->runs()) {
            QVERIFY(summary.run.state == RunState::Finished && summary.trials > 0);
            trials += summary.trials;
        }
        QCOMPARE(trials, 9);
    }
};

QTEST_GUILESS_MAIN(ControlTest)
#include "tst_control.moc"
