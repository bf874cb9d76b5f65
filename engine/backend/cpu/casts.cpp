// The instructions for each cast.
#include "engine/backend/cpu/emitter.h"

namespace hone::cpu {
namespace {

using llvm::Value;

class Caster {
public:
    Caster(Emitter& emitter, const Target& target, llvm::Type* shape)
        : m_emitter(emitter), m_ir(emitter.ir()), m_shape(shape),
          m_hasHalves(target.instructionSet == InstructionSet::Neon ||
                      listsFeature(target, "+f16c")) {}

    Value* convert(Value* value, ScalarType from, ScalarType to) {
        if (from == to)
            return value;
        if (isNarrow(from))
            return convert(promote(value, from), promoted(from), to);
        if (isWhole(to))
            return isFloat(from) ? truncate(value, from, to) : saturate(value, from, to);
        if (!isNarrow(to))
            return isFloat(from) ? m_ir.CreateFPCast(value, typeOf(to))
                                 : m_ir.CreateSIToFP(value, typeOf(to));
        // An integer that f32 must round is far beyond f16.
        const bool roundsOnce = from == ScalarType::F32 || (isWhole(from) && to == ScalarType::F16);
        Value* single =
            roundsOnce ? convert(value, from, ScalarType::F32) : roundToOdd(value, from);
        return to == ScalarType::F16 ? toF16(single) : toBf16(single);
    }

private:
    llvm::Type* typeOf(ScalarType type) { return m_shape->getWithNewType(m_emitter.typeOf(type)); }
    Value* word(std::uint32_t bits) {
        return llvm::ConstantInt::get(typeOf(ScalarType::I32), bits);
    }
    Value* real(double value) { return llvm::ConstantFP::get(typeOf(ScalarType::F32), value); }
    Value* asWord(Value* value) { return m_ir.CreateBitCast(value, typeOf(ScalarType::I32)); }
    Value* asReal(Value* value) { return m_ir.CreateBitCast(value, typeOf(ScalarType::F32)); }
    llvm::Type* halves() { return m_shape->getWithNewType(m_ir.getHalfTy()); }

    Value* promote(Value* value, ScalarType from) {
        llvm::Type* words = typeOf(ScalarType::I32);
        if (from == ScalarType::F16 && m_hasHalves)
            return m_ir.CreateFPExt(m_ir.CreateBitCast(value, halves()), typeOf(ScalarType::F32));
        if (traitsOf(from).typeClass == TypeClass::Signed && !isNibble(from))
            return m_ir.CreateSExt(value, words);
        Value* bits = m_ir.CreateZExt(value, words);
        if (from == ScalarType::I4)
            return m_ir.CreateAShr(m_ir.CreateShl(bits, 28), 28);
        if (from == ScalarType::BF16)
            return asReal(m_ir.CreateShl(bits, 16));
        return from == ScalarType::F16 ? fromF16(bits) : bits;
    }

    /// No step meets a subnormal f32, which a processor may take for zero.
    Value* fromF16(Value* bits) {
        Value* rest = m_ir.CreateAnd(bits, 0x7fff);
        Value* rebias = m_ir.CreateSelect(m_ir.CreateICmpSGT(rest, word(0x7bff)), word(0x70000000),
                                          word(0x38000000));
        Value* normal = m_ir.CreateAdd(m_ir.CreateShl(rest, 13), rebias);
        Value* small = m_ir.CreateSIToFP(rest, typeOf(ScalarType::F32));
        small = asWord(m_ir.CreateFMul(small, real(0x1p-24)));
        Value* size = m_ir.CreateSelect(m_ir.CreateICmpSLT(rest, word(0x400)), small, normal);
        return asReal(m_ir.CreateOr(size, m_ir.CreateShl(m_ir.CreateAnd(bits, 0x8000), 16)));
    }

    /// `bits` without their lowest `dropped`, rounded to nearest even.
    Value* shorten(Value* bits, unsigned dropped) {
        Value* odd = m_ir.CreateAnd(m_ir.CreateLShr(bits, dropped), 1);
        Value* raised = m_ir.CreateAdd(bits, word((1U << (dropped - 1)) - 1));
        return m_ir.CreateLShr(m_ir.CreateAdd(raised, odd), dropped);
    }

    Value* toBf16(Value* value) {
        Value* rounded = shorten(asWord(value), 16);
        Value* bits = m_ir.CreateSelect(m_ir.CreateFCmpUNO(value, value), word(0x7fc0), rounded);
        return m_ir.CreateTrunc(bits, typeOf(ScalarType::BF16));
    }

    Value* toF16(Value* value) {
        if (m_hasHalves)
            return m_ir.CreateBitCast(m_ir.CreateFPTrunc(value, halves()), typeOf(ScalarType::F16));
        Value* size = m_ir.CreateAnd(asWord(value), 0x7fffffff);
        // Adding a half leaves the value in units of the least f16, rounded.
        Value* small = asWord(m_ir.CreateFAdd(asReal(size), real(0.5)));
        small = m_ir.CreateSub(small, word(0x3f000000));
        Value* normal = shorten(m_ir.CreateSub(size, word(0x38000000)), 13);
        Value* bits = m_ir.CreateSelect(m_ir.CreateICmpSLT(size, word(0x38800000)), small, normal);
        bits = m_ir.CreateSelect(m_ir.CreateICmpSGT(size, word(0x477fffff)), word(0x7c00), bits);
        bits = m_ir.CreateSelect(m_ir.CreateICmpSGT(size, word(0x7f800000)), word(0x7e00), bits);
        Value* sign = m_ir.CreateAnd(m_ir.CreateLShr(asWord(value), 16), 0x8000);
        return m_ir.CreateTrunc(m_ir.CreateOr(bits, sign), typeOf(ScalarType::F16));
    }

    /// An f32 whose last bit is set if it is inexact, so that rounding it again is harmless.
    Value* roundToOdd(Value* value, ScalarType from) {
        if (from == ScalarType::I64) {
            // The bits that an f64 has no room for are first gathered in one.
            const auto number = [&](Int bits) {
                return llvm::ConstantInt::get(typeOf(from), bits);
            };
            Value* sticky = m_ir.CreateAdd(m_ir.CreateAnd(value, 0x7ff), number(0x7ff));
            Value* coarse = m_ir.CreateAnd(m_ir.CreateOr(sticky, value), ~std::uint64_t{0x7ff});
            Value* lifted = m_ir.CreateAdd(value, number(Int{1} << 53));
            value =
                m_ir.CreateSelect(m_ir.CreateICmpULT(lifted, number(Int{1} << 54)), value, coarse);
        }
        Value* wide = convert(value, from, ScalarType::F64);
        Value* nearest = m_ir.CreateFPTrunc(wide, typeOf(ScalarType::F32));
        Value* size = m_ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, wide);
        Value* back = m_ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs,
                                                m_ir.CreateFPExt(nearest, wide->getType()));
        Value* down = m_ir.CreateSExt(m_ir.CreateFCmpOGT(back, size), typeOf(ScalarType::I32));
        Value* bits = m_ir.CreateAdd(asWord(nearest), down);
        return asReal(m_ir.CreateOr(
            bits, m_ir.CreateZExt(m_ir.CreateFCmpONE(back, size), typeOf(ScalarType::I32))));
    }

    Value* saturate(Value* value, ScalarType from, ScalarType to) {
        if (keepsValues(from, to))
            return m_ir.CreateSExt(value, typeOf(to));
        const TypeLimits& limits = traitsOf(to).limits;
        const auto number = [&](double limit) {
            return llvm::ConstantInt::getSigned(value->getType(), static_cast<Int>(limit));
        };
        value = m_ir.CreateBinaryIntrinsic(llvm::Intrinsic::smax, value, number(limits.lowest));
        value = m_ir.CreateBinaryIntrinsic(llvm::Intrinsic::smin, value, number(limits.largest));
        return m_ir.CreateTrunc(value, typeOf(to));
    }

    /// LLVM's own saturating conversion would take a vector apart on x86.
    Value* truncate(Value* value, ScalarType from, ScalarType to) {
        const TypeLimits& limits = traitsOf(to).limits;
        const auto number = [&](double limit) {
            return llvm::ConstantFP::get(typeOf(from), limit);
        };
        const auto limited = [&](Value* x, llvm::CmpInst::Predicate inside, double limit) {
            return m_ir.CreateSelect(m_ir.CreateFCmp(inside, x, number(limit)), x, number(limit));
        };
        value = m_ir.CreateSelect(m_ir.CreateFCmpORD(value, value), value, number(0));
        value = limited(value, llvm::CmpInst::FCMP_OGT, limits.lowest);
        if (isNarrow(to)) {
            value = limited(value, llvm::CmpInst::FCMP_OLT, limits.largest);
            return m_ir.CreateTrunc(m_ir.CreateFPToSI(value, typeOf(ScalarType::I32)), typeOf(to));
        }
        Value* fits = m_ir.CreateFCmpOLT(value, number(-limits.lowest));
        return m_ir.CreateSelect(fits, m_ir.CreateFPToSI(value, typeOf(to)),
                                 llvm::ConstantInt::get(typeOf(to), encoded(to, limits.largest)));
    }

    Emitter& m_emitter;
    llvm::IRBuilder<>& m_ir;
    llvm::Type* m_shape; ///< A scalar, or a vector of as many lanes as the value has.
    bool m_hasHalves;    ///< Whether instructions convert between f16 and f32.
};

} // namespace

Value* emitCast(Emitter& emitter, const Target& target, Value* value, ScalarType from,
                ScalarType to) {
    return Caster(emitter, target, value->getType()).convert(value, from, to);
}

} // namespace hone::cpu
