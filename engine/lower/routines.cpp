#include "engine/lower/routine_steps.h"

#include "engine/ir/spelling.h"
#include "engine/support/error.h"

#include <cmath>
#include <numbers>
#include <stdexcept>

namespace hone::loop {
namespace {

/// How each floating-point type's functions are approximated.
struct Approximation {
    ScalarType type;
    double expLimit; ///< Beyond plus or minus this, exp is infinite or zero.
    int expDegree;   ///< Of (exp(r) - 1) / r within half of ln 2.
    int logTerms;    ///< Of the series of artanh.
    double tanhSaturates;
    double erfSaturates;
    int erfDegree;
    int erfcDegree;
};

constexpr auto approximations = std::to_array<Approximation>({
    {ScalarType::F32, 105, 4, 5, 10, 4, 11, 9},
    {ScalarType::F64, 746, 10, 11, 20, 6, 32, 22},
});

/// ln 2 in two parts; the first has so few bits that its multiples are exact.
constexpr double ln2Coarse = 355.0 / 512;
constexpr auto ln2Fine = static_cast<double>(std::numbers::ln2_v<long double> - ln2Coarse);

Approximation approximationOf(ScalarType type) {
    const auto* row = std::ranges::find(approximations, type, &Approximation::type);
    if (row == approximations.end())
        throw Error("functions cannot be computed in " + nameOf(type), "cast the argument to f32");
    return *row;
}

/// Writes one routine.
class RoutineWriter : RoutineSteps {
public:
    RoutineWriter(ScalarType type, const Primitives& target)
        : RoutineSteps(type, target), m_fit(approximationOf(type)) {}

    Block write(Op op) && {
        m_registers = spellingOf(op).operands;
        let(definition(op, registerOf(0, m_type)));
        return std::move(m_body);
    }

private:
    Expr definition(Op op, const Expr& x) {
        // clang-format off
        switch (op) {
        case Op::Exp: return exp(x);
        case Op::Expm1: return expm1(x);
        case Op::Log: return log(x, {});
        case Op::Log1p: return orNegligible(x, log(let(x + real(1)), x));
        case Op::Tanh: return tanh(x);
        case Op::Erf: return erf(x);
        case Op::Erfc: return erfc(x);
        case Op::Sqrt: return sqrt(x);
        case Op::Sigmoid: return sigmoid(x);
        case Op::Round: return nearest(x);
        case Op::Floor: return floor(x);
        case Op::Ceil: return -floor(let(-x));
        case Op::Pow: return pow(x, registerOf(1, m_type));
        case Op::Divide: return quotient(x, registerOf(1, m_type));
        default: throw std::logic_error("no routine computes " + routineName(op));
        }
        // clang-format on
    }

    Expr exp(const Expr& x) {
        const auto [exponent, rest] =
            reduce(clamped(x, -m_fit.expLimit, m_fit.expLimit), 2 * m_bias);
        return orNan(x, timesPowerOfTwo(let(expOfRest(rest)), exponent));
    }

    /// Half of the result is found first, since 2^n may overflow where the result does not.
    Expr expm1(const Expr& x) {
        const double overflows = (m_bias + 1.25) * std::numbers::ln2;
        const Expr half = expMinusOne(clamped(x, -2 * m_fit.tanhSaturates, overflows), -1);
        return orNan(x, orNegligible(x, let(half + half)));
    }

    /// Writes a positive x as m * 2^e, with m within a factor of root 2 of 1.
    std::pair<Expr, Expr> decomposed(const Expr& x) {
        const int lift = m_mantissaBits + 1;
        const Expr tiny = let(x < twoTo(1 - m_bias));
        const Expr normal = let(select(tiny, x * twoTo(lift), x));
        const Expr bits = let(highWord(normal));
        const Expr exponent = let(
            shifted(Intrinsic::ShiftRight, bits - highWord(real(std::sqrt(0.5))), m_exponentShift));
        const Expr m = let(
            withHighWord(normal, bits - shifted(Intrinsic::ShiftLeft, exponent, m_exponentShift)));
        const Expr exponent32 = m_word == ScalarType::I32
                                    ? exponent
                                    : intrinsic(Intrinsic::LowWord, ScalarType::I32, {exponent});
        const Expr e = let(cast(m_type, exponent32) - select(tiny, real(lift), real(0)));
        return {m, e};
    }

    /// log(m * 2^e) is e * ln 2 + 2 artanh((m - 1) / (m + 1)). `excess`, if given, is x - 1 before
    /// x was rounded.
    Expr log(const Expr& x, const Expr& excess) {
        const auto [m, e] = decomposed(x);
        Expr below = let(m - real(1));
        if (excess)
            below = let(select(equals(e, 0), excess, below));
        const Expr s = let(below / (below + real(2)));
        std::vector<double> series(m_fit.logTerms);
        for (int term = 0; term < m_fit.logTerms; ++term)
            series[term] = 2.0 / (2 * term + 1);
        const Expr small = s * polynomial(let(s * s), series);
        Expr result = let(e * real(ln2Coarse) + fma(e, real(ln2Fine), small));
        result = let(select(equals(x, HUGE_VAL), x, result));
        result = let(select(equals(x, 0), real(-HUGE_VAL), result));
        return let(orNan(x, select(isNegativeOrNan(x), real(NAN), result)));
    }

    /// The same to some ten bits more, for a finite and positive x.
    DoubleWord preciseLog(const Expr& x) {
        const auto inTwo = [&](long double value) {
            const double high = convertedTo(m_type, static_cast<double>(value));
            return DoubleWord{real(high), real(static_cast<double>(value - high))};
        };
        const auto [m, e] = decomposed(x);
        const Expr below = let(m - real(1));
        const Expr above = let(m + real(1));
        const Expr inverse = let(real(1) / above);
        DoubleWord s{let(below * inverse), {}};
        const DoubleWord back = exactProduct(s.high, above);
        s.low = let((below - back.high - back.low - s.high * (m - (above - real(1)))) * inverse);

        const DoubleWord square = times(s, s);
        std::vector<double> series(m_fit.logTerms + 1);
        for (int term = 0; term < countOf(series); ++term)
            series[term] = 2.0 / (2 * term + 5);
        const Expr small = let(square.high * polynomial(square.high, series));
        const DoubleWord factor = plus(inTwo(2.0L / 3), {small, real(0)});
        const DoubleWord tail = times(times(square, s), factor);
        const Expr twice = let(s.high + s.high);
        const DoubleWord ofMantissa = plus({twice, s.low + s.low}, tail);
        const Expr coarse = let(e * real(ln2Coarse));
        const DoubleWord fine =
            times({e, real(0)}, inTwo(std::numbers::ln2_v<long double> - ln2Coarse));
        return plus(plus({coarse, real(0)}, ofMantissa), fine);
    }

    /// exp(y * log |x|), with the product to twice the precision, since exp magnifies its error.
    Expr pow(const Expr& x, const Expr& y) {
        const Expr a = let(operation(Op::Abs, {x}));
        // From here on, the result is 0, 1 or infinite for every x.
        const double huge = std::ldexp(1.0, m_mantissaBits + 13);
        const DoubleWord logarithm = preciseLog(a);
        const DoubleWord z = times(logarithm, {clamped(y, -huge, huge), real(0)});
        const Expr fine = let(select(isBelow(z.high, m_fit.expLimit), z.low, real(0)));
        const auto [exponent, rest] =
            reduce(clamped(z.high, -m_fit.expLimit, m_fit.expLimit), 2 * m_bias, fine);
        Expr result = let(timesPowerOfTwo(let(expOfRest(rest)), exponent));
        const Expr falls = let(y < real(0));
        result = let(select(equals(a, 0), select(falls, real(HUGE_VAL), real(0)), result));
        result = let(select(equals(a, HUGE_VAL), select(falls, real(0), real(HUGE_VAL)), result));

        const Expr whole = let(operation(Op::Equal, {nearest(y), y}));
        const Expr half = let(y * real(0.5));
        const Expr isOdd =
            operation(Op::And, {whole, operation(Op::NotEqual, {nearest(half), half})});
        result = let(
            select(operation(Op::And, {isOdd, highWord(x) < literal(0, m_word)}), -result, result));
        const Expr isNegative = operation(Op::And, {x < real(0), real(-HUGE_VAL) < x});
        result = let(select(isNegative, select(whole, result, real(NAN)), result));
        for (const Expr& operand : {x, y})
            result = let(select(operation(Op::NotEqual, {operand, operand}), operand, result));
        return select(operation(Op::Or, {equals(x, 1), equals(y, 0)}), real(1), result);
    }

    /// The exponential is never above 1, so that neither tail overflows or cancels.
    Expr sigmoid(const Expr& x) {
        const Expr small = let(exp(let(-operation(Op::Abs, {x}))));
        return select(x < real(0), small, real(1)) / (small + real(1));
    }

    Expr floor(const Expr& x) {
        const Expr whole = nearest(x);
        return let(select(x < whole, whole - real(1), whole));
    }

    Expr tanh(const Expr& x) {
        const Expr a = saturatedMagnitude(x, m_fit.tanhSaturates);
        const Expr grown = expMinusOne(let(a + a), 0);
        const Expr ratio = grown / (grown + real(2));
        // A division that is not correctly rounded may never reach 1.
        return odd(m_ieee ? ratio : select(a < real(m_fit.tanhSaturates), ratio, real(1)), x);
    }

    /// erf(a) is 1 - exp(a * p(a)) for a smooth p, which one polynomial fits from 0 to saturation.
    Expr erf(const Expr& x) {
        const double half = m_fit.erfSaturates / 2;
        const auto p = [&](long double u) {
            const long double a = (u + 1) * half;
            return (a < 1 ? std::log1p(-std::erf(a)) : std::log(std::erfc(a))) / a;
        };
        const Expr a = saturatedMagnitude(x, m_fit.erfSaturates);
        const Expr u = let(fma(a, real(1 / half), real(-1)));
        return odd(expMinusOne(let(a * polynomial(u, interpolate(p, m_fit.erfDegree))), 0), x);
    }

    /// erfc(a) is exp(-a^2) * f(u) / (a + pivot) for a smooth f, where u runs from -1 at 0 to 1
    /// where erfc vanishes. The square is taken in two parts, since exp would magnify its rounding.
    Expr erfc(const Expr& x) {
        constexpr double pivot = 3;
        constexpr double grain = 1.0 / 256; // Its multiples have exact squares until erfc vanishes.
        const double vanishes = std::sqrt(m_fit.expLimit);
        // Rounded down to a number that f32 holds exactly.
        const double stretch = std::floor(64 * 2 * (vanishes + pivot) / vanishes) / 64;
        const auto f = [&](long double u) {
            const long double a = pivot * (u + 1) / (stretch - u - 1);
            return std::erfc(a) * std::exp(a * a) * (a + pivot);
        };
        const Expr a = saturatedMagnitude(x, vanishes);
        const Expr rounder = real(std::ldexp(1.5, m_mantissaBits) * grain);
        const Expr coarse = let(a + rounder - rounder);
        const Expr sum = let(coarse + a);
        const Expr fine = let((coarse - a) * sum);
        const auto [exponent, rest] = reduce(let(-coarse * coarse), 2 * m_bias, fine);
        const Expr inverse = let(real(1) / (a + real(pivot)));
        const Expr u = let(fma(a * inverse, real(stretch), real(-1)));
        const Expr factor = let(polynomial(u, interpolate(f, m_fit.erfcDegree)) * inverse);
        const Expr tail = let(timesPowerOfTwo(let(expOfRest(rest) * factor), exponent));
        const Expr reflected = let(real(2) - tail);
        return orNan(x, select(x < real(0), reflected, tail));
    }

    /// Halving the bits halves the exponent, which is right within 7%, and each of Heron's steps
    /// doubles the digits.
    Expr sqrt(const Expr& x) {
        const Expr tiny = let(x < twoTo(1 - m_bias));
        const Expr normal = let(x * select(tiny, twoTo(2 * m_mantissaBits), real(1)));
        Expr root = let(withHighWord(normal, shifted(Intrinsic::ShiftRightUnsigned,
                                                     highWord(normal) + highWord(real(1)), 1)));
        for (int bits = 4; bits < m_mantissaBits; bits *= 2)
            root = let((root + normal / root) * real(0.5));
        root = let(root * select(tiny, twoTo(-m_mantissaBits), real(1)));
        const Expr infinite = let(equals(x, HUGE_VAL));
        root = let(select(operation(Op::Or, {equals(x, 0), infinite}), x, root));
        return select(isNegativeOrNan(x), real(NAN), root);
    }

    /// x times the reciprocal, which is held to twice the precision as `high + low`. The two have
    /// one sign, so that zeros and infinities keep theirs. All but three multiplications depend on
    /// the divisor alone, and leave the loop. The result is the nearest number to the quotient,
    /// unless that is all but a tie or close to underflow, where it may be the next.
    Expr quotient(const Expr& x, const Expr& divisor) {
        const auto [large, growth] = divisorScalingOf(m_type);
        Expr scale = let(select(isBelow(divisor, large), real(1), real(1 / growth)));
        scale = let(select(isBelow(divisor, 1 / large), real(growth), scale));
        const Expr moderate = let(divisor * scale);
        const Expr high = let(real(1 - std::ldexp(2.0, -m_mantissaBits)) / moderate);
        // The shortfall is NaN for a divisor that is zero or infinite, and any positive will do.
        const Expr shortfall = let(fma(-high, moderate, real(1)));
        const Expr least = twoTo(-m_mantissaBits - 2);
        const Expr low = let(high * select(least < shortfall, shortfall, least));
        const Expr dividend = let(x * scale);
        return fma(dividend, high, dividend * low);
    }

    /// Writes x, plus `fine` if given, as n * ln 2 + rest. Gives an integer with n + bias in its
    /// low bits, and the rest.
    std::pair<Expr, Expr> reduce(const Expr& x, int bias, const Expr& fine = {}) {
        const auto refined = [&](const Expr& value) { return fine ? value + fine : value; };
        const Expr scaled = refined(x) * real(std::numbers::log2e);
        // Adding a large constant rounds to a whole number, and leaves that in the low bits.
        const Expr rounder = real(std::ldexp(1.5, m_mantissaBits) + bias);
        const Expr whole =
            let(m_ieee ? scaled + rounder : intrinsic(Intrinsic::Round, m_type, {scaled}));
        const Expr n = m_ieee ? let(whole - rounder) : whole;
        const Expr exponent =
            let(m_ieee ? highWord(whole) : cast(m_word, n) + literal(bias, m_word));
        return {exponent, let(n * real(-ln2Fine) + refined(n * real(-ln2Coarse) + x))};
    }

    /// (exp(r) - 1) / r, for r within half of ln 2.
    [[nodiscard]] Expr expSlope(const Expr& r, int degree) const {
        constexpr long double reach = 0.347L;
        std::vector<double> coefficients = interpolate(
            [&](long double u) { return u == 0 ? 1 : std::expm1(u * reach) / (u * reach); },
            degree);
        for (int power = 1; power <= degree; ++power)
            coefficients[power] /= static_cast<double>(std::pow(reach, power));
        return polynomial(r, coefficients);
    }

    [[nodiscard]] Expr expOfRest(const Expr& rest) const {
        return fma(rest, expSlope(rest, m_fit.expDegree), real(1));
    }

    /// (exp(x) - 1) * 2^shift, accurate near zero too. Expects that 2^(n + shift) is normal.
    Expr expMinusOne(const Expr& x, int shift) {
        const auto [exponent, rest] = reduce(x, m_bias + shift);
        const Expr scale = let(powerOfTwo(exponent));
        return let(fma(rest * expSlope(rest, m_fit.expDegree + 1), scale, scale - twoTo(shift)));
    }

    [[nodiscard]] Expr powerOfTwo(const Expr& biasedExponent) const {
        return withHighWord(real(0),
                            shifted(Intrinsic::ShiftLeft, biasedExponent, m_exponentShift));
    }

    /// The power is applied in two halves, so that results round into denormals and overflow as
    /// they should. The exponent holds twice the bias.
    Expr timesPowerOfTwo(const Expr& x, const Expr& exponent) {
        const Expr half = let(shifted(Intrinsic::ShiftRightUnsigned, exponent, 1));
        return x * powerOfTwo(half) * powerOfTwo(exponent - half);
    }

    Expr clamped(const Expr& x, double low, double high) {
        return let(operation(Op::Min, {operation(Op::Max, {x, real(low)}), real(high)}));
    }

    Expr saturatedMagnitude(const Expr& x, double limit) {
        return let(operation(Op::Min, {operation(Op::Abs, {x}), real(limit)}));
    }

    Approximation m_fit;
};

} // namespace

void expandMath(Block& block, const Primitives& target, Routines& routines) {
    const auto expand = [&](const Expr& node, Lanes lanes) {
        if (target.has(node, lanes))
            return node;
        if (const auto [entry, isNew] = routines.try_emplace({node->op, node->type}); isNew)
            entry->second = node->op == Op::Sin || node->op == Op::Cos
                                ? periodicRoutine(node->op, node->type, target)
                                : RoutineWriter(node->type, target).write(node->op);
        return Expr({.op = Op::Call,
                     .type = node->type,
                     .operands = node->operands,
                     .source = static_cast<int>(node->op)});
    };
    const auto expandValue = [&](auto& node) {
        if constexpr (requires { node.value; })
            node.value = rewrite(node.value, [&](const Expr& e) { return expand(e, node.lanes); });
    };
    forEachStatement(block, [&](Statement& statement) { std::visit(expandValue, statement.node); });
}

DivisorScaling divisorScalingOf(ScalarType type) {
    return {std::ldexp(1.0, (biasOf(type) + 1) / 2),
            std::ldexp(1.0, 2 * (mantissaBitsOf(type) + 1))};
}

} // namespace hone::loop
