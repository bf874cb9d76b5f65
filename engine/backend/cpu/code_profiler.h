#pragma once
#include "engine/backend/cpu/compile.h"
#include "engine/backend/cpu/disassembly.h"
#include "engine/backend/kernel_profile.h"
#include "engine/measure/thread_sampler.h"

namespace hone::cpu {

/// Builds a kernel, and turns what is known of its instructions into a profile.
class CodeProfiler {
public:
    /// Throws as `compileForCpu` does.
    CodeProfiler(const Program& scheduled, const Target& target);

    [[nodiscard]] const CompiledKernel& kernel() const { return m_annotated.kernel; }

    /// For a ThreadSampler of the loaded kernel: a bin for each instruction.
    [[nodiscard]] std::vector<std::uintptr_t> edgesAt(std::uintptr_t computeAddress) const;
    /// From what that sampler has counted. It has neither seconds nor counters.
    [[nodiscard]] KernelProfile sampled(const std::vector<ThreadSampler::Counts>& threads) const;
    /// Only hot loops, ranked by the instructions that the schedule's trip counts make them run.
    [[nodiscard]] KernelProfile estimated() const;

private:
    [[nodiscard]] int numberOf(const MachineInstruction& instruction) const;
    [[nodiscard]] CodePlace placeOf(const CodeBody& body) const;
    /// The bodies of the greatest `weights`. `shares` are by instruction.
    [[nodiscard]] std::vector<HotLoop> hottest(const std::vector<double>& weights,
                                               const std::vector<double>& shares) const;

    Program m_program;
    AnnotatedKernel m_annotated;
    Processor m_processor;
    std::vector<CodeBody> m_bodies; ///< Those of the tile functions.
    // For every instruction, in order.
    std::vector<Int> m_offsets;
    std::vector<CodePlace> m_places;
    std::vector<int> m_previous; ///< The one of its function that usually runs before it.
};

} // namespace hone::cpu
