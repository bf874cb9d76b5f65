#include "engine/backend/cpu/vector_math.h"

#include "engine/backend/approximation.h"

#include <llvm/IR/PatternMatch.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace hone::cpu {
namespace {

using llvm::Value;

using namespace approximation;

constexpr double infinity = std::numeric_limits<double>::infinity();

class Math {
public:
    Math(llvm::IRBuilder<>& ir, const Value* like)
        : m_ir(ir), m_type(like->getType()),
          m_integers(m_type->getWithNewType(ir.getIntNTy(m_type->getScalarSizeInBits()))),
          m_format(m_type->getScalarType()->isFloatTy() ? single : dual) {}

    Value* exp(Value* x) {
        const auto [exponent, rest] =
            reduce(clamped(x, -m_format.expLimit, m_format.expLimit), 2 * m_format.bias);
        return timesPowerOfTwo(expOfRest(rest), exponent);
    }

    /// Half of the result is found first, since 2^n may overflow where the result does not.
    Value* expm1(Value* x) {
        Value* half =
            expMinusOne(clamped(x, -2 * m_format.tanhSaturates, m_format.expm1Overflows()), -1);
        return m_ir.CreateSelect(isBelow(x, m_format.negligible()), x, m_ir.CreateFAdd(half, half));
    }

    Value* log(Value* x) { return logOf(x, nullptr); }

    Value* log1p(Value* x) {
        return m_ir.CreateSelect(isBelow(x, m_format.negligible()), x,
                                 logOf(m_ir.CreateFAdd(x, real(1)), x));
    }

    Value* tanh(Value* x) {
        Value* magnitude = saturatedMagnitude(x, m_format.tanhSaturates);
        Value* grown = expMinusOne(m_ir.CreateFAdd(magnitude, magnitude));
        return m_ir.CreateCopySign(m_ir.CreateFDiv(grown, m_ir.CreateFAdd(grown, real(2))), x);
    }

    /// erf(a) is 1 - exp(-a * p(a)) for a smooth p, which one polynomial fits from 0 to saturation.
    Value* erf(Value* x) {
        const double half = m_format.erfSaturates / 2;
        Value* a = saturatedMagnitude(x, m_format.erfSaturates);
        Value* p = polynomial(fma(a, real(1 / half), real(-1)), erfExponent(m_format));
        return m_ir.CreateCopySign(expMinusOne(m_ir.CreateFMul(a, p)), x);
    }

    /// erfc(a) is exp(-a^2) times a smooth factor. The square is taken in two parts, since exp
    /// would magnify its rounding.
    Value* erfc(Value* x) {
        Value* a = saturatedMagnitude(x, m_format.erfcVanishes());
        Value* rounder = real(std::ldexp(1.5, m_format.mantissaBits) * erfcGrain);
        Value* coarse = m_ir.CreateFSub(m_ir.CreateFAdd(a, rounder), rounder);
        const auto [exponent, rest] =
            reduce(m_ir.CreateFMul(m_ir.CreateFNeg(coarse), coarse), 2 * m_format.bias,
                   m_ir.CreateFMul(m_ir.CreateFSub(coarse, a), m_ir.CreateFAdd(coarse, a)));
        Value* inverse = m_ir.CreateFDiv(real(1), m_ir.CreateFAdd(a, real(erfcPivot)));
        Value* u = fma(m_ir.CreateFMul(a, inverse), real(m_format.erfcStretch()), real(-1));
        Value* factor = m_ir.CreateFMul(polynomial(u, erfcFactor(m_format)), inverse);
        Value* tail = timesPowerOfTwo(m_ir.CreateFMul(expOfRest(rest), factor), exponent);
        return m_ir.CreateSelect(m_ir.CreateFCmpOLT(x, real(0)), m_ir.CreateFSub(real(2), tail),
                                 tail);
    }

    /// x times the reciprocal, which is held to twice the precision as `high + low`. The two have
    /// one sign, so that zeros and infinities keep theirs.
    Value* quotient(Value* x, Value* divisor) {
        const double large = m_format.largeDivisor();
        Value* scale = m_ir.CreateSelect(
            isBelow(divisor, 1 / large), real(m_format.divisorScale()),
            m_ir.CreateSelect(isBelow(divisor, large), real(1), real(1 / m_format.divisorScale())));
        Value* moderate = m_ir.CreateFMul(divisor, scale);
        Value* high = m_ir.CreateFDiv(real(1 - std::ldexp(2.0, -m_format.mantissaBits)), moderate);
        // The shortfall is NaN for a divisor that is zero or infinite, and any positive will do.
        Value* shortfall = fma(m_ir.CreateFNeg(high), moderate, real(1));
        Value* least = real(m_format.negligible());
        Value* low = m_ir.CreateFMul(
            high, m_ir.CreateSelect(m_ir.CreateFCmpOGT(shortfall, least), shortfall, least));
        Value* dividend = m_ir.CreateFMul(x, scale);
        return fma(dividend, high, m_ir.CreateFMul(dividend, low));
    }

    /// Halving the bits halves the exponent, which is right within 7%, and each of Heron's steps
    /// doubles the digits.
    Value* sqrt(Value* x) {
        const int lift = m_format.mantissaBits;
        Value* tiny = m_ir.CreateFCmpOLT(x, real(std::ldexp(1.0, 1 - m_format.bias)));
        Value* normal =
            m_ir.CreateFMul(x, m_ir.CreateSelect(tiny, real(std::ldexp(1.0, 2 * lift)), real(1)));
        Value* root = m_ir.CreateBitCast(
            m_ir.CreateLShr(m_ir.CreateAdd(asInteger(normal), asInteger(real(1))), 1), m_type);
        for (int bits = 4; bits < m_format.mantissaBits; bits *= 2)
            root = m_ir.CreateFMul(m_ir.CreateFAdd(root, m_ir.CreateFDiv(normal, root)), real(0.5));
        root =
            m_ir.CreateFMul(root, m_ir.CreateSelect(tiny, real(std::ldexp(1.0, -lift)), real(1)));
        Value* ownRoot =
            m_ir.CreateOr(m_ir.CreateFCmpOEQ(x, real(0)), m_ir.CreateFCmpOEQ(x, real(infinity)));
        return m_ir.CreateSelect(m_ir.CreateFCmpULT(x, real(0)), llvm::ConstantFP::getNaN(m_type),
                                 m_ir.CreateSelect(ownRoot, x, root));
    }

private:
    Value* real(double value) { return llvm::ConstantFP::get(m_type, value); }
    Value* asInteger(Value* value) { return m_ir.CreateBitCast(value, m_integers); }

    Value* fma(Value* a, Value* b, Value* c) {
        return m_ir.CreateIntrinsic(llvm::Intrinsic::fmuladd, {m_type}, {a, b, c});
    }

    Value* isBelow(Value* x, double magnitude) {
        return m_ir.CreateFCmpOLT(m_ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x),
                                  real(magnitude));
    }

    Value* clamped(Value* x, double low, double high) {
        return emitExtremum(m_ir, emitExtremum(m_ir, x, real(low), true), real(high), false);
    }

    Value* saturatedMagnitude(Value* x, double limit) {
        return emitExtremum(m_ir, m_ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x), real(limit),
                            false);
    }

    Value* polynomial(Value* x, const std::vector<double>& coefficients) {
        Value* sum = real(coefficients.back());
        for (auto next = coefficients.rbegin() + 1; next != coefficients.rend(); ++next)
            sum = fma(sum, x, real(*next));
        return sum;
    }

    /// x, plus `fine` if given, as n * ln 2 + rest. Adding a large constant rounds n and leaves
    /// n + bias in the low bits.
    std::pair<Value*, Value*> reduce(Value* x, int bias, Value* fine = nullptr) {
        const auto refined = [&](Value* value) {
            return fine != nullptr ? m_ir.CreateFAdd(value, fine) : value;
        };
        const double rounder = std::ldexp(1.5, m_format.mantissaBits) + bias;
        Value* shifted = fma(refined(x), real(std::numbers::log2e), real(rounder));
        Value* n = m_ir.CreateFSub(shifted, real(rounder));
        return {asInteger(shifted), fma(n, real(-ln2Fine), refined(fma(n, real(-ln2Coarse), x)))};
    }

    Value* expOfRest(Value* rest) {
        return fma(rest, polynomial(rest, expSlope(m_format.expDegree)), real(1));
    }

    Value* powerOfTwo(Value* biasedExponent) {
        return m_ir.CreateBitCast(m_ir.CreateShl(biasedExponent, m_format.mantissaBits), m_type);
    }

    /// The power is applied in two halves, so that results round into denormals and overflow as
    /// they should. The exponent holds twice the bias.
    Value* timesPowerOfTwo(Value* x, Value* exponent) {
        Value* half = m_ir.CreateLShr(exponent, 1);
        Value* scaled = m_ir.CreateFMul(x, powerOfTwo(half));
        return m_ir.CreateFMul(scaled, powerOfTwo(m_ir.CreateSub(exponent, half)));
    }

    /// (exp(x) - 1) * 2^shift, accurate near zero too. Expects that 2^(n + shift) is normal.
    Value* expMinusOne(Value* x, int shift = 0) {
        const auto [exponent, rest] = reduce(x, m_format.bias + shift);
        Value* scale = powerOfTwo(exponent);
        Value* small = m_ir.CreateFMul(rest, polynomial(rest, expSlope(m_format.expDegree + 1)));
        return fma(small, scale, m_ir.CreateFSub(scale, real(std::ldexp(1.0, shift))));
    }

    /// log(m * 2^e) is e * ln 2 + 2 artanh((m - 1) / (m + 1)), with m within a factor of root 2
    /// of 1. `excess`, if given, is x - 1 before x was rounded.
    Value* logOf(Value* x, Value* excess) {
        const int lift = m_format.mantissaBits + 1;
        Value* tiny = m_ir.CreateFCmpOLT(x, real(std::ldexp(1.0, 1 - m_format.bias)));
        Value* bits =
            asInteger(m_ir.CreateSelect(tiny, m_ir.CreateFMul(x, real(std::ldexp(1.0, lift))), x));
        Value* exponent = m_ir.CreateAShr(m_ir.CreateSub(bits, asInteger(real(std::sqrt(0.5)))),
                                          m_format.mantissaBits);
        Value* m = m_ir.CreateBitCast(
            m_ir.CreateSub(bits, m_ir.CreateShl(exponent, m_format.mantissaBits)), m_type);
        Value* e = m_ir.CreateSIToFP(
            m_ir.CreateTrunc(exponent, m_type->getWithNewType(m_ir.getInt32Ty())), m_type);
        e = m_ir.CreateFSub(e, m_ir.CreateSelect(tiny, real(lift), real(0)));

        Value* below = m_ir.CreateFSub(m, real(1));
        if (excess != nullptr)
            below = m_ir.CreateSelect(m_ir.CreateFCmpOEQ(e, real(0)), excess, below);
        Value* s = m_ir.CreateFDiv(below, m_ir.CreateFAdd(below, real(2)));
        Value* small =
            m_ir.CreateFMul(s, polynomial(m_ir.CreateFMul(s, s), artanhSeries(m_format)));
        Value* result = fma(e, real(ln2Coarse), fma(e, real(ln2Fine), small));
        result = m_ir.CreateSelect(m_ir.CreateFCmpOEQ(x, real(infinity)), x, result);
        result = m_ir.CreateSelect(m_ir.CreateFCmpOEQ(x, real(0)), real(-infinity), result);
        return m_ir.CreateSelect(m_ir.CreateFCmpULT(x, real(0)), llvm::ConstantFP::getNaN(m_type),
                                 result);
    }

    llvm::IRBuilder<>& m_ir;
    llvm::Type* m_type;
    llvm::Type* m_integers;
    Format m_format;
};

/// Whether `value` is an absolute value, the larger of two, or some lanes of either.
bool isMagnitude(Value* value) {
    using namespace llvm::PatternMatch;
    Value* whole = nullptr;
    if (match(value, m_Shuffle(m_Value(whole), m_Poison())))
        return isMagnitude(whole);
    Value* first = nullptr;
    if (match(value, m_BitCast(m_Intrinsic<llvm::Intrinsic::smax>(m_BitCast(m_Value(first))))))
        return isMagnitude(first);
    return match(value, m_FAbs(m_Value()));
}

} // namespace

Value* emitExp(llvm::IRBuilder<>& ir, Value* x) {
    return Math(ir, x).exp(x);
}

Value* emitLog(llvm::IRBuilder<>& ir, Value* x) {
    return Math(ir, x).log(x);
}

Value* emitTanh(llvm::IRBuilder<>& ir, Value* x) {
    return Math(ir, x).tanh(x);
}

Value* emitErf(llvm::IRBuilder<>& ir, Value* x) {
    return Math(ir, x).erf(x);
}

Value* emitErfc(llvm::IRBuilder<>& ir, Value* x) {
    return Math(ir, x).erfc(x);
}

Value* emitExpm1(llvm::IRBuilder<>& ir, Value* x) {
    return Math(ir, x).expm1(x);
}

Value* emitLog1p(llvm::IRBuilder<>& ir, Value* x) {
    return Math(ir, x).log1p(x);
}

Value* emitSharedQuotient(llvm::IRBuilder<>& ir, Value* x, Value* divisor) {
    if (const llvm::APFloat* known = nullptr;
        llvm::PatternMatch::match(divisor, llvm::PatternMatch::m_APFloat(known)) &&
        known->getExactInverse(nullptr))
        return ir.CreateFMul(x, ir.CreateFDiv(llvm::ConstantFP::get(x->getType(), 1), divisor));
    return Math(ir, x).quotient(x, divisor);
}

Value* emitSqrt(llvm::IRBuilder<>& ir, Value* x) {
    return Math(ir, x).sqrt(x);
}

Value* emitExtremum(llvm::IRBuilder<>& ir, Value* a, Value* b, bool larger) {
    llvm::Type* bits =
        a->getType()->getWithNewType(ir.getIntNTy(a->getType()->getScalarSizeInBits()));
    // Magnitudes are in the order of their bits, and NaN comes last.
    if (larger && isMagnitude(a) && isMagnitude(b))
        return ir.CreateBitCast(ir.CreateBinaryIntrinsic(llvm::Intrinsic::smax,
                                                         ir.CreateBitCast(a, bits),
                                                         ir.CreateBitCast(b, bits)),
                                a->getType());
    const auto isNumber = [](Value* value) {
        return llvm::PatternMatch::match(value, llvm::PatternMatch::m_NonNaN());
    };
    if (isNumber(b))
        std::swap(a, b);
    // This select is one instruction on x86, and gives b if either operand is NaN.
    Value* chosen = ir.CreateSelect(larger ? ir.CreateFCmpOGT(a, b) : ir.CreateFCmpOLT(a, b), a, b);
    if (isNumber(a))
        return chosen;
    // All bits set is a NaN.
    Value* poisoned = ir.CreateSExt(ir.CreateFCmpUNO(a, a), bits);
    return ir.CreateBitCast(ir.CreateOr(ir.CreateBitCast(chosen, bits), poisoned), a->getType());
}

} // namespace hone::cpu
