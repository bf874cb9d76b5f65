#pragma once
#include "engine/lower/routines.h"

#include <cmath>

// What routines are written with.
namespace hone::loop {

[[nodiscard]] inline int mantissaBitsOf(ScalarType type) {
    return -std::ilogb(traitsOf(type).limits.epsilon);
}

[[nodiscard]] inline int biasOf(ScalarType type) {
    return std::ilogb(traitsOf(type).limits.largest);
}

/// Coefficients, lowest first, of the polynomial that equals `function` at the Chebyshev nodes
/// of [-1, 1].
[[nodiscard]] std::vector<double>
interpolate(const std::function<long double(long double)>& function, int degree);

// clang-format off
inline Expr operator+(const Expr& a, const Expr& b) { return operation(Op::Add, {a, b}); }
inline Expr operator-(const Expr& a, const Expr& b) { return operation(Op::Subtract, {a, b}); }
inline Expr operator*(const Expr& a, const Expr& b) { return operation(Op::Multiply, {a, b}); }
inline Expr operator/(const Expr& a, const Expr& b) { return operation(Op::Divide, {a, b}); }
inline Expr operator<(const Expr& a, const Expr& b) { return operation(Op::Less, {a, b}); }
inline Expr operator-(const Expr& a) { return operation(Op::Negate, {a}); }
// clang-format on

/// A number to twice the precision: `high`, and the little that it lacks.
struct DoubleWord {
    Expr high;
    Expr low;
};

/// A routine while it is being written. A value that is used twice is put into a register by `let`.
/// Where the order of two steps matters they are written `a * b + c`, which a target may fuse but
/// never regroups.
class RoutineSteps {
protected:
    RoutineSteps(ScalarType type, const Primitives& target)
        : m_type(type), m_ieee(target.ieee), m_fuses(target.fuses),
          m_mantissaBits(mantissaBitsOf(type)), m_bias(biasOf(type)),
          m_word(integerType(std::min(traitsOf(type).bits, target.integerBits))),
          m_exponentShift(m_mantissaBits - traitsOf(type).bits + traitsOf(m_word).bits) {}

    /// The nearest whole number, and from a tie the even one. It keeps the sign of zero.
    Expr nearest(const Expr& x);
    /// The same in fewer steps, for a magnitude below half of 2^mantissaBits, with either zero.
    Expr nearestOfSmall(const Expr& x);

    // These take registers or literals, and lose nothing unless a step overflows or underflows.
    /// Two parts of x, each with about half of the digits.
    DoubleWord halves(const Expr& x);
    DoubleWord exactSum(const Expr& a, const Expr& b);
    DoubleWord exactProduct(const Expr& a, const Expr& b);
    // These lose a few bits of the low word.
    DoubleWord plus(const DoubleWord& a, const DoubleWord& b);
    DoubleWord times(const DoubleWord& a, const DoubleWord& b);

    /// `result`, or x if that is NaN and the target's Max or Min may have lost it.
    [[nodiscard]] Expr orNan(const Expr& x, const Expr& result) const {
        return m_ieee ? result : select(operation(Op::NotEqual, {x, x}), x, result);
    }

    /// `result`, or x where that is so small that expm1(x) and log1p(x) round to it.
    [[nodiscard]] Expr orNegligible(const Expr& x, const Expr& result) const {
        return select(isBelow(x, std::ldexp(1.0, -m_mantissaBits - 2)), x, result);
    }

    /// An odd function's value at x, from its value at |x| or at -|x|.
    Expr odd(const Expr& value, const Expr& x) {
        if (m_ieee)
            return intrinsic(Intrinsic::CopySign, m_type, {value, x});
        const Expr magnitude = let(operation(Op::Abs, {value}));
        return select(real(0) < x, magnitude, select(x < real(0), -magnitude, x));
    }

    [[nodiscard]] Expr polynomial(const Expr& x, const std::vector<double>& coefficients) const {
        Expr sum = real(coefficients.back());
        for (auto next = coefficients.rbegin() + 1; next != coefficients.rend(); ++next)
            sum = fma(sum, x, real(*next));
        return sum;
    }

    Expr let(const Expr& value) {
        m_body.push_back({Assign{m_registers, value}});
        return registerOf(m_registers++, value->type);
    }

    [[nodiscard]] Expr real(double value) const { return literal(value, m_type); }
    [[nodiscard]] Expr twoTo(int power) const { return real(std::ldexp(1.0, power)); }
    [[nodiscard]] static Expr select(const Expr& condition, const Expr& a, const Expr& b) {
        return operation(Op::Select, {condition, a, b});
    }
    [[nodiscard]] Expr equals(const Expr& x, double value) const {
        return operation(Op::Equal, {x, real(value)});
    }
    [[nodiscard]] Expr isBelow(const Expr& x, double magnitude) const {
        return operation(Op::Abs, {x}) < real(magnitude);
    }
    [[nodiscard]] Expr isNegativeOrNan(const Expr& x) const {
        return operation(Op::Not, {operation(Op::LessEqual, {real(0), x})});
    }
    [[nodiscard]] Expr fma(const Expr& a, const Expr& b, const Expr& c) const {
        return intrinsic(Intrinsic::Fma, m_type, {a, b, c});
    }
    [[nodiscard]] Expr shifted(Intrinsic how, const Expr& word, int bits) const {
        return intrinsic(how, m_word, {word, literal(bits, m_word)});
    }
    [[nodiscard]] Expr highWord(const Expr& x) const {
        return intrinsic(Intrinsic::HighWord, m_word, {x});
    }
    [[nodiscard]] Expr withHighWord(const Expr& x, const Expr& word) const {
        return intrinsic(Intrinsic::WithHighWord, m_type, {x, word});
    }
    [[nodiscard]] static ScalarType integerType(int bits) {
        const auto fits = [&](const TypeTraits& row) {
            return row.typeClass == TypeClass::Signed && row.bits == bits;
        };
        return std::ranges::find_if(scalarTypes, fits)->type;
    }

    ScalarType m_type;
    bool m_ieee;
    bool m_fuses;
    int m_mantissaBits;
    int m_bias;
    ScalarType m_word;   ///< The integer that holds a float's leading bits.
    int m_exponentShift; ///< How many of those bits follow the exponent.
    Block m_body;
    int m_registers = 0;
};

/// The routine for Sin or Cos.
[[nodiscard]] Block periodicRoutine(Op op, ScalarType type, const Primitives& target);

} // namespace hone::loop
