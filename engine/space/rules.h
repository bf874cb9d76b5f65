#pragma once
#include "engine/space/diagnosis/diagnosis.h"
#include "engine/space/estimate.h"
#include "engine/space/walk.h"
#include "engine/target/hardware.h"

// The rules for a CPU, in the order of a walk. They depend on what a stage reads and how, never on
// a name. Each comment starts with the rule's knobs, STAGE.NAME. A GPU shares the first three.
namespace hone::space {

/// The search space of one class of hardware, with its analytic model. The functions are those
/// behind `complete`, `plainTrace`, `featuresOf`, `diagnose` and `editsAgainst`.
struct Rules {
    const Hardware* hardware;
    void (*walk)(Walk& walk);
    void (*walkPlain)(Walk& walk);
    Features (*features)(const Program& scheduled, const Target& target);
    std::vector<StageDiagnosis> (*diagnose)(const Program& scheduled, const Target& target);
    /// Edits of the steps that may cure `symptom`, for schedules that no knob leads out of. May be
    /// null.
    std::vector<ScheduleEdit> (*edits)(const Symptom& symptom, const Trace& trace,
                                       const Target& target);
    std::vector<const KnobKind*> knobs; ///< All that it may offer, in the manual's order.
    std::string_view manualPage;
};

/// The CPU's first.
[[nodiscard]] std::span<const Rules> allRules();
[[nodiscard]] const Rules& rulesOf(const Target& target);

extern const KnobKind normalizeKnob, inlineKnob, algorithmKnob, flattenKnob, splitReductionKnob,
    siteKnob, tileAxesKnob, registerTileKnob, orderKnob, parallelKnob, blockKnob, unrollKnob,
    loopsKnob, packKnob, prefetchKnob;

extern const Rules gpuRules;
[[nodiscard]] Features cpuFeaturesOf(const Program& scheduled, const Target& target);
[[nodiscard]] std::vector<StageDiagnosis> cpuDiagnosisOf(const Program& scheduled,
                                                         const Target& target);
[[nodiscard]] std::vector<ScheduleEdit> cpuEditsAgainst(const Symptom& symptom, const Trace& trace,
                                                        const Target& target);

/// What it costs to store a value or to recompute it. The defaults are a CPU's.
struct Inlining {
    double storingCost = 3;  ///< In operations.
    bool oncePerRow = false; ///< A value that is the same along a row is evaluated once a thread.
    std::optional<Int> mostSources; ///< The most tensors that one stage may read.
};

/// Canonicalises the workload: shares repeated calls, inlines copies and values that are read
/// once, fuses epilogues, hoists factors out of sums, factors axes that are read under / or %, and
/// flattens axes that are contiguous everywhere.
void normalize(Walk& walk, const Inlining& inlining = {});

/// `inline`: whether to recompute a value that is read several times.
void chooseInlining(Walk& walk, const Inlining& inlining = {});

/// `algorithm`: another way to compute a reduction without hints.
void chooseRewrite(Walk& walk, int number, bool withWinograd);

/// `algorithm`, `split_reduction` and `flatten`: what is computed, before any loop is chosen.
void chooseAlgorithm(Walk& walk, int number);

/// The most stages that are computed within the loops of one. More would save next to no traffic,
/// and the time to plan, lower and compile such a group grows with the square of its size.
inline constexpr int mostFusedStages = 32;

/// The root and each loop at which `stage` is smaller, or private to a thread, without being
/// recomputed many times. Costs are in cycles.
[[nodiscard]] std::vector<Offer> sitesFor(const Program& program, const Target& target, int stage);

/// `site`: where an intermediate is computed. Expects its consumers to be scheduled.
void chooseSite(Walk& walk, int stage);

/// `tile_axes`, `register_tile`, `order`, `parallel`, `block.AXES` and `unroll`. Unless `tuned`,
/// the analytic model decides them all as one knob, `loops`.
void chooseLoops(Walk& walk, int stage, bool tuned);

/// `pack.TENSOR` for each operand of a scheduled reduction, and the loops of the copies.
void choosePacking(Walk& walk, int stage);

/// The `store_as` that lays a copy of `read` out in the order in which `reader`'s loops walk it.
[[nodiscard]] Step storageFor(const Stage& reader, const Expr& read, int copy);

/// `prefetch`, for a stage that streams more than the caches hold.
void choosePrefetch(Walk& walk, int stage);

} // namespace hone::space
