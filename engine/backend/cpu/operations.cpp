// The instructions for each operation of the loop IR.
#include "engine/backend/cpu/emitter.h"

#include <llvm/IR/PatternMatch.h>

namespace hone::cpu {
namespace {

using llvm::Value;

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

/// The larger or smaller operand, or NaN if either is.
Value* emitExtremum(llvm::IRBuilder<>& ir, Value* a, Value* b, bool larger) {
    llvm::Type* bits =
        a->getType()->getWithNewType(ir.getIntNTy(a->getType()->getScalarSizeInBits()));
    // Magnitudes are in the order of their bits, and NaN comes last.
    if (larger && isMagnitude(a) && isMagnitude(b)) {
        Value* second = ir.CreateBitCast(b, bits);
        Value* largest =
            ir.CreateBinaryIntrinsic(llvm::Intrinsic::smax, ir.CreateBitCast(a, bits), second);
        return ir.CreateBitCast(largest, a->getType());
    }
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

// clang-format off
Value* emitIntrinsic(llvm::IRBuilder<>& ir, loop::Intrinsic intrinsic, llvm::Type* type,
                     llvm::ArrayRef<Value*> x) {
    using enum loop::Intrinsic;
    switch (intrinsic) {
    case Fma: return ir.CreateIntrinsic(llvm::Intrinsic::fmuladd, {type}, x);
    case CopySign: return ir.CreateCopySign(x[0], x[1]);
    case ShiftLeft: return ir.CreateShl(x[0], x[1]);
    case ShiftRight: return ir.CreateAShr(x[0], x[1]);
    case ShiftRightUnsigned: return ir.CreateLShr(x[0], x[1]);
    // An integer is as wide as any float, so the word is the whole number.
    case HighWord:
    case WithHighWord: return ir.CreateBitCast(x.back(), type);
    case LowWord: return ir.CreateTrunc(x[0], type);
    case Round: break;
    }
    llvm_unreachable("routines round by adding a large constant");
}

/// Integers wrap, so none of these promises that it does not overflow. Null if `op` is the same
/// for floats.
Value* emitWholeOperation(llvm::IRBuilder<>& ir, Op op, llvm::ArrayRef<Value*> x) {
    switch (op) {
    case Op::Negate: return ir.CreateNeg(x[0]);
    case Op::Abs: return ir.CreateBinaryIntrinsic(llvm::Intrinsic::abs, x[0], ir.getFalse());
    case Op::Add: return ir.CreateAdd(x[0], x[1]);
    case Op::Subtract: return ir.CreateSub(x[0], x[1]);
    case Op::Multiply: return ir.CreateMul(x[0], x[1]);
    case Op::Max: return ir.CreateBinaryIntrinsic(llvm::Intrinsic::smax, x[0], x[1]);
    case Op::Min: return ir.CreateBinaryIntrinsic(llvm::Intrinsic::smin, x[0], x[1]);
    case Op::Less: return ir.CreateICmpSLT(x[0], x[1]);
    case Op::LessEqual: return ir.CreateICmpSLE(x[0], x[1]);
    case Op::Equal: return ir.CreateICmpEQ(x[0], x[1]);
    case Op::NotEqual: return ir.CreateICmpNE(x[0], x[1]);
    default: return nullptr;
    }
}

} // namespace

Value* emitOperation(llvm::IRBuilder<>& ir, const Node& node, llvm::Type* type,
                     llvm::ArrayRef<Value*> x) {
    if (Value* whole = x[0]->getType()->isIntOrIntVectorTy() ? emitWholeOperation(ir, node.op, x)
                                                             : nullptr)
        return whole;
    switch (node.op) {
    case Op::Negate: return ir.CreateFNeg(x[0]);
    case Op::Sqrt: return ir.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x[0]);
    case Op::Abs: return ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x[0]);
    case Op::Floor: return ir.CreateUnaryIntrinsic(llvm::Intrinsic::floor, x[0]);
    case Op::Ceil: return ir.CreateUnaryIntrinsic(llvm::Intrinsic::ceil, x[0]);
    case Op::Round: return ir.CreateUnaryIntrinsic(llvm::Intrinsic::roundeven, x[0]);
    case Op::Add: return ir.CreateFAdd(x[0], x[1]);
    case Op::Subtract: return ir.CreateFSub(x[0], x[1]);
    case Op::Multiply: return ir.CreateFMul(x[0], x[1]);
    case Op::Divide: return ir.CreateFDiv(x[0], x[1]);
    case Op::Max: return emitExtremum(ir, x[0], x[1], true);
    case Op::Min: return emitExtremum(ir, x[0], x[1], false);
    case Op::Intrinsic: return emitIntrinsic(ir, loop::Intrinsic(node.source), type, x);
    case Op::Select: return ir.CreateSelect(x[0], x[1], x[2]);
    case Op::Less: return ir.CreateFCmpOLT(x[0], x[1]);
    case Op::LessEqual: return ir.CreateFCmpOLE(x[0], x[1]);
    case Op::Equal: return ir.CreateFCmpOEQ(x[0], x[1]);
    case Op::NotEqual: return ir.CreateFCmpUNE(x[0], x[1]);
    case Op::And: return ir.CreateAnd(x[0], x[1]);
    case Op::Or: return ir.CreateOr(x[0], x[1]);
    case Op::Not: return ir.CreateNot(x[0]);
    default: llvm_unreachable("this is a leaf, or expandMath has replaced it");
    }
}
// clang-format on

} // namespace hone::cpu
