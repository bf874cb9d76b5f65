#pragma once
#include "engine/ir/code_place.h"
#include "engine/schedule/trace.h"
#include "engine/target/target.h"

// Why the analytic model expects a schedule to be slow, and the schedules that would not be.
// Nothing here compiles or times.
namespace hone {

/// causes.cpp has a row for each, in this order.
enum class Cause : std::uint8_t {
    Spills,
    StridedAccess,
    CacheMisses,
    Aliasing,
    IdleThreads,
    ThreadStarts,
    Tail,
    Recomputation,
    FewAccumulators,
    SmallTile,
    SumsInMemory,
    ScalarCode,
    Copying,
    RoundTrip,
    Uncoalesced,
    BankConflicts,
    LowOccupancy,
    // Only a measurement shows these.
    MemoryWaits,
    InstructionMix,
    StagesInTurn,
    Unexplained,
};

struct CauseTraits {
    std::string_view kind; ///< As JSON has it.
    std::string_view title;
    std::string_view remedy; ///< For a button.
    /// The knobs that bear on it, by the word after the stage's name. None stands for all.
    std::vector<std::string_view> knobs;
    /// Whether it lowers the stage's share of its limit. Otherwise it adds to the stage's work.
    bool slowsWork = true;
};

[[nodiscard]] const CauseTraits& traitsOf(Cause cause);

/// Smaller shares of a stage's time are within the model's error, and are no symptoms.
inline constexpr double leastWaste = 0.03;

struct Symptom {
    Cause cause = Cause::Unexplained;
    CodePlace place;
    double waste = 0;    ///< The share of the stage's time that it would save, if it alone went.
    std::string message; ///< Plain sentences.
};

struct StageDiagnosis {
    int stage = 0;
    double seconds = 0; ///< With all its symptoms, and without the stages computed inside it.
    std::vector<Symptom> symptoms;
};

/// For the stages that a call computes, producers first. A GPU's dispatch counts as the stage that
/// it stores.
[[nodiscard]] std::vector<StageDiagnosis> diagnose(const Program& scheduled, const Target& target);

struct ScheduleEdit {
    std::string knob;     ///< The knob that it changes. Empty for an edit of the steps.
    std::string decision; ///< Or else what it does: "6x64 tiles of C on i,j".
    Trace trace;
};

/// A few schedules near `trace` in which `symptom` is gone or much smaller, the likely fastest
/// first. Where changing one knob will do, they stay in the search space. If the model knows no
/// cure, or not the symptom, they are its best among the changes that bear on the cause.
[[nodiscard]] std::vector<ScheduleEdit> editsAgainst(const Symptom& symptom, const Trace& trace,
                                                     const Target& target);

} // namespace hone
