// The functions that do the arithmetic.
#include "engine/backend/cpu/cross.h"
#include "engine/backend/cpu/vector_math.h"
#include "engine/backend/cpu/vector_memory.h"
#include "engine/ir/subexpressions.h"
#include "engine/lower/values.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include <bit>

namespace hone::cpu {
namespace {

using llvm::Value;
using loop::Lanes;

/// So many evaluations of an inline function are emitted side by side.
constexpr int interleavedCalls = 4;

/// What an Assign or a Store computes.
struct Computation {
    Expr value;
    Lanes lanes;
    int target = -1;
};

/// Those of the statements from `next` up to the first loop or branch.
std::vector<Computation> runFrom(loop::Block::const_iterator next,
                                 loop::Block::const_iterator end) {
    std::vector<Computation> run;
    for (; next != end && !loop::bodyOf(*next); ++next) {
        if (const auto* assign = std::get_if<loop::Assign>(&next->node))
            run.push_back({assign->value, assign->lanes, assign->target});
        else if (const auto& store = std::get<loop::Store>(next->node); store.value)
            run.push_back({store.value, store.lanes});
    }
    return run;
}

class TileEmitter {
public:
    TileEmitter(llvm::Function& function, const loop::Function& source, const Target& target)
        : m_emitter(function, source.ranges), m_ir(m_emitter.ir()), m_type(source.type),
          m_memory(m_emitter, function, source.type, target),
          m_hasSqrt(computesInHardware(target, source.type)),
          m_fuses(target.instructionSet != InstructionSet::Sse2 &&
                  target.instructionSet != InstructionSet::Thumb) {
        for (int variable = 0; variable < source.variableCount; ++variable)
            m_emitter.bind(variable + 1, function.getArg(source.pointerCount + variable));
        emit(source.body);
        m_ir.CreateRetVoid();
    }

private:
    void emit(const loop::Block& block) {
        std::vector<Computation> run;
        std::span<const Computation> ahead;
        for (auto next = block.begin(); next != block.end(); ++next) {
            if (ahead.empty()) {
                run = runFrom(next, block.end());
                ahead = run;
                m_memory.beginRun(fullWidthReads(run));
            }
            const auto* store = std::get_if<loop::Store>(&next->node);
            if (const auto* loop = std::get_if<loop::For>(&next->node)) {
                m_emitter.emitFor(loop->variable, loop->range, [&] { emit(loop->body); });
            } else if (const auto* branch = std::get_if<loop::If>(&next->node)) {
                m_emitter.emitIf(value(branch->condition, {}), [&] { emit(branch->body); });
            } else if (store && !store->value) {
                m_memory.prefetch(store->place);
            } else {
                interleave(ahead);
                ahead = ahead.subspan(1);
                if (store)
                    m_memory.store(store->place, value(store->value, store->lanes), store->lanes);
                else
                    emitAssign(std::get<loop::Assign>(next->node));
            }
        }
    }

    static std::vector<Expr> fullWidthReads(const std::vector<Computation>& run) {
        std::vector<Expr> reads;
        for (const Computation& computation : run) {
            if (computation.lanes.active == computation.lanes.width)
                std::ranges::copy(readsOf(computation.value), std::back_inserter(reads));
        }
        return reads;
    }

    /// Evaluates the first inline function of each of the next few statements as one wide vector.
    /// A polynomial is one long chain of dependent instructions, and processors do not look far
    /// enough ahead to overlap several of them by themselves.
    void interleave(std::span<const Computation> ahead) {
        std::vector<Expr> calls;
        std::set<int> assigned;
        for (const auto& [statement, lanes, target] :
             ahead.first(std::min<std::size_t>(ahead.size(), interleavedCalls))) {
            Expr call;
            forEachNode(statement, [&](const Expr& node) {
                call = !call && isTranscendental(node->op) ? node : call;
            });
            bool ready = call && !m_evaluated.contains(&*call) && lanes.width > 1 &&
                         lanes == ahead.front().lanes &&
                         (calls.empty() || call->op == calls.front()->op);
            forEachNode(call, [&](const Expr& node) {
                ready = ready && !(node->op == Op::Accumulator && assigned.contains(node->source));
            });
            if (!ready)
                break;
            calls.push_back(call);
            assigned.insert(target);
        }
        calls.resize(std::bit_floor(calls.size()));
        if (calls.size() < 2)
            return;
        const Lanes lanes = ahead.front().lanes;
        std::vector<Value*> arguments;
        for (const Expr& call : calls)
            arguments.push_back(value(call->operands.front(), lanes));
        Value* results = apply(calls.front()->op, llvm::concatenateVectors(m_ir, arguments));
        for (int at = 0; at < countOf(calls); ++at)
            m_evaluated[&*calls[at]] = m_ir.CreateShuffleVector(
                results, llvm::createSequentialMask(at * lanes.width, lanes.width, 0));
    }

    void emitAssign(const loop::Assign& assign) {
        Value* result = value(assign.value, assign.lanes);
        if (assign.fold != Reduction::None && assign.lanes.width > 1)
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
        if (const auto evaluated = m_evaluated.extract(&*expr))
            return evaluated.mapped();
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
        if (expr->op == Op::Divide && m_fuses && lanes.width > 1 &&
            loop::isUniform(expr->operands[1]) && !loop::isUniform(expr->operands[0]))
            return emitSharedQuotient(m_ir, operands[0], operands[1]);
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
        case Op::Sqrt: return m_hasSqrt ? m_ir.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x[0])
                                        : emitSqrt(m_ir, x[0]);
        case Op::Tanh: return emitTanh(m_ir, x[0]);
        case Op::Erf: return emitErf(m_ir, x[0]);
        case Op::Erfc: return emitErfc(m_ir, x[0]);
        case Op::Expm1: return emitExpm1(m_ir, x[0]);
        case Op::Log1p: return emitLog1p(m_ir, x[0]);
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
    bool m_hasSqrt;
    bool m_fuses; ///< Multiplication and addition, into one rounding.
    std::map<int, llvm::AllocaInst*> m_registers;
    std::map<const Node*, Value*>
        m_evaluated; ///< By `interleave`, until their statements use them.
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
