/// Narrow and integer types, from the language to both back ends and the check of their results.
#include "engine/backend/cpu/compile.h"
#include "engine/backend/cpu/cross.h"
#include "engine/backend/host.h"
#include "engine/ir/printer.h"
#include "engine/ir/structure.h"
#include "engine/measure/kernel_memory.h"
#include "engine/measure/reference.h"
#include "engine/schedule/schedule_text.h"
#include "tests/support/errors.h"
#include "tests/support/kernel_check.h"
#include "tests/support/seeds.h"
#include "tests/support/shader_run.h"
#include "tests/support/space_cases.h"
#include "tests/support/typed_cases.h"

#include <QTest>
#include <fmt/format.h>

using namespace hone;
using namespace hone::test;

namespace {

using enum ScalarType;

constexpr std::array castable{F32, F64, I32, I64, F16, BF16, I16, U16, I8, U8};

std::vector<Target> everyKindOfTarget() {
    std::vector targets{hostTarget(1), validatedDevice().target()};
    if (targets.front().instructionSet != InstructionSet::Neon)
        targets.push_back(genericTarget(InstructionSet::Sse2));
    return targets;
}

/// Powers of two, ties of the narrow floats, and the neighbours of both.
std::vector<Exact> edgeValues() {
    std::vector<Exact> values{0, HUGE_VAL, -HUGE_VAL, NAN, 65504, 65520, 0x1.ffp127, 127.9, 255.5};
    for (const int power : {-100, -26, -25, -24, -15, -14, -1, 0, 7, 8, 15, 16, 25, 31, 55, 62, 63})
        for (const Exact tie : {0.0L, 0x1p-8L, 0x3p-8L, 0x1p-11L, 0x3p-11L, 0x1p-24L, 0.5L})
            for (const Exact nudge : {0.0L, 0x1p-23L, -0x1p-23L, 0x1p-31L, 0x1p-50L, -0x1p-62L})
                for (const int sign : {1, -1})
                    values.push_back(sign * std::ldexp(1 + tie + nudge, power));
    return values;
}

/// The last stage's only element, for inputs that all hold `given`.
Exact valueOf(const Program& program, Exact given) {
    return Interpreter(program, [=](int, Int) { return given; })
        .exactElement(program.size() - 1, 0);
}

/// What a tuning's check says of the right output after `spoil` has changed it.
std::string verdict(const QString& text, const std::function<void(std::string&)>& spoil) {
    const Program program = workloadOf(text).program;
    const References references = computeReferences({program, hostTarget(1)});
    const Reference& reference = references.forCandidates.front();
    const int output = program.size() - 1;
    TensorBytes given;
    for (const int number : program.withRole(Role::Input)) {
        given[number].resize(tensorBytes(program[number]));
        reference.data().store(number, program[number].type, given[number].data());
    }
    std::string got =
        bytesForEach(program, complete(program, hostTarget(1)).result(), hostTarget(1), {given})
            .front()
            .at(output);
    spoil(got);
    return reference.mismatch(output, program[output].type, got.data());
}

} // namespace

class NarrowTypesTest : public QObject {
    Q_OBJECT
private slots:
    void narrowFloatsRoundToNearestEven() {
        for (const ScalarType type : {F16, BF16}) {
            const std::uint64_t infinity = encoded(type, HUGE_VAL);
            QCOMPARE(infinity, type == F16 ? 0x7c00U : 0x7f80U);
            QCOMPARE(decoded(type, infinity - 1), traitsOf(type).limits.largest);
            for (std::uint64_t bits = 0; bits + 1 < infinity; ++bits) {
                const Exact middle = (decoded(type, bits) + decoded(type, bits + 1)) / 2;
                QVERIFY(encoded(type, -decoded(type, bits)) == (bits | 0x8000U) &&
                        encoded(type, middle) == bits + bits % 2 &&
                        encoded(type, middle * (1 - 0x1p-60L)) == bits &&
                        encoded(type, middle * (1 + 0x1p-60L)) == bits + 1);
            }
        }
        QCOMPARE(decoded(F16, 1), 0x1p-24L);
        QCOMPARE(convertedTo(F16, 65519.99), 65504.0);
        QCOMPARE(convertedTo(F16, 65520), HUGE_VAL);
    }

    void valuesHaveTypes_data() {
        QTest::addColumn<QString>("input");
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("type");
        QTest::addColumn<QString>("value"); // When the input holds 100.
        const auto row = [](const char* input, const char* body, const char* type,
                            const char* value) {
            QTest::addRow("%s: %s", input, body) << input << body << type << value;
        };
        row("u8", "X[0] * X[0] - 10001", "i32", "-1");
        row("bf16", "X[0]", "f32", "100");
        row("i8", "X[0] / 8", "f32", "12.5");
        row("i8", "X[0] * 0.125 * f64(2)", "f64", "25");
        row("i8", "X[0] * (4 / 2)", "f32", "200");
        row("i8", "i8(X[0] * 2)", "i8", "127");
        row("i8", "u8(-X[0]) + 1", "i32", "1");
        row("f32", "i16(X[0] * -0.019)", "i16", "-1");
        row("f32", "i32(sqrt(-X[0]))", "i32", "0");
        row("f32", "f16(X[0] + 0.03125)", "f16", "100");
        row("i32", "X[0] * 2654435761", "i32", "-844396252");
        row("i32", "abs(X[0] * 0 - 2147483647 - 1)", "i32", "-2147483648");
        row("i32", "i64(X[0]) * 6364136223846793005 + 1", "i64", "-9222420195155006059");
        row("i64", "select(X[0] + 9007199254740893 > 9007199254740992, 1, 0)", "i64", "1");
        row("u8", "X[1] else -1", "i32", "-1");
        row("i8", "max(k: 2) X[k] else -inf", "f32", "100");
        row("i8", "max(k: 1) -X[k]", "i32", "-100");
        row("i8", "u8(sum(k: 3) X[0])", "u8", "255");
        row("u8", "sum(k: 3) X[select(k > 0, X[0] - 100, 1)] else 7", "i32", "207");
        row("f16", "select(X[0] > 0, 1, 0)", "f32", "1");
    }
    void valuesHaveTypes() {
        QFETCH(QString, input);
        QFETCH(QString, body);
        const Program program = workloadOf("in X: " + input + "[1]\nout Y[] = " + body).program;
        QTEST(QString::fromStdString(nameOf(program[program.size() - 1].type)), "type");
        QTEST(QString::fromStdString(fmt::format("{:.20g}", valueOf(program, 100))), "value");
        for (const Target& target : everyKindOfTarget())
            QCOMPARE(testDataFault(program, plainTrace(program, target).result(), target), "");
    }

    void refusals_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        QTest::newRow("f16 and f64")
            << "in X: f16[1]\nin Z: f64[1]\nout Y[] = X[0] + Z[0]" << "cannot mix";
        QTest::newRow("cast to nibble") << "out Y[] = u4(1)" << "only an 'in' or a 'const'";
        QTest::newRow("large literal")
            << "in X: i8[1]\nout Y[] = max(X[0], 3000000000)" << "does not fit in i32";
        QTest::newRow("range") << "in X: u8[1] range(0, 256)\nout Y[] = X[0]"
                               << "not a value of u8";
        QTest::newRow("table") << "table T: i8[1] = [0.5]\nout Y[] = T[0]" << "not a value of i8";
    }
    void refusals() {
        QFETCH(QString, text);
        QFETCH(QString, cause);
        const QString message = errorFrom([&] { std::ignore = workloadOf(text); }).what();
        QVERIFY2(message.contains(cause), qPrintable(message));
    }

    void printedWorkloadsReadBackTheSame() {
        for (const std::uint64_t seed : seeds(200)) {
            Dice dice(seed);
            const Program program = typedWorkload(seed, dice).program;
            const std::string text = printWorkload(program);
            QVERIFY2(structurallyEqual(parseWorkload(text).program, program), text.c_str());
        }
    }

    void integerTestValuesReachBothEnds() {
        for (const auto& [declared, low, high] :
             {std::tuple<QString, Exact, Exact>{"i4[300]", -8, 7},
              {"i64[300]", INT64_MIN, INT64_MAX},
              {"i32[300] range(3, 1000)", 3, 1000}}) {
            const TestData data(workloadOf("in X: " + declared + "\nout Y[] = X[0]").program, {});
            std::set<Exact> seen;
            for (Int offset = 0; offset < 300; ++offset)
                seen.insert(data.element(0, offset));
            QVERIFY(*seen.begin() == low && *seen.rbegin() == high && seen.size() >= 16);
        }
    }

    void everyCastIsExactOnEveryTarget() {
        const std::vector<Exact> values = edgeValues();
        for (const ScalarType from : castable) {
            std::string text = fmt::format("in X: {}[{}]\n", nameOf(from), values.size());
            for (const ScalarType to : castable)
                text += fmt::format("out Y{0}[i: {1}] = {0}(X[i])\n", nameOf(to), values.size());
            const Program program = parseWorkload(text).program;
            std::string given(tensorBytes(program[0]), '\0');
            for (Int at = 0; at < std::ssize(values); ++at)
                setElement(from, given.data(), at, values[at]);
            for (const Target& target : everyKindOfTarget()) {
                const Program scheduled = complete(program, target).result();
                const auto results = bytesForEach(program, scheduled, target, {{{0, given}}});
                for (const auto& [number, bytes] : results.front()) {
                    const ScalarType to = program[number].type;
                    for (Int at = 0; at < std::ssize(values); ++at) {
                        const Exact input = elementAt(from, given.data(), at);
                        const Exact want = exactlyConverted(to, input);
                        const Exact got = elementAt(to, bytes.data(), at);
                        if (got != want && !(std::isnan(got) && std::isnan(want)))
                            QFAIL(fmt::format("{} makes {:a} of the {} {:a} on {}", nameOf(to), got,
                                              nameOf(from), input, describe(target))
                                      .c_str());
                    }
                }
            }
        }
    }

    void conversionsCallNoLibrary() {
        std::string text;
        for (const ScalarType from : castable) {
            text += fmt::format("in X{0}: {0}[35]\n", nameOf(from));
            for (const ScalarType to : {F16, BF16, F32, F64, I8, I64})
                text +=
                    fmt::format("out {0}_{1}[i: 35] = {1}(X{0}[i])\n", nameOf(from), nameOf(to));
        }
        text += "out sums[i: 35] = f16(Xf16[i] * Xf16[i])\nout one[] = f16(Xf16[0] + Xf16[1])";
        const Program program = parseWorkload(text).program;
        for (const Target& target :
             {crossTarget("x86_64-linux-gnu", "x86-64"), crossTarget("x86_64-linux-gnu", "haswell"),
              crossTarget("x86_64-linux-gnu", "znver4"), crossTarget("aarch64-linux-gnu", "")}) {
            const std::string object =
                compileForCpu(complete(program, target).result(), target).object;
            for (const char* helper : {"__trunc", "__extend", "__gnu_", "__float", "__fix"})
                QVERIFY2(object.find(helper) == std::string::npos, target.cpu.c_str());
        }
    }

    void partialSumsNeverPassThroughANarrowOutput() {
        for (const char* type : {"i8", "f16", "f32"}) {
            const Program program =
                workloadOf(QString("in X: i32[3, 64]\nS[i: 3] = sum(k: 64) X[i, k]\n"
                                   "out Y[i: 3] = %1(S[i])")
                               .arg(type))
                    .program;
            const std::string blocks =
                "hone-schedule 1\nfuse Y S\nsplit Y.k 16\nreorder Y.k:16 Y.i:1\n";
            std::vector<double> given(192, 1);
            given[0] = 1e9;
            given[63] = -1e9;
            for (const char* more : {"", "unroll Y.k:16"}) {
                const Trace trace = parseSchedule(blocks + more, program);
                QCOMPARE(kernelOutputs(program, trace.result(), hostTarget(1), {{0, given}}).at(2),
                         std::vector<double>({62, 64, 64}));
            }
        }
    }

    void winogradKeepsToFloatsAndMayStoreNarrowOnes() {
        const QString text = "in X: %1[10, 10, 8]\nconst F: %1[3, 3, 8, 8]\n"
                             "out Y[y: 8, x: 8, o: 8] = %2(sum(r: 3, s: 3, c: 8) X[y + r, x + s, "
                             "c] * F[r, s, c, o])";
        const Target target = hostTarget(1);
        const Program halves = workloadOf(text.arg("f32", "f16")).program;
        const Trace trace = complete(halves, target, pinning("Y.algorithm=winograd-4"));
        QCOMPARE(decisionOf(trace, "Y.algorithm"), "winograd-4");
        QCOMPARE(testDataFault(halves, trace.result(), target), "");
        const Program wholes = workloadOf(text.arg("i32", "i32")).program;
        QCOMPARE(decisionOf(complete(wholes, target), "Y.algorithm"), "not asked");
    }

    void aDeviceWithoutI64RefusesOnlyThat() {
        const Target mobile = mobileGpu();
        const auto shadersOf = [&](const QString& body) {
            const Program program = workloadOf("in X: u8[9]\nout Y[i: 9] = " + body).program;
            return generateShaders(plainTrace(program, mobile).result(), mobile);
        };
        QVERIFY(!shadersOf("f16(X[i] * 3)").features.int64);
        const QString message = errorFrom([&] { shadersOf("i32(i64(X[i]) * 3)"); }).what();
        QVERIFY2(message.contains("i64, which this device lacks"), qPrintable(message));
    }

    void theCheckAllowsTiesAndNothingElse_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<int>("change"); // Of one element's lowest byte.
        const QString product = "in A: %1[64, 64]\nin B: %1[64, 64]\n"
                                "S[i: 64, j: 64] = sum(k: 64) A[i, k] * B[k, j]\n";
        QTest::newRow("i64") << product.arg("i64") + "out Y[i: 64, j: 64] = S[i, j]" << 1;
        QTest::newRow("f16") << product.arg("f16") + "out Y[i: 64, j: 64] = f16(S[i, j])" << 8;
        QTest::newRow("bf16") << "in X: f32[999]\nout Y[i: 999] = bf16(exp(X[i]))" << 1;
        QTest::newRow("many ties")
            << "in X: i8[999]\nout Y[i: 999] = i16(X[i] * 0.7 * 10 + select(i > 0, 0, 0.5))" << 1;
        QTest::newRow("narrow intermediate")
            << product.arg("f32") + "Q[i: 64, j: 64] = i8(S[i, j] * 20)\n"
                                    "out Y[i: 64, j: 64] = sum(k: 64) Q[i, k] * Q[j, k]"
            << 128;
    }
    void theCheckAllowsTiesAndNothingElse() {
        QFETCH(QString, text);
        QFETCH(int, change);
        QCOMPARE(verdict(text, [](std::string&) {}), "");
        const std::string fault = verdict(text, [&](std::string& got) {
            got[change / 128] =
                static_cast<char>(got[change / 128] ^ (change == 128 ? 16 : change));
        });
        QVERIFY2(fault.starts_with("Y[0"), fault.c_str());
    }

    void theCheckFailsClosedWithoutBounds_data() {
        QTest::addColumn<QString>("text"); // After S, an f32 sum.
        QTest::addColumn<int>("count");    // Of the elements that are changed, from 1000.
        QTest::addColumn<double>("got");   // Every element should be 100.
        QTest::addColumn<bool>("passes");
        const auto row = [](const char* text, int count, double got, bool passes) {
            QTest::addRow("%s: %d of %g", text, count, got) << text << count << got << passes;
        };
        const char* halves = "H[i: 1000] = f16(S[i])\nout Y[i: 1000] = H[i] * 2";
        row(halves, 1000, 100.5, true);
        row(halves, 1, 102, false);
        row(halves, 1, HUGE_VAL, false);
        const char* one = "out Y[] = sum(i: 1000) f16(S[i]) * 2";
        row(one, 1, 100.5, true);
        row(one, 1, 102, false);
        row(one, 1, NAN, false);
        row("out Y[i: 1000] = f16(S[i])", 1, HUGE_VAL, false);
        row("out Y[i: 1000] = f16(X[i, 0]) * 2", 1, 100.5, false);
        row("out Y[i: 1000] = i8(S[i])", 1000, 101, true);
        row("out Y[i: 1000] = i8(S[i])", 1, 102, false);
        const char* requantised = "Q[i: 1000] = i8(S[i])\nout Y[i: 1000] = Q[i] * 0.5";
        row(requantised, 1000, 104, true);
        row(requantised, 10, 120, true);
        row(requantised, 11, 120, false);
        row(requantised, 1, 0, false);
        row("out Y[] = sum(i: 1000) i8(S[i]) * 0.5", 1, 120, false);
        const char* position = "out Y[i: 1000] = argmax(k: 900) S[i] * X[k, 0]";
        row(position, 1, 7, true);
        row(position, 2, 101, false);
        row(position, 1, 5000, false);
        row("out Y[i: 1000] = X[i32(S[i]), 0] else 0", 10, 7, true);
        row("out Y[i: 1000] = X[i32(S[i]), 0] else 0", 1, HUGE_VAL, false);
    }
    void theCheckFailsClosedWithoutBounds() {
        QFETCH(QString, text);
        QFETCH(int, count);
        QFETCH(double, got);
        const Program program =
            workloadOf("in X: f32[1000, 8]\nS[i: 1000] = sum(k: 8) X[i, k]\n" + text).program;
        const Stage& output = program[program.size() - 1];
        std::vector<double> values(output.elementCount(), 100);
        const ExpectedOutput expected(output, values);
        std::fill_n(values.begin(), count, got);
        for (const auto bounds : {std::optional<Bounds>(), std::optional(Bounds::anything()),
                                  std::optional(Bounds{-1e6, 1e6})}) {
            const ErrorLimits limits{2e-4, [&](Int) { return bounds; }, true,
                                     sensitivitiesOf(program).back()};
            QTEST(expected.mismatch(bytesOfValues(output.type, values, 0).data(), limits).empty(),
                  "passes");
        }
    }

    void anF64OutputHasTheToleranceOfWhatRounds_data() {
        QTest::addColumn<QString>("body");
        QTest::addColumn<bool>("roundsInF32");
        for (const char* body : {"sum(k: 64) f64(X[i, k] * X[0, k])", "f64(exp(X[i, 0]))",
                                 "D[i] + f64(S[i])", "f64(max(X[i, 0], 0.1))"})
            QTest::newRow(body) << body << true;
        for (const char* body : {"f64(X[i, 0])", "sum(k: 64) f64(X[i, k]) * D[i]",
                                 "f64(f32(D[i])) + f64(abs(X[i, 0]))"})
            QTest::newRow(body) << body << false;
    }
    void anF64OutputHasTheToleranceOfWhatRounds() {
        QFETCH(QString, body);
        const QString text =
            QString("in X: f32[8, 64]\n") + (body.contains("D[") ? "in D: f64[8]\n" : "") +
            (body.contains("S[") ? "S[i: 8] = sum(k: 64) X[i, k]\n" : "") + "out Y[i: 8] = " + body;
        const auto passesWith = [&](double error) {
            return verdict(text,
                           [&](std::string& got) {
                               setElement(F64, got.data(), 0,
                                          elementAt(F64, got.data(), 0) + error);
                           })
                .empty();
        };
        QVERIFY(passesWith(0) && !passesWith(0.01));
        QTEST(passesWith(1e-8), "roundsInF32");
    }
};

QTEST_APPLESS_MAIN(NarrowTypesTest)
#include "tst_narrow_types.moc"
