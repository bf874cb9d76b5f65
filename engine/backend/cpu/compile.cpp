#include "engine/backend/cpu/compile.h"

#include "engine/backend/cpu/debug_places.h"
#include "engine/backend/cpu/emitter.h"
#include "engine/backend/cpu/llvm_support.h"
#include "engine/ir/dataflow.h"
#include "engine/ir/magnitudes.h"
#include "engine/lower/cpu/kernel.h"
#include "engine/schedule/step.h"
#include "engine/support/error.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include <set>

namespace hone {
namespace {

/// The IR arrives vectorised and unrolled, so it needs only cleaning and hoisting.
constexpr const char* passes =
    "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg)";

std::string takeMessage(char* message) {
    std::string text = message;
    LLVMDisposeMessage(message);
    return text;
}

/// As it is written, the `eabihf` of `thumbv7em-none-eabihf` would be read as an operating system.
std::string tripleOf(const Target& target) {
    return takeMessage(LLVMNormalizeTargetTriple(target.triple.c_str()));
}

/// In a kernel of very many stages, tuning the machine code of the loops around the tiles would
/// take most of the compiler's time, and more than in proportion. Those loops only add up
/// addresses.
void spareOuterLoops(llvm::Module& module) {
    const auto callsCode = [](const llvm::Instruction& instruction) {
        return llvm::isa<llvm::CallInst>(instruction) &&
               !llvm::isa<llvm::IntrinsicInst>(instruction);
    };
    for (llvm::Function& function : module) {
        if (llvm::any_of(llvm::instructions(function), callsCode)) {
            function.addFnAttr(llvm::Attribute::NoInline);
            function.addFnAttr(llvm::Attribute::OptimizeNone);
        }
    }
}

LLVMTargetMachineRef createMachine(const Target& target) {
    cpu::initializeLlvm();
    LLVMTargetRef backEnd = nullptr;
    char* message = nullptr;
    if (LLVMGetTargetFromTriple(target.triple.c_str(), &backEnd, &message))
        throw Error("cannot compile for " + target.triple + ": " + takeMessage(message));
    return LLVMCreateTargetMachine(backEnd, tripleOf(target).c_str(), target.cpu.c_str(),
                                   target.features.c_str(), LLVMCodeGenLevelDefault,
                                   target.instructionSet == InstructionSet::Thumb ? LLVMRelocStatic
                                                                                  : LLVMRelocPIC,
                                   LLVMCodeModelSmall);
}

/// The optimised LLVM module of a kernel.
class KernelModule {
public:
    KernelModule(const Program& scheduled, loop::Kernel kernel, const Target& target,
                 std::string_view symbol, bool annotated = false)
        : m_machine(createMachine(target), LLVMDisposeTargetMachine) {
        m_module.setTargetTriple(tripleOf(target));
        LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(m_machine.get());
        LLVMSetModuleDataLayout(llvm::wrap(&m_module), layout);
        LLVMDisposeTargetData(layout);
        if (annotated)
            m_places = std::make_unique<cpu::DebugPlaces>(m_module);
        cpu::expandMath(kernel, target, needsExactQuotients(scheduled));
        cpu::emitKernel(m_module, kernel, target, std::string(symbol), m_places.get());
        if (annotated)
            m_places->optimise([&] { runPasses(); });
        else
            runPasses();
        constexpr std::size_t manyStages = 100;
        if (Dataflow(kernel.program).order().size() > manyStages)
            spareOuterLoops(m_module);
    }

    /// Expects an annotated module.
    [[nodiscard]] cpu::DebugPlaces& places() { return *m_places; }

    [[nodiscard]] std::string ir() {
        return takeMessage(LLVMPrintModuleToString(llvm::wrap(&m_module)));
    }

    [[nodiscard]] std::string generate(LLVMCodeGenFileType type) {
        char* message = nullptr;
        LLVMMemoryBufferRef buffer = nullptr;
        if (LLVMTargetMachineEmitToMemoryBuffer(m_machine.get(), llvm::wrap(&m_module), type,
                                                &message, &buffer))
            throw Error("cannot generate code: " + takeMessage(message));
        std::string bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
        LLVMDisposeMemoryBuffer(buffer);
        return bytes;
    }

private:
    void runPasses() {
        assert(!llvm::verifyModule(m_module, &llvm::errs()));
        LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
        LLVMErrorRef error = LLVMRunPasses(llvm::wrap(&m_module), passes, m_machine.get(), options);
        LLVMDisposePassBuilderOptions(options);
        cpu::check(error, "cannot optimise the kernel");
    }

    std::shared_ptr<LLVMOpaqueTargetMachine> m_machine;
    llvm::LLVMContext m_context;
    llvm::Module m_module{"kernel", m_context};
    std::unique_ptr<cpu::DebugPlaces> m_places;
};

loop::Kernel checkAndLower(const Program& scheduled, const Target& target,
                           loop::Sharing sharing = loop::Sharing::All) {
    checkSchedule(scheduled);
    return lower(scheduled, target, sharing);
}

/// The `position` of each buffer in `home` that `compute` touches.
std::set<Int> positionsUsedByCompute(const loop::Kernel& kernel, loop::Buffer::Home home) {
    std::set<Int> positions;
    loop::forEachExpr(kernel.compute, [&](const Expr& expr) {
        for (const Expr& read : readsOf(expr)) {
            if (const loop::Buffer& buffer = kernel.buffers[read->source]; buffer.home == home)
                positions.insert(buffer.position);
        }
    });
    return positions;
}

std::vector<bool> tensorsUsedByCompute(const loop::Kernel& kernel, const Program& program) {
    std::vector<bool> used(externalTensors(program).size());
    for (const Int position : positionsUsedByCompute(kernel, loop::Buffer::Home::Caller))
        used[position] = true;
    return used;
}

CompiledKernel objectOf(KernelModule& module, const loop::Kernel& kernel, const Program& scheduled,
                        const Target& target) {
    std::string object = module.generate(LLVMObjectFile);
    // If one object of a firmware has this empty section, GNU ld warns of each that does not.
    if (const std::size_t name = object.rfind(".note.GNU-stack");
        target.instructionSet == InstructionSet::Thumb && name != std::string::npos)
        object[name] = '_';
    return {.object = std::move(object),
            .persistentBytes = kernel.persistentBytes,
            .scratchBytes = kernel.sharedScratchBytes + kernel.threadScratchBytes * target.threads,
            .usedByCompute = tensorsUsedByCompute(kernel, scheduled)};
}

} // namespace

CompiledKernel compileForCpu(const Program& scheduled, const Target& target,
                             std::string_view symbol) {
    const loop::Kernel kernel = checkAndLower(scheduled, target);
    KernelModule module(scheduled, kernel, target, symbol);
    return objectOf(module, kernel, scheduled, target);
}

AnnotatedKernel compileAnnotated(const Program& scheduled, const Target& target) {
    const loop::Kernel kernel = checkAndLower(scheduled, target, loop::Sharing::SameOrigin);
    KernelModule module(scheduled, kernel, target, defaultKernelSymbol, true);
    return module.places().link(objectOf(module, kernel, scheduled, target));
}

CodePlace AnnotatedKernel::placeAt(Int offset) const {
    const auto found = std::ranges::upper_bound(ranges, offset, {}, &Range::end);
    return found != ranges.end() && found->begin <= offset ? found->place : CodePlace();
}

Int spentBytesOf(const Program& scheduled, const Target& target) {
    const loop::Kernel kernel = checkAndLower(scheduled, target);
    const std::set<Int> kept = positionsUsedByCompute(kernel, loop::Buffer::Home::Persistent);
    return kept.empty() ? kernel.persistentBytes : *kept.begin();
}

std::string listingOf(const Program& scheduled, const Target& target, Listing listing,
                      std::string_view symbol) {
    loop::Kernel kernel = checkAndLower(scheduled, target);
    if (listing == Listing::LoopsWithMath)
        cpu::expandMath(kernel, target, needsExactQuotients(scheduled));
    if (listing <= Listing::LoopsWithMath)
        return loop::toListing(kernel).text;
    KernelModule module(scheduled, std::move(kernel), target, symbol);
    return listing == Listing::LlvmIr ? module.ir() : module.generate(LLVMAssemblyFile);
}

LinkedListing linkedListingOf(const Program& scheduled, const Target& target, Listing listing) {
    loop::Kernel kernel = checkAndLower(scheduled, target, loop::Sharing::SameOrigin);
    if (listing == Listing::LoopsWithMath)
        cpu::expandMath(kernel, target, needsExactQuotients(scheduled));
    if (listing <= Listing::LoopsWithMath)
        return loop::toListing(kernel);
    KernelModule module(scheduled, std::move(kernel), target, defaultKernelSymbol, true);
    return listing == Listing::LlvmIr ? module.places().takeIr()
                                      : module.places().link(module.generate(LLVMAssemblyFile));
}

} // namespace hone
