// The symptoms of a dispatch. Each is found by asking the analytic model what the dispatch would
// take without its cause.
#include "engine/space/gpu/gpu_estimate.h"
#include "engine/space/gpu/gpu_rules.h"
#include "engine/space/gpu/machine.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"

#include <fmt/core.h>

#include <cmath>

namespace hone::space {
namespace {

StageDiagnosis diagnosisOf(const DispatchCost& cost, const std::string& name,
                           const GpuMachine& machine) {
    StageDiagnosis diagnosis{cost.stage, cost.seconds};
    const auto add = [&](Cause cause, double waste, std::string message) {
        if (waste >= leastWaste)
            diagnosis.symptoms.push_back({cause, {cost.stage}, waste, std::move(message)});
    };
    // The share that it would save if these cycles were `factor` of what they are.
    using Member = double DispatchCost::*;
    const auto saved = [&](std::initializer_list<Member> members, double factor) {
        DispatchCost then = cost;
        for (const Member member : members)
            then.*member *= factor;
        return 1 - then.secondsOfCycles() / cost.secondsOfCycles();
    };
    const Member issue = &DispatchCost::issueCycles;
    const Member pass = &DispatchCost::passCycles;
    const Member cache = &DispatchCost::cacheCycles;
    const Member latency = &DispatchCost::latencyCycles;

    const double units = real(machine.units);
    const double filled = cost.workgroups / (std::ceil(cost.workgroups / units) * units);
    add(Cause::IdleThreads, saved({issue, pass, cache, latency}, filled),
        fmt::format("{} has {:.0f} {} for about {:.0f} compute units, so they are busy for {} of "
                    "the dispatch.",
                    name, cost.workgroups, cost.workgroups == 1 ? "workgroup" : "workgroups", units,
                    formatShare(filled)));
    // A software driver has no banks or sectors, and no latency to hide.
    if (machine.software)
        return diagnosis;

    add(Cause::Spills, saved({issue, latency}, 1 / cost.spilling),
        fmt::format("Each thread of {} needs about {:.0f} registers, more than a workgroup of "
                    "{:.0f} threads can give it. The rest live in memory.",
                    name, cost.registers, cost.threads));
    const double passes = std::max(cost.globalPasses + cost.sharedPasses, 1.0);
    const double used = cost.sectorBytes > 0 ? cost.usefulBytes / cost.sectorBytes : 1;
    const double wastedPasses = cost.globalPasses * (1 - used);
    add(Cause::Uncoalesced, saved({pass, cache}, 1 - wastedPasses / passes),
        fmt::format("Neighbouring threads of {} touch addresses that lie apart, and use {} of the "
                    "bytes that they move.",
                    name, formatShare(used)));
    add(Cause::BankConflicts, saved({pass}, 1 - cost.conflictPasses / passes),
        fmt::format("Threads of {} meet in the same banks of shared memory, which causes {} of its "
                    "passes.",
                    name, formatShare(cost.conflictPasses / std::max(cost.sharedPasses, 1.0))));
    const double soundPasses =
        cost.passCycles * (1 - (wastedPasses + cost.conflictPasses) / passes);
    if (const double loads = std::max(soundPasses, cost.cacheCycles * used);
        loads > std::max(cost.issueCycles, cost.memoryCycles) && cost.work > 0) {
        add(Cause::SmallTile,
            saved({pass, cache}, std::max(cost.issueCycles, cost.memoryCycles) / loads),
            fmt::format("Each thread of {} keeps {:.0f} results, and so uses each value that it "
                        "loads too few times.",
                        name, cost.accumulators));
    }
    if (filled > 0.5) {
        add(Cause::LowOccupancy, saved({latency}, 0),
            fmt::format("{} fills {} of a compute unit's threads, with {} of shared memory and "
                        "about {:.0f} registers a thread. They are too few to hide its waits for "
                        "memory and barriers.",
                        name, formatShare(cost.occupancy), formatBytes(cost.sharedBytes),
                        cost.registers));
    }
    return diagnosis;
}

} // namespace

std::vector<StageDiagnosis> gpuDiagnosisOf(const Program& scheduled, const Target& target) {
    const GpuMachine machine(target.gpu.value());
    return listOf(dispatchCostsOf(scheduled, machine.gpu), [&](const DispatchCost& cost) {
        return diagnosisOf(cost, scheduled[cost.stage].name, machine);
    });
}

} // namespace hone::space
