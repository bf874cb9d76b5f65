// sin and cos. An angle is written as whole quarter turns and a rest, which polynomials take.
#include "engine/lower/routine_steps.h"

#include <bit>
#include <numbers>

namespace hone::loop {
namespace {

/// The hexadecimal digits, after the point, of pi / 4 and of 2 / pi.
constexpr std::string_view quarterPiDigits = "c90fdaa22168c234c4c6628b80dc1cd129024e088a67cc74";
constexpr std::string_view twoOverPiDigits =
    "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e006492eea09d192"
    "1cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639835339f49c845f8bbdf9283b1ff897ffde05"
    "980fef2f118b5a0a6d1f6d367ecf27cb09b74f463f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f"
    "8d5d0856033046";

/// `count` bits of `digits` from bit `first` on, as a fraction.
double bitsOfFraction(std::string_view digits, int first, int count) {
    double fraction = 0;
    for (int bit = first + count - 1; bit >= first; --bit) {
        const char digit = bit / 4 < std::ssize(digits) ? digits[bit / 4] : '0';
        const int value = digit <= '9' ? digit - '0' : digit - 'a' + 10;
        fraction = (fraction + (value >> (3 - bit % 4) & 1)) / 2;
    }
    return fraction;
}

struct Angle {
    Expr quarters;
    Expr rest; ///< Within about an eighth of a turn.
};

class PeriodicWriter : RoutineSteps {
public:
    PeriodicWriter(Op op, ScalarType type, const Primitives& target)
        : RoutineSteps(type, target), m_op(op), m_wide(type == ScalarType::F64),
          m_digits(m_mantissaBits + 1), m_quarterBits(m_wide ? 26 : 16) {
        m_registers = 1;
    }

    Block write() && {
        const Expr x = registerOf(0, m_type);
        PeriodicWriter rare = *this;
        rare.let(rare.valueAt(rare.hugeAngle(x)));
        const Expr value = valueAt(usualAngle(x));
        let(m_op == Op::Sin ? orNegligible(x, value) : value);
        const Expr isHuge = real(std::ldexp(1.5, m_quarterBits)) < operation(Op::Abs, {x});
        m_body.push_back({If{isHuge, std::move(rare.m_body)}});
        return std::move(m_body);
    }

private:
    /// Cody and Waite's way: pi / 2 is subtracted in pieces so short that their multiples are
    /// exact. With a fused multiply-add, pieces of any length are.
    Angle usualAngle(const Expr& x) {
        const Expr quarters = nearestOfSmall(x * real(2 / std::numbers::pi));
        const int total = 3 * m_digits;
        Expr rest = x;
        for (int first = 0; first < total;) {
            const int count =
                m_fuses || total - first <= m_digits ? m_digits : m_digits - m_quarterBits;
            const Expr piece =
                real(-std::ldexp(bitsOfFraction(quarterPiDigits, first, count), 1 - first));
            rest = quarters * piece + rest;
            first += count;
        }
        return {quarters, let(rest)};
    }

    /// Payne and Hanek's way: x times 2 / pi, from only those chunks of its digits that give more
    /// than whole turns and less than noise. Selects slide that window, so no table is read.
    Angle hugeAngle(const Expr& x) {
        constexpr int window = 8;
        const int bits = m_digits / 2;
        const auto largestStep =
            static_cast<int>(std::bit_floor<unsigned>((m_bias - m_digits) / bits));
        std::vector<Expr> chunks(2 * largestStep - 1 + window);
        for (int chunk = 0; chunk < countOf(chunks); ++chunk)
            chunks[chunk] = real(bitsOfFraction(twoOverPiDigits, chunk * bits, bits));
        Expr scaled = x;
        for (int step = largestStep; step > 0; step /= 2) {
            const Expr stays = let(isBelow(scaled, std::ldexp(2.0, bits * step + m_digits)));
            scaled = let(scaled * select(stays, real(1), twoTo(-bits * step)));
            for (int chunk = 0; chunk + step < countOf(chunks); ++chunk)
                chunks[chunk] = let(select(stays, chunks[chunk], chunks[chunk + step]));
            chunks.resize(chunks.size() - step);
        }
        const DoubleWord parts = halves(scaled);
        Expr quarters = real(0);
        DoubleWord fraction{real(0), real(0)};
        for (int chunk = 0; chunk < window; ++chunk) {
            for (const Expr& part : {parts.high, parts.low}) {
                Expr term = let(part * (chunks[chunk] * twoTo(-bits * chunk)));
                if (chunk < window / 2)
                    term = let(nearest(let(term * real(0.25))) * real(-4) + term);
                const DoubleWord sum = exactSum(fraction.high, term);
                const Expr whole = nearestOfSmall(sum.high);
                quarters = let(quarters + whole);
                const Expr high = let(sum.high - whole);
                fraction = exactSum(high, let(sum.low + fraction.low));
            }
        }
        const Expr quarterTurn = real(std::numbers::pi / 2);
        return {quarters, let(fma(fraction.high, quarterTurn, fraction.low * quarterTurn))};
    }

    /// The polynomial in r^2 that is (sin(r) / r - 1) / r^2, or (cos(r) - 1) / r^2.
    [[nodiscard]] Expr curvature(const Expr& square, bool ofSine) const {
        constexpr long double reach = 0.64L;
        const auto series = [&](long double u) {
            long double sum = 0;
            for (int order = ofSine ? 27 : 26; order > 1; order -= 2)
                sum = -(1 + sum * u * reach) / (order * (order - 1));
            return sum;
        };
        // The fit also covers negative squares, which saves a shift of its argument.
        std::vector<double> coefficients = interpolate(series, m_wide ? 7 : 3);
        for (int power = 1; power < countOf(coefficients); ++power)
            coefficients[power] /= static_cast<double>(std::pow(reach, power));
        return polynomial(square, coefficients);
    }

    Expr valueAt(const Angle& angle) {
        const Expr& r = angle.rest;
        const Expr square = let(r * r);
        const Expr sine = let(fma(r * square, curvature(square, true), r));
        const Expr cosine = let(fma(square, curvature(square, false), real(1)));
        // A cosine is the sine of a quarter turn more. The phase is -1/8, 1/8, -3/8 or 3/8.
        const Expr turns =
            let(fma(angle.quarters, real(0.25), real(m_op == Op::Sin ? 0.125 : 0.375)));
        const Expr phase = let(turns - nearestOfSmall(turns));
        const Expr isEven = operation(Op::Or, {equals(phase, 0.125), equals(phase, -0.375)});
        const Expr value = let(select(isEven, sine, cosine));
        return select(phase < real(0), -value, value);
    }

    Op m_op;
    bool m_wide;
    int m_digits;
    int m_quarterBits; ///< A usual angle has fewer than 2 to this power quarter turns.
};

} // namespace

Block periodicRoutine(Op op, ScalarType type, const Primitives& target) {
    return PeriodicWriter(op, type, target).write();
}

} // namespace hone::loop
