// The entry points and the bodies of parallel loops: everything that calls tile functions.
#include "engine/backend/cpu/emitter.h"
#include "engine/support/lists.h"
#include "resources/runtime/hone_kernel.h"

#include <llvm/IR/Module.h>

#include <cstddef>

namespace hone::cpu {
namespace {

using Home = loop::Buffer::Home;

struct Shared {
    const loop::Kernel& kernel;
    std::vector<llvm::Function*> tiles;
    std::vector<llvm::GlobalVariable*> tables; ///< By stage, made when first read.
    DebugPlaces* places;
};

class Driver {
public:
    Driver(Shared& shared, llvm::Function& function, CodePlace origin = {})
        : m_shared(shared), m_emitter(function, shared.kernel.ranges, shared.places, origin),
          m_ir(m_emitter.ir()) {}

    void emitEntry(llvm::Value* call, const loop::Block& body) {
        m_call = call;
        m_thread = m_ir.getInt64(0);
        emit(body);
        m_emitter.setOrigin({});
        m_ir.CreateRetVoid();
    }

private:
    void emit(const loop::Block& block) {
        for (const loop::Statement& statement : block) {
            m_emitter.setOrigin(statement.origin);
            if (const auto* call = std::get_if<loop::Call>(&statement.node))
                emitCall(*call);
            else if (const auto* choice = std::get_if<loop::Case>(&statement.node))
                emitCase(*choice);
            else if (const auto* branch = std::get_if<loop::If>(&statement.node))
                emitFlagged(*branch);
            else if (const auto& loop = std::get<loop::For>(statement.node); loop.parallel)
                emitParallel(loop);
            else
                m_emitter.emitFor(loop, [&] { emit(loop.body); });
        }
    }

    void emitCase(const loop::Case& choice) {
        llvm::Value* value = m_emitter.integer(choice.index);
        llvm::Value* offset = m_ir.CreateSub(value, m_ir.getInt64(choice.range.min));
        m_emitter.emitIf(m_ir.CreateICmpULT(offset, m_ir.getInt64(choice.range.size())), [&] {
            m_emitter.bind(choice.variable, value);
            emit(choice.body);
            m_emitter.bind(choice.variable, nullptr);
        });
    }

    void emitFlagged(const loop::If& branch) {
        // The flag is loaded as an integer, which a processor without floating point can test too.
        const Expr& flag = branch.condition->operands.front();
        llvm::Type* bits = m_ir.getIntNTy(traitsOf(flag->type).bits);
        m_emitter.emitIf(m_ir.CreateIsNotNull(m_ir.CreateLoad(bits, addressOf(flag))),
                         [&] { emit(branch.body); });
    }

    llvm::Value* addressOf(const Expr& read) {
        return m_emitter.advance(bufferOf(read->source), read->type, read->indices.front());
    }

    void emitCall(const loop::Call& call) {
        auto arguments = listOf(call.pointers, [&](const Expr& read) { return addressOf(read); });
        for (const int variable : call.variables)
            arguments.push_back(m_emitter.variable(variable));
        m_ir.CreateCall(m_shared.tiles[call.function], arguments);
    }

    /// The closure holds the hone_call, then the loop variables that are set.
    void emitParallel(const loop::For& loop) {
        std::vector<int> captured;
        for (int variable = 0; variable < countOf(m_shared.kernel.ranges); ++variable) {
            if (m_emitter.variable(variable))
                captured.push_back(variable);
        }
        llvm::Type* word = m_ir.getInt64Ty();
        llvm::Type* pointer = m_ir.getPtrTy();
        llvm::Function* task =
            declareFunction(m_emitter.module(), "task", {pointer, word, word}, false);
        Driver inner(m_shared, *task, m_emitter.origin());
        llvm::Value* closure = m_emitter.local(llvm::ArrayType::get(word, captured.size() + 1));
        m_ir.CreateStore(m_call, closure);
        inner.m_call = inner.m_ir.CreateLoad(pointer, task->getArg(0));
        for (std::size_t slot = 1; slot <= captured.size(); ++slot) {
            const int variable = captured[slot - 1];
            m_ir.CreateStore(m_emitter.variable(variable),
                             m_ir.CreateConstGEP1_64(word, closure, slot));
            inner.m_emitter.bind(
                variable, inner.m_ir.CreateLoad(
                              word, inner.m_ir.CreateConstGEP1_64(word, task->getArg(0), slot)));
        }
        inner.m_emitter.bind(loop.variable, task->getArg(1));
        inner.m_thread = task->getArg(2);
        inner.emit(loop.body);
        inner.m_emitter.setOrigin(m_emitter.origin());
        inner.m_ir.CreateRetVoid();

        auto* type =
            llvm::FunctionType::get(m_ir.getVoidTy(), {pointer, pointer, pointer, word}, false);
        llvm::Value* run = loadPointer(m_call, offsetof(hone_call, parallel));
        m_ir.CreateCall(type, run,
                        {loadPointer(m_call, offsetof(hone_call, pool)), task, closure,
                         m_ir.getInt64(loop.end.constant())});
    }

    llvm::Value* advance(llvm::Value* pointer, Int bytes) {
        return m_ir.CreateConstGEP1_64(m_ir.getInt8Ty(), pointer, bytes);
    }

    /// Loads from the hone_call or its list of tensors. Both hold only pointers, and do not change
    /// during a call. `hostBytes` is the offset on this machine, whose pointers may differ in size
    /// from the target's.
    llvm::Value* loadPointer(llvm::Value* from, Int hostBytes) {
        const Int bytes =
            hostBytes / Int{sizeof(void*)} * m_emitter.module().getDataLayout().getPointerSize();
        llvm::LoadInst* load = m_ir.CreateLoad(m_ir.getPtrTy(), advance(from, bytes));
        load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                          llvm::MDNode::get(m_ir.getContext(), {}));
        return load;
    }

    llvm::Value* bufferOf(int stage) {
        const loop::Kernel& kernel = m_shared.kernel;
        const loop::Buffer& buffer = kernel.buffers[stage];
        if (buffer.home == Home::Table)
            return tableOf(stage);
        if (buffer.home == Home::Caller)
            return loadPointer(loadPointer(m_call, offsetof(hone_call, tensors)),
                               buffer.position * Int{sizeof(void*)});
        if (buffer.home == Home::Persistent)
            return advance(loadPointer(m_call, offsetof(hone_call, persistent)), buffer.position);
        llvm::Value* start =
            advance(loadPointer(m_call, offsetof(hone_call, scratch)), buffer.position);
        if (buffer.home == Home::Scratch)
            return start;
        llvm::Value* first = advance(start, kernel.sharedScratchBytes);
        return m_ir.CreateGEP(m_ir.getInt8Ty(), first,
                              m_ir.CreateMul(m_thread, m_ir.getInt64(kernel.threadScratchBytes)));
    }

    llvm::Value* tableOf(int stage) {
        llvm::GlobalVariable*& table = m_shared.tables[stage];
        if (!table) {
            llvm::Type* element = m_emitter.typeOf(m_shared.kernel.program[stage].type);
            std::vector<llvm::Constant*> entries;
            for (const double value : m_shared.kernel.program[stage].values)
                entries.push_back(m_emitter.constant(value, m_shared.kernel.program[stage].type));
            auto* type = llvm::ArrayType::get(element, entries.size());
            table = new llvm::GlobalVariable(m_emitter.module(), type, true,
                                             llvm::GlobalValue::PrivateLinkage,
                                             llvm::ConstantArray::get(type, entries), "table");
        }
        return table;
    }

    Shared& m_shared;
    Emitter m_emitter;
    llvm::IRBuilder<>& m_ir;
    llvm::Value* m_call = nullptr;
    llvm::Value* m_thread = nullptr;
};

} // namespace

void emitKernel(llvm::Module& module, const loop::Kernel& kernel, const Target& target,
                const std::string& symbol, DebugPlaces* places) {
    Shared shared{kernel, {}, std::vector<llvm::GlobalVariable*>(kernel.program.size()), places};
    for (const loop::Function& function : kernel.functions)
        shared.tiles.push_back(emitTileFunction(module,
                                                "tile" + std::to_string(shared.tiles.size()),
                                                function, kernel.routines, target, places));
    llvm::Type* pointer = llvm::PointerType::get(module.getContext(), 0);
    for (const auto& [suffix, body] :
         {std::pair{"_compute", &kernel.compute}, std::pair{"_prepare", &kernel.prepare}}) {
        llvm::Function* entry = declareFunction(module, symbol + suffix, {pointer}, true);
        Driver(shared, *entry).emitEntry(entry->getArg(0), *body);
    }
}

} // namespace hone::cpu
