// The functions that do the arithmetic.
#include "engine/backend/cpu/vector_math.h"
#include "engine/backend/cpu/vector_memory.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

namespace hone::cpu {
namespace {

using llvm::Value;
using loop::Lanes;

class TileEmitter {
public:
    TileEmitter(llvm::Function& function, const loop::Function& source, const Target& target)
        : m_emitter(function, source.ranges), m_ir(m_emitter.ir()), m_type(source.type),
          m_memory(m_emitter, function, source.type, target) {
        for (int variable = 0; variable < source.variableCount; ++variable)
            m_emitter.bind(variable + 1, function.getArg(source.pointerCount + variable));
        emit(source.body);
        m_ir.CreateRetVoid();
    }

private:
    void emit(const loop::Block& block) {
        bool inRun = false;
        for (auto next = block.begin(); next != block.end(); ++next) {
            if (!inRun)
                m_memory.beginRun(readsOfRun(next, block.end()));
            inRun = loop::bodyOf(*next) == nullptr;
            if (const auto* loop = std::get_if<loop::For>(&next->node))
                m_emitter.emitFor(loop->variable, loop->range, [&] { emit(loop->body); });
            else if (const auto* branch = std::get_if<loop::If>(&next->node))
                m_emitter.emitIf(value(branch->condition, {}), [&] { emit(branch->body); });
            else if (const auto* assign = std::get_if<loop::Assign>(&next->node))
                emitAssign(*assign);
            else if (const auto& store = std::get<loop::Store>(next->node); store.value)
                m_memory.store(store.place, value(store.value, store.lanes), store.lanes);
            else
                m_memory.prefetch(store.place);
        }
    }

    static std::vector<Expr> readsOfRun(loop::Block::const_iterator next,
                                        loop::Block::const_iterator end) {
        std::vector<Expr> reads;
        const auto collect = [&](const auto* statement) {
            if (!statement || statement->lanes.active < statement->lanes.width)
                return;
            forEachNode(statement->value, [&](const Expr& node) {
                if (node->op == Op::Read)
                    reads.push_back(node);
            });
        };
        for (; next != end && !loop::bodyOf(*next); ++next) {
            collect(std::get_if<loop::Assign>(&next->node));
            collect(std::get_if<loop::Store>(&next->node));
        }
        return reads;
    }

    void emitAssign(const loop::Assign& assign) {
        Value* result = value(assign.value, assign.lanes);
        if (assign.fold != Reduction::None)
            result = foldLanes(result, assign.lanes.width, assign.fold);
        llvm::AllocaInst*& home = m_registers[assign.target];
        if (!home)
            home = m_emitter.local(result->getType());
        m_ir.CreateStore(result, home);
    }

    Value* foldLanes(Value* vector, int width, Reduction reduction) {
        for (int half = width / 2; half > 0; half /= 2) {
            Value* low = m_ir.CreateShuffleVector(vector, llvm::createSequentialMask(0, half, 0));
            Value* high =
                m_ir.CreateShuffleVector(vector, llvm::createSequentialMask(half, half, 0));
            vector = reduction == Reduction::Sum
                         ? m_ir.CreateFAdd(low, high)
                         : emitExtremum(m_ir, low, high, reduction == Reduction::Max);
        }
        return m_ir.CreateExtractElement(vector, std::uint64_t{0});
    }

    Value* value(const Expr& expr, Lanes lanes) {
        switch (expr->op) {
        case Op::Literal:
            return llvm::ConstantFP::get(m_emitter.typeOf(m_type, lanes.width), expr->literal);
        case Op::Read:
            return m_memory.load(expr, lanes);
        case Op::Accumulator:
            return m_ir.CreateLoad(m_registers[expr->source]->getAllocatedType(),
                                   m_registers[expr->source]);
        case Op::NonNegative: {
            Value* holds = m_memory.condition(expr, lanes.width);
            const bool fits = lanes.width == 1 || holds->getType()->isVectorTy();
            return fits ? holds : m_ir.CreateVectorSplat(lanes.width, holds);
        }
        case Op::Add:
            for (const int side : {1, 0}) {
                if (expr->operands[side]->op == Op::Multiply)
                    return multiplyAdd(expr->operands[side], expr->operands[1 - side], lanes);
            }
            break;
        default:
            break;
        }
        llvm::SmallVector<Value*, 3> operands;
        for (const Expr& operand : expr->operands)
            operands.push_back(value(operand, lanes));
        return apply(expr->op, operands);
    }

    Value* multiplyAdd(const Expr& product, const Expr& addend, Lanes lanes) {
        Value* a = value(product->operands[0], lanes);
        Value* b = value(product->operands[1], lanes);
        return m_ir.CreateIntrinsic(llvm::Intrinsic::fmuladd, {a->getType()},
                                    {a, b, value(addend, lanes)});
    }

    Value* apply(Op op, llvm::ArrayRef<Value*> x) {
        // clang-format off
        switch (op) {
        case Op::Negate: return m_ir.CreateFNeg(x[0]);
        case Op::Exp: return emitExp(m_ir, x[0]);
        case Op::Log: return emitLog(m_ir, x[0]);
        case Op::Sqrt: return m_ir.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x[0]);
        case Op::Tanh: return emitTanh(m_ir, x[0]);
        case Op::Erf: return emitErf(m_ir, x[0]);
        case Op::Abs: return m_ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x[0]);
        case Op::Add: return m_ir.CreateFAdd(x[0], x[1]);
        case Op::Subtract: return m_ir.CreateFSub(x[0], x[1]);
        case Op::Multiply: return m_ir.CreateFMul(x[0], x[1]);
        case Op::Divide: return m_ir.CreateFDiv(x[0], x[1]);
        case Op::Max: return emitExtremum(m_ir, x[0], x[1], true);
        case Op::Min: return emitExtremum(m_ir, x[0], x[1], false);
        case Op::Select: return m_ir.CreateSelect(x[0], x[1], x[2]);
        case Op::Less: return m_ir.CreateFCmpOLT(x[0], x[1]);
        case Op::LessEqual: return m_ir.CreateFCmpOLE(x[0], x[1]);
        case Op::Equal: return m_ir.CreateFCmpOEQ(x[0], x[1]);
        case Op::NotEqual: return m_ir.CreateFCmpUNE(x[0], x[1]);
        case Op::And: return m_ir.CreateAnd(x[0], x[1]);
        case Op::Or: return m_ir.CreateOr(x[0], x[1]);
        case Op::Not: return m_ir.CreateNot(x[0]);
        default: llvm_unreachable("leaves have no operands");
        }
        // clang-format on
    }

    Emitter m_emitter;
    llvm::IRBuilder<>& m_ir;
    ScalarType m_type;
    VectorMemory m_memory;
    std::map<int, llvm::AllocaInst*> m_registers;
};

} // namespace

llvm::Function* emitTileFunction(llvm::Module& module, const std::string& name,
                                 const loop::Function& function, const Target& target) {
    llvm::LLVMContext& context = module.getContext();
    std::vector<llvm::Type*> parameters(function.pointerCount, llvm::PointerType::get(context, 0));
    parameters.insert(parameters.end(), function.variableCount, llvm::Type::getInt64Ty(context));
    llvm::Function* emitted = declareFunction(module, name, parameters, false);
    for (int pointer = 0; pointer < function.pointerCount; ++pointer)
        emitted->addParamAttr(pointer, llvm::Attribute::NoAlias);
    const TileEmitter emitter(*emitted, function, target);
    return emitted;
}

} // namespace hone::cpu
