#include "engine/frontend/workload.h"
#include "engine/measure/guarded_buffer.h"
#include "engine/measure/reference.h"
#include "engine/measure/task.h"
#include "tests/support/errors.h"

#include <QTest>

#include <bit>
#include <cmath>

using namespace hone;

namespace {

const float poison = std::bit_cast<float>(poisonWord);

Program parsed(std::string_view source) {
    return parseWorkload(source).program;
}

Program matmul() {
    return parsed("in A: f32[300, 7]\nconst B: f32[7, 301]\n"
                  "out C[i: 300, j: 301] = sum(k: 7) A[i, k] * B[k, j]");
}

std::vector<float> interpreted(const Program& workload, const Reference& reference, int stage) {
    const std::vector<double> values = Interpreter(workload, reference.inputs).tensor(stage);
    return {values.begin(), values.end()};
}

} // namespace

class ReferenceTest : public QObject {
    Q_OBJECT
private slots:
    // The other elements are 2, so with a tolerance of 0.01 the slack is about 0.02.
    void judgesAnElement_data() {
        QTest::addColumn<double>("want");
        QTest::addColumn<float>("got");
        QTest::addColumn<bool>("passes");
        QTest::newRow("just within") << 2.0 << 2.039F << true;
        QTest::newRow("just outside") << 2.0 << 2.041F << false;
        QTest::newRow("near zero") << 0.0 << -0.019F << true;
        QTest::newRow("too far from zero") << 0.0 << -0.021F << false;
        QTest::newRow("NaN for a number") << 2.0 << NAN << false;
        QTest::newRow("NaN for NaN") << double{NAN} << -NAN << true;
        QTest::newRow("poison for NaN") << double{NAN} << poison << false;
        QTest::newRow("a number for NaN") << double{NAN} << 2.0F << false;
        QTest::newRow("the same infinity") << -HUGE_VAL << -INFINITY << true;
        QTest::newRow("the other infinity") << -HUGE_VAL << INFINITY << false;
        QTest::newRow("a number for infinity") << HUGE_VAL << 3e38F << false;
        QTest::newRow("too large for f32") << 1e60 << INFINITY << true;
    }

    void judgesAnElement() {
        QFETCH(double, want);
        QFETCH(float, got);
        QFETCH(bool, passes);
        const Program workload = parsed("out Y[i: 10, j: 100] = 2");
        for (const int offset : {0, 301, 999}) {
            std::vector<double> wanted(1000, 2);
            std::vector<float> output(1000, 2);
            wanted[offset] = want;
            output[offset] = got;
            const auto message = QString::fromStdString(
                ExpectedOutput(workload[0], wanted).mismatch(output.data(), 0.01));
            QCOMPARE(message.isEmpty(), passes);
            QVERIFY2(passes || message.startsWith(
                                   QString("Y[%1, %2] ").arg(offset / 100).arg(offset % 100)),
                     qPrintable(message));
        }
    }

    void drawsInputsWithinTheirRange() {
        const Program workload = parsed("in X: f32[999] range(0.5, 2)\nout Y[i: 999] = X[i]");
        const std::vector<double> values = drawInputs(workload).at(0);
        QVERIFY(std::ranges::min(values) >= 0.5 && std::ranges::min(values) < 0.6);
        QVERIFY(std::ranges::max(values) <= 2 && std::ranges::max(values) > 1.9);
        QVERIFY(std::ranges::all_of(values, [](double x) { return x == static_cast<float>(x); }));
        QVERIFY(drawInputs(workload).at(0) == values);
        QVERIFY(drawInputs(workload, 1).at(0) != values);
    }

    void drawsAgainUntilAnOutputTells() {
        for (const std::string sign : {"", "-"}) {
            const Program workload = parsed("in X: f32[1]\nout Y[i: 1] = max(" + sign + "X[i], 0)");
            QVERIFY(interpreted(workload, computeReference(workload), 1).at(0) > 0);
        }
    }

    void pointsToRangeWhenNoOutputTells() {
        for (const std::string body : {"log(X[i] - 2)", "max(X[i] - 2, 0)", "exp(X[i] + 100)"}) {
            const Program workload = parsed("in X: f32[8]\nout Y[i: 8] = " + body);
            const Error error = test::errorFrom([&] { (void)computeReference(workload); });
            QVERIFY2(QString(error.what()).contains("range("), error.what());
        }
    }

    void compiledReferenceCoversEveryElement() {
        const Reference reference = computeReference(matmul());
        std::vector<float> output = interpreted(matmul(), reference, 2);
        QCOMPARE(reference.outputs.at(2).mismatch(output.data(), 1e-6), "");
        for (float& value : output)
            value += 1;
        QVERIFY(reference.outputs.at(2)
                    .mismatch(output.data(), 1e-6)
                    .ends_with("(90300 of 90300 elements are wrong)"));
    }

    void sampledReferenceCoversCornersAndUnwrittenElements() {
        const Reference reference = computeReference(matmul(), 0);
        const ExpectedOutput& expected = reference.outputs.at(2);
        const std::vector<float> right = interpreted(matmul(), reference, 2);
        QCOMPARE(expected.mismatch(right.data(), 1e-6), "");
        for (const int corner : {0, 300, 299 * 301, 300 * 301 - 1}) {
            std::vector<float> output = right;
            output[corner] += 1;
            QVERIFY(
                expected.mismatch(output.data(), 1e-6).ends_with("sampled elements are wrong)"));
        }
        for (int offset = 5000; offset < 5020; ++offset) {
            std::vector<float> output = right;
            output[offset] = poison;
            QVERIFY(expected.mismatch(output.data(), 1e-6).find("never written") !=
                    std::string::npos);
        }
    }

    void refusesAWorkloadTooLargeForMemory() {
        checkFitsInMemory(matmul());
        const Error error = test::errorFrom([] {
            checkFitsInMemory(parsed("in X: f32[1000000]\n"
                                     "T[i: 1000000, j: 1000000] = X[i] * X[j]\n"
                                     "out Y[i: 1000000] = max(j: 1000000) T[i, j]"));
        });
        QVERIFY2(error.cause().starts_with("the workload is too large for memory"), error.what());
        QVERIFY2(error.hint().ends_with("'T'"), error.what());
    }
};

QTEST_GUILESS_MAIN(ReferenceTest)
#include "tst_reference.moc"
