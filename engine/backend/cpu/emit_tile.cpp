// The functions that do the arithmetic.
#include "engine/backend/cpu/cross.h"
#include "engine/backend/cpu/gathers.h"
#include "engine/backend/cpu/vector_memory.h"
#include "engine/ir/subexpressions.h"
#include "engine/lower/routines.h"
#include "engine/lower/values.h"
#include "engine/support/lists.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include <bit>
#include <cmath>
#include <utility>

namespace hone::cpu {
namespace {

using llvm::Value;
using loop::Lanes;

/// The most calls of a transcendental function that are computed together.
constexpr int interleavedCalls = 4;

/// What an Assign or a Store computes.
struct Computation {
    Expr value;
    Lanes lanes;
    int target = -1;
};

/// The computations of the statements from `next` up to the first loop or branch.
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
    TileEmitter(llvm::Function& function, const loop::Function& source,
                const loop::Routines& routines, const Target& target, DebugPlaces* places)
        : m_emitter(function, source.ranges, places, source.origin), m_ir(m_emitter.ir()),
          m_target(target), m_tensors(source.tensors), m_routines(routines),
          m_memory(m_emitter, function, source.type, target) {
        for (int variable = 0; variable < source.variableCount; ++variable)
            m_emitter.bind(variable + 1, function.getArg(source.pointerCount + variable));
        emit(source.body);
        m_emitter.setOrigin(source.origin);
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
            m_emitter.setOrigin(next->origin);
            const auto* store = std::get_if<loop::Store>(&next->node);
            if (const auto* loop = std::get_if<loop::For>(&next->node)) {
                m_emitter.emitFor(*loop, [&] { emit(loop->body); });
            } else if (const auto* branch = std::get_if<loop::If>(&next->node)) {
                m_emitter.emitIf(value(branch->condition, {}), [&] { emit(branch->body); });
            } else if (store && !store->value) {
                m_emitter.setTensor(m_tensors[store->place->source]);
                m_memory.prefetch(store->place);
            } else {
                interleave(ahead);
                ahead = ahead.subspan(1);
                if (store)
                    emitStore(*store);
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
        std::erase_if(reads, [](const Expr& read) { return isGather(*read); });
        return reads;
    }

    /// Computes the first transcendental function of each of the next few statements in one vector.
    /// A polynomial is one long chain of dependent instructions, and processors do not look far
    /// enough ahead to overlap several of them by themselves.
    void interleave(std::span<const Computation> ahead) {
        std::vector<Expr> calls;
        std::set<int> assigned;
        for (const auto& [statement, lanes, target] :
             ahead.first(std::min<std::size_t>(ahead.size(), interleavedCalls))) {
            Expr call;
            forEachNode(statement, [&](const Expr& node) {
                if (!call && node->op == Op::Call && isTranscendental(Op(node->source)))
                    call = node;
            });
            bool ready = call && !m_evaluated.contains(&*call) && lanes.width > 1 &&
                         lanes == ahead.front().lanes &&
                         (calls.empty() || routineOf(call) == routineOf(calls.front()));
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
        for (int at = 0; at < countOf(calls.front()->operands); ++at) {
            const auto parts =
                listOf(calls, [&](const Expr& call) { return value(call->operands[at], lanes); });
            arguments.push_back(llvm::concatenateVectors(m_ir, parts));
        }
        Value* results = inlined(calls.front(), arguments, lanes.width * countOf(calls));
        for (int at = 0; at < countOf(calls); ++at)
            m_evaluated[&*calls[at]] = m_ir.CreateShuffleVector(
                results, llvm::createSequentialMask(at * lanes.width, lanes.width, 0));
    }

    void emitStore(const loop::Store& store) {
        Value* stored = value(store.value, store.lanes);
        m_emitter.setTensor(m_tensors[store.place->source]);
        m_memory.store(store.place, stored, store.lanes);
    }

    Value* load(const Expr& read, Lanes lanes) {
        const Lanes ofPositions =
            std::ranges::all_of(read->operands, loop::isUniform) ? Lanes{} : lanes;
        const auto positions =
            listOf(read->operands, [&](const Expr& one) { return value(one, ofPositions); });
        m_emitter.setTensor(m_tensors[read->source]);
        Value* loaded = positions.empty() ? m_memory.load(read, lanes)
                                          : emitGather(m_emitter, m_memory, read, positions, lanes);
        m_emitter.setTensor(-1);
        return loaded;
    }

    void emitAssign(const loop::Assign& assign) {
        Value* result = value(assign.value, assign.lanes);
        if (assign.fold != Reduction::None && assign.lanes.width > 1)
            result = foldLanes(result, assign.lanes.width, combinerOf(assign.fold));
        llvm::AllocaInst*& home = m_registers[assign.target];
        if (!home)
            home = m_emitter.local(result->getType());
        m_ir.CreateStore(result, home);
    }

    Value* foldLanes(Value* vector, int width, Op combiner) {
        for (int half = width / 2; half > 0; half /= 2) {
            Value* low = m_ir.CreateShuffleVector(vector, llvm::createSequentialMask(0, half, 0));
            Value* high =
                m_ir.CreateShuffleVector(vector, llvm::createSequentialMask(half, half, 0));
            vector = emitOperation(m_ir, {.op = combiner}, low->getType(), {low, high});
        }
        return m_ir.CreateExtractElement(vector, std::uint64_t{0});
    }

    Value* value(const Expr& expr, Lanes lanes) {
        // A gather's uniform position is a scalar, even if `interleave` has computed a part of it.
        if (const auto evaluated = m_evaluated.extract(&*expr))
            return lanes.width > 1
                       ? evaluated.mapped()
                       : m_ir.CreateExtractElement(evaluated.mapped(), std::uint64_t{0});
        llvm::Type* type = m_emitter.typeOf(expr->type, lanes.width);
        switch (expr->op) {
        case Op::Literal:
            return m_emitter.constant(expr->literal, expr->type, lanes.width);
        case Op::Cast:
            return converted(expr, lanes);
        case Op::Read:
            return load(expr, lanes);
        case Op::IndexValue:
            return emitIndexValue(m_emitter, expr->indices.front(), lanes.width);
        case Op::Accumulator:
            if (!m_inRoutine.empty())
                return m_inRoutine[expr->source];
            return m_ir.CreateLoad(m_registers[expr->source]->getAllocatedType(),
                                   m_registers[expr->source]);
        case Op::NonNegative: {
            Value* holds = m_memory.condition(expr, lanes.width);
            const bool fits = lanes.width == 1 || holds->getType()->isVectorTy();
            return fits ? holds : m_ir.CreateVectorSplat(lanes.width, holds);
        }
        case Op::Add:
            for (const int side : {1, 0}) {
                if (expr->operands[side]->op == Op::Multiply && isFloat(expr->type))
                    return multiplyAdd(expr->operands[side], expr->operands[1 - side], lanes);
            }
            break;
        default:
            break;
        }
        auto operands = listOf(expr->operands, [&](const Expr& one) { return value(one, lanes); });
        return expr->op == Op::Call ? inlined(expr, std::move(operands), lanes.width)
                                    : emitOperation(m_ir, *expr, type, operands);
    }

    /// An element that all lanes share is converted once.
    Value* converted(const Expr& cast, Lanes lanes) {
        const Expr& operand = cast->operands.front();
        if (lanes.width > 1 && operand->op == Op::Read && isNarrow(operand->type) &&
            loop::isUniform(operand))
            return m_ir.CreateVectorSplat(lanes.width, converted(cast, {}));
        return emitCast(m_emitter, m_target, value(operand, lanes), operand->type, cast->type);
    }

    Value* multiplyAdd(const Expr& product, const Expr& addend, Lanes lanes) {
        Value* a = value(product->operands[0], lanes);
        Value* b = value(product->operands[1], lanes);
        return m_ir.CreateIntrinsic(llvm::Intrinsic::fmuladd, {a->getType()},
                                    {a, b, value(addend, lanes)});
    }

    [[nodiscard]] const loop::Block* routineOf(const Expr& call) const {
        return &m_routines.at({Op(call->source), call->type});
    }

    Value* inlined(const Expr& call, std::vector<Value*> arguments, int width) {
        return computed(*routineOf(call), std::move(arguments), width);
    }

    Value* computed(const loop::Block& routine, std::vector<Value*> arguments, int width) {
        m_inRoutine = std::move(arguments);
        for (const loop::Statement& step : routine) {
            const auto* rare = std::get_if<loop::If>(&step.node);
            m_inRoutine.push_back(rare ? orRarely(*rare, width)
                                       : value(loop::valueOf(step), {width, width}));
        }
        return std::exchange(m_inRoutine, {}).back();
    }

    /// The routine's result so far, or that of `rare`, which runs only if some lane needs it.
    Value* orRarely(const loop::If& rare, int width) {
        Value* usual = m_inRoutine.back();
        Value* needed = value(rare.condition, {width, width});
        Value* argument = m_inRoutine.front();
        llvm::Function* function = rareFunction(rare.body, usual->getType(), width);
        llvm::AllocaInst* slot = m_emitter.local(usual->getType());
        llvm::BasicBlock* before = m_ir.GetInsertBlock();
        llvm::BasicBlock* taken = nullptr;
        Value* mended = nullptr;
        m_emitter.emitIf(width == 1 ? needed : m_ir.CreateOrReduce(needed), [&] {
            m_ir.CreateStore(argument, slot);
            m_ir.CreateCall(function, {slot});
            mended = m_ir.CreateSelect(needed, m_ir.CreateLoad(usual->getType(), slot), usual);
            taken = m_ir.GetInsertBlock();
        });
        llvm::PHINode* result = m_ir.CreatePHI(usual->getType(), 2);
        result->addIncoming(usual, before);
        result->addIncoming(mended, taken);
        return result;
    }

    /// A function that replaces the value at its pointer with what `routine` makes of it.
    llvm::Function* rareFunction(const loop::Block& routine, llvm::Type* type, int width) {
        const auto own = std::ranges::find_if(m_routines, [&](const auto& entry) {
                             return loop::bodyOf(entry.second.back()) == &routine;
                         })->first;
        const std::string name = "rare_" + loop::routineName(own.first) + "_" + nameOf(own.second) +
                                 "x" + std::to_string(width);
        if (llvm::Function* known = m_emitter.module().getFunction(name))
            return known;
        llvm::Function* function =
            declareFunction(m_emitter.module(), name, {m_ir.getPtrTy()}, false);
        function->addFnAttr(llvm::Attribute::NoInline);
        function->addFnAttr(llvm::Attribute::Cold);
        const llvm::IRBuilderBase::InsertPointGuard guard(m_ir);
        m_ir.SetInsertPoint(llvm::BasicBlock::Create(m_ir.getContext(), "entry", function));
        m_ir.SetCurrentDebugLocation({});
        const std::vector<Value*> outer = m_inRoutine;
        Value* result = computed(routine, {m_ir.CreateLoad(type, function->getArg(0))}, width);
        m_ir.CreateStore(result, function->getArg(0));
        m_ir.CreateRetVoid();
        m_inRoutine = outer;
        return function;
    }

    Emitter m_emitter;
    llvm::IRBuilder<>& m_ir;
    const Target& m_target;
    const std::vector<int>& m_tensors; ///< By pointer.
    const loop::Routines& m_routines;
    VectorMemory m_memory;
    std::vector<Value*> m_inRoutine; ///< The registers of the routine that is being inlined.
    std::map<int, llvm::AllocaInst*> m_registers;
    /// The results of `interleave`, until their statements use them.
    std::map<const Node*, Value*> m_evaluated;
};

/// Whether multiplying by a reciprocal beats this division of vectors. LLVM does it by itself for a
/// power of two.
bool sharesDivisor(const Expr& division) {
    const Expr& divisor = division->operands[1];
    int exponent = 0;
    if (divisor->op == Op::Literal && std::abs(std::frexp(divisor->literal, &exponent)) == 0.5)
        return false;
    return loop::isUniform(divisor) && !loop::isUniform(division->operands[0]);
}

} // namespace

void expandMath(loop::Kernel& kernel, const Target& target, bool exactQuotients) {
    const bool fuses = target.instructionSet != InstructionSet::Sse2 &&
                       target.instructionSet != InstructionSet::Thumb;
    const auto has = [&](const Expr& node, Lanes lanes) {
        if (node->op == Op::Divide)
            return exactQuotients || !(fuses && lanes.width > 1 && sharesDivisor(node));
        // Without the instruction, LLVM would call the C library for these.
        if (roundsToWhole(node->op))
            return fuses;
        return node->op == Op::Sqrt ? computesInHardware(target, node->type)
                                    : !isTranscendental(node->op);
    };
    for (loop::Function& function : kernel.functions)
        loop::expandMath(function.body, {.has = has, .fuses = fuses}, kernel.routines);
}

llvm::Function* emitTileFunction(llvm::Module& module, const std::string& name,
                                 const loop::Function& function, const loop::Routines& routines,
                                 const Target& target, DebugPlaces* places) {
    llvm::LLVMContext& context = module.getContext();
    std::vector<llvm::Type*> parameters(function.pointerCount, llvm::PointerType::get(context, 0));
    parameters.insert(parameters.end(), function.variableCount, llvm::Type::getInt64Ty(context));
    llvm::Function* emitted = declareFunction(module, name, parameters, false);
    for (int pointer = 0; pointer < function.pointerCount; ++pointer)
        emitted->addParamAttr(pointer, llvm::Attribute::NoAlias);
    const TileEmitter emitter(*emitted, function, routines, target, places);
    return emitted;
}

} // namespace hone::cpu
