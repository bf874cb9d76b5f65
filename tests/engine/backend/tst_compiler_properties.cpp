/// Any workload under any schedule computes what the interpreter computes. See seeds.h to run more
/// seeds, or one.
#include "engine/backend/cpu/compile.h"
#include "engine/backend/host.h"
#include "engine/schedule/schedule_text.h"
#include "tests/support/kernel_check.h"
#include "tests/support/random_case.h"
#include "tests/support/seeds.h"
#include "tests/support/typed_cases.h"

#include <QTest>

#include <csignal>

using namespace hone;
using namespace hone::test;

namespace {

/// A seed gives the same kernel on every machine that has AVX2. The soak uses the machine's own.
Target commonCpu(Dice& dice) {
    const InstructionSet here = hostTarget().instructionSet;
    return randomCpu(genericTarget(here == InstructionSet::Avx512 ? InstructionSet::Avx2 : here),
                     dice);
}

} // namespace

class CompilerPropertiesTest : public QObject {
    Q_OBJECT
private slots:
    void randomWorkloadsInTheSpace() { verifyCases({generatedWorkload, commonCpu}, seeds(150)); }

    void randomWorkloadsUnderRandomSteps() {
        const std::vector<std::uint64_t> all = seeds(300);
        const TransformCounts used = verifyCases({generatedWorkload, commonCpu, 100}, all);
        for (const TransformUsage& transform : transformUsages())
            QVERIFY2(all.size() == 1 || transform.forGpu || used.contains(transform.name),
                     std::string(transform.name).c_str());
    }

    void randomWorkloadsOfEveryType() {
        verifyCases(
            {.workload = typedWorkload, .target = commonCpu, .stepsPercent = 50, .testData = true},
            seeds(150));
    }

    void builtins() {
        verifyCases({smallBuiltin, commonCpu, 25}, seeds(4 * countOf(builtinWorkloads())));
    }

    void workloadsAtTheLimits_data() {
        QTest::addColumn<QString>("stages");
        QTest::newRow("deep body") << "out Y[i: 9] = X[i]" + QString(" + X[8 - i]").repeated(498);
        QString chain = "S0[i: 9] = X[i]\n";
        for (int stage = 1; stage < 510; ++stage)
            chain += QString("S%1[i: 9] = max(S%2[i], -S%2[8 - i])\n").arg(stage).arg(stage - 1);
        QTest::newRow("many stages") << chain + "out Y[i: 9] = S509[i]";
        const auto chainOf = [](const QString& body) {
            QString text = "S0[i: 60] = X[i % 9]\n";
            for (int stage = 1; stage <= 30; ++stage)
                text += QString("S%1[i: 60] = ").arg(stage) + body.arg(stage - 1) + "\n";
            return text + "out Y[i: 60] = S30[i]";
        };
        QTest::newRow("indices that double") << chainOf("S%1[(i % 6)*10 + i / 6]");
        QTest::newRow("bodies that triple") << chainOf("max(S%1[i], min(-S%1[i], S%1[i]))");
        QStringList axes;
        for (int axis = 0; axis < 20; ++axis)
            axes << QString("a%1: %2").arg(axis).arg(axis % 2 + 1);
        QTest::newRow("many axes") << "out Y[" + axes.mid(0, 12).join(", ") + "] = sum(" +
                                          axes.mid(12).join(", ") + ") X[a1 + a11*2 + a19*4]";
    }
    void workloadsAtTheLimits() {
        QFETCH(QString, stages);
        const auto workload = [&](std::uint64_t, Dice&) {
            return parseWorkload("in X: f32[9]\n" + stages.toStdString());
        };
        verifyCases({.workload = workload, .target = commonCpu, .draws = 1}, seeds(2));
    }

    void aProcessorWithoutVectorsFoldsAndTiles() {
        Target scalar = hostTarget(1);
        scalar.vectorBytes = 4;
        const Program sums =
            parseWorkload("in X: f32[3, 8]\nout Y[i: 3] = sum(j: 8) X[i, j]").program;
        const Trace folded = parseSchedule("hone-schedule 1\nvectorize Y.j:1", sums);
        QCOMPARE(isolated([&] { return kernelFault(folded, scalar); }), "");
        const auto product = [](std::uint64_t, Dice&) {
            return loadWorkload("matmul", {{"M", "11"}, {"N", "1"}, {"K", "2"}});
        };
        verifyCases({product, [&](Dice&) -> const Target& { return scalar; }}, seeds(10));
    }

    void aWideVectorReadsNoHalfThatIsMaskedOff() {
        Target wide = hostTarget(1);
        wide.vectorBytes = 64;
        const Program workload =
            parseWorkload("in X: f32[5, 6]\n"
                          "out Y[i: 40, j: 10] = X[i * 3 % 7 - 1, j - 2] else 0")
                .program;
        const Trace trace = parseSchedule("hone-schedule 1\nvectorize Y.j:1", workload);
        QCOMPARE(isolated([&] { return kernelFault(trace, wide); }), "");
    }

    void onlyTheLackOfAvx512SplitsAMaskedLoad() {
        Target target = genericTarget(InstructionSet::Avx512);
        target.features += target.features.empty() ? "-avx512fp16" : ",-avx512fp16";
        const Program workload =
            parseWorkload("in X: f32[5, 6]\n"
                          "out Y[i: 40, j: 10] = X[i * 3 % 7 - 1, j - 2] else 0")
                .program;
        const Program scheduled =
            parseSchedule("hone-schedule 1\nvectorize Y.j:1", workload).result();
        const auto machineCode = [&] { return compileForCpu(scheduled, target).object; };
        const std::string withoutHalves = machineCode();
        target.features = genericTarget(InstructionSet::Avx512).features;
        QVERIFY(withoutHalves == machineCode());
    }

    void aProductOfWinogradsResultsStaysClose() {
        const Program workload =
            parseWorkload("in X: f32[1, 5, 4, 3]\nin F: f32[3, 3, 3, 16]\n"
                          "P[n: 1, y: 7, x: 6, c: 3] = X[n, y - 1, x - 1, c] else 0\n"
                          "S[n: 1, y: 5, x: 4, o: 16] = sum(r: 3, s: 3, c: 3) "
                          "P[n, y + r, x + s, c] * F[r, s, c, o]\n"
                          "out Y[o: 16, y: 5, x: 4] = min(max(S[0, y, x, o], -3), 3) * "
                          "min(max(S[0, y, x, y] * S[0, y, x, o], -3), 3) / 3")
                .program;
        const Trace trace = parseSchedule("hone-schedule 1\nwinograd 4 S.y S.r", workload);
        QCOMPARE(kernelFault(trace, hostTarget(1), 11684), "");
    }

    void aTransposedColumnIsLoadedAgainAfterAStore() {
        const Program workload = parseWorkload("in X: f32[3, 3]\nin F: f32[3, 16]\n"
                                               "out Y[o: 16, y: 3] = sum(c: 3) X[c, y] * F[c, o]")
                                     .program;
        const Trace trace = parseSchedule("hone-schedule 1\nsplit Y.y 2\n"
                                          "reorder Y.c:1 Y.y:2 Y.y:1 Y.o:1\n"
                                          "unroll Y.c:1\nunroll Y.y:1\nvectorize Y.o:1",
                                          workload);
        QCOMPARE(isolated([&] { return kernelFault(trace, hostTarget(1)); }), "");
    }

    void anOutputsPaddingIsNeverRead() {
        const Program workload = parseWorkload("in X: f32[5, 1024]\n"
                                               "out Y[i: 5, j: 1024] = X[i, j] * 2\n"
                                               "out Z[i: 40, j: 1024] = Y[i, j] else 0")
                                     .program;
        const Trace trace =
            parseSchedule("hone-schedule 1\nfactor Y.i 16\nvectorize Z.j:1", workload);
        QCOMPARE(isolated([&] { return kernelFault(trace, hostTarget(1)); }), "");
    }

    void aBufferWhoseBytesOverflowIsRefused() {
        const Trace trace =
            parseSchedule("hone-schedule 1\nstore_as E.i:2147483648 E.j:2147483647 E.i:1 E.j:1",
                          loadWorkload("softmax", {{"M", "8"}, {"N", "8"}}).program);
        QVERIFY(kernelFault(trace, hostTarget(1)).starts_with("'E' would have too many elements"));
    }

    void aCrashCostsOneCase() {
        const auto check = [](std::uint64_t seed, const NoteSink& note) {
            note(std::to_string(seed));
            if (seed == 2)
                std::raise(SIGKILL);
            return seed == 3 ? "wrong" : "";
        };
        std::string told;
        checkIsolated(std::array<std::uint64_t, 4>{1, 2, 3, 4}, check,
                      [&](const test::Finding& finding) { told += finding.fault + finding.notes; });
        QCOMPARE(told, "1\nKilled2\nwrong3\n4\n");
    }

    void theCheckSeesSmallFaults() {
        const auto faultOf = [](const std::string& body) {
            const std::string head = "in X: f32[40]\nout Y[i: 40] = ";
            return isolated([&] {
                return kernelFault(parseWorkload(head + "X[i] * 2").program,
                                   parseWorkload(head + body).program, hostTarget(1));
            });
        };
        QCOMPARE(faultOf("X[i] + X[i]"), "");
        QVERIFY(faultOf("X[i] * 2 + select(i == 39, 1e-5, 0)").starts_with("element 39 of Y"));
    }
};

QTEST_APPLESS_MAIN(CompilerPropertiesTest)
#include "tst_compiler_properties.moc"
