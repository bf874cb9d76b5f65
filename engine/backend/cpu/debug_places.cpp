#include "engine/backend/cpu/debug_places.h"

#include "engine/backend/cpu/llvm_support.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/FormattedStream.h>

#include <cstdio>

namespace hone::cpu {
namespace {

CodePlace withoutTensor(CodePlace place) {
    return {place.stage, place.loop};
}

template <typename Value>
Value checkedValue(llvm::Expected<Value> expected) {
    check(llvm::wrap(expected.takeError()), "cannot read the kernel's object");
    return std::move(*expected);
}

/// Notes the line at which each instruction and each label is printed.
struct LineRecorder final : llvm::AssemblyAnnotationWriter {
    void emitInstructionAnnot(const llvm::Instruction* instruction,
                              llvm::formatted_raw_ostream& out) override {
        lines.emplace_back(out.getLine(), instruction);
    }
    void emitBasicBlockStartAnnot(const llvm::BasicBlock* block,
                                  llvm::formatted_raw_ostream& out) override {
        lines.emplace_back(out.getLine() - 1, &block->front());
    }
    std::vector<std::pair<unsigned, const llvm::Instruction*>> lines;
};

} // namespace

DebugPlaces::DebugPlaces(llvm::Module& module)
    : m_module(module), m_builder(module), m_file(m_builder.createFile("places", "")) {
    m_builder.createCompileUnit(llvm::dwarf::DW_LANG_C, m_file, "", true, "", 0, "",
                                llvm::DICompileUnit::LineTablesOnly);
}

llvm::DebugLoc DebugPlaces::locationOf(llvm::Function& function, CodePlace place) {
    const auto [entry, isNew] = m_lines.try_emplace(place, countOf(m_places));
    if (isNew)
        m_places.push_back(place);
    const int line = entry->second;
    if (!function.getSubprogram())
        function.setSubprogram(m_builder.createFunction(
            m_file, function.getName(), "", m_file, line,
            m_builder.createSubroutineType(m_builder.getOrCreateTypeArray({})), line,
            llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
    return llvm::DILocation::get(function.getContext(), line, 0, function.getSubprogram());
}

CodePlace DebugPlaces::placeOf(const llvm::Instruction& instruction) const {
    return m_places[instruction.getDebugLoc() ? instruction.getDebugLoc().getLine() : 0];
}

void DebugPlaces::optimise(const std::function<void()>& runPasses) {
    m_builder.finalize();
    std::vector<std::pair<llvm::WeakVH, int>> accesses;
    for (llvm::Function& function : m_module) {
        for (llvm::Instruction& instruction : llvm::instructions(function)) {
            if (const int tensor = placeOf(instruction).tensor; tensor >= 0)
                accesses.emplace_back(&instruction, tensor);
        }
    }
    runPasses();
    llvm::DenseMap<const llvm::Value*, int> tensors;
    for (const auto& [instruction, tensor] : accesses)
        tensors[instruction] = tensor;
    for (llvm::Function& function : m_module) {
        CodePlace next;
        for (llvm::BasicBlock& block : llvm::reverse(function)) {
            for (llvm::Instruction& instruction : llvm::reverse(block)) {
                if (placeOf(instruction).stage >= 0) {
                    next = placeOf(instruction);
                } else if (!instruction.getDebugLoc() || instruction.getDebugLoc().getLine() == 0) {
                    const auto found = tensors.find(&instruction);
                    next.tensor = found == tensors.end() ? -1 : found->second;
                    instruction.setDebugLoc(locationOf(function, next));
                }
            }
        }
    }
}

LinkedListing DebugPlaces::takeIr() {
    llvm::DenseMap<const llvm::Instruction*, CodePlace> places;
    for (llvm::Function& function : m_module) {
        for (const llvm::Instruction& instruction : llvm::instructions(function))
            places[&instruction] = placeOf(instruction);
    }
    llvm::StripDebugInfo(m_module);
    std::string text;
    llvm::raw_string_ostream out(text);
    LineRecorder recorder;
    m_module.print(out, &recorder);
    LinkedListing listing;
    for (const std::string_view line : wholeLinesOf(text))
        listing.add(line, {},
                    startsWithAny(
                        line, {";", "!", "source_filename", "target ", "attributes ", "declare "}));
    for (const auto& [line, instruction] : recorder.lines)
        listing.lines.at(line).place = places[instruction];
    return listing;
}

LinkedListing DebugPlaces::link(std::string_view assembly) const {
    LinkedListing listing;
    CodePlace place;
    bool inDebugSection = false;
    std::vector<int> waiting; // Labels and instructions that take the next instruction's place.
    for (const std::string_view line : wholeLinesOf(assembly)) {
        if (line.starts_with("\t.section"))
            inDebugSection = line.find(".debug_") != std::string_view::npos;
        if (int number = 0; line.starts_with("\t.loc\t") &&
                            std::sscanf(std::string(line).c_str(), " .loc %*d %d", &number) == 1) {
            place = m_places.at(number);
            continue;
        }
        if (inDebugSection || startsWithAny(line, {"\t.cfi_", "\t.file\t1 ", "\t.file\t0 ", ".Ltmp",
                                                   ".Lfunc_begin", ".Lsec_end"}))
            continue;
        const bool isLabel = line.ends_with(":\n");
        if (line.starts_with(".Lfunc_end"))
            waiting.clear();
        if (line.starts_with("\t.") || line == "\n" ||
            (line.starts_with(".L") && !line.starts_with(".LBB"))) {
            listing.add(line, {}, true);
            continue;
        }
        if (isLabel || place.stage < 0) {
            waiting.push_back(countOf(listing.lines));
        } else {
            for (const int earlier : std::exchange(waiting, {}))
                listing.lines[earlier].place = withoutTensor(place);
        }
        listing.add(line, isLabel ? CodePlace() : place);
    }
    return listing;
}

AnnotatedKernel DebugPlaces::link(CompiledKernel kernel) const {
    AnnotatedKernel annotated{std::move(kernel)};
    const auto object = checkedValue(llvm::object::ObjectFile::createELFObjectFile(
        llvm::MemoryBufferRef(annotated.kernel.object, "kernel")));
    for (const llvm::object::ELFSymbolRef symbol : object->symbols()) {
        if (symbol.getELFType() != llvm::ELF::STT_FUNC)
            continue;
        const auto begin = static_cast<Int>(checkedValue(symbol.getAddress()));
        annotated.functions.push_back({checkedValue(symbol.getName()).str(), begin,
                                       begin + static_cast<Int>(symbol.getSize())});
        if (annotated.code.empty())
            annotated.code = checkedValue(checkedValue(symbol.getSection())->getContents()).str();
    }
    std::ranges::sort(annotated.functions, {}, &AnnotatedKernel::Function::begin);

    const auto dwarf = llvm::DWARFContext::create(*object);
    const auto& rows = dwarf->getLineTableForUnit(dwarf->getUnitAtIndex(0))->Rows;
    const auto functionAt = [&](int row) {
        return std::ranges::upper_bound(annotated.functions, rows[row].Address.Address, {},
                                        [](const auto& one) { return std::uint64_t(one.begin); });
    };
    for (int row = 0; row + 1 < countOf(rows); ++row) {
        // Code without a line belongs with what follows it, or else with what it follows.
        int lined = row;
        while (rows[lined].Line == 0 && lined + 1 < countOf(rows) &&
               functionAt(lined + 1) == functionAt(row))
            ++lined;
        while (rows[lined].Line == 0 && lined > 0)
            --lined;
        const CodePlace place = m_places.at(rows[lined].Line);
        const auto begin = static_cast<Int>(rows[row].Address.Address);
        const auto end = static_cast<Int>(rows[row + 1].Address.Address);
        if (!rows[row].EndSequence && begin < end)
            annotated.ranges.push_back({begin, end, lined == row ? place : withoutTensor(place)});
    }
    return annotated;
}

} // namespace hone::cpu
