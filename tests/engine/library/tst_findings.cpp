/// Profiles, their findings and their remedies, with made-up measurements. Nothing here is timed.
#include "engine/backend/host.h"
#include "engine/ir/lanes.h"
#include "engine/library/profile/profile.h"
#include "engine/library/reports/profile_report.h"
#include "engine/schedule/schedule_text.h"
#include "engine/space/diagnosis/diagnosis.h"
#include "engine/space/point.h"
#include "engine/support/lists.h"
#include "tests/support/fake_machine.h"
#include "tests/support/kernel_check.h"
#include "tests/support/random_case.h"
#include "tests/support/random_schedule.h"
#include "tests/support/says.h"
#include "tests/support/seeds.h"
#include "tests/support/space_cases.h"

#include <QDir>
#include <QRegularExpression>
#include <QTest>

using namespace hone;
using namespace hone::test;

namespace {

const QDir slowSchedules(HONE_FIXTURES "/../bench/slow");
constexpr Roof someRoof{1e11, 5e10, 2e11, 1e11, 5e10, 1e10, 1e11, 5e9};

/// A trial without a time, so that no limit caps its findings.
Trial untimedTrial(const QString& workload, const Target& target, const QString& steps) {
    const Workload parsed = workloadOf(workload);
    return {{.status = TrialStatus::Timeout},
            parsed,
            target,
            parseSchedule(steps.toStdString(), parsed.program)};
}

/// `2V` in such a file is the lanes of two vectors.
Trial slowTrial(const QString& kind, InstructionSet instructionSet) {
    QFile file(slowSchedules.filePath(kind + ".schedule"));
    file.open(QIODevice::ReadOnly);
    QString text = file.readAll();
    const auto about = QRegularExpression("# For: (.*) --threads (\\d)").match(text);
    const Target target = genericTarget(instructionSet, about.captured(2).toInt());
    for (const int vectors : {1, 2, 4, 8}) {
        text.replace(QString("%1V").arg(vectors),
                     QString::number(vectors * lanesOf(target, ScalarType::F32)));
    }
    return untimedTrial(about.captured(1), target, text);
}

QStringList kindsIn(const Profile& profile) {
    QStringList kinds;
    for (const hone::Finding& finding : profile.findings)
        kinds << QString::fromStdString(finding.kind);
    return kinds;
}

RecordId storeByHand(test::Bench& bench, const std::string& steps) {
    const Trace trace = parseSchedule("hone-schedule 1\n" + steps, bench.workload.program);
    return bench.session.measure(bench.workload, bench.target, trace).result.value().id;
}

} // namespace

class FindingsTest : public QObject {
    Q_OBJECT
private slots:
    void firstFindingNamesTheCause_data() {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<bool>("wide");
        const QFileInfoList files = slowSchedules.entryInfoList({"*.schedule"});
        QCOMPARE(files.size(), 8);
        for (const QFileInfo& file : files) {
            QTest::addRow("%s, AVX2", qPrintable(file.baseName())) << file.baseName() << false;
            QTest::addRow("%s, AVX-512", qPrintable(file.baseName())) << file.baseName() << true;
        }
    }

    void firstFindingNamesTheCause() {
        QFETCH(QString, kind);
        QFETCH(bool, wide);
        Trial trial = slowTrial(kind, wide ? InstructionSet::Avx512 : InstructionSet::Avx2);
        const Profile profile = profileOf(trial, someRoof, {});
        QCOMPARE(kindsIn(profile).value(0), kind);
        const double cost = profile.findings.front().cost;
        const Remedy remedy = profile.findings.front().remedy.value();
        trial.trace = remedy.edits.front().trace;
        for (const hone::Finding& left : profileOf(trial, someRoof, {}).findings)
            QVERIFY(left.kind != kind.toStdString() || left.cost < cost / 2);
    }

    void otherCausesAreNamed_data() {
        QTest::addColumn<QString>("workload");
        QTest::addColumn<int>("threads");
        QTest::addColumn<QString>("steps");
        QTest::addColumn<QString>("kind");
        const QString product = "matmul M=96 N=96 K=96";
        const QString tile = "split C.i 6\nsplit C.j 16\nreorder C.i:6 C.j:16 C.k:1 C.i:1 C.j:1\n"
                             "unroll C.i:1\nvectorize C.j:1\n";
        QTest::newRow("no steps") << product << 1 << ""
                                  << "scalar-code";
        QTest::newRow("i, k, j") << product << 1
                                 << "split C.j 32\nreorder C.k:1 C.j:32 C.j:1\nvectorize C.j:1"
                                 << "sums-in-memory";
        QTest::newRow("one row") << product << 1 << "reorder C.k:1 C.j:1\nvectorize C.j:1"
                                 << "small-tile";
        QTest::newRow("serial") << product << 4 << tile << "idle-threads";
        QTest::newRow("inner parallel loop")
            << product << 2 << tile + "parallel C.j:16" << "thread-starts";
        QTest::newRow("inlined exp") << "in A: f32[96, 96]\nin B: f32[96, 96]\n"
                                        "out C[i: 96, j: 96] = sum(k: 96) A[i, k] * exp(B[k, j])"
                                     << 1 << tile << "recomputation";
        QTest::newRow("whole intermediate")
            << "in X: f32[2000, 2000]\nT[i: 2000, j: 2000] = X[i, j] + 1\n"
               "out Y[i: 2000, j: 2000] = T[i, j] * 2"
            << 1 << "split T.j 40\nvectorize T.j:1\nsplit Y.j 40\nvectorize Y.j:1"
            << "round-trip";
    }

    void otherCausesAreNamed() {
        QFETCH(QString, workload);
        QFETCH(int, threads);
        QFETCH(QString, steps);
        QFETCH(QString, kind);
        const Trial trial = untimedTrial(workload, genericTarget(InstructionSet::Avx2, threads),
                                         "hone-schedule 1\n" + steps);
        const Profile profile = profileOf(trial, someRoof, {});
        QCOMPARE(kindsIn(profile).value(0), kind);
        QVERIFY(profile.findings.front().remedy.has_value());
    }

    void aTunersScheduleIsCuredByAKnob() {
        const Target target = genericTarget(InstructionSet::Avx2);
        const Workload workload = workloadOf("matmul M=600 N=1024 K=512");
        const Trace trace = complete(workload.program, target, pinning("C.pack.B=none"));
        const Profile profile =
            profileOf({{.status = TrialStatus::Timeout}, workload, target, trace}, someRoof, {});
        QCOMPARE(kindsIn(profile).value(0), "aliasing");
        const Remedy remedy = profile.findings.front().remedy.value();
        VERIFY_SAYS(remedy.edits.front().description, "C.pack.B = ");
        QVERIFY(sameWalk(searchSpaceOf(workload.program, target), remedy.edits.front().trace));
    }

    void anEditKeepsOnlyTrueLabels() {
        const Trial trial = untimedTrial(
            "matmul M=240 N=1024 K=400", genericTarget(InstructionSet::Avx2),
            "hone-schedule 1\n# knob C.pack.A = none\n\n# knob C.pack.B = none\n\nsplit C.i 6\n"
            "split C.j 16\nreorder C.j:16 C.i:6 C.k:1 C.i:1 C.j:1\nunroll C.i:1\nvectorize C.j:1");
        std::set<bool> packings;
        const Remedy remedy = profileOf(trial, someRoof, {}).findings.at(0).remedy.value();
        for (const Remedy::Edit& edit : remedy.edits) {
            const bool packs = edit.trace.result().find("B_packed") >= 0;
            packings.insert(packs);
            QCOMPARE(decisionOf(edit.trace, "C.pack.B"), packs ? "not asked" : "none");
            QCOMPARE(decisionOf(edit.trace, "C.pack.A"), "none");
        }
        QCOMPARE(packings.size(), 2);
    }

    void smallFaultsOfManyStagesAddUp() {
        QString text = "in S0: f32[64, 64]\n";
        for (int stage = 1; stage <= 50; ++stage)
            text += QString("out S%1[i: 64, j: 64] = S0[i, j] * %1\n").arg(stage);
        const Profile profile =
            profileOf(untimedTrial(text, genericTarget(InstructionSet::Avx2), "hone-schedule 1"),
                      someRoof, {});
        QCOMPARE(kindsIn(profile), QStringList{"scalar-code"});
        QVERIFY(profile.findings.front().cost > 0.3);
        VERIFY_SAYS(profile.findings.front().message, "49 more");
    }

    void aProfileOnOtherDataHasItsOwnTime() {
        test::Bench bench;
        bench.machine.profile = [](const Program&) { return KernelProfile{.seconds = 7e-3}; };
        const GivenInputs inputs{{0, {.digest = "mine"}}};
        const Trace plain(bench.workload.program);
        const RecordId trial =
            bench.session.measure(bench.workload, bench.target, plain, {}, {}, {}, {}, inputs)
                .result.value()
                .id;
        QCOMPARE(bench.session.profile(trial, {}, inputs).value().seconds, 1e-3);
        const Profile other = bench.session.profile(trial).value();
        QCOMPARE(other.seconds, 7e-3);
        VERIFY_SAYS(profileReport(other).text, "other data");
    }

    void aGpusFaultsAreNamed() {
        const Trial trial = untimedTrial(
            "in X: f32[4096, 4096]\nout Y[i: 4096] = sum(j: 4096) X[i, j]", nvidiaGpu(),
            "hone-schedule 1\nsplit Y.i 1024\nbind_workgroups Y.i:1024\n"
            "bind_threads Y.i:1");
        const Profile profile = profileOf(trial, someRoof, {});
        QCOMPARE(listOf(profile.nest, &NestProfile::trips),
                 (std::vector<double>{0, 4, 1024, 4096, 0}));
        QCOMPARE(profile.nest.at(1).level, "");
        const QStringList kinds = kindsIn(profile);
        QVERIFY2(kinds.contains("idle-threads") && kinds.contains("uncoalesced"),
                 qPrintable(kinds.join(' ')));
    }

    void machineCodeDecidesOnSpills() {
        const Trial slow = slowTrial("spills", InstructionSet::Avx2);
        const int stage = slow.workload.program.find("C");
        KernelProfile kernel{.hotLoops = {HotLoop{.place = {stage, 2}, .share = 1}}};
        kernel.hotLoops.front().instructions.push_back({"fma", InstructionKind::MultiplyAdd});
        QVERIFY(!kindsIn(profileOf(slow, someRoof, kernel)).contains("spills"));

        kernel.hotLoops.front().instructions.push_back({"mov", InstructionKind::Spill});
        const Profile fits = profileOf(slowTrial("tail", InstructionSet::Avx2), someRoof, kernel);
        QVERIFY(kindsIn(fits).contains("spills"));
    }

    void aSerialStageCountsByTheClock() {
        const Trial trial = untimedTrial("blur H=66 W=66", genericTarget(InstructionSet::Avx2, 2),
                                         "hone-schedule 1\nparallel Y.y:1");
        const int across = trial.workload.program.find("across");
        const int result = trial.workload.program.find("Y");
        // One thread works on `across` for half of the call, and then both work on `Y`.
        const KernelProfile kernel{
            .places = {{{across, 3}, 1.0 / 3}, {{result, 3}, 2.0 / 3}},
            .threads = {{1, {{{across}, 0.5}, {{result}, 0.5}}}, {0.5, {{{result}, 0.5}}}}};
        const Profile profile = profileOf(trial, someRoof, kernel);
        QCOMPARE(listOf(profile.stages, &StageProfile::name),
                 (std::vector<std::string>{"across", "Y"}));
        QCOMPARE(profile.stages.front().share, 0.5);
        QCOMPARE(profile.nest.front().share, 0.5);
        VERIFY_SAYS(profileReport(profile).text, "the least busy for 50%");
    }

    void workingSetsAreThoseOfAnIteration() {
        const Profile profile = profileOf(slowTrial("cache-misses", InstructionSet::Avx2), {}, {});
        const NestProfile& rows = profile.nest.at(1);
        QCOMPARE(rows.label, "C.i:6");
        QCOMPARE(rows.trips, 40);
        QCOMPARE(rows.tensorBytes.front(), (std::pair<std::string, double>("B", 4 * 2000 * 2000)));
        QCOMPARE(rows.workingSetBytes, 4 * (2000 * 2000 + 2 * 6 * 2000));
        QCOMPARE(rows.level, "memory");
        QCOMPARE(profile.nest.at(2).level, "L2");
        QCOMPARE(profile.nest.at(3).level, "L1");
    }

    void aKernelAtItsLimitHasNoFindings() {
        test::Bench bench;
        const double atPeak = 2.0 * 96 * 96 * 96 / bench.machine.roof.f32FlopsPerSecond;
        bench.machine.trueSeconds = [&](int) { return 1.01 * atPeak; };
        const Profile profile = bench.session.profile(storeByHand(bench, "")).value();
        QVERIFY(profile.ofLimit.value() > 0.98);
        QCOMPARE(kindsIn(profile), QStringList());
    }

    void aRemedyIsStoredAsASweep() {
        test::Bench bench;
        bench.machine.trueSeconds = [](int kernel) { return kernel == 0 ? 4e-3 : 1e-3; };
        const RecordId trial = storeByHand(bench, "");
        const Remedy remedy = bench.session.profile(trial).value().findings.at(0).remedy.value();
        const Sweep tried = bench.session.tryRemedy(trial, remedy).value();
        QCOMPARE(tried.points.size(), remedy.edits.size() + 1);
        QCOMPARE(tried.points.at(1).ratio.value().verdict(), Verdict::Faster);
        QCOMPARE(bench.record(tried.points.at(1).trial.value()).parent, trial);
        const TuningRecord origin = bench.record(trial);
        QCOMPARE(storedExperiments(*openDatabase(bench.path), origin.workload, origin.target)
                     .sweeps.at(0)
                     .knob,
                 "remedies for scalar-code");
    }

    void anotherMachinesTrialIsEstimated() {
        test::Bench bench;
        const RecordId trial = storeByHand(bench, "");
        bench.machine.foreign = true;
        bench.machine.profile = nullptr;
        const Profile profile = bench.session.profile(trial).value();
        VERIFY_SAYS(profile.whyEstimated, "another machine");
        QCOMPARE(profile.stages.at(0).share, 1.0);
    }

    /// Whatever the schedule, its shares add up, and its remedies compute the same.
    void remediesOfRandomSchedulesAreRight() {
        int remedies = 0;
        for (const std::uint64_t seed : seeds(40)) {
            Dice dice(seed);
            const Workload workload =
                seed % 2 == 0 ? generatedWorkload(seed, dice) : smallBuiltin(seed / 2, dice);
            const Target target = hostTarget(1 + dice.below(2));
            const Trace trace =
                dice.percent(50)
                    ? randomSchedule(workload.program, dice)
                    : withRandomLoopSteps(complete(workload.program, target, {}, &dice.engine()),
                                          dice);
            const Profile profile = profileOf(
                {{.status = TrialStatus::Timeout}, workload, target, trace}, someRoof, {});
            QVERIFY(std::abs(sumOver(profile.stages, &StageProfile::share) - 1) < 1e-9);
            QVERIFY(!says(profileReport(profile).text, "nan"));
            for (const hone::Finding& finding : profile.findings) {
                QVERIFY(finding.cost > 0 && finding.cost <= 1 + 1e-9);
                if (!finding.remedy || dice.percent(50))
                    continue;
                ++remedies;
                const Trace& edited = finding.remedy->edits.back().trace;
                failIfAny(roundTripFault(edited) + kernelFault(edited, target, seed), seed);
            }
        }
        QVERIFY(remedies > 0);
    }
};

QTEST_GUILESS_MAIN(FindingsTest)
#include "tst_findings.moc"
