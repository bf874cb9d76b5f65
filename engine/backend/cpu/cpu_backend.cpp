#include "engine/backend/cpu/code_profiler.h"
#include "engine/backend/cpu/cross.h"
#include "engine/backend/cpu/loaded_kernel.h"
#include "engine/backend/host.h"
#include "engine/schedule/trace.h"

namespace hone {
namespace {

/// LLVM ends the process for some processors that it does not know.
void checkCompilable(const Target& target) {
    const Target host = hostTarget(1);
    const Target known = target.triple == host.triple && target.cpu == host.cpu
                             ? host
                             : crossTarget(target.triple, target.cpu);
    const auto family = [](const Target& of) {
        return std::max(of.instructionSet, InstructionSet::Avx512);
    };
    if (target.triple.empty() || target.cpu.empty() || family(known) != family(target) ||
        target.vectorBytes > 64)
        throw Error("its target describes no processor");
}

/// This machine's target, changed so that lowering treats it like `target`.
std::optional<Target> hostStandIn(const Target& target) {
    Target host = hostTarget(std::min(target.threads, 2));
    host.vectorBytes = target.vectorBytes;
    host.vectorRegisters = target.vectorRegisters;
    return host;
}

template <Listing Level>
ListingKind compiledListing(std::string_view name, std::string_view title) {
    return {name, title, true,
            [](const Trace& trace, const Target& target) {
                return listingOf(trace.result(), target, Level);
            },
            [](const Trace& trace, const Target& target) {
                return linkedListingOf(trace.result(), target, Level);
            }};
}

} // namespace

void addCpuBackend(std::vector<Backend>& all) {
    all.push_back(
        {.name = hostBackend,
         .title = "the CPU",
         .targets = [] { return std::vector{hostTarget()}; },
         .checkTarget = checkCompilable,
         .standInFor = hostStandIn,
         .compile = [](const Program& scheduled,
                       const Target& target) { return compileForCpu(scheduled, target); },
         .listings = listingsWith({compiledListing<Listing::Loops>("loops", "Lowered loops"),
                                   compiledListing<Listing::LlvmIr>("ir", "LLVM IR"),
                                   compiledListing<Listing::Assembly>("asm", "Assembly")}),
         .printLoopIr =
             [](const Program& scheduled, const Target& target, bool mathExpanded) {
                 return listingOf(scheduled, target,
                                  mathExpanded ? Listing::LoopsWithMath : Listing::Loops);
             },
         .inspect =
             [](const Program& scheduled, const Target& target) {
                 return cpu::CodeProfiler(scheduled, target).estimated();
             },
         .makeExecutor = makeCpuExecutor,
         .probeRoof = probeRoof,
         .compilesSlowly = true});
}

} // namespace hone
