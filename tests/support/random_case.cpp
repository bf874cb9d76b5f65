#include "tests/support/random_case.h"

#include "engine/backend/cpu/compile.h"
#include "engine/ir/printer.h"
#include "engine/schedule/schedule_text.h"
#include "engine/support/error.h"
#include "tests/support/hard_data.h"
#include "tests/support/kernel_check.h"
#include "tests/support/random_schedule.h"
#include "tests/support/random_workload.h"
#include "tests/support/seeds.h"
#include "tests/support/shader_run.h"
#include "tests/support/space_cases.h"
#include "tests/support/typed_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace hone::test {
namespace {

/// Passes over long shaders, if a few more draws find a short one.
Trace drawnFromTheSpace(const Program& workload, const Target& target, Dice& dice) {
    for (int draws = 1;; ++draws) {
        Trace trace = complete(workload, target, {.evenDraws = dice.percent(60)}, &dice.engine());
        if (!target.gpu || draws == 30 || compilesQuickly(trace.result(), target))
            return trace;
    }
}

Trace drawnTrace(const Program& workload, const Target& target, bool withSteps, Dice& dice) {
    if (!withSteps) {
        const int kind = dice.below(100);
        return kind < 10                  ? plainTrace(workload, target)
               : kind < 25 && !target.gpu ? complete(workload, target)
                                          : drawnFromTheSpace(workload, target, dice);
    }
    const bool edits = dice.percent(25);
    const Trace start = edits ? drawnFromTheSpace(workload, target, dice) : Trace(workload);
    return target.gpu ? withRandomGpuSteps(start, target, dice)
           : edits    ? withRandomLoopSteps(start, dice)
                      : randomSchedule(workload, dice);
}

/// The longest tenth of CPU kernels would take most of the time, so few of them are kept.
Trace affordableTrace(const CaseRecipe& recipe, const Program& workload, const Target& target,
                      Dice& dice) {
    const bool withSteps = dice.percent(recipe.stepsPercent);
    const std::size_t longestListing = dice.percent(90) ? 7'000 : 50'000;
    for (int draws = 1;; ++draws) {
        Trace trace = drawnTrace(workload, target, withSteps, dice);
        try {
            if (target.gpu || draws >= recipe.draws ||
                listingOf(trace.result(), target, Listing::Loops).size() <= longestListing)
                return trace;
        } catch (const Error& error) {
            // Steps may unroll past the stated limits. The check reports any other refusal.
            if (!withSteps || error.cause().find("unroll") == std::string::npos)
                return trace;
        }
    }
}

/// Phases skip products with zero.
bool keepsNaNInPlace(const Trace& trace) {
    return std::ranges::count(trace.steps(), "split_phases", &Step::name) == 0;
}

std::string caseTargetText(const Target& target) {
    if (const std::optional<Gpu>& gpu = target.gpu)
        return fmt::format("{} device, {} units, subgroups of {}, grids up to {} wide",
                           nameOf(gpu->kind), gpu->computeUnits, gpu->subgroupSize,
                           gpu->workgroupCount[0]);
    return fmt::format("{} as {}, {} threads, {} vectors of {} bytes, L1 of {}", target.cpu,
                       nameOf(target.instructionSet), target.threads, target.vectorRegisters,
                       target.vectorBytes, target.l1Bytes);
}

std::string caseFault(const CaseRecipe& recipe, std::uint64_t seed, const NoteSink& note) {
    Dice dice(seed);
    const Program workload = recipe.workload(seed, dice).program;
    const Target target = recipe.target(dice);
    note(fmt::format("# {}\n{}", caseTargetText(target), printWorkload(workload)));
    const Trace trace = affordableTrace(recipe, workload, target, dice);
    note(printSchedule(trace));
    if (recipe.hardData)
        return hardDataFault(workload, trace.result(), target, dice, note);
    if (recipe.testData)
        return roundTripFault(trace) +
               testDataFault(workload, trace.result(), target, dice.below(1000));
    TensorValues given = wholeNumberInputs(workload, seed);
    if (dice.percent(12) && keepsNaNInPlace(trace)) {
        for (auto& [number, values] : given) {
            if (const int offset = dice.below(2 * countOf(values)); offset < countOf(values)) {
                values[offset] = NAN;
                note(fmt::format("# element {} of {} is NaN", offset, workload[number].name));
            }
        }
    }
    const std::string fault = roundTripFault(trace);
    return fault.empty() ? kernelFault(workload, trace.result(), target, given, seed) : fault;
}

} // namespace

Workload generatedWorkload(std::uint64_t /*seed*/, Dice& dice) {
    return parseWorkload(randomWorkload(dice));
}

Workload smallBuiltin(std::uint64_t seed, Dice& dice) {
    const std::string& name = builtinWorkloads()[seed % builtinWorkloads().size()].name;
    return loadWorkload(name, smallSizes(loadWorkload(name), dice));
}

Target randomCpu(Target base, Dice& dice) {
    const int kind = dice.below(100);
    if (kind < 10 && base.instructionSet != InstructionSet::Neon) {
        base = genericTarget(InstructionSet::Sse2);
    } else if (kind < 40) {
        base.vectorBytes = kind < 30 ? 64 : 16;
        base.vectorRegisters = 32;
        if (kind < 20 && base.instructionSet == InstructionSet::Avx2)
            base.instructionSet = InstructionSet::Avx512;
    } else if (kind < 45) {
        base.vectorBytes = genericTarget(InstructionSet::Thumb).vectorBytes;
        base.vectorRegisters = 32;
    }
    base.threads = 1 + dice.below(3);
    // Small workloads meet cache blocks only in small caches.
    if (dice.percent(40)) {
        base.l1Bytes = 2048;
        base.l2Bytes = 8192;
        base.l3Bytes = 32768;
    }
    return base;
}

Target randomGpu(Dice& dice) {
    Target target = validatedDevice().target();
    Gpu& gpu = *target.gpu;
    gpu.computeUnits = 2; // A software driver reports this machine's cores.
    if (dice.percent(60)) {
        gpu.kind = GpuKind::Discrete;
        gpu.computeUnits = dice.pick<Int>({1, 1, 4, 100});
        gpu.subgroupSize = dice.pick<Int>({8, 16, 32, 64});
    }
    if (dice.percent(30)) {
        gpu.workgroupCount = {3, 5, gpu.workgroupCount[2]};
        gpu.subgroupArithmetic = false;
    }
    return target;
}

void checkCases(const CaseRecipe& recipe, std::span<const std::uint64_t> seeds,
                const std::function<void(const Finding&)>& done) {
    checkIsolated(
        seeds,
        [&](std::uint64_t seed, const NoteSink& note) { return caseFault(recipe, seed, note); },
        done);
}

void countTransforms(const Finding& finding, TransformCounts& counts) {
    for (const TransformUsage& transform : transformUsages()) {
        if (finding.notes.find(fmt::format("\n{} ", transform.name)) != std::string::npos)
            ++counts[transform.name];
    }
}

TransformCounts verifyCases(const CaseRecipe& recipe, std::span<const std::uint64_t> seeds) {
    TransformCounts counts;
    checkCases(recipe, seeds, [&](const Finding& finding) {
        countTransforms(finding, counts);
        if (!finding.fault.empty())
            failIfAny(finding.notes + finding.fault, finding.seed);
    });
    return counts;
}

} // namespace hone::test
