#pragma once
#include "engine/target/target.h"

#include <llvm/MC/MCInst.h>

#include <memory>
#include <span>

namespace llvm {
class MCAsmInfo;
class MCContext;
class MCDisassembler;
class MCInstPrinter;
class MCInstrAnalysis;
class MCInstrInfo;
class MCRegisterInfo;
class MCSubtargetInfo;
} // namespace llvm

namespace hone::cpu {

/// LLVM's description of a target's processor and its instructions.
struct Processor {
    /// Throws Error if LLVM does not know the target.
    explicit Processor(const Target& target);
    ~Processor();

    /// In the syntax of the assembly listing, with single spaces.
    [[nodiscard]] std::string print(const llvm::MCInst& instruction, Int offset) const;

    std::unique_ptr<llvm::MCRegisterInfo> registers;
    std::unique_ptr<llvm::MCAsmInfo> syntax;
    std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
    std::unique_ptr<llvm::MCInstrInfo> instructions;
    std::unique_ptr<llvm::MCInstrAnalysis> analysis;
    std::unique_ptr<llvm::MCContext> context;
    std::unique_ptr<llvm::MCDisassembler> disassembler;
    std::unique_ptr<llvm::MCInstPrinter> printer;
};

struct MachineInstruction {
    Int offset = 0; ///< From the start of the kernel's code.
    Int size = 0;
    llvm::MCInst decoded;
};

/// The instructions of `code` from byte `begin` up to `end`.
[[nodiscard]] std::vector<MachineInstruction>
disassemble(const Processor& processor, std::string_view code, Int begin, Int end);

/// Code that runs from top to bottom, but for branches that skip some of it.
struct CodeBody {
    std::vector<MachineInstruction> instructions; ///< By offset.
    bool isLoop = false;
};

/// The innermost loops of `function`, or all of it if it has no loop.
[[nodiscard]] std::vector<CodeBody> bodiesOf(const Processor& processor,
                                             std::span<const MachineInstruction> function);

} // namespace hone::cpu
