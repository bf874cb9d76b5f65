/// Lists of sizes, studies and lineages, on made-up times.
#include "engine/frontend/size_lists.h"
#include "engine/library/baselines.h"
#include "engine/library/experiments.h"
#include "engine/library/lineage.h"
#include "engine/library/run_workload.h"
#include "engine/library/study.h"
#include "engine/support/lists.h"
#include "tests/support/space_cases.h"

#include <QFile>
#include <QTemporaryDir>
#include <QTest>
#include <fmt/format.h>

using namespace hone;
using namespace hone::test;

namespace {

/// The sizes that the overrides in `words` give, or the error.
QString expanded(const QString& name, const QString& words) {
    const auto load = [&](const std::vector<Parameter>& sizes) {
        return loadWorkload(name.toStdString(), sizes);
    };
    try {
        const auto given = listOf(words.split(';'),
                                  [](const QString& w) { return parseOverride(w.toStdString()); });
        QStringList all;
        for (const std::vector<Parameter>& sizes : sizeCombinations(given, 20, load))
            all << QString::fromStdString(
                fmt::to_string(fmt::join(listOf(load(sizes).parameters, &Parameter::value), "x")));
        return all.join(' ');
    } catch (const Error& error) {
        return error.what();
    }
}

/// "label: x x x" for each curve.
QString curvesOf(const Study& study, const std::string& title) {
    QStringList curves;
    for (const StudyAxis& axis : study.axes) {
        for (const StudyCurve& curve :
             axis.title == title ? axis.curves : std::vector<StudyCurve>())
            curves << QString::fromStdString(fmt::format(
                "{}: {}", curve.label, fmt::join(listOf(curve.stops, &StudyCurve::Stop::x), " ")));
    }
    return curves.join("; ");
}

} // namespace

class StudyTest : public QObject {
    Q_OBJECT

    RecordId begin(const Workload& workload, const Target& target, RunOptions options = {}) {
        const RecordId id = commitWorkload(*m_database, workload);
        options.spelling = spellingIfDifferent(m_database->workload(id), workload);
        return m_database->beginRun(id, commitTarget(*m_database, target, {}), toJson(options), 0);
    }
    RecordId add(RecordId run, std::optional<double> seconds, const std::string& block = "8",
                 std::optional<RecordId> parent = {}) {
        const RunRecord record = m_database->run(run);
        return m_database->commitTuningRecord(
            {.run = run,
             .workload = record.workload,
             .target = record.target,
             .trace = {{"block", "\"block\"", block}},
             .status = seconds ? TrialStatus::Ok : TrialStatus::Timeout,
             .statedSeconds = seconds,
             .parent = parent});
    }
    RecordId tuned(const QString& workload, int threads, double seconds,
                   InstructionSet set = InstructionSet::Avx2) {
        return add(begin(workloadOf(workload), genericTarget(set, threads)), seconds);
    }
    Study study() { return studyOf(*m_database, workloadRecordOf(workloadOf(QString("matmul")))); }

    std::optional<QTemporaryDir> m_folder;
    std::unique_ptr<Database> m_database;

private slots:
    void init() { m_database = openDatabase(m_folder.emplace().filePath("s.db").toStdString()); }
    void cleanup() { m_database.reset(); }

    void expandsLists_data() {
        QTest::addColumn<QString>("words");
        QTest::addColumn<QString>("sizes");
        QTest::newRow("spaces") << "M= 8, 192 ;N=2;K=3" << "8x2x3 192x2x3";
        QTest::newRow("crossed") << "M=1,2;N=3,4;K=5" << "1x3x5 1x4x5 2x3x5 2x4x5";
        QTest::newRow("doubling") << "M=3:20:x2,7;N=1;K=1" << "3x1x1 6x1x1 12x1x1 7x1x1";
        QTest::newRow("adding") << "M=10:30:+10;N=1;K=1" << "10x1x1 20x1x1 30x1x1";
        QTest::newRow("chain") << "M=N=K=4,6" << "4x4x4 6x6x6";
        QTest::newRow("followers") << "M=N;N=K;K=4,6" << "4x4x4 6x6x6";
        QTest::newRow("follower in a list") << "M=2;N=M;K=3,N" << "2x2x3 2x2x2";
        QTest::newRow("huge step") << "M=2:9:x9223372036854775807;N=1;K=1" << "2x1x1";
    }
    void expandsLists() {
        QFETCH(QString, words);
        QFETCH(QString, sizes);
        QCOMPARE(expanded("matmul", words), sizes);
    }

    void refusesBadLists_data() {
        QTest::addColumn<QString>("words");
        QTest::addColumn<QString>("cause");
        QTest::newRow("bad item") << "M=8, 1x6" << "'M' takes a whole number, not '1x6'";
        QTest::newRow("a range is no list") << "M=1..4" << "not '1..4'";
        QTest::newRow("no step") << "M=8,16:64" << "'16:64' in 'M' is no rising series";
        QTest::newRow("falling") << "M=64:8:x2" << "'64:8:x2'";
        QTest::newRow("standing still") << "M=1:8:x1" << "'1:8:x1'";
        QTest::newRow("doubling zero") << "M=0:8:x2" << "'0:8:x2'";
        QTest::newRow("endless") << "M=1:9223372036854775807:+1" << "more than 20";
        QTest::newRow("too many crossed") << "M=1:5:+1;N=1:5:+1" << "more than 20";
        QTest::newRow("thousands") << "M=8,192" << "ambiguous";
        QTest::newRow("spaced thousands") << "M=1, 024" << "ambiguous";
        QTest::newRow("gap") << "M=8, ,16" << "empty place";
        QTest::newRow("ring") << "M=N;N=M" << "no value of its own";
        QTest::newRow("twice") << "M=N=4;N=8" << "more than once";
    }
    void refusesBadLists() {
        QFETCH(QString, words);
        QFETCH(QString, cause);
        const QString message = expanded("matmul", words);
        QVERIFY2(message.contains(cause), qPrintable(message));
    }

    void findsWhatMovesTogether() {
        QVERIFY(study().points.empty());
        for (const int side : {32, 8, 16})
            for (const int threads : {1, 2})
                tuned(QString("matmul M=%1 N=%1 K=%1").arg(side), threads, 1e-3 / threads);
        tuned("matmul M=4 N=32 K=32", 1, 1e-3);
        tuned("softmax", 1, 1e-3);
        add(begin(workloadOf(QString("matmul M=5")), genericTarget(InstructionSet::Avx2)), {});
        const Study found = study();
        QCOMPARE(found.points.size(), 7U);
        QCOMPARE(listOf(found.axes, &StudyAxis::title),
                 (std::vector<std::string>{"M=N=K", "M", "Threads", "Operations"}));
        QCOMPARE(curvesOf(found, "M=N=K"), "1 thread: 8 16 32; 2 threads: 8 16 32");
        QVERIFY(curvesOf(found, "M").startsWith("N=32, K=32, 1 thread: 4 32;"));
        QVERIFY(curvesOf(found, "Threads").contains("M=16, N=16, K=16: 1 2"));
    }

    void aMachineShowsItsFastestTarget() {
        tuned("matmul M=8", 1, 4e-3);
        const RecordId fastest = tuned("matmul M=8", 4, 1e-3);
        tuned("matmul M=8", 1, 2e-3, InstructionSet::Neon);
        const TuningRecord trial = requireTrial(*m_database, fastest);
        commitBaseline(*m_database, trial.workload, trial.target, Baseline::Untuned,
                       {.series = {{"untuned", std::vector(9, 0.5)}}});
        const Study found = study();
        const auto machines = std::ranges::find(found.axes, "Machine", &StudyAxis::title);
        QVERIFY(machines != found.axes.end());
        QCOMPARE(machines->categories.size(), 2U);
        const auto shown = listOf(machines->curves.at(0).stops,
                                  [&](const auto& stop) { return found.points[stop.point]; });
        const auto best = std::ranges::find(shown, fastest, &StudyPoint::trial);
        QVERIFY(shown.size() == 2 && best != shown.end());
        QCOMPARE(best->untuned.value().seconds, 0.5);
    }

    void aFamilyGoesByStructureNotByName() {
        const auto text = [](const char* size, int value, const char* body) {
            return parseWorkload(fmt::format("param {0} = {1}\nin X: f32[{0}]\nout Y[i: {0}] = {2}",
                                             size, value, body),
                                 "f.hone");
        };
        const Target target = genericTarget(InstructionSet::Avx2);
        for (const Workload& workload : {text("L", 32, "X[i] * 2"), text("N", 32, "X[i] * 2"),
                                         text("N", 8, "X[i] * 2"), text("N", 16, "exp(X[i])")})
            add(begin(workload, target), 1e-3);
        QCOMPARE(curvesOf(studyOf(*m_database, workloadRecordOf(text("N", 8, "X[i] * 2"))), "N"),
                 ": 8 32");
    }

    void followersTakeTheValuesOfTheirCombination() {
        const auto sizes = [&](const char* params, const QString& words) {
            QFile file(m_folder->filePath("f.hone"));
            std::ignore = file.open(QFile::WriteOnly);
            file.write(QByteArray(params) + "\nin X: f32[M, N, K]\n"
                                            "out Y[i: M, j: N, k: K] = X[i, j, k] + 1\n");
            file.close();
            return expanded(file.fileName(), words);
        };
        QCOMPARE(sizes("param M = 8, N = M, K = 4", "M=16,32;K=N"), "16x16x16 32x32x32");
        QCOMPARE(sizes("param M = 8, N = M, K = 8\nrequire K == N", "M=16;K=N"), "16x16x16");
        QCOMPARE(sizes("param L = 3, M = 8, N = 2 * M, K = 4", "K=N;M=L"), "3x3x6x6");
        QVERIFY(sizes("param M = 8, N = 2 * M, K = 4", "M=N").contains("no value of its own"));
    }

    void aLeaderThatWasTimedAgainIsNoOrigin() {
        const Workload workload = workloadOf(QString("matmul"));
        const Target target = genericTarget(InstructionSet::Avx2);
        const RecordId search = begin(workload, target);
        const RecordId start = add(search, 4e-3);
        const RecordId leader = add(search, 2e-3, "16");
        const RecordId edit = begin(workload, target, {.kind = RunKind::Measure});
        add(edit, 2e-3, "16", leader);
        const auto early = originsOf(*m_database, m_database->runs());
        add(edit, 3e-3, "32", start);
        QCOMPARE(originsOf(*m_database, m_database->runs(), early).at(edit).trial, start);

        const RecordId sweep = begin(workload, target, {.kind = RunKind::Sweep, .knob = "block"});
        m_database->commitSitting({add(sweep, 2e-3, "16", leader),
                                   {.series = {{"k", {1e-3}}}},
                                   reportOf(*m_database, Sweep{sweep, start, "block"})});
        QCOMPARE(originsOf(*m_database, m_database->runs()).at(sweep).trial, start);
    }

    void tracesTrialsAndRunsToTheirOrigins() {
        const Workload workload = workloadOf(QString("matmul"));
        const Target target = genericTarget(InstructionSet::Avx2);
        const RecordId search = begin(workload, target);
        const RecordId root = add(search, 4e-3);
        const RecordId child = add(search, 2e-3, "16", root);
        const RecordId edit = begin(workload, target, {.kind = RunKind::Measure});
        const RecordId failed = add(edit, {}, "32", child);
        const std::vector<LineageStep> steps = lineageOf(*m_database, failed);
        QCOMPARE(steps.size(), 3U);
        QCOMPARE(steps[0].trial.id, root);
        QCOMPARE(steps[1].speedUp, std::optional(2.0));
        QCOMPARE(describe(steps[1].changes.at(0)), "block 8 → 16");
        QVERIFY(!steps[2].speedUp && lineageOf(*m_database, 99).empty());

        // This sweep found all its schedules known, so only its report tells where it began.
        const RecordId sweep = begin(workload, target, {.kind = RunKind::Sweep, .knob = "block"});
        m_database->commitSitting({child,
                                   {.series = {{"k", {1e-3}}}},
                                   reportOf(*m_database, Sweep{sweep, root, "block"})});
        const auto origins = originsOf(*m_database, m_database->runs());
        QCOMPARE(origins.size(), 2U);
        QCOMPARE(describe(origins.at(edit)), "Edit of #2");
        QCOMPARE(describe(origins.at(sweep)), "Sweep of block");
        QCOMPARE(describe(RunOrigin{RunKind::Sweep, "remedies for spills"}),
                 "Try remedies for spills");
        QCOMPARE(std::pair(origins.at(sweep).trial, origins.at(sweep).run),
                 std::pair(root, search));
    }
};

QTEST_GUILESS_MAIN(StudyTest)
#include "tst_study.moc"
