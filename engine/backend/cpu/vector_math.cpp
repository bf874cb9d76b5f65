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

    /// 2^n is applied in two halves, so that results round into denormals and overflow as they
    /// should.
    Value* exp(Value* x) {
        x = emitExtremum(m_ir, emitExtremum(m_ir, x, real(-m_format.expLimit), true),
                         real(m_format.expLimit), false);
        const auto [exponent, rest] = reduce(x, 2 * m_format.bias);
        Value* half = m_ir.CreateLShr(exponent, 1);
        Value* scaled = m_ir.CreateFMul(
            fma(rest, polynomial(rest, expSlope(m_format.expDegree)), real(1)), powerOfTwo(half));
        return m_ir.CreateFMul(scaled, powerOfTwo(m_ir.CreateSub(exponent, half)));
    }

    /// log(m * 2^e) is e * ln 2 + 2 artanh((m - 1) / (m + 1)), with m within a factor of root 2
    /// of 1.
    Value* log(Value* x) {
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
        Value* s = m_ir.CreateFDiv(below, m_ir.CreateFAdd(m, real(1)));
        Value* small =
            m_ir.CreateFMul(s, polynomial(m_ir.CreateFMul(s, s), artanhSeries(m_format)));
        Value* result = fma(e, real(ln2Coarse), fma(e, real(ln2Fine), small));
        result = m_ir.CreateSelect(m_ir.CreateFCmpOEQ(x, real(infinity)), x, result);
        result = m_ir.CreateSelect(m_ir.CreateFCmpOEQ(x, real(0)), real(-infinity), result);
        return m_ir.CreateSelect(m_ir.CreateFCmpULT(x, real(0)), llvm::ConstantFP::getNaN(m_type),
                                 result);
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

    /// x as n * ln 2 + rest. Adding a large constant rounds n and leaves n + bias in the low bits.
    std::pair<Value*, Value*> reduce(Value* x, int bias) {
        const double rounder = std::ldexp(1.5, m_format.mantissaBits) + bias;
        Value* shifted = fma(x, real(std::numbers::log2e), real(rounder));
        Value* n = m_ir.CreateFSub(shifted, real(rounder));
        return {asInteger(shifted), fma(n, real(-ln2Fine), fma(n, real(-ln2Coarse), x))};
    }

    Value* powerOfTwo(Value* biasedExponent) {
        return m_ir.CreateBitCast(m_ir.CreateShl(biasedExponent, m_format.mantissaBits), m_type);
    }

    /// Accurate near zero too. `x` is far from overflow.
    Value* expMinusOne(Value* x) {
        const auto [exponent, rest] = reduce(x, m_format.bias);
        Value* scale = powerOfTwo(exponent);
        Value* small = m_ir.CreateFMul(rest, polynomial(rest, expSlope(m_format.expDegree + 1)));
        return fma(small, scale, m_ir.CreateFSub(scale, real(1)));
    }

    llvm::IRBuilder<>& m_ir;
    llvm::Type* m_type;
    llvm::Type* m_integers;
    Format m_format;
};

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

Value* emitSqrt(llvm::IRBuilder<>& ir, Value* x) {
    return Math(ir, x).sqrt(x);
}

Value* emitExtremum(llvm::IRBuilder<>& ir, Value* a, Value* b, bool larger) {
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
    llvm::Type* bits =
        a->getType()->getWithNewType(ir.getIntNTy(a->getType()->getScalarSizeInBits()));
    Value* poisoned = ir.CreateSExt(ir.CreateFCmpUNO(a, a), bits);
    return ir.CreateBitCast(ir.CreateOr(ir.CreateBitCast(chosen, bits), poisoned), a->getType());
}

} // namespace hone::cpu
