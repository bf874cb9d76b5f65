/// The errors of the inline functions, and kernels on very large, infinite and NaN inputs.
#include "engine/backend/host.h"
#include "engine/frontend/workload.h"
#include "engine/ir/interpreter.h"
#include "engine/space/space.h"
#include "tests/support/kernel_check.h"
#include "tests/support/shader_run.h"

#include <QTest>
#include <fmt/core.h>

#include <cfloat>
#include <cmath>

using namespace hone;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// The output of a single-threaded workload with one input and one output.
std::vector<double> run(const Trace& trace, const Target& target,
                        const std::vector<double>& input) {
    if (target.gpu) {
        const test::ShaderRun done =
            test::runShaders(generateShaders(trace.result(), target), {{0, input}});
        QTest::qVerify(done.fault.empty(), "no fault", done.fault.c_str(), __FILE__, __LINE__);
        return done.outputs.begin()->second;
    }
    return test::kernelOutputs(trace.input(), trace.result(), target, {{0, input}}).begin()->second;
}

/// Special values, then steps through every binade and evenly through the interesting range.
template <typename Real>
std::vector<double> samplesOf() {
    using Limits = std::numeric_limits<Real>;
    std::vector<double> samples{0, infinity, notANumber, Limits::max(), Limits::denorm_min(), 1};
    for (double exponent = Limits::min_exponent - Limits::digits; exponent < Limits::max_exponent;
         exponent += 0.0313)
        samples.push_back(static_cast<Real>(std::exp2(exponent)));
    const double reach = 1.1 * std::log(Limits::max()) + 20;
    for (int step = 1; step <= 40'000; ++step) {
        samples.push_back(static_cast<Real>(reach * step / 40'000));
        samples.push_back(static_cast<Real>(7.0 * step / 40'000));
    }
    // Ties, and angles near quarter turns: of all f32 and of all f64, these two are the nearest.
    samples.push_back(std::ldexp(16367173.0, 72));
    samples.push_back(static_cast<Real>(std::ldexp(6381956970095103.0, 797)));
    for (int step = 1; step <= 70'000; ++step) {
        samples.push_back(static_cast<Real>(step * std::acos(0.0L)));
        if (step < 20)
            samples.insert(samples.end(),
                           {step / 2.0, static_cast<Real>(1 / Limits::epsilon() - step / 2.0)});
    }
    for (std::size_t next = 0, count = samples.size(); next < count; ++next)
        samples.push_back(-samples[next]);
    return samples;
}

/// In units of the type's epsilon, relative to the right answer, or to the least normal number.
template <typename Real>
double errorOf(double got, long double want) {
    using Limits = std::numeric_limits<Real>;
    const auto rounded = static_cast<Real>(want);
    if (std::isnan(rounded) || std::isnan(got))
        return std::isnan(rounded) && std::isnan(got) ? 0 : infinity;
    if (std::isinf(rounded) || std::isinf(got) || want == 0)
        return got == rounded && std::signbit(got) == std::signbit(rounded) ? 0 : infinity;
    return static_cast<double>(std::abs(got - want) /
                               std::max<long double>(std::abs(want), Limits::min()) /
                               Limits::epsilon());
}

long double exactly(const QString& function, long double x) {
    return function == "exp"       ? std::exp(x)
           : function == "log"     ? std::log(x)
           : function == "expm1"   ? std::expm1(x)
           : function == "log1p"   ? std::log1p(x)
           : function == "erfc"    ? std::erfc(x)
           : function == "sin"     ? std::sin(x)
           : function == "cos"     ? std::cos(x)
           : function == "rsqrt"   ? 1 / std::sqrt(x)
           : function == "floor"   ? std::floor(x)
           : function == "ceil"    ? std::ceil(x)
           : function == "round"   ? std::nearbyint(x)
           : function == "sigmoid" ? 1 / (1 + std::exp(-x))
           : function == "tanh"    ? std::tanh(x)
                                   : std::erf(x);
}

/// Zeros, infinities, NaN, the ends of the range, and a number from one binade in every few.
template <typename Real>
std::vector<double> operandsOf() {
    using Limits = std::numeric_limits<Real>;
    std::vector<double> operands{
        0, infinity, notANumber, Limits::max(), Limits::min(), Limits::denorm_min(), 1, 3, 41, 49};
    constexpr int steps = 86;
    const double lowest = Limits::min_exponent - Limits::digits;
    for (int step = 0; step < steps; ++step)
        operands.push_back(static_cast<Real>(
            std::exp2(lowest + (Limits::max_exponent - lowest) * (step + 0.61) / steps)));
    for (std::size_t next = 0, count = operands.size(); next < count; ++next)
        operands.push_back(-operands[next]);
    return operands;
}

/// Fails the current test unless each operand, divided by each as `divisor` spells it, gives the
/// processor's own quotient or its neighbour, and exactly 1 for equal operands.
template <typename Real>
void checkQuotients(const Target& target, const std::string& divisor,
                    const std::function<Real(Real)>& divisorFor) {
    const std::vector<double> x = operandsOf<Real>();
    const Program workload =
        parseWorkload(fmt::format("in X: f{0}[{1}]\nout Y[i: {1}, j: {1}] = X[j] / {2}",
                                  8 * sizeof(Real), x.size(), divisor))
            .program;
    const std::vector<double> got = run(complete(workload, target), target, x);
    const auto isDenormal = [](Real value) { return std::fpclassify(value) == FP_SUBNORMAL; };
    for (std::size_t at = 0; at < got.size(); ++at) {
        const auto a = static_cast<Real>(x[at % x.size()]);
        const Real b = divisorFor(static_cast<Real>(x[at / x.size()]));
        const Real want = a / b;
        if (target.gpu && (isDenormal(a) || isDenormal(b) || isDenormal(want)))
            continue;
        const double allowed = a == b ? 0 : target.gpu ? 2.5 : 1;
        QVERIFY2(errorOf<Real>(got[at], want) <= allowed,
                 fmt::format("{} / {} gives {} for {}", a, b, got[at], want).c_str());
    }
}

/// Fails the current test unless each operand to the power of each is as the C library says.
/// With `known`, that is the exponent, and it is written in the workload.
template <typename Real>
void checkPowers(const Target& target, std::optional<double> known = {}) {
    std::vector<double> x = operandsOf<Real>();
    constexpr double epsilon = std::numeric_limits<Real>::epsilon();
    for (const double more : {2.0, 0.5, 1 + epsilon, 1 - epsilon, 1 / epsilon + 1, 70 / epsilon})
        x.insert(x.end(), {more, -more});
    for (int step = 0; step < 60; ++step)
        x.insert(x.end(), {static_cast<Real>(0.6 + step * 0.0171),
                           static_cast<Real>(std::pow(-1.137, step))});
    const Program workload =
        parseWorkload(fmt::format("in X: f{0}[{1}]\nout Y[i: {2}, j: {1}] = pow(X[j], {3})",
                                  8 * sizeof(Real), x.size(), known ? 1 : x.size(),
                                  known ? fmt::format("{}", *known) : "X[i]"))
            .program;
    const std::vector<double> got = run(complete(workload, target), target, x);
    const auto isDenormal = [](long double value) {
        return value != 0 && std::abs(value) < std::numeric_limits<Real>::min();
    };
    for (std::size_t at = 0; at < got.size(); ++at) {
        const long double a = x[at % x.size()];
        const long double b = known.value_or(x[at / x.size()]);
        const long double want = std::pow(a, b);
        if ((target.gpu && (isDenormal(a) || isDenormal(b) || isDenormal(want))) ||
            (known && b < 0 && (isDenormal(want) || isDenormal(1 / want))))
            continue;
        const double error = errorOf<Real>(got[at], want);
        QVERIFY2(error <= 4,
                 fmt::format("pow({}, {}) gives {}: {} epsilons", a, b, got[at], error).c_str());
    }
}

/// Fails the current test unless drawn schedules all agree with the interpreter on `input`.
void compareWithInterpreter(const Program& workload, const std::vector<double>& input) {
    const TensorValues given{{0, input}};
    const std::vector<double> want =
        Interpreter(workload, given).tensor(workload.withRole(Role::Output).front());
    std::mt19937_64 random(1);
    for (int draw = 0; draw < 20; ++draw) {
        const Target target = draw < 12 ? hostTarget(1) : test::validatedDevice().target();
        const std::vector<double> got = run(complete(workload, target, {}, &random), target, input);
        for (std::size_t at = 0; at < want.size(); ++at) {
            const bool same = std::isnan(want[at])
                                  ? std::isnan(got[at])
                                  : got[at] == want[at] || std::abs(got[at] / want[at] - 1) <= 1e-5;
            QVERIFY2(
                same,
                fmt::format("draw {}, element {}: {} for {}", draw, at, got[at], want[at]).c_str());
        }
    }
}

} // namespace

class SpecialValuesTest : public QObject {
    Q_OBJECT
private slots:
    void functionsKeepTheirBounds_data() {
        QTest::addColumn<QString>("function");
        QTest::addColumn<bool>("wide");
        QTest::addColumn<QString>("machine");
        QTest::addColumn<double>("bound");
        for (const auto& [function, bound] : {std::pair{"exp", 3.0},
                                              {"log", 3.0},
                                              {"tanh", 3.0},
                                              {"erf", 6.0},
                                              {"expm1", 3.0},
                                              {"log1p", 3.0},
                                              {"erfc", 6.0},
                                              {"sin", 3.0},
                                              {"cos", 3.0},
                                              {"sigmoid", 3.0},
                                              {"rsqrt", 3.0},
                                              {"floor", 0.0},
                                              {"ceil", 0.0},
                                              {"round", 0.0}}) {
            for (const bool wide : {false, true}) {
                for (const char* machine : {"without FMA", "on this CPU", "on Vulkan"})
                    QTest::addRow("%s %s %s", function, wide ? "f64" : "f32", machine)
                        << function << wide << machine << bound;
            }
        }
    }
    void functionsKeepTheirBounds() {
        QFETCH(QString, function);
        QFETCH(bool, wide);
        QFETCH(QString, machine);
        QFETCH(double, bound);
        const bool fused = machine != "without FMA";
        if (!fused && hostTarget().instructionSet == InstructionSet::Neon)
            QSKIP("every AArch64 processor fuses multiplications and additions");
        const Target target = machine == "on Vulkan" ? test::validatedDevice().target()
                              : fused                ? hostTarget(1)
                                                     : genericTarget(InstructionSet::Sse2);
        const std::vector<double> input = wide ? samplesOf<double>() : samplesOf<float>();
        const Program workload =
            parseWorkload(fmt::format("in X: {0}[{1}]\nout Y[i: {1}] = {2}(X[i])",
                                      wide ? "f64" : "f32", input.size(), function.toStdString()))
                .program;
        const std::vector<double> got = run(complete(workload, target), target, input);
        std::pair worst{0.0, 0.0};
        for (std::size_t at = 0; at < input.size(); ++at) {
            const long double want = exactly(function, input[at]);
            // Vulkan lets a device take any denormal number for zero.
            const long double least = wide ? DBL_MIN : FLT_MIN;
            const auto isDenormal = [&](long double x) { return x != 0 && std::abs(x) < least; };
            if (target.gpu &&
                (isDenormal(input[at]) || (isDenormal(want) && std::abs(got[at]) <= least)))
                continue;
            const double error =
                wide ? errorOf<double>(got[at], want) : errorOf<float>(got[at], want);
            worst = error > worst.first ? std::pair(error, input[at]) : worst;
        }
        QVERIFY2(worst.first <= bound,
                 fmt::format("{} epsilons at {}", worst.first, worst.second).c_str());
    }

    void dividesByAnyDivisor_data() {
        QTest::addColumn<Target>("target");
        QTest::newRow("on this CPU") << hostTarget(1);
        if (hostTarget().instructionSet != InstructionSet::Neon)
            QTest::newRow("without FMA") << genericTarget(InstructionSet::Sse2);
        QTest::newRow("on Vulkan") << test::validatedDevice().target();
    }
    void dividesByAnyDivisor() {
        QFETCH(Target, target);
        checkQuotients<float>(target, "X[i]", std::identity());
        checkQuotients<double>(target, "X[i]", std::identity());
        for (const float known : {49.0F, 0.25F, 0.0F, -3e38F, 0x1p127F, 1e-41F, HUGE_VALF})
            checkQuotients<float>(target, fmt::format("{}", known), [=](float) { return known; });
        for (const double known : {49.0, 1.7e308, -1e-320})
            checkQuotients<double>(target, fmt::format("{}", known), [=](double) { return known; });
    }

    void raisesToAnyPower_data() { dividesByAnyDivisor_data(); }
    void raisesToAnyPower() {
        QFETCH(Target, target);
        checkPowers<float>(target);
        checkPowers<double>(target);
        for (const double known : {0.0, 1.0, 2.0, 3.0, 8.0, -1.0, -3.0, 0.5, -0.5, 2.5, -1.5, 9.0})
            checkPowers<float>(target, known);
    }

    void softmaxOfLargeAndInfiniteValues() {
        constexpr int width = 77;
        std::vector<double> input(std::size_t{6} * width);
        for (int column = 0; column < width; ++column) {
            input[column] = 1e4 + column % 9;
            input[width + column] = -1e4 - column % 5;
            input[2 * width + column] = column % 3 == 0 ? -infinity : column % 7;
            input[3 * width + column] = column == width - 1 ? 1e4 : -infinity;
            input[4 * width + column] = -infinity;
            input[5 * width + column] = column == 40 ? notANumber : 1;
        }
        compareWithInterpreter(
            loadWorkload("softmax", {{"M", "6"}, {"N", std::to_string(width)}}).program, input);
    }

    void extremaKeepNaN_data() {
        QTest::addColumn<QString>("stage");
        QTest::newRow("max") << "Y[i: 20] = max(j: 19) X[i, j]";
        QTest::newRow("min") << "Y[j: 19] = min(i: 4) X[i * 5 + 4, j]";
        QTest::newRow("with a literal") << "Y[i: 20, j: 19] = min(1, max(X[i, j], 0))";
        QTest::newRow("of two values") << "Y[i: 19, j: 19] = max(X[i, j], X[j, i])";
        QTest::newRow("times zero")
            << "Y[i: 20] = sum(j: 21) X[i, j - 1] else 0 * X[i, (j + 3) % 19]";
    }
    void extremaKeepNaN() {
        QFETCH(QString, stage);
        std::vector<double> input;
        for (int row = 0; row < 20; ++row) {
            for (int column = 0; column < 19; ++column)
                input.push_back(row == column ? notANumber : (row * 7 + column * 3) % 11 - 5);
        }
        input[19 * 19 + 3] = infinity;
        compareWithInterpreter(
            parseWorkload("in X: f32[20, 19]\nout " + stage.toStdString()).program, input);
    }
};

QTEST_APPLESS_MAIN(SpecialValuesTest)
#include "tst_special_values.moc"
