#include "engine/backend/cpu/host.h"
#include "engine/search/session.h"
#include "tests/support/errors.h"

#include <QTemporaryDir>
#include <QTest>

#include <cmath>

using namespace hone;

namespace {

/// A machine whose true times the test decides. A kernel's object is its `stepsKey`.
struct FakeMachine {
    /// By the order in which kernels are first seen.
    std::function<double(int)> trueSeconds = [](int kernel) { return 1e-3 * (1 + kernel % 7); };
    /// By the number of the run: how slow the machine is, and the error of a paired ratio.
    std::function<double(int)> drift = [](int) { return 1.0; };
    std::function<double(int)> luck = [](int) { return 1.0; };
    /// By the candidate: how much slower the incumbent alone runs beside it.
    std::function<double(int)> stall = [](int) { return 1.0; };
    double retimingDrift = 1;
    Roof roof{1e11, 5e10, 1e11, 1e11, 1e10, 1e10};
    std::function<TrialStatus(int)> status = [](int) { return TrialStatus::Ok; };
    /// By the kernel, as it is built: whether that build is interrupted.
    std::function<bool(int)> interrupts = [](int) { return false; };
    bool oneBinary = false;
    bool refusesTask = false;
    std::map<std::string, int> kernels;
    int runs = 0;
    int roofs = 0;

    int numberOf(const CompiledKernel& kernel) { return kernels.at(kernel.object); }
};

class FakeBuilder final : public Builder {
public:
    explicit FakeBuilder(FakeMachine& machine) : m_machine(machine) {}

    std::vector<std::optional<BuildResult>> build(const MeasureTask& /*task*/,
                                                  std::span<const std::vector<Step>> schedules,
                                                  const Interruption& /*interruption*/) override {
        std::vector<std::optional<BuildResult>> results;
        for (const std::vector<Step>& steps : schedules) {
            const std::string code = m_machine.oneBinary ? "code" : stepsKey(steps);
            const int number =
                m_machine.kernels.try_emplace(code, countOf(m_machine.kernels)).first->second;
            if (m_machine.interrupts(number))
                results.emplace_back();
            else if (m_machine.status(number) == TrialStatus::BuildError)
                results.emplace_back(BuildResult{TrialStatus::BuildError, "too large"});
            else
                results.emplace_back(
                    BuildResult{.kernel = {code}, .codeHash = std::to_string(number)});
        }
        return results;
    }

private:
    FakeMachine& m_machine;
};

class FakeRunner final : public Runner {
public:
    explicit FakeRunner(FakeMachine& machine) : m_machine(machine) {}

    bool prepare(const MeasureTask& /*task*/, const Interruption& interruption) override {
        if (m_machine.refusesTask)
            throw Error("all outputs are zero");
        return !interruption.isDue();
    }

    std::optional<RunResult> run(const MeasureTask& /*task*/, const CompiledKernel& candidate,
                                 const TimedKernel* incumbent,
                                 const Interruption& /*interruption*/) override {
        const int turn = m_machine.runs++;
        if (const auto status = m_machine.status(m_machine.numberOf(candidate));
            status != TrialStatus::Ok)
            return RunResult{status, "it went wrong"};
        const double sample = secondsOf(candidate) * m_machine.drift(turn);
        if (!incumbent)
            return RunResult{.samples = {sample}, .seconds = sample};
        const double theirs = secondsOf(incumbent->kernel) * m_machine.drift(turn) *
                              m_machine.stall(m_machine.numberOf(candidate));
        const double ratio = sample / theirs * m_machine.luck(turn);
        return RunResult{.samples = {sample},
                         .seconds = incumbent->seconds * ratio,
                         .ratio = ratio,
                         .incumbentSamples = {theirs}};
    }

    std::optional<std::vector<LeaderTime>> retime(const MeasureTask& /*task*/,
                                                  std::span<const TimedKernel> leaders,
                                                  double /*budgetSeconds*/,
                                                  const Interruption& /*interruption*/) override {
        std::vector<LeaderTime> times;
        for (const TimedKernel& leader : leaders) {
            const double seconds = secondsOf(leader.kernel) * m_machine.retimingDrift;
            times.push_back({seconds, 0.99 * seconds, 1.02 * seconds});
        }
        const double fastest = std::ranges::min(times, {}, &LeaderTime::seconds).seconds;
        for (LeaderTime& time : times)
            time.relative = time.seconds / fastest;
        return times;
    }

    std::optional<Roof> measureRoof(const Target& /*target*/,
                                    const Interruption& /*interruption*/) override {
        ++m_machine.roofs;
        return m_machine.roof;
    }

private:
    double secondsOf(const CompiledKernel& kernel) {
        return m_machine.trueSeconds(m_machine.numberOf(kernel));
    }

    FakeMachine& m_machine;
};

struct Bench {
    QTemporaryDir folder;
    std::filesystem::path path = folder.filePath("hone.db").toStdString();
    FakeMachine machine;
    Workload workload = loadWorkload("matmul", {{"M", "96"}, {"N", "96"}, {"K", "96"}});
    Target target = genericTarget(InstructionSet::Avx2);
    Session session{path, std::make_unique<FakeBuilder>(machine),
                    std::make_unique<FakeRunner>(machine)};

    RunOutcome tune(const TuneOptions& options, const RunEvents& events = {},
                    const std::stop_token& stop = {}) {
        return session.tune(workload, target, options, events, stop);
    }
    [[nodiscard]] std::vector<TuningRecord> trials(const RunOutcome& outcome) const {
        return openDatabase(path)->trialsOfTask(outcome.start.workload, outcome.start.target);
    }
    [[nodiscard]] std::optional<RecordId> best() const {
        return bestTrial(*openDatabase(path), workload, target);
    }
};

/// The same scatter in [0, 1) on every run.
double scatter(int number) {
    return std::fmod(number * 0.6180339887, 1.0);
}

} // namespace

class SessionTest : public QObject {
    Q_OBJECT
private slots:
    void storesEachTrialBeforeTellingOfIt() {
        Bench bench;
        int stored = 0;
        const RunOutcome outcome =
            bench.tune({.trials = 30}, {.trial = [&](const auto& trial) {
                           stored += openDatabase(bench.path)->tuningRecord(trial.id) ? 1 : 0;
                       }});
        QCOMPARE(stored, 30);
        QCOMPARE(outcome.trials, 30);
        QVERIFY(bench.trials(outcome).back().parent.has_value());
        const RunRecord run = openDatabase(bench.path)->run(outcome.start.run);
        QCOMPARE(run.state, RunState::Finished);
        QCOMPARE(run.endReason, "the trial budget is spent");
        QCOMPARE(outcome.result->retimed, (RetimedFigure{1e-3, 0.99 * 1e-3, 1.02 * 1e-3}));
        QCOMPARE(bench.best(), outcome.result->id);
    }

    void theTrueBestWinsOnADriftingMachine() {
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) {
            return kernel == 23 ? 1e-3 : 1e-3 * (1.02 + 0.1 * scatter(kernel));
        };
        bench.machine.drift = [](int turn) { return 1 + 0.4 * std::abs(std::cos(turn / 9.0)); };
        bench.machine.luck = [](int turn) { return turn % 5 == 0 ? 0.8 : 1.0; };
        const RunOutcome outcome = bench.tune({.trials = 60});
        QCOMPARE(outcome.result->codeHash, "23");
        QCOMPARE(reportedSeconds(*outcome.result), 1e-3);
    }

    void luckyRatiosDoNotCompound() {
        Bench bench;
        bench.machine.trueSeconds = [](int) { return 1e-3; };
        bench.machine.luck = [](int turn) { return turn % 8 < 3 ? 0.97 : 1.01; };
        const RunOutcome outcome = bench.tune({.trials = 100});
        QVERIFY(outcome.curve.size() > 10);
        QVERIFY(outcome.curve.back().kernelSeconds > 0.99e-3);
    }

    void aStalledIncumbentNeitherLosesNorShiftsTheScale() {
        for (const double slow : {1.5e-3, 3e-3}) {
            Bench bench;
            bench.machine.trueSeconds = [=](int kernel) { return kernel == 0 ? 1e-3 : slow; };
            bench.machine.stall = [](int kernel) { return kernel == 3 ? 10.0 : 1.0; };
            const RunOutcome outcome = bench.tune({.trials = 20});
            QCOMPARE(outcome.result->codeHash, "0");
            QCOMPARE(reportedSeconds(*outcome.result), 1e-3);
            for (const TuningRecord& trial : bench.trials(outcome)) {
                const double leastShare = trial.codeHash == "3" ? 0.5 : 0.99;
                QVERIFY(trial.seconds.value() >= leastShare * trial.samples.front());
            }
        }
    }

    void aSlowSpellInTheRetimingOnlyWidensTheInterval() {
        Bench bench;
        bench.machine.drift = [](int turn) { return turn / 3 == 2 ? 1.0 : 1.3; };
        bench.machine.retimingDrift = 1.3;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 0 ? 1e-3 : 2e-3; };
        const RetimedFigure figure = bench.tune({.trials = 15}).result->retimed.value();
        QCOMPARE(figure.seconds, 1e-3);
        QVERIFY(figure.high > 1.3e-3);
    }

    void aRoofFromASlowSpellRecovers() {
        Bench bench;
        (void)bench.tune({.trials = 1});
        Roof expected = bench.machine.roof;
        expected.f32FlopsPerSecond = bench.machine.roof.f32FlopsPerSecond = 2e11;
        bench.machine.roof.l1BytesPerSecond /= 2;
        QCOMPARE(bench.session.roof(bench.target), expected);
        QCOMPARE(bench.tune({.trials = 1}).start.roof, expected);
    }

    void timesIdenticalCodeOnce() {
        Bench bench;
        bench.machine.oneBinary = true;
        (void)bench.tune({.trials = 5});
        const RunOutcome outcome = bench.tune({.trials = 5});
        QCOMPARE(bench.machine.runs, 1);
        QCOMPARE(outcome.result->id, 1);
        QCOMPARE(bench.trials(outcome).back().note, "same code as trial 1");
    }

    void aRenamedWorkloadContinuesAndRepeatsNothing() {
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 5 ? 1e-3 : 2e-3; };
        const RunOutcome first = bench.tune({.trials = 25});
        bench.workload = parseWorkload("in P: f32[96, 96]\nin Q: f32[96, 96]\n"
                                       "out R[a: 96, b: 96] = sum(c: 96) P[a, c] * Q[c, b]");
        const RunOutcome second = bench.tune({.trials = 25});
        QCOMPARE(second.start.workload, first.start.workload);
        QCOMPARE(second.start.preloaded, 25);
        QCOMPARE(bench.machine.kernels.size(), 50U);
        QCOMPARE(bench.machine.roofs, 1);
        QCOMPARE(second.result->id, first.result->id);
    }

    void countsFailuresAndGoesOn() {
        Bench bench;
        bench.machine.status = [](int kernel) { return TrialStatus((kernel + 1) % 5); };
        const RunOutcome outcome = bench.tune({.trials = 20});
        QCOMPARE(outcome.failed, 16);
        QCOMPARE(outcome.wrong, 4);
        QCOMPARE(outcome.result->status, TrialStatus::Ok);
        QCOMPARE(bench.trials(outcome).front().message, "too large");
    }

    void failsWithoutAValidCandidate() {
        Bench bench;
        bench.machine.status = [](int) { return TrialStatus::WrongOutput; };
        const RunOutcome outcome = bench.tune({.trials = 3});
        QCOMPARE(outcome.state, RunState::Failed);
        QCOMPARE(outcome.reason, "no valid candidate: trial 1, wrong output: it went wrong");
        QVERIFY(!outcome.result);
    }

    void stoppingKeepsEverythingAndRetimes() {
        Bench bench;
        std::stop_source source;
        const auto stopAtSeven = [&](const TuningRecord& trial) {
            if (trial.id == 7)
                source.request_stop();
        };
        const RunOutcome outcome = bench.tune({}, {.trial = stopAtSeven}, source.get_token());
        QCOMPARE(bench.trials(outcome).size(), 7U);
        QCOMPARE(openDatabase(bench.path)->run(outcome.start.run).state, RunState::Stopped);
        QVERIFY(outcome.result->retimed.has_value());
    }

    void stoppingWhileTheLeadersAreRebuiltKeepsTheBest() {
        Bench bench;
        const RunOutcome first = bench.tune({.trials = 5});
        std::stop_source source;
        bench.machine.interrupts = [&](int kernel) { return kernel == 0 && source.request_stop(); };
        QCOMPARE(bench.tune({}, {}, source.get_token()).state, RunState::Stopped);
        QCOMPARE(bench.best(), first.result->id);
    }

    void theBestOfABrokenRunLeadsTheNext() {
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 8 ? 1e-3 : 2e-3; };
        const RunOutcome first = bench.tune({.trials = 6});
        const RunEvents breaking{.newBest = [](const auto&) { throw Error("the disk is full"); }};
        QVERIFY_THROWS_EXCEPTION(Error, (void)bench.tune({.trials = 6}, breaking));
        QCOMPARE(openDatabase(bench.path)->run(first.start.run + 1).state, RunState::Failed);
        QCOMPARE(bench.tune({.trials = 1}).result->codeHash, "8");
    }

    void stopsEarlyOrOnAPlateau() {
        QCOMPARE(Bench().tune({.earlyStop = 9}).trials, 10);
        QVERIFY(Bench().tune({}).reason.starts_with("a plateau"));
    }

    void aPinnedRunHasItsOwnWinnerAndKeepsTheBest() {
        Bench bench;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 0 ? 1e-3 : 2e-3; };
        (void)bench.tune({.trials = 1});
        const Trace first = complete(bench.workload.program, bench.target);
        const Knob& knob = *std::ranges::find_if(first.entries(), [](const Trace::Entry& entry) {
                                return entry.knob->options.size() > 1;
                            })->knob;
        const Pins pins{{knob.name, {knob.options[1].decision.name}}};
        const RunOutcome outcome = bench.tune({.trials = 5, .pins = pins});
        QVERIFY(keepsPins(loadTrial(*openDatabase(bench.path), outcome.result->id).trace.entries(),
                          pins));
        QCOMPARE(bench.best(), 1);
    }

    void aStricterToleranceChecksTheLeadersAgain() {
        Bench bench;
        const RunOutcome loose = bench.tune({.trials = 6, .tolerance = 0.1});
        bench.machine.status = [](int kernel) {
            return kernel == 0 ? TrialStatus::WrongOutput : TrialStatus::Ok;
        };
        const RunOutcome strict = bench.tune({.trials = 6});
        QCOMPARE(loose.result->codeHash, "0");
        QCOMPARE(strict.start.preloaded, 0);
        QCOMPARE(strict.result->codeHash, "1");
        QCOMPARE(bench.best(), strict.result->id);
    }

    void aScheduleByHandLeadsOnlyIfItIsFaster() {
        for (const double seconds : {0.5e-3, 5e-3}) {
            Bench bench;
            bench.machine.trueSeconds = [=](int kernel) { return kernel == 1 ? seconds : 1e-3; };
            (void)bench.tune({.trials = 1});
            const RunOutcome outcome =
                bench.session.measure(bench.workload, bench.target, Trace(bench.workload.program));
            QCOMPARE(reportedSeconds(*outcome.result), seconds);
            QCOMPARE(bench.best(), seconds < 1e-3 ? 2 : 1);
        }
    }

    void refusesBadInputBeforeStoringAnything() {
        const std::vector<TuneOptions> bad{{.seconds = 0},       {.seconds = NAN},
                                           {.trials = 0},        {.batch = -1},
                                           {.policy = "luck"},   {.pins = {{"no", {"such"}}}},
                                           {.tolerance = -1e-3}, {.trials = 1}};
        for (const TuneOptions& options : bad) {
            Bench bench;
            bench.machine.refusesTask = &options == &bad.back();
            QVERIFY_THROWS_EXCEPTION(Error, (void)bench.tune(options));
            QVERIFY(!std::filesystem::exists(bench.path));
        }
    }

    void listsTheDecisionsThatDiffer() {
        const TuningRecord first{.trace = {{"a", "", "1"}, {"b", "", "2"}, {"c", "", "3"}}};
        const TuningRecord second{.trace = {{"d", "", "4"}, {"a", "", "1"}, {"b", "", "5"}}};
        const std::vector<DecisionDifference> expected{
            {"b", "2", "5"}, {"c", "3", std::nullopt}, {"d", std::nullopt, "4"}};
        QVERIFY(differingDecisions(first, second) == expected);
    }

    void checksAgainBeforeExportOnlyWhatIsStale() {
        Bench bench;
        bench.target = hostTarget(1);
        const RunOutcome outcome = bench.tune({.trials = 1});
        Trial trial = loadTrial(*openDatabase(bench.path), outcome.result->id);
        bench.machine.status = [](int) { return TrialStatus::WrongOutput; };
        const auto cause = [&](std::optional<double> tolerance) {
            return test::errorFrom([&] { bench.session.checkForExport(trial, tolerance); }).cause();
        };
        const std::string refusal =
            "trial 1 does not pass today's check (wrong output): it went wrong";
        QCOMPARE(cause({}), "nothing was thrown");
        QCOMPARE(cause(1e-9), refusal);
        --trial.record.generatorVersion;
        QCOMPARE(cause({}), refusal);
    }

    void tunesWithRealWorkers() {
        const Bench bench;
        const WorkerOptions workers{{HONE_EXECUTABLE, "worker"}};
        Session session(bench.path, makeWorkerBuilder(workers), makeWorkerRunner(workers));
        const RunOutcome outcome = session.tune(bench.workload, hostTarget(1), {.trials = 8});
        QCOMPARE(outcome.trials, 8);
        QCOMPARE(outcome.failed, 0);
        const RetimedFigure figure = outcome.result->retimed.value();
        QVERIFY(0 < figure.low && figure.low <= figure.seconds && figure.seconds <= figure.high);
        loadTrial(*openDatabase(bench.path), outcome.result->id).trace.verify();
    }
};

QTEST_GUILESS_MAIN(SessionTest)
#include "tst_session.moc"
