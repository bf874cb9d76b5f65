// LLVM says which registers and memory an instruction touches. What it computes is told by parts of
// its mnemonic, which x86, AArch64 and Thumb largely share.
#include "engine/backend/cpu/instruction_mix.h"

#include "engine/backend/cpu/llvm_support.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>

#include <set>

namespace hone::cpu {
namespace {

using Words = std::initializer_list<const char*>;

bool containsAny(llvm::StringRef text, Words words) {
    return llvm::any_of(words, [&](const char* word) { return text.contains(word); });
}

/// The size of the vector or floating-point register that LLVM calls `name`; 0 for any other.
int dataBytesOf(llvm::StringRef name) {
    const llvm::StringRef family = name.take_until(llvm::isDigit);
    return family == name ? 0
                          : llvm::StringSwitch<int>(family)
                                .Case("ZMM", 64)
                                .Case("YMM", 32)
                                .Cases("XMM", "Q", 16)
                                .Case("D", 8)
                                .Case("S", 4)
                                .Case("H", 2)
                                .Case("B", 1)
                                .Default(0);
}

/// One instruction, and what it touches.
class Operation {
public:
    Operation(const Processor& processor, const MachineInstruction& instruction)
        : m_text(processor.print(instruction.decoded, instruction.offset)),
          m_description(processor.instructions->get(instruction.decoded.getOpcode())),
          m_isX86(processor.subtarget->getTargetTriple().isX86()) {
        m_mnemonic = m_text.substr(0, m_text.find(' '));
        m_mnemonic.erase(0, m_mnemonic.starts_with('v') ? 1 : 0);
        const llvm::MCRegisterInfo& registers = *processor.registers;
        const auto isStackPointer = [&](llvm::MCRegister number) {
            return llvm::is_contained<llvm::StringRef>({"RSP", "SP"}, registers.getName(number));
        };
        m_onStack = llvm::any_of(m_description.implicit_uses(), isStackPointer);
        for (unsigned at = 0; at < instruction.decoded.getNumOperands(); ++at) {
            const llvm::MCOperand& operand = instruction.decoded.getOperand(at);
            if (!operand.isReg() || !operand.getReg())
                continue;
            m_onStack = m_onStack || isStackPointer(operand.getReg());
            if (const int bytes = dataBytesOf(registers.getName(operand.getReg())); bytes > 0) {
                m_widest = std::max(m_widest, bytes);
                (at < m_description.getNumDefs() ? written : read)
                    .push_back(registers.getEncodingValue(operand.getReg()));
            }
        }
        m_onStack = m_onStack && touchesMemory();
        m_clears =
            containsAny(m_mnemonic, {"xor", "eor"}) && read.size() == 2 && read[0] == read[1];
        if (m_clears)
            read.clear();
    }

    [[nodiscard]] HotLoop::Instruction described(bool inLoop) const {
        // An AArch64 function keeps the low halves of eight registers for its caller.
        const bool savesForCaller = !inLoop && m_onStack && m_widest == 8 && !m_isX86;
        const InstructionKind kind = savesForCaller ? InstructionKind::Overhead
                                     : m_widest > 0 ? kindOnData()
                                                    : kindOnIntegers();
        return {.text = m_text,
                .kind = kind,
                .touchesStack = m_onStack && kind != InstructionKind::Overhead,
                .vectorBytes = isScalar() ? 0 : m_widest};
    }

    // Vector and floating-point registers, by a number that all their widths share.
    std::vector<int> read;
    std::vector<int> written;

private:
    [[nodiscard]] bool touchesMemory() const {
        return m_description.mayLoad() || m_description.mayStore();
    }

    [[nodiscard]] InstructionKind loadOrStore() const {
        return m_description.mayStore() ? InstructionKind::Store : InstructionKind::Load;
    }

    /// LLVM copies single numbers through integer registers.
    [[nodiscard]] InstructionKind kindOnIntegers() const {
        const bool moves = startsWithAny(m_mnemonic, {"mov", "ld", "st"});
        return moves && touchesMemory() && !m_onStack ? loadOrStore() : InstructionKind::Overhead;
    }

    [[nodiscard]] InstructionKind kindOnData() const {
        using enum InstructionKind;
        // "}[" and "s[" name a lane on AArch64.
        const bool byLane = containsAny(m_mnemonic, {"pinsr", "pextr", "insertps", "extractps",
                                                     "movhp", "movlp"}) ||
                            containsAny(m_text, {"}[", "b[", "h[", "s[", "d["});
        const bool moves = containsAny(m_mnemonic, {"mov", "broadcast", "insert", "extract"}) ||
                           startsWithAny(m_mnemonic, {"ld", "st"});
        if (containsAny(m_mnemonic, {"madd", "msub", "mla", "mls", "fma", "fms", "fnm", "dot"}) ||
            startsWithAny(m_mnemonic, {"dp", "pdp"}))
            return m_mnemonic.starts_with("fmax") || m_mnemonic == "fnmul" ? Arithmetic
                                                                           : MultiplyAdd;
        if (containsAny(m_mnemonic, {"div", "sqrt"}) && !containsAny(m_mnemonic, {"rsqrt"}))
            return Division;
        if (containsAny(m_mnemonic, {"gather", "scatter"}) ||
            (byLane && touchesMemory() && !m_onStack))
            return Gather;
        if ((moves || byLane) && touchesMemory())
            return m_onStack ? Spill : loadOrStore();
        if (containsAny(m_mnemonic,
                        {"shuf",    "perm", "unpck",    "ins",    "ext",       "align", "blendp",
                         "pblendd", "pack", "compress", "expand", "broadcast", "dup",   "movhl",
                         "movlh",   "zip",  "uzp",      "trn",    "tbl",       "rev"}) ||
            (moves && byLane))
            return Shuffle;
        const bool copies =
            startsWithAny(m_mnemonic, {"mov", "fmov"}) && !containsAny(m_text, {"{"});
        return copies || m_clears ? Overhead : Arithmetic;
    }

    [[nodiscard]] bool isScalar() const {
        const llvm::StringRef mnemonic = m_mnemonic;
        if (!m_isX86)
            return m_widest < 16 && !containsAny(m_text, {".2s", ".4h", ".8b"});
        if (startsWithAny(mnemonic, {"p", "broadcast"}))
            return false;
        return llvm::is_contained<llvm::StringRef>({"ss", "sd", "sh"}, mnemonic.take_back(2)) ||
               containsAny(mnemonic, {"si2s", "2si"}) || mnemonic == "movd";
    }

    std::string m_text;
    std::string m_mnemonic; ///< Without a leading 'v'.
    const llvm::MCInstrDesc& m_description;
    bool m_isX86;
    bool m_onStack = false;
    bool m_clears = false; ///< It makes a zero, whatever its operands hold.
    int m_widest = 0;
};

} // namespace

HotLoop mixOf(const Processor& processor, const CodeBody& body) {
    HotLoop loop{.isLoop = body.isLoop};
    std::set<int> written;
    std::set<int> inherited; ///< Read before they are written.
    for (const MachineInstruction& instruction : body.instructions) {
        const Operation operation(processor, instruction);
        loop.instructions.push_back(operation.described(body.isLoop));
        for (const int number : operation.read)
            if (!written.contains(number))
                inherited.insert(number);
        written.insert(operation.written.begin(), operation.written.end());
    }
    for (const int number : inherited)
        loop.accumulators += body.isLoop && written.contains(number) ? 1 : 0;
    return loop;
}

} // namespace hone::cpu
