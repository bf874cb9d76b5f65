#include "engine/backend/cpu/disassembly.h"

#include "engine/backend/cpu/llvm_support.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>

#include <map>
#include <set>

namespace hone::cpu {
namespace {

/// For each instruction of `function`, those that may run next.
std::vector<std::vector<int>> successorsIn(const Processor& processor,
                                           std::span<const MachineInstruction> function) {
    const llvm::MCInstrAnalysis& analysis = *processor.analysis;
    std::vector<std::vector<int>> successors(function.size());
    for (int at = 0; at < countOf(function); ++at) {
        const auto& [offset, size, decoded] = function[at];
        const bool isLast = at + 1 == countOf(function);
        if (!isLast && !analysis.isReturn(decoded) && !analysis.isUnconditionalBranch(decoded))
            successors[at].push_back(at + 1);
        std::uint64_t target = 0;
        if (!analysis.isBranch(decoded) || !analysis.evaluateBranch(decoded, offset, size, target))
            continue;
        const auto found = std::ranges::lower_bound(function, static_cast<Int>(target), {},
                                                    &MachineInstruction::offset);
        if (found != function.end() && found->offset == static_cast<Int>(target))
            successors[at].push_back(static_cast<int>(found - function.begin()));
    }
    return successors;
}

/// What a depth-first walk from a function's entry finds.
struct ControlFlow {
    explicit ControlFlow(const std::vector<std::vector<int>>& successors)
        : predecessors(successors.size()) {
        enum class State : std::uint8_t { Unseen, OnPath, Done };
        std::vector states(successors.size(), State::Unseen);
        for (std::vector<std::pair<int, std::size_t>> path{{0, 0}}; !path.empty();) {
            const auto [from, edge] = path.back();
            states[from] = edge < successors[from].size() ? State::OnPath : State::Done;
            if (states[from] == State::Done) {
                reached.insert(from);
                path.pop_back();
                continue;
            }
            const int to = successors[from][path.back().second++];
            predecessors[to].push_back(from);
            if (states[to] == State::OnPath)
                backEdges[to].push_back(from);
            else if (states[to] == State::Unseen)
                path.emplace_back(to, 0);
        }
    }

    /// The instructions of the loop at `header`; none if another loop lies inside it.
    [[nodiscard]] std::set<int> innermostLoopAt(int header) const {
        std::set members{header};
        for (std::vector<int> open = backEdges.at(header); !open.empty();) {
            const int next = open.back();
            open.pop_back();
            if (!members.insert(next).second)
                continue;
            if (backEdges.contains(next))
                return {};
            std::ranges::copy(predecessors[next], std::back_inserter(open));
        }
        return members;
    }

    std::set<int> reached;
    std::vector<std::vector<int>> predecessors;
    std::map<int, std::vector<int>> backEdges; ///< Their sources, by the header of their loop.
};

} // namespace

Processor::Processor(const Target& target) {
    initializeLlvm();
    const llvm::Triple triple(llvm::Triple::normalize(target.triple));
    std::string fault;
    const llvm::Target* known = llvm::TargetRegistry::lookupTarget(triple.str(), fault);
    if (!known)
        throw Error("cannot read code for " + target.triple + ": " + fault);
    registers.reset(known->createMCRegInfo(triple.str()));
    syntax.reset(known->createMCAsmInfo(*registers, triple.str(), {}));
    subtarget.reset(known->createMCSubtargetInfo(triple.str(), target.cpu, target.features));
    instructions.reset(known->createMCInstrInfo());
    analysis.reset(known->createMCInstrAnalysis(instructions.get()));
    context =
        std::make_unique<llvm::MCContext>(triple, syntax.get(), registers.get(), subtarget.get());
    disassembler.reset(known->createMCDisassembler(*subtarget, *context));
    printer.reset(known->createMCInstPrinter(triple, syntax->getAssemblerDialect(), *syntax,
                                             *instructions, *registers));
    printer->setPrintBranchImmAsAddress(true);
}

Processor::~Processor() = default;

std::string Processor::print(const llvm::MCInst& instruction, Int offset) const {
    std::string text;
    llvm::raw_string_ostream stream(text);
    printer->printInst(&instruction, offset, "", *subtarget, stream);
    std::ranges::replace(text, '\t', ' ');
    return llvm::StringRef(text).trim().str();
}

std::vector<MachineInstruction> disassemble(const Processor& processor, std::string_view code,
                                            Int begin, Int end) {
    const auto bytes = llvm::arrayRefFromStringRef(code.substr(0, end));
    std::vector<MachineInstruction> instructions;
    for (Int offset = begin; offset < std::ssize(bytes);) {
        llvm::MCInst decoded;
        std::uint64_t size = 0;
        // Thumb keeps constants among its instructions.
        if (processor.disassembler->getInstruction(decoded, size, bytes.drop_front(offset), offset,
                                                   llvm::nulls()))
            instructions.push_back({offset, static_cast<Int>(size), decoded});
        offset += std::max<Int>(static_cast<Int>(size), 1);
    }
    return instructions;
}

std::vector<CodeBody> bodiesOf(const Processor& processor,
                               std::span<const MachineInstruction> function) {
    if (function.empty())
        return {};
    const ControlFlow flow(successorsIn(processor, function));
    const auto instructionAt = [&](int at) { return function[at]; };
    if (flow.backEdges.empty())
        return {{listOf(flow.reached, instructionAt)}};
    std::vector<CodeBody> loops;
    for (const auto& [header, sources] : flow.backEdges)
        if (const std::set<int> members = flow.innermostLoopAt(header); !members.empty())
            loops.push_back({listOf(members, instructionAt), true});
    return loops;
}

} // namespace hone::cpu
