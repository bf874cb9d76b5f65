#include "engine/backend/cpu/emitter.h"

#include "engine/backend/cpu/debug_places.h"

#include <llvm/IR/Module.h>

namespace hone::cpu {

Emitter::Emitter(llvm::Function& function, Ranges ranges, DebugPlaces* places, CodePlace origin)
    : m_function(function), m_ranges(ranges),
      m_ir(llvm::BasicBlock::Create(function.getContext(), "entry", &function)),
      m_variables(ranges.size()), m_places(places) {
    setOrigin(origin);
}

void Emitter::setOrigin(CodePlace origin) {
    m_origin = origin;
    if (m_places)
        m_ir.SetCurrentDebugLocation(m_places->locationOf(m_function, origin));
}

llvm::Type* Emitter::typeOf(ScalarType type, int width) {
    llvm::Type* scalar = type == ScalarType::F32 ? m_ir.getFloatTy()
                         : type == ScalarType::F64
                             ? m_ir.getDoubleTy()
                             : m_ir.getIntNTy(isNibble(type) ? 8 : traitsOf(type).bits);
    return width == 1 ? scalar : llvm::FixedVectorType::get(scalar, width);
}

llvm::Constant* Emitter::constant(double value, ScalarType type, int width) {
    llvm::Type* held = typeOf(type, width);
    return held->isFPOrFPVectorTy() ? llvm::ConstantFP::get(held, value)
                                    : llvm::ConstantInt::get(held, encoded(type, value));
}

llvm::Value* Emitter::advance(llvm::Value* pointer, ScalarType type, const Index& offset) {
    return m_ir.CreateGEP(typeOf(type), pointer,
                          integer(isNibble(type) ? floorDiv(offset, 2) : offset));
}

llvm::Value* Emitter::integer(const Index& index) {
    llvm::Value* sum = nullptr;
    for (const auto& [atom, coefficient] : index.terms()) {
        llvm::Value* term = integer(atom);
        if (coefficient != 1)
            term = m_ir.CreateNSWMul(term, m_ir.getInt64(coefficient));
        sum = sum ? m_ir.CreateNSWAdd(sum, term) : term;
    }
    llvm::Value* constant = m_ir.getInt64(index.constant());
    return !sum ? constant : index.constant() == 0 ? sum : m_ir.CreateNSWAdd(sum, constant);
}

llvm::Value* Emitter::integer(const Atom& atom) {
    using Kind = Atom::Kind;
    if (atom.kind == Kind::Variable)
        return m_variables[atom.number];
    if (atom.kind == Kind::Position)
        return m_positions[atom.number];
    if (atom.kind == Kind::Min || atom.kind == Kind::Max) {
        llvm::Value* first = integer(atom.operand());
        return m_ir.CreateBinaryIntrinsic(atom.kind == Kind::Min ? llvm::Intrinsic::smin
                                                                 : llvm::Intrinsic::smax,
                                          first, integer(atom.operand(1)));
    }
    // Whole divisors are added until the dividend is not negative, so that unsigned division
    // floors.
    const Interval range = bounds(atom.operand(), m_ranges);
    const Int lift = std::max<Int>(0, -floorDiv(range.min, atom.number));
    llvm::Value* dividend = integer(atom.operand() + Index(lift) * atom.number);
    llvm::Type* type = narrowestFor({0, std::max(range.max + lift * atom.number, atom.number)});
    llvm::Value* result = m_ir.CreateZExt(
        m_ir.CreateBinOp(atom.kind == Kind::Mod ? llvm::Instruction::URem : llvm::Instruction::UDiv,
                         m_ir.CreateTrunc(dividend, type),
                         llvm::ConstantInt::get(type, atom.number)),
        m_ir.getInt64Ty());
    return atom.kind == Kind::Mod ? result : m_ir.CreateSub(result, m_ir.getInt64(lift));
}

llvm::Type* Emitter::narrowestFor(Interval range) {
    const unsigned bits = module().getDataLayout().getPointerSizeInBits();
    const bool fits = llvm::isIntN(bits, range.min) && llvm::isIntN(bits, range.max);
    return m_ir.getIntNTy(fits ? bits : 64);
}

llvm::AllocaInst* Emitter::local(llvm::Type* type) {
    llvm::BasicBlock& entry = m_function.getEntryBlock();
    return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

void Emitter::emitFor(const loop::For& loop, const std::function<void()>& emitBody) {
    llvm::BasicBlock* before = m_ir.GetInsertBlock();
    llvm::BasicBlock* body = llvm::BasicBlock::Create(m_ir.getContext(), "loop", &m_function);
    // What LLVM hoists out of the loop takes the place of this branch.
    const CodePlace own = m_origin;
    setOrigin({own.stage, std::max(own.loop - 1, -1)});
    m_ir.CreateBr(body);
    setOrigin(own);
    m_ir.SetInsertPoint(body);
    llvm::Type* type = narrowestFor({loop.first, loop.end.constant()});
    const auto number = [&](Int value) { return llvm::ConstantInt::getSigned(type, value); };
    llvm::PHINode* counter = m_ir.CreatePHI(type, 2);
    counter->addIncoming(number(loop.first), before);
    bind(loop.variable, m_ir.CreateSExt(counter, m_ir.getInt64Ty()));
    emitBody();
    setOrigin(own);
    bind(loop.variable, nullptr);
    llvm::Value* next = m_ir.CreateNSWAdd(counter, number(1));
    counter->addIncoming(next, m_ir.GetInsertBlock());
    llvm::BasicBlock* after = llvm::BasicBlock::Create(m_ir.getContext(), "after", &m_function);
    m_ir.CreateCondBr(m_ir.CreateICmpNE(next, number(loop.end.constant())), body, after);
    m_ir.SetInsertPoint(after);
}

void Emitter::emitIf(llvm::Value* condition, const std::function<void()>& emitBody) {
    llvm::BasicBlock* body = llvm::BasicBlock::Create(m_ir.getContext(), "then", &m_function);
    llvm::BasicBlock* after = llvm::BasicBlock::Create(m_ir.getContext(), "after");
    m_ir.CreateCondBr(condition, body, after);
    m_ir.SetInsertPoint(body);
    const CodePlace own = m_origin;
    emitBody();
    setOrigin(own);
    m_ir.CreateBr(after);
    after->insertInto(&m_function);
    m_ir.SetInsertPoint(after);
}

llvm::Function* declareFunction(llvm::Module& module, const std::string& name,
                                llvm::ArrayRef<llvm::Type*> parameters, bool exported) {
    auto* type =
        llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), parameters, false);
    llvm::Function* function = llvm::Function::Create(
        type, exported ? llvm::Function::ExternalLinkage : llvm::Function::InternalLinkage, name,
        module);
    function->setDSOLocal(true);
    function->setDoesNotThrow();
    function->setAlignment(llvm::Align(64));
    // Without these, LLVM splits 512-bit vectors on processors that it thinks prefer 256.
    function->addFnAttr("prefer-vector-width", "512");
    function->addFnAttr("min-legal-vector-width", "512");
    return function;
}

} // namespace hone::cpu
