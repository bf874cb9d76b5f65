#include "engine/library/baselines.h"
#include "engine/library/import/import.h"
#include "engine/library/reports/import_reports.h"
#include "engine/library/reports/trial_reports.h"
#include "engine/library/run_workload.h"
#include "engine/schedule/schedule_text.h"
#include "engine/search/session/moves.h"
#include "engine/support/units.h"
#include "tests/support/errors.h"
#include "tests/support/fake_machine.h"

#include <QTest>

#include <algorithm>
#include <utility>

using namespace hone;
using test::Bench;

namespace {

RecordId store(Bench& bench, const Trace& trace) {
    return bench.session.measure(bench.workload, bench.target, trace).result.value().id;
}

Trace byHand(const Bench& bench, const std::string& steps) {
    return parseSchedule("hone-schedule 1\n" + steps, bench.workload.program);
}

/// Stores the default schedule as trial 1, and as trial 2 one that is some moves from it.
void storeDistantPair(Bench& bench) {
    const SearchSpace space = searchSpaceOf(bench.workload.program, bench.target);
    const Trace first = space.firstWalk();
    std::mt19937_64 random;
    Trace second = first;
    while (movesBetween(space, first, second).size() < 4)
        second = space.complete({}, &random);
    store(bench, first);
    store(bench, second);
}

} // namespace

class ExperimentsTest : public QObject {
    Q_OBJECT
private slots:
    void comparesTwoTrials() {
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) {
            return std::array{2e-3, 1e-3, 2.01e-3}.at(kernel);
        };
        bench.tune({.trials = 3});
        const Comparison comparison = bench.session.compare(1, 2).value();
        QCOMPARE(comparison.ratio.value, 0.5);
        QCOMPARE(comparison.ratio.verdict(), Verdict::Faster);
        QCOMPARE(comparison.first.samples.front(), 2e-3);
        QCOMPARE(comparison.second.seconds, 1e-3);
        QCOMPARE(bench.session.compare(2, 1)->ratio.verdict(), Verdict::Slower);
        QCOMPARE(bench.session.compare(1, 3)->ratio.verdict(), Verdict::CannotTell);
        QCOMPARE(bench.session.compare(1, 1)->ratio.value, 1.0);
    }

    void aComparisonCorrectsTheTimesAndIsReadBack() {
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 0 ? 1e-3 : 1.07e-3; };
        bench.machine.luck = [](int) { return 4.0; };
        bench.tune({.trials = 3});
        const auto stored = [&](RecordId first, RecordId second) {
            return storedComparison(*openDatabase(bench.path), bench.record(first),
                                    bench.record(second));
        };
        QVERIFY(!stored(2, 3).ratio.paired);
        const Comparison comparison = bench.session.compare(1, 2).value();
        QCOMPARE(comparison.ratio.value, 1.07);
        QCOMPARE(reportedSeconds(bench.record(2)), 1.07e-3);
        QCOMPARE(stored(1, 2).ratio, comparison.ratio);
        QCOMPARE(stored(2, 1).ratio.verdict(), Verdict::Faster);
    }

    void samplesCountOnlyForTrialsOfTheSameData_data() {
        QTest::addColumn<bool>("trialsHaveData");
        QTest::newRow("trials on the user's data") << true;
        QTest::newRow("experiments on the user's data") << false;
    }
    void samplesCountOnlyForTrialsOfTheSameData() {
        QFETCH(bool, trialsHaveData);
        const GivenInputs data{{0, {.digest = "mine"}}};
        const GivenInputs own = trialsHaveData ? data : GivenInputs();
        const GivenInputs other = trialsHaveData ? GivenInputs() : data;
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 1 ? 1e-3 : 2e-3; };
        TuneJob job = bench.job({.trials = 2});
        job.tasks.front().inputs = own;
        bench.session.tune(job);
        const auto times = [&] {
            return std::pair(timeOf(bench.record(1)), timeOf(bench.record(2)));
        };
        const auto before = times();

        bench.machine.trueSeconds = [](int kernel) { return kernel == 1 ? 1e-4 : 4e-4; };
        const Comparison comparison = bench.session.compare(1, 2, {}, other).value();
        QCOMPARE(comparison.ratio.value, 0.5); // The search has paired them on their own data.
        QCOMPARE(bench.session.explain(1, 2, {}, {}, other)->ends.second.seconds, 1e-4);
        QVERIFY(bench.session.sweep(1, "C.register_tile", {}, {}, other));
        const Trace edit = byHand(bench, "");
        const RunOutcome child =
            bench.session.measure(bench.workload, bench.target, edit, {}, {}, {}, 2, other);
        QVERIFY(child.againstParent->onOtherData);
        QCOMPARE(child.againstParent->ratio.verdict(), Verdict::Slower);
        QVERIFY(times() == before);

        QVERIFY(!bench.session.compare(1, 2, {}, own)->onOtherData);
        QVERIFY(times() != before);
    }

    void anImportCountsTheSittingsThatKnownTrialsGain() {
        Bench bench;
        bench.tune({.trials = 3});
        const std::filesystem::path copy = bench.path.parent_path() / "copy.db";
        QCOMPARE(importRecords(copy, bench.path).addedSittings, 0);
        QVERIFY(bench.session.compare(1, 2));
        const ImportReport report = importRecords(copy, bench.path);
        QVERIFY(report.added == 0 && report.addedSittings == 1);
        QVERIFY(importReport(report).text.find("1 sitting of known trials") != std::string::npos);
        QCOMPARE(importRecords(copy, bench.path).addedSittings, 0);
    }

    void wordsASpeedup_data() {
        QTest::addColumn<double>("timeRatio");
        QTest::addColumn<QString>("text");
        QTest::newRow("far faster") << 0.24 << "4.2x faster than it";
        QTest::newRow("a little slower") << 1.12 << "12% slower than it";
        QTest::newRow("the same, swapped") << 1 / 1.12 << "12% faster than it";
        QTest::newRow("rounds to twice") << 1.999 << "2.0x slower than it";
        QTest::newRow("no decimals") << 250.0 << "250x slower than it";
        QTest::newRow("rounds to nothing") << 1.0004 << "as fast as it";
    }
    void wordsASpeedup() {
        QFETCH(double, timeRatio);
        QTEST(QString::fromStdString(formatSpeedup(timeRatio, "it")), "text");
    }

    void sweepsAndExplanationsReadBackAsTheyWere() {
        Bench bench;
        storeDistantPair(bench);
        const Sweep sweep = bench.session.sweep(1, "C.register_tile").value();
        for (const SweepPoint& point : sweep.points)
            QVERIFY(!point.trial || point.seconds == reportedSeconds(bench.record(*point.trial)));
        const Explanation explanation = bench.session.explain(1, 2).value();
        for (const ExplainStep& step : explanation.steps)
            QCOMPARE(step.seconds, reportedSeconds(bench.record(step.trial)));
        bench.machine.retimingDrift = 0.9;
        QVERIFY(bench.session.compare(1, 2));

        const auto own = openDatabase(bench.path);
        for (const RecordId trial : trialIdsOf(*own, own->runs())) {
            for (const SittingRecord& sitting : LogRecords(*own, bench.workload).of(trial).sittings)
                QCOMPARE(sitting.report, ""); // It may have another text's names.
        }
        const std::filesystem::path copy = bench.path.parent_path() / "copy/";
        QVERIFY(importRecords(copy, bench.path).skipped.empty());
        for (const std::filesystem::path& path : {bench.path, copy}) {
            const auto database = openDatabase(path);
            const auto [sweeps, explanations] =
                storedExperiments(*database, bench.record(1).workload, bench.record(1).target);
            QCOMPARE(sweeps.size(), 1U);
            QCOMPARE(sweepReport(sweeps[0]).json.dump(), sweepReport(sweep).json.dump());
            QCOMPARE(explanations.size(), 1U);
            QCOMPARE(explanationReport(explanations[0]).json.dump(),
                     explanationReport(explanation).json.dump());
            QCOMPARE(timeOf(requireTrial(*database, 2)), timeOf(bench.record(2)));
        }
    }

    void refusesTrialsThatCannotBeRivals() {
        Bench bench;
        bench.machine.status = [](int kernel) {
            return kernel == 1 ? TrialStatus::Timeout : TrialStatus::Ok;
        };
        bench.tune({.trials = 2});
        bench.target.cold = true;
        bench.tune({.trials = 1});
        bench.workload = loadWorkload("matmul", {{"M", "8"}});
        bench.tune({.trials = 1});
        const auto refusal = [&](RecordId other) {
            return test::errorFrom([&] { bench.session.explain(1, other); }).cause();
        };
        QVERIFY(refusal(2).starts_with("trial 2 cannot be timed: it ended as 'timeout'"));
        QVERIFY(refusal(3).starts_with("trials 1 and 3 belong to different targets"));
        QVERIFY(refusal(4).starts_with("trials 1 and 4 belong to different workloads"));
        QCOMPARE(refusal(5), "the database has no trial 5");
        bench.machine.foreign = true;
        QVERIFY(refusal(1).starts_with("trial 1 needs its own machine"));
        QCOMPARE(openDatabase(bench.path)->runs().size(), 3U);
    }

    void measuresAgainstAParent() {
        Bench bench;
        bench.tune({.trials = 2});
        const Trace trace = byHand(bench, "split C.i 8");
        const RunOutcome outcome =
            bench.session.measure(bench.workload, bench.target, trace, {}, {}, {}, 2);
        QCOMPARE(outcome.result->parent, 2);
        QCOMPARE(outcome.againstParent.value().ratio.value, 1.5);
        QCOMPARE(runOptionsOf(bench.run(outcome.start.run)).kind, RunKind::Measure);
        bench.target.cold = true;
        QVERIFY_THROWS_EXCEPTION(
            Error, bench.session.measure(bench.workload, bench.target, trace, {}, {}, {}, 2));
    }

    void experimentsLeaveAFinishedRunItsBest() {
        Bench bench;
        const auto setTimes = [&](double first, double second) {
            bench.machine.trueSeconds = [=](int kernel) {
                return kernel == 0 ? first : (kernel == 1 ? second : 5e-3);
            };
        };
        const auto summary = [&] { return openDatabase(bench.path)->runs().front(); };
        setTimes(1e-3, 1.02e-3);
        bench.tune({.trials = 2});
        const RunSummary before = summary();
        QCOMPARE(before.bestTrial, 1);

        setTimes(1.5e-3, 1.48e-3);
        QVERIFY(bench.session.sweep(1, "C.register_tile", {}, {}));
        QCOMPARE(summary().bestTrial, 1);
        QCOMPARE(summary().bestSeconds, before.bestSeconds);
        store(bench, byHand(bench, "split C.i 8"));
        QCOMPARE(summary().run.result, before.run.result);
    }

    void timesTheUntunedKernelUntilTheMachineIsCalm() {
        Bench bench;
        bench.machine.busy = [](int turn) { return turn == 0; };
        bench.machine.drift = [](int turn) { return turn == 0 ? 2.0 : 1.0; };
        for (const double seconds : {2e-3, 1e-3, 1e-3})
            QCOMPARE(bench.session.timeUntuned(bench.workload, bench.target), seconds);
        QCOMPARE(bench.machine.runs, 2);
        const RunOutcome outcome = bench.tune({.trials = 1});
        const auto stored = storedBaseline(*openDatabase(bench.path), outcome.start.workload,
                                           outcome.start.target, Baseline::Untuned);
        QVERIFY(stored.value().seconds == 1e-3 && !stored.value().disturbed);
        QCOMPARE(bench.trials(outcome).size(), 1U);
    }

    void movesAreLegalAndChangeEachSharedKnobOnce_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"matmul", "conv2d", "softmax", "attention"})
            QTest::newRow(name) << name;
    }

    void movesAreLegalAndChangeEachSharedKnobOnce() {
        QFETCH(QString, name);
        const SearchSpace space = searchSpaceOf(loadWorkload(name.toStdString()).program,
                                                genericTarget(InstructionSet::Avx2));
        std::mt19937_64 random;
        std::size_t single = 0;
        for (int pair = 0; pair < 6; ++pair) {
            const Trace from = space.complete({}, &random);
            const Trace to = space.complete({}, &random);
            const std::vector<Move> moves = movesBetween(space, from, to);
            QVERIFY(moves.back().result.steps() == to.steps());
            std::map<std::string, int> switches;
            for (const Move& move : moves) {
                move.result.verify();
                single += move.changes.size() == 1 ? 1 : 0;
                for (const DecisionDifference& change : move.changes)
                    switches[change.knob] += change.first && change.second ? 1 : 0;
            }
            for (const DecisionDifference& difference : differingDecisions(from, to))
                QVERIFY2(!difference.second || switches[difference.knob] <= 1,
                         difference.knob.c_str());
        }
        QVERIFY(single >= 6);
    }

    void explainsByTimingEveryStep() {
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) {
            return kernel == 3 ? 1e-3 : 9e-3 - kernel * 1e-4;
        };
        storeDistantPair(bench);
        bench.machine.drift = [](int turn) { return 1 + 0.3 * (turn % 2); };
        const Explanation explanation = bench.session.explain(1, 2).value();
        QCOMPARE(explanation.steps.back().trial, 2);
        double before = bench.trueSeconds(1);
        double shares = 0;
        for (const ExplainStep& step : explanation.steps) {
            QCOMPARE(step.seconds, bench.trueSeconds(step.trial));
            QCOMPARE(step.deltaSeconds, step.seconds - std::exchange(before, step.seconds));
            shares += step.share.value();
        }
        QCOMPARE(shares, 1.0);
        QCOMPARE(runOptionsOf(bench.run(explanation.run)).kind, RunKind::Explain);
        QCOMPARE(bench.record(bench.best().value()).codeHash, "3");
    }

    void aFailedStepJoinsTheNext() {
        Bench bench;
        storeDistantPair(bench);
        bench.machine.status = [](int kernel) {
            return kernel == 2 ? TrialStatus::WrongOutput : TrialStatus::Ok;
        };
        const ExplainStep step = bench.session.explain(1, 2).value().steps.front();
        QCOMPARE(step.note, "trial 3, on the way, ended as 'wrong output'");
        QCOMPARE(step.trial, 4);
        QCOMPARE(step.changes.size(), differingDecisions(bench.record(1), bench.record(4)).size());
    }

    void equalEndsHaveNoShares() {
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) { return kernel < 2 ? 1e-3 : 2e-3; };
        storeDistantPair(bench);
        const ExplainStep step = bench.session.explain(1, 2).value().steps.front();
        QVERIFY(!step.share && step.ratio.verdict() == Verdict::Slower);
        const Explanation same = bench.session.explain(1, 1).value();
        QVERIFY(same.steps.empty() && same.run == 0);
    }

    void explainsSchedulesByHandThroughTheirSteps() {
        Bench bench;
        store(
            bench,
            byHand(bench,
                   "# knob rows = few\nsplit C.i 4\n\nsplit C.j 8\nsplit C.k 32\nparallel C.j:8"));
        store(bench,
              byHand(
                  bench,
                  "# knob rows = few\nsplit C.i 6\n\nsplit C.j 16\nsplit C.k 32\nparallel C.j:16"));
        const std::vector<ExplainStep> steps = bench.session.explain(1, 2).value().steps;
        QCOMPARE(steps.size(), 2U);
        QVERIFY(steps[0].changes ==
                (std::vector<DecisionDifference>{{"rows", "few", "few (edited)"}}));
        // The loop that runs in parallel exists only with its split.
        const std::vector<DecisionDifference> together{
            {"step.2", "split C.j 8", "split C.j 16"},
            {"step.4", "parallel C.j:8", "parallel C.j:16"}};
        QVERIFY(steps[1].changes == together);
    }

    void sweepsEveryDecision() {
        for (const bool throughText : {false, true}) {
            Bench bench;
            bench.machine.status = [](int kernel) {
                return kernel == 2 ? TrialStatus::BuildError : TrialStatus::Ok;
            };
            const Trace trace = complete(bench.workload.program, bench.target);
            store(bench, throughText ? parseSchedule(printSchedule(trace), bench.workload.program)
                                     : trace);
            const Knob knob = bench.wideKnob();
            const Sweep sweep = bench.session.sweep(1, knob.name).value();
            QCOMPARE(sweep.points.size(), knob.options.size());
            QCOMPARE(runOptionsOf(bench.run(sweep.run)).knob, knob.name);
            for (const SweepPoint& point : sweep.points) {
                const TuningRecord trial = bench.record(point.trial.value());
                QCOMPARE(std::ranges::find(trial.trace, knob.name, &DecisionRecord::knob)->decision,
                         point.decision);
                QCOMPARE(differingDecisions(bench.record(1), trial).size(),
                         point.alsoChanged.size() + (trial.id == 1 ? 0 : 1));
                if (trial.status == TrialStatus::Ok)
                    QCOMPARE(point.ratio.value().value, bench.trueSeconds(trial.id) / 1e-3);
                else
                    QCOMPARE(point.message, "build error: too large");
            }
            QVERIFY(
                test::errorFrom([&] { bench.session.sweep(1, "speed"); }).hint().find(knob.name) !=
                std::string::npos);
        }
    }
};

QTEST_GUILESS_MAIN(ExperimentsTest)
#include "tst_experiments.moc"
