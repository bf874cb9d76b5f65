/// Any workload under any GPU schedule computes what the interpreter computes, and the validation
/// layer stays silent. See seeds.h to run more seeds, or one.
#include "tests/support/kernel_check.h"
#include "tests/support/random_schedule.h"
#include "tests/support/random_workload.h"
#include "tests/support/seeds.h"
#include "tests/support/shader_run.h"
#include "tests/support/space_cases.h"

#include <QTest>

#include <set>

using namespace hone;
using namespace hone::test;

namespace {

constexpr int stepSeeds = 30;

/// This machine's device, at times described as another, so that its schedules run here.
Target randomGpu(Dice& dice) {
    Target target = validatedDevice().target();
    Gpu& gpu = *target.gpu;
    if (dice.percent(60)) {
        gpu.kind = GpuKind::Discrete;
        gpu.computeUnits = dice.pick<Int>({1, 1, 4, 100});
        gpu.subgroupSize = dice.pick<Int>({8, 16, 32, 64});
    }
    if (dice.percent(30)) {
        gpu.workgroupCount = {3, 5, gpu.workgroupCount[2]};
        gpu.subgroupArithmetic = false;
    }
    return target;
}

/// Passes over long shaders, if a few more draws find a short one.
Trace drawnFromTheSpace(const Program& workload, const Target& target, Dice& dice) {
    for (int draws = 1;; ++draws) {
        Trace trace = complete(workload, target, {.evenDraws = dice.percent(60)}, &dice.engine());
        if (draws == 30 || compilesQuickly(trace.result(), target))
            return trace;
    }
}

/// Fails the current test, without ending it, unless the trace is right.
void checkTrace(std::uint64_t seed, const Trace& trace, const Target& target) {
    failIfAny(roundTripFault(trace) + kernelFault(trace, target, seed), seed);
}

} // namespace

class ShaderPropertiesTest : public QObject {
    Q_OBJECT
private slots:
    void randomWorkloadsInTheSpace() {
        for (const std::uint64_t seed : seeds(40)) {
            Dice dice(seed);
            const Program workload = parseWorkload(randomWorkload(dice)).program;
            const Target target = randomGpu(dice);
            checkTrace(seed,
                       dice.percent(10) ? plainTrace(workload, target)
                                        : drawnFromTheSpace(workload, target, dice),
                       target);
        }
    }

    void randomWorkloadsUnderRandomSteps() {
        std::set<std::string> used;
        const std::vector<std::uint64_t> all = seeds(stepSeeds);
        for (const std::uint64_t seed : all) {
            Dice dice(seed);
            const Program workload = parseWorkload(randomWorkload(dice)).program;
            const Target target = randomGpu(dice);
            const Trace start =
                dice.percent(30) ? drawnFromTheSpace(workload, target, dice) : Trace(workload);
            const Trace trace = withRandomGpuSteps(start, target, dice);
            checkTrace(seed, trace, target);
            for (const Step& step : trace.steps())
                used.insert(step.name);
        }
        for (const TransformUsage& transform : transformUsages())
            QVERIFY2(all.size() == 1 || !transform.forGpu ||
                         used.contains(std::string(transform.name)),
                     std::string(transform.name).c_str());
    }

    void builtins_data() {
        QTest::addColumn<int>("number");
        for (int number = 0; number < countOf(builtinWorkloads()); ++number)
            QTest::newRow(builtinWorkloads()[number].name.c_str()) << number;
    }
    void builtins() {
        QFETCH(int, number);
        const Workload builtin = loadWorkload(builtinWorkloads()[number].name);
        for (const std::uint64_t seed : seeds(2)) {
            Dice dice(seed * 1000 + number);
            const Program workload = loadWorkload(builtin.name, smallSizes(builtin, dice)).program;
            const Target target = randomGpu(dice);
            checkTrace(seed, drawnFromTheSpace(workload, target, dice), target);
        }
    }

    void awkwardSizes_data() {
        QTest::addColumn<QString>("text");
        QTest::newRow("no tile divides") << "matmul M=65 N=65 K=65";
        QTest::newRow("prime rows") << "softmax M=37 N=1021";
        QTest::newRow("a sum past the loop limit") << "norm2 M=7 N=10007";
        QTest::newRow("a product past the loop limit") << "matmul M=2 N=3 K=70001";
        QTest::newRow("rows past the loop limit") << "rms_norm M=2 N=66000";
    }
    void awkwardSizes() {
        QFETCH(QString, text);
        const Program workload = test::workloadOf(text).program;
        checkTrace(0, plainTrace(workload, validatedDevice().target()), validatedDevice().target());
        for (const std::uint64_t seed : seeds(3)) {
            Dice dice(seed);
            const Target target = randomGpu(dice);
            checkTrace(seed, drawnFromTheSpace(workload, target, dice), target);
        }
    }
};

QTEST_APPLESS_MAIN(ShaderPropertiesTest)
#include "tst_shader_properties.moc"
