/// Gathers, axes as values, extents that depend on axes, argmax and argmin, and the check of them.
#include "engine/backend/host.h"
#include "engine/frontend/workload.h"
#include "engine/ir/extremum_search.h"
#include "engine/ir/printer.h"
#include "engine/ir/rounding_bounds.h"
#include "engine/ir/subexpressions.h"
#include "engine/ir/useful_work.h"
#include "engine/measure/test_data.h"
#include "engine/schedule/schedule_text.h"
#include "engine/space/space.h"
#include "engine/space/walk.h"
#include "tests/support/errors.h"

#include "tests/support/shader_run.h"
#include "tests/support/typed_cases.h"

#include <QTest>

#include <cstring>
#include <numeric>

using namespace hone;

namespace {

using Values = std::vector<double>;

Program withInputs(const QString& text) {
    return parseWorkload("in X: f32[4]\nin P: i32[4]\n" + text.toStdString()).program;
}

const TensorValues given{{0, {3, 7, 7, -1}}, {1, {2, -1, 4, 0}}};

/// Which values from -1 to 9 the check allows the first element of the last stage to have.
std::vector<int> admitted(const QString& text, const Values& x) {
    const Program program = withInputs(text);
    RoundingBounds bounds(
        program, [&](int, Int offset) { return x[offset]; },
        [](ScalarType type) { return traitsOf(type).tolerance; });
    bounds.allowPoints(1000);
    const Bounds found = bounds.element(program.size() - 1, 0).value_or(Bounds::anything());
    std::vector<int> values;
    for (int value = -1; value < 10; ++value) {
        if (found.admit(value, 0))
            values.push_back(value);
    }
    return values;
}

} // namespace

class FormsTest : public QObject {
    Q_OBJECT
private slots:
    void means_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<Values>("values");
        const auto row = [](const char* name, const QString& text, const Values& values) {
            QTest::newRow(name) << text << values;
        };
        row("an axis", "out Y[i: 4] = X[i] * i + i / 2", {0, 7.5, 15, -1.5});
        row("a remainder", "out Y[i: 4] = i - i % 2", {0, 0, 2, 2});
        row("a product of axes", "out Y[i: 4] = select(i * i < 4, X[i * i] else 0, 9)",
            {3, 7, 9, 9});
        row("values that look like indices",
            "out Y[i: 4] = select(i32(i) < 2, X[i32(i - 1)] else 0, i % -3 + 4 * i % 2)",
            {0, 3, -1, 0});
        row("a product of axes in i64", "out Y[] = sum(i: 70000) select(i64(i) * i < 100, 1, 0)",
            {10});
        row("an index in i64", "out Y[] = sum(i: 70000) X[i64(i) * i] else 0", {10});
        row("axes that are asked to wrap", "out Y[i: 3] = i32(i) * 1073741824 * 2 + 1",
            {1, -2147483647, 1});
        row("a rounded let in a position", "let h = 3 / 2\nout Y[i: 4] = X[P[i] + h] else 0",
            {-1, 3, 0, 7});
        row("a rounded let beside a product",
            "let h = 9 / 2\nout Y[i: 3] = select(i * i < h, 1, 0)", {1, 1, 0});
        row("a quotient in a position", "out Y[i: 4] = X[P[0] + i / 2] else 0", {7, 7, -1, -1});
        row("a negative quotient in i64", "out Y[i: 4] = X[i64(P[0]) + (i - 3) / 2] else 0",
            {3, 7, 7, 7});
        row("constants in a position", "out Y[] = X[P[3] + 5 / 2 + 5 % 2] else 0", {-1});
        row("a quotient beside a product", "out Y[i: 4] = X[i * i - i / 2] else 0", {3, 7, -1, 0});
        row("a fraction under a cast", "out Y[i: 4] = X[i32(i / 2 * 2)] else 0", {3, 7, 7, -1});
        row("the lowest i64",
            "let low = -9223372036854775808\n"
            "out Y[i: 4] = max(i64(P[i]), -9223372036854775808) + (min(i64(P[i]), low) - low)",
            {2, -1, 4, 0});
        row("a constant term", "out Y[i: 2] = argmin(k: i + 1) 2", {0, 0});
        row("whole terms", "out Y[i: 2] = (max(k: i + 1) i64(k)) + (sum(k: i) i32(1))", {0, 2});
        row("a gather", "out Y[i: 4] = X[P[i]] else 5", {7, 5, 5, 3});
        row("a gather in a gather", "out Y[i: 4] = X[P[P[i] + 1] else 3] else 5", {3, 7, -1, 5});
        row("an else of another type", "out Y[i: 4] = P[P[i]] else 0.5", {4, 0.5, 0.5, 2});
        row("both kinds of index", "T[i: 4, j: 2] = X[i] + j\nout Y[i: 4] = T[P[i], i - 2] else 9",
            {9, 9, 9, 4});
        row("a running sum", "out Y[i: 4] = sum(k: i + 1) X[k]", {3, 10, 17, 16});
        row("a read that the extent keeps inside", "out Y[i: 4] = sum(k: i) X[i - 1 - k] * k",
            {0, 0, 3, 13});
        row("a read that an empty sum skips", "out Y[i: 4] = sum(k: i) X[i - 1]", {0, 3, 14, 21});
        row("a window", "out Y[i: 4] = min(k: min(i + 1, 2)) X[i - k]", {3, 3, 7, -1});
        row("a triangle", "out Y[] = sum(i: 4, k: i) 1", {6});
        row("an inner reduction", "out Y[i: 4] = max(k: i + 1) sum(r: 2) X[i - k]",
            {6, 14, 14, 14});
        row("NaN beyond the extent", "out Y[i: 2] = sum(k: i + 1) sqrt(1 - k)", {1, 1});
        row("the first of equals", "out Y[] = argmax(k: 4) X[k]", {1});
        row("a NaN wins", "out Y[] = argmin(k: 4) sqrt(5 - X[k])", {1});
        row("all infinite", "out Y[] = argmax(k: 4) X[k] - inf", {0});
        row("of integers", "out Y[i: 4] = argmin(k: i + 1) P[k]", {0, 1, 1, 1});
        row("row-major", "out Y[] = argmin(a: 2, b: 2) X[a + 2 * b] * (1 + a)", {3});
        row("a position as an index", "out Y[] = P[(argmin(k: 4) X[k])] else 9", {0});
        row("rounding", "out Y[i: 4] = round(i + 0.5) + floor(-0.5) * ceil(X[i] / 4)",
            {-1, 0, 0, 4});
        row("powers", "out Y[i: 4] = pow(X[i], 2) + pow(-2, i) + pow(4, 1.5)", {18, 55, 61, 1});
        row("the new words as names",
            "param pow = 2\nsin[argmax: 4] = X[argmax] * pow\nargmin[] = 1\n"
            "out round[floor: 1] = sin[floor] + argmin[]",
            {7});
    }
    void means() {
        QFETCH(QString, text);
        QFETCH(Values, values);
        const Program program = withInputs(text);
        QCOMPARE(Interpreter(program, given).tensor(program.size() - 1), values);
        const std::string printed = printWorkload(program);
        QVERIFY2(parseWorkload(printed).program == program, printed.c_str());
    }

    void refuses_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("says");
        QTest::newRow("no else") << "out Y[i: 4] = X[P[i]]" << "E[ids[t], d] else 0";
        QTest::newRow("a float position") << "out Y[i: 4] = X[P[i] / 2] else 0" << "cast it";
        QTest::newRow("a wide comparison")
            << "out Y[i: 70000] = select(i * i < 100, 1, 0)" << "i64(i) * i";
        QTest::newRow("a wide index") << "out Y[i: 70000] = X[i * i] else -1" << "beyond i32";
        QTest::newRow("a wide value")
            << "out Y[i: 70000] = abs(i - 9) * 70000 * 0.5" << "beyond i32";
        QTest::newRow("a wide number")
            << "out Y[i: 4] = X[P[i] + (i + 4294967296)] else 0" << "beyond i32";
        QTest::newRow("one too far")
            << "out Y[i: 4] = sum(k: i + 1) X[i - k - 1]" << "fall outside";
        QTest::newRow("no position") << "out Y[i: 4] = argmax(k: i) X[k]" << "max(i, 1)";
        QTest::newRow("no axis") << "out Y[i: 4] = argmax(X[i])" << "argmax(j: N)";
        QTest::newRow("a last term under two reductions")
            << "out Y[] = sum(i: 4) max(k: 2) X[i] * k + 1" << "(sum(i: 4) max(k: 2) X[i] * k) + 1";
        QTest::newRow("gathers too deep")
            << "out Y[] = " + QString("P[").repeated(17) + "0" + QString("] else 0").repeated(17)
            << "too deeply nested";
        QTest::newRow("two stars") << "out Y[i: 4] = X[i] ** 2" << "pow(x, 2)";
        QTest::newRow("a question mark")
            << "out Y[i: 4] = i < 2 ? X[i] : 0" << "select(condition, a, b)";
    }
    void refuses() {
        QFETCH(QString, text);
        QFETCH(QString, says);
        const Error error = test::errorFrom([&] { return withInputs(text); });
        const QString message = error.what() + QString::fromStdString(error.hint());
        QVERIFY2(message.contains(says), qPrintable(message));
        QCOMPARE(error.where().line, 3);
    }

    void smallPowersAreProducts() {
        QVERIFY(withInputs("out Y[i: 4] = pow(X[i], 2)") ==
                withInputs("out Y[i: 4] = X[i] * X[i]"));
    }

    void maskedTermsAreNoUsefulWork() {
        const Program program = withInputs("out Y[i: 4] = sum(k: i + 1) X[k]");
        QVERIFY(maskedTermOf(program[2]).limits ==
                std::vector{Index::variable(0) - Index::variable(1)});
        QCOMPARE(flopCount(program), 10);
    }

    void rowsThatAreNotGatheredAreNoUsefulBytes() {
        QCOMPARE(
            usefulBytes(withInputs("const E: f32[1000, 8]\nout Y[i: 4, d: 8] = E[P[i], d] else 0")),
            16 + 16 + 128 + 128);
    }

    void functionsOfAxesBecomeTables() {
        const Program program =
            complete(withInputs("out Y[i: 4, d: 64] = X[i] * cos(i * pow(100, -d / 64))"),
                     hostTarget(1))
                .result();
        QVERIFY(transcendentalsOf(program[2].body).empty());
        QVERIFY(program[program.find("Y_shared")].site.kind == Site::Kind::Creation);
    }

    void theTermsOfAnArgmaxAreComputedOnce() {
        const Program program =
            withInputs("T[k: 4] = X[k] / 3\nC[k: 4] = -T[k]\nout Y[] = argmax(k: 4) C[k]");
        const Step step{"inline", {StageRef{program.find("T")}}};
        QVERIFY(
            test::messageFrom([&] { std::ignore = applyStep(program, step); }).contains("argmax"));
        QVERIFY(space::tryStep(program, {"inline", {StageRef{program.find("C")}}}));
    }

    void theCheckAllowsTiesAndNothingElse() {
        using List = std::vector<int>;
        const QString inexact = "out Y[] = argmax(k: 4) X[k] * 3";
        QCOMPARE(admitted(inexact, {1, 0.5, 1 + 1e-7, 0.99}), (List{0, 2}));
        QCOMPARE(admitted(inexact, {1, 0.5, 1.01, 0.99}), List{2});
        QCOMPARE(admitted(inexact, {1, NAN, 2, NAN}), List{1});
        QCOMPARE(admitted("out Y[] = argmax(k: 4) X[k]", {0, 1, 0, 1}), List{1});
        QCOMPARE(admitted("out Y[] = floor(X[0] * 3)", {1}), (List{2, 3}));
        QCOMPARE(admitted("out Y[] = floor(X[0] * 3)", {1.1}), List{3});
        QCOMPARE(admitted("out Y[] = round(X[0])", {2.5}), List{2});
        QCOMPARE(admitted("out Y[] = X[i32(X[0] * 2)] else 0", {1, 4, 5, 9}), (List{4, 5}));
        // Each argument may be the one at which the function turns.
        QCOMPARE(admitted("out Y[] = sin(X[0] + X[1] - X[1])", {1.5, 1e5}), List{1});
        QCOMPARE(admitted("out Y[] = pow(X[0] + X[1] - X[1], 10)", {0.1, 1e5}), List{0});
    }

    void testPositionsLieInsideAndOutside() {
        const Program program =
            parseWorkload("in ids: i64[400]\nin E: f32[1000]\nout Y[t: 400] = E[ids[t]] else 0")
                .program;
        const Values ids = TestData(program, {}).values().at(0);
        QVERIFY(std::ranges::count_if(ids, [](double id) { return id >= 0 && id < 1000; }) > 250);
        for (const double edge : {-0x1p63, -1.0, 0.0, 999.0, 1000.0, 0x1p63})
            QVERIFY(std::ranges::count(ids, edge) > 0);
    }

    /// X holds 41 * i, and s the square of 41.
    void wholeQuotientsAreExact_data() {
        QTest::addColumn<QString>("text");
        const auto row = [](const char* name, const char* text) { QTest::newRow(name) << text; };
        row("a cast", "out D[i: 256] = i32(X[i] / sqrt(s[]))");
        row("a later stage", "out Q[i: 256] = X[i] / sqrt(s[])\nout D[i: 256] = i32(Q[i])");
        row("f64", "out D[i: 256] = i32(f64(X[i]) * 49 / 2009)");
        row("a sum that overflows undivided",
            "out D[i: 256] = i32(sum(k: 4) X[i] * pow(2, 114) / (s[] / 41) / pow(2, 116))");
    }
    void wholeQuotientsAreExact() {
        QFETCH(QString, text);
        const Program workload =
            parseWorkload("in X: f32[256]\nin s: f32[]\n" + text.toStdString()).program;
        std::array<float, 256> x{};
        std::array<std::int32_t, 256> expected{};
        std::iota(expected.begin(), expected.end(), 0);
        std::ranges::transform(expected, x.begin(),
                               [](int i) { return static_cast<float>(41 * i); });
        const auto bytes = [](const auto& values) {
            std::string copy(sizeof values, '\0');
            std::memcpy(copy.data(), &values, sizeof values);
            return copy;
        };
        const std::vector<test::TensorBytes> sets{{{0, bytes(x)}, {1, bytes(1681.0F)}}};
        for (const Target& target : {hostTarget(1), test::validatedDevice().target()}) {
            const auto results =
                test::bytesForEach(workload, complete(workload, target).result(), target, sets);
            QVERIFY(results.front().at(workload.find("D")) == bytes(expected));
        }
    }

    void aSumThatBecomesWholeDividesAsWritten() {
        const auto hoists = [](const QString& term, const QString& last) {
            const Program program = withInputs("S[] = sum(k: 4) " + term + "\nout Y[] = " + last);
            return space::tryStep(program, {"hoist", {StageRef{2}}}).has_value();
        };
        QVERIFY(hoists("X[k] / 7", "S[]"));
        QVERIFY(hoists("X[k] * 7", "floor(S[])"));
        QVERIFY(!hoists("X[k] / 7", "ceil(S[])"));
        QVERIFY(!hoists("7 * P[0] / X[k]", "X[i8(S[])] else 0"));
    }

    void kernelsAreRight_data() {
        QTest::addColumn<QString>("text");
        const auto row = [](const char* name, const char* text) { QTest::newRow(name) << text; };
        row("embedding", "out Y[t: 37, d: 40] = W[ids[t], d] else 0");
        row("embedding, then a product",
            "out Y[t: 37, j: 50] = sum(d: 40) W[ids[t], d] else 1 * W[j, d]");
        row("a position in each lane",
            "out Y[i: 37, t: 37] = A[i, ids[t]] else -1 + A[ids[i], ids[t]] else 2");
        row("from a stage", "S[i: 37, d: 40] = exp(A[i, d])\nout Y[t: 37, d: 40] = S[ids[t], d - "
                            "1] else 0 + S[t, d]");
        row("from an output", "out S[i: 37, j: 5] = sum(d: 40) A[i, d] * W[j, d]\nout Y[t: 37, j: "
                              "5] = S[ids[t], j] else 0");
        row("narrow", "const Q: u4[9, 40]\nconst H: f16[200]\nin b: u8[37]\n"
                      "out Y[t: 37, d: 40] = Q[ids[t], d] else -1 * H[b[t]] else 0 + Q[1, ids[d % "
                      "37]] else 3");
        row("64-bit positions", "in big: i64[37]\nout Y[d: 40] = sum(t: 37) W[big[t], d] else 0");
        row("pages", "out Y[t: 37, d: 40] = W[ids[t] * 2 + (d - 7) / 20, d % 20] else 0");
        row("rope",
            "out Y[t: 37, d: 40] = A[t, d] * cos(t * 9000 * pow(10000, -(d - d % 2) / 40))");
        row("a running sum", "out Y[i: 37, d: 40] = sum(k: d + 1) A[i, k]");
        row("a causal product", "out Y[i: 37, d: 40] = sum(k: i + 1) A[i, k] * A[i - k, d]");
        row("argmax", "out Y[i: 37] = argmax(d: 40) A[i, d]");
        row("argmax of all", "out Y[] = argmax(i: 37, d: 40) A[i, d] * A[i, d] + A[0, d] / 3");
        row("nearest", "n[i: 37] = argmin(c: 50) sum(d: 40) pow(A[i, d] - W[c, d], 2)\nout Y[i: "
                       "37, d: 40] = W[n[i], d] else 0");
        row("quantised", "out Y[i: 37, j: 50] = floor(4 * (sum(d: 40) A[i, d] * W[j, d]))");
    }
    void kernelsAreRight() {
        QFETCH(QString, text);
        const Program workload =
            parseWorkload("in A: f32[37, 40]\nconst W: f32[50, 40]\nin ids: i32[37]\n" +
                          text.toStdString())
                .program;
        std::mt19937_64 random(1);
        for (int draw = 0; draw < 7; ++draw) {
            const Target target =
                draw < 4 ? hostTarget(1 + draw % 2) : test::validatedDevice().target();
            const Trace trace = complete(workload, target, {}, draw % 4 == 0 ? nullptr : &random);
            const std::string fault = test::testDataFault(workload, trace.result(), target, draw);
            QVERIFY2(fault.empty(), (fault + "\n" + printSchedule(trace)).c_str());
        }
    }
};

QTEST_APPLESS_MAIN(FormsTest)
#include "tst_forms.moc"
