#include "engine/backend/cpu/pipeline_model.h"

#include "engine/support/lists.h"

#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MCA/Context.h>
#include <llvm/MCA/CustomBehaviour.h>
#include <llvm/MCA/HWEventListener.h>
#include <llvm/MCA/InstrBuilder.h>
#include <llvm/MCA/Pipeline.h>
#include <llvm/MCA/SourceMgr.h>

#include <array>
#include <map>

namespace hone::cpu {
namespace {

namespace mca = llvm::mca;
using Simulated = std::vector<std::unique_ptr<mca::Instruction>>;

/// Many processors borrow another's model, which shows only in the names of its units.
std::string modelNameOf(const llvm::MCSubtargetInfo& subtarget) {
    constexpr auto byPrefix =
        std::to_array<std::pair<const char*, const char*>>({{"Zn4", "Zen 4"},
                                                            {"Zn3", "Zen 3"},
                                                            {"Zn2", "Zen 2"},
                                                            {"SPR", "Sapphire Rapids"},
                                                            {"ADLP", "Alder Lake"},
                                                            {"ICX", "Ice Lake"},
                                                            {"SK", "Skylake"},
                                                            {"BW", "Broadwell"},
                                                            {"HW", "Haswell"},
                                                            {"SB", "Sandy Bridge"},
                                                            {"SLM", "Silvermont"},
                                                            {"Cy", "Apple Cyclone"},
                                                            {"N1", "Neoverse N1"},
                                                            {"N2", "Neoverse N2"},
                                                            {"V1", "Neoverse V1"},
                                                            {"V2", "Neoverse V2"},
                                                            {"A57", "Cortex-A57"},
                                                            {"CortexA510", "Cortex-A510"},
                                                            {"M4Unit", "Cortex-M4"}});
    const llvm::StringRef unit = subtarget.getSchedModel().getProcResource(1)->Name;
    for (const auto& [prefix, name] : byPrefix)
        if (unit.starts_with(prefix))
            return name;
    return subtarget.getCPU().str();
}

llvm::ArrayRef<llvm::MCWriteProcResEntry> resourcesOf(const llvm::MCSubtargetInfo& subtarget,
                                                      unsigned schedulingClass) {
    const auto* description = subtarget.getSchedModel().getSchedClassDesc(schedulingClass);
    return {subtarget.getWriteProcResBegin(description), subtarget.getWriteProcResEnd(description)};
}

const char* unitsFor(InstructionKind kind, bool stores) {
    switch (kind) {
    case InstructionKind::MultiplyAdd:
        return "the multiply-add units";
    case InstructionKind::Arithmetic:
        return "the arithmetic units";
    case InstructionKind::Division:
        return "the divider";
    case InstructionKind::Gather:
    case InstructionKind::Shuffle:
        return "the shuffle units";
    case InstructionKind::Load:
    case InstructionKind::Store:
    case InstructionKind::Spill:
        return stores ? "the store units" : "the load units";
    case InstructionKind::Overhead:
        break;
    }
    return "the integer units";
}

/// Notes the cycle in which each instruction retires.
struct RetirementLog final : mca::HWEventListener {
    using HWEventListener::onEvent;
    void onCycleEnd() override { ++now; }
    void onEvent(const mca::HWInstructionEvent& event) override {
        if (event.Type == mca::HWInstructionEvent::Retired)
            cycles.push_back(now);
    }

    int now = 0;
    std::vector<int> cycles;
};

/// The cycles of one iteration once the pipeline is full; 0 if the simulation fails.
double steadyCycles(const Processor& processor, const Simulated& body, unsigned dispatchWidth) {
    constexpr int mostInstructions = 4000;
    const int half = std::clamp(mostInstructions / 2 / countOf(body), 1, 100);
    mca::CircularSourceMgr source(body, 2 * half);
    mca::CustomBehaviour behaviour(*processor.subtarget, source, *processor.instructions);
    mca::Context context(*processor.registers, *processor.subtarget);
    RetirementLog log;
    const auto pipeline = context.createDefaultPipeline(
        {0, 0, dispatchWidth, 0, 0, 0, /*NoAlias=*/true}, source, behaviour);
    pipeline->addEventListener(&log);
    if (llvm::errorToBool(pipeline->run().takeError()) || log.cycles.size() < 2)
        return 0;
    return static_cast<double>(log.cycles.back() - log.cycles[log.cycles.size() / 2 - 1]) / half;
}

} // namespace

PipelineModel::PipelineModel(const Processor& processor) : m_processor(processor) {
    const llvm::MCSchedModel& model = processor.subtarget->getSchedModel();
    if (!model.hasInstrSchedModel() || model.getNumProcResourceKinds() < 2)
        return;
    m_name = modelNameOf(*processor.subtarget);
    m_dispatchWidth = model.IssueWidth;
    for (unsigned opcode = 0; opcode < processor.instructions->getNumOpcodes(); ++opcode)
        m_opcodes[processor.instructions->getName(opcode)] = opcode;
    // Zen 4 takes a 512-bit vector in two halves. Its model would hide that a loop on Zen 5 needs
    // twice the accumulators.
    m_widened = m_name == "Zen 4" && processor.subtarget->getCPU() == "znver5";
    if (m_widened) {
        m_name += ", widened to Zen 5";
        m_dispatchWidth = 8;
    }
}

llvm::MCInst PipelineModel::asModelled(llvm::MCInst instruction) const {
    std::string name = m_processor.instructions->getName(instruction.getOpcode()).str();
    const auto rename = [&](const std::string& other) {
        if (const auto known = m_opcodes.find(other); known != m_opcodes.end()) {
            instruction.setOpcode(known->second);
            name = other;
        }
    };
    // The load unit broadcasts by itself, but several models charge an arithmetic unit too.
    if (const std::string_view broadcast = "VBROADCASTSS";
        name.starts_with("VBROADCASTS") && name.ends_with("rm"))
        rename("VMOVUPS" + name.substr(broadcast.size()));
    // The 256-bit form of VFMADD231PSZr is VFMADD231PSZ256r.
    if (const std::size_t width = name.rfind('Z'); m_widened && width != std::string::npos)
        rename(std::string(name).insert(width + 1, "256"));
    return instruction;
}

/// Only on x86 can an instruction both load and compute.
bool PipelineModel::servesLoads(unsigned resource) const {
    const auto load = m_opcodes.find("MOVAPSrm");
    return load != m_opcodes.end() &&
           llvm::any_of(resourcesOf(*m_processor.subtarget,
                                    m_processor.instructions->get(load->second).getSchedClass()),
                        [&](const auto& use) { return use.ProcResourceIdx == resource; });
}

void PipelineModel::simulate(const CodeBody& body, HotLoop& loop) const {
    if (m_name.empty())
        return;
    const llvm::MCSubtargetInfo& subtarget = *m_processor.subtarget;
    const mca::InstrumentManager noInstruments(subtarget, *m_processor.instructions);
    mca::InstrBuilder builder(subtarget, *m_processor.instructions, *m_processor.registers,
                              m_processor.analysis.get(), noInstruments, /*CallLatency=*/0);
    struct Pressure {
        double cycles = 0;
        double ofMultiplyAdds = 0;
        std::map<std::string, double> byName; ///< By what its users would call it.
    };
    std::map<unsigned, Pressure> pressures; ///< By resource. Groups of units are resources too.
    Pressure& frontEnd = pressures[0];
    Simulated simulated;
    for (int at = 0; at < countOf(body.instructions); ++at) {
        const llvm::MCInst instruction = asModelled(body.instructions[at].decoded);
        const llvm::MCInstrDesc& description =
            m_processor.instructions->get(instruction.getOpcode());
        if (description.isCall() || description.isReturn())
            continue; // MCA would print a warning.
        auto made = builder.createInstruction(instruction, {});
        if (llvm::errorToBool(made.takeError()))
            return;
        const mca::InstrDesc& needs = simulated.emplace_back(std::move(*made))->getDesc();
        frontEnd.cycles += static_cast<double>(needs.NumMicroOps) / m_dispatchWidth;
        const InstructionKind kind = loop.instructions[at].kind;
        for (const llvm::MCWriteProcResEntry& use : resourcesOf(subtarget, needs.SchedClassID)) {
            const unsigned resource = use.ProcResourceIdx;
            const double cycles = static_cast<double>(use.ReleaseAtCycle) /
                                  subtarget.getSchedModel().getProcResource(resource)->NumUnits;
            const auto part =
                description.mayLoad() && servesLoads(resource) ? InstructionKind::Load : kind;
            Pressure& pressure = pressures[resource];
            pressure.cycles += cycles;
            pressure.ofMultiplyAdds += part == InstructionKind::MultiplyAdd ? cycles : 0;
            pressure.byName[unitsFor(part, description.mayStore())] += cycles;
        }
    }
    loop.cycles = simulated.empty() ? 0 : steadyCycles(m_processor, simulated, m_dispatchWidth);
    if (loop.cycles == 0)
        return;
    frontEnd.byName["the front end"] = frontEnd.cycles;
    const Pressure* busiest = &frontEnd;
    for (const auto& [resource, pressure] : pressures) {
        busiest = pressure.cycles >= busiest->cycles ? &pressure : busiest;
        loop.multiplyAddCycles = std::max(loop.multiplyAddCycles, pressure.ofMultiplyAdds);
    }
    loop.model = m_name;
    loop.throughputCycles = std::min(busiest->cycles, loop.cycles);
    loop.multiplyAddCycles = std::min(loop.multiplyAddCycles, loop.throughputCycles);
    loop.busiestUnit = std::ranges::max_element(busiest->byName, {}, [](const auto& each) {
                           return each.second;
                       })->first;
}

} // namespace hone::cpu
