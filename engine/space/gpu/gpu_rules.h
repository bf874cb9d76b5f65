#pragma once
#include "engine/space/diagnosis/diagnosis.h"
#include "engine/space/gpu/machine.h"
#include "engine/space/rules.h"

// The rules for a GPU. Like the CPU's, they depend on what a stage reads and how, never on a name.
namespace hone::space {

extern const KnobKind fuseRowsKnob, joinAxesKnob, partsKnob, threadTileKnob, workgroupTileKnob,
    subgroupTileKnob, stagingKnob, reductionStepKnob, loadWidthKnob, threadUnrollKnob,
    workgroupOrderKnob, copyKnob, layoutKnob, reductionThreadsKnob, workgroupKnob, combineKnob;

/// One thread per element, with only the steps that keep a reduction within the loop limit.
void walkPlainGpuSchedule(Walk& walk);

/// Row reductions that the workgroups of their consumer can compute for their own rows.
struct RowGroup {
    std::vector<int> attached; ///< Consumers first.
    int line = -1;             ///< The host's axis that runs along a row.
};

/// One dispatch that is still to get its loops.
struct GpuJob {
    int stage = 0;
    std::string name;  ///< The prefix of its knobs' names.
    bool tuned = true; ///< If false, the analytic model decides everything and adds no knobs.
    RowGroup rows;
};

/// Decides `algorithm`, `flatten`, `fuse_rows` and `split_reduction`, which fix the dispatches.
[[nodiscard]] std::vector<GpuJob> chooseDispatches(Walk& walk, const GpuMachine& machine);

/// Whether a workgroup can reuse the operands of `stage` along both sides of a tile.
[[nodiscard]] bool isTiledContraction(const Stage& stage);

/// Decides `thread_tile`, `workgroup_tile`, `subgroup_tile`, `staging`, `reduction_step`,
/// `load_width`, `unroll`, `order` and `layout.TENSOR`.
void chooseContractionLoops(Walk& walk, const GpuMachine& machine, const GpuJob& job);

/// Decides `load_width`, `reduction_threads`, `thread_tile`, `workgroup`, `unroll` and `combine`
/// for maps, stencils, reductions and rows.
void chooseStreamLoops(Walk& walk, const GpuMachine& machine, const GpuJob& job);

[[nodiscard]] std::vector<StageDiagnosis> gpuDiagnosisOf(const Program& scheduled,
                                                         const Target& target);

} // namespace hone::space
