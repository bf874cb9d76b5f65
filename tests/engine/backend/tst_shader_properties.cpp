/// Any workload under any GPU schedule computes what the interpreter computes, and the validation
/// layer stays silent. See seeds.h to run more seeds, or one.
#include "tests/support/kernel_check.h"
#include "tests/support/random_case.h"
#include "tests/support/seeds.h"
#include "tests/support/shader_run.h"
#include "tests/support/space_cases.h"
#include "tests/support/typed_cases.h"

#include <QTest>

using namespace hone;
using namespace hone::test;

/// Only child processes open the device.
class ShaderPropertiesTest : public QObject {
    Q_OBJECT
private slots:
    void randomWorkloadsOfEveryType() {
        verifyCases(
            {.workload = typedWorkload, .target = randomGpu, .stepsPercent = 50, .testData = true},
            seeds(30));
    }

    void randomWorkloadsInTheSpace() { verifyCases({generatedWorkload, randomGpu}, seeds(40)); }

    void randomWorkloadsUnderRandomSteps() {
        const std::vector<std::uint64_t> all = seeds(60);
        const TransformCounts used = verifyCases({generatedWorkload, randomGpu, 100}, all);
        for (const TransformUsage& transform : transformUsages())
            QVERIFY2(all.size() == 1 || !transform.forGpu || used.contains(transform.name),
                     std::string(transform.name).c_str());
    }

    void builtins() {
        verifyCases({smallBuiltin, randomGpu}, seeds(2 * countOf(builtinWorkloads())));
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
        const Workload workload = workloadOf(text);
        const auto plainFault = [&] {
            const Target target = validatedDevice().target();
            return kernelFault(plainTrace(workload.program, target), target);
        };
        QCOMPARE(isolated(plainFault), "");
        verifyCases({[&](std::uint64_t, Dice&) -> const Workload& { return workload; }, randomGpu},
                    seeds(3));
    }
};

QTEST_APPLESS_MAIN(ShaderPropertiesTest)
#include "tst_shader_properties.moc"
