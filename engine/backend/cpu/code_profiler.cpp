#include "engine/backend/cpu/code_profiler.h"

#include "engine/backend/cpu/instruction_mix.h"
#include "engine/backend/cpu/pipeline_model.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <map>

namespace hone::cpu {
namespace {

std::vector<KernelProfile::PlaceShare> sharesOf(const std::map<CodePlace, double>& counts,
                                                double total) {
    return listOf(counts, [&](const auto& each) {
        return KernelProfile::PlaceShare{each.first, each.second / total};
    });
}

/// How often a call runs the body of the loop at `place`, if nothing is computed twice.
double iterationsAt(const Program& program, CodePlace place) {
    if (place.stage < 0 || program[place.stage].site.kind == Site::Kind::Creation ||
        program.isConstant(place.stage))
        return 0;
    const Stage& stage = program[place.stage];
    std::map<int, double> byAxis;
    for (const Loop& loop : stage.loops | std::views::take(place.loop + 1))
        byAxis[loop.axis] = static_cast<double>(ceilDiv(stage.axes[loop.axis].extent, loop.step));
    return productOver(byAxis, [](const auto& axis) { return axis.second; });
}

} // namespace

CodeProfiler::CodeProfiler(const Program& scheduled, const Target& target)
    : m_program(scheduled), m_annotated(compileAnnotated(scheduled, target)), m_processor(target) {
    for (const auto& [name, begin, end] : m_annotated.functions) {
        const auto instructions = disassemble(m_processor, m_annotated.code, begin, end);
        const int first = countOf(m_offsets);
        CodePlace latest;
        for (const MachineInstruction& instruction : instructions) {
            // What LLVM has added by itself, such as a spill, belongs with the code before it.
            const CodePlace own = m_annotated.placeAt(instruction.offset);
            latest = own.stage >= 0 ? own : CodePlace{latest.stage, latest.loop};
            m_previous.push_back(std::max(countOf(m_offsets) - 1, first));
            m_offsets.push_back(instruction.offset);
            m_places.push_back(latest);
        }
        if (name.starts_with("tile"))
            std::ranges::move(bodiesOf(m_processor, instructions), std::back_inserter(m_bodies));
    }
    for (const auto& [instructions, isLoop] : m_bodies)
        if (isLoop)
            m_previous[numberOf(instructions.front())] = numberOf(instructions.back());
}

int CodeProfiler::numberOf(const MachineInstruction& instruction) const {
    return static_cast<int>(std::ranges::lower_bound(m_offsets, instruction.offset) -
                            m_offsets.begin());
}

/// A function's return, like a loop's branch, comes last and belongs to the loop that repeats it.
CodePlace CodeProfiler::placeOf(const CodeBody& body) const {
    const CodePlace last = m_places[numberOf(body.instructions.back())];
    if (last.stage < 0)
        return {};
    return {last.stage, std::min(last.loop, countOf(m_program[last.stage].loops) - 1)};
}

std::vector<std::uintptr_t> CodeProfiler::edgesAt(std::uintptr_t computeAddress) const {
    const auto compute =
        std::ranges::find(m_annotated.functions, std::string(defaultKernelSymbol) + "_compute",
                          &AnnotatedKernel::Function::name);
    const std::uintptr_t start = computeAddress - compute->begin;
    auto edges = listOf(m_offsets, [&](Int offset) -> std::uintptr_t { return start + offset; });
    edges.push_back(start + m_annotated.code.size());
    return edges;
}

std::vector<HotLoop> CodeProfiler::hottest(const std::vector<double>& weights,
                                           const std::vector<double>& shares) const {
    constexpr std::size_t mostLoops = 24;
    constexpr double leastShare = 0.002;
    std::size_t room = 30'000; // Instructions. More would not fit in a worker's reply.
    std::vector<int> order = numbersBetween(0, countOf(m_bodies));
    std::ranges::stable_sort(order, std::greater(), [&](int body) { return weights[body]; });
    const double least = leastShare * sumOver(weights, std::identity());
    const PipelineModel model(m_processor);
    std::vector<HotLoop> loops;
    for (const int number : order) {
        const CodeBody& body = m_bodies[number];
        if (loops.size() == mostLoops || weights[number] <= least ||
            body.instructions.size() > room)
            continue;
        room -= body.instructions.size();
        HotLoop& loop = loops.emplace_back(mixOf(m_processor, body));
        model.simulate(body, loop);
        loop.place = placeOf(body);
        for (int at = 0; at < countOf(body.instructions); ++at) {
            const int instruction = numberOf(body.instructions[at]);
            loop.instructions[at].place = m_places[instruction];
            loop.instructions[at].share = shares[instruction];
            loop.share += shares[instruction];
        }
    }
    return loops;
}

KernelProfile CodeProfiler::sampled(const std::vector<ThreadSampler::Counts>& threads) const {
    KernelProfile profile;
    std::vector<double> shares(m_offsets.size());
    std::map<CodePlace, double> byPlace;
    for (const auto& [inBins, total] : threads) {
        std::map<CodePlace, double> byStage;
        for (std::size_t at = 0; at < inBins.size(); ++at) {
            if (inBins[at] == 0)
                continue;
            // A processor takes an interrupt once the instruction that it waited for is done.
            const int cause = m_previous[at];
            shares[cause] += inBins[at];
            byPlace[{m_places[cause].stage, m_places[cause].loop}] += inBins[at];
            byStage[{m_places[cause].stage}] += inBins[at];
            profile.samples += inBins[at];
        }
        auto parts = sharesOf(byStage, total);
        profile.threads.push_back(
            {sumOver(parts, &KernelProfile::PlaceShare::share), std::move(parts)});
    }
    const double samples = std::max(static_cast<double>(profile.samples), 1.0);
    for (double& share : shares)
        share /= samples;
    profile.places = sharesOf(byPlace, samples);
    const auto shareOf = [&](const CodeBody& body) {
        return sumOver(body.instructions, [&](const auto& each) { return shares[numberOf(each)]; });
    };
    profile.hotLoops = hottest(listOf(m_bodies, shareOf), shares);
    return profile;
}

KernelProfile CodeProfiler::estimated() const {
    const auto instructionsRun = [&](const CodeBody& body) {
        return iterationsAt(m_program, placeOf(body)) * countOf(body.instructions);
    };
    return {.hotLoops =
                hottest(listOf(m_bodies, instructionsRun), std::vector<double>(m_offsets.size()))};
}

} // namespace hone::cpu
