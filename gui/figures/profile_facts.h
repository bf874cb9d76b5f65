#pragma once
/// What the window says about a Profile in words and stacked bars. A "line" is a place in its nest.
#include "gui/figures/facts.h"
#include "gui/state/profiles.h"

namespace hone::gui {

/// The colour of time that a finding explains.
inline constexpr Ink wasteInk = Ink::Best;

/// The line of `place`, else that of its stage, else -1.
[[nodiscard]] int lineOf(const Profile& profile, const CodePlace& place);

/// By number, a colour for each stage and tensor. The costliest have the first colours.
[[nodiscard]] std::vector<Tint> stageTints(const Profile& profile);

/// "parallel" and so on, as the loop nest has it; nothing for a serial loop or another line.
[[nodiscard]] QString kindText(const NestProfile& line);
/// A line's label, and then a sentence each on its time and its working set.
[[nodiscard]] QStringList describeLine(const Profile& profile, int line);

/// "measured with 2013 samples", or "estimated".
[[nodiscard]] QString methodText(const Profile& profile);

/// The time of a call: what its limit needs, what each finding wastes, and the rest.
[[nodiscard]] std::vector<Portion> timeBudget(const Profile& profile, double seconds);
/// The costliest stages, and the others as one.
[[nodiscard]] std::vector<Portion> stagePortions(const Profile& profile);

/// The two costliest, each with its cost as its meaning.
[[nodiscard]] std::vector<Fact> topFindings(const Profile& profile);
/// What to say in place of findings: a verdict, and its reason.
[[nodiscard]] Fact verdictWithoutFindings(const Profile& profile);

struct RemedyOutcome {
    QString text;
    RecordId fasterTrial = 0; ///< The fastest edit, if it is clearly faster.
    QString details{};        ///< A line for each edit.
};
[[nodiscard]] RemedyOutcome outcomeOf(const RemedyAttempt& attempt);

/// Its name and colour.
[[nodiscard]] Portion portionOf(InstructionKind kind);
[[nodiscard]] std::vector<Portion> instructionMix(const HotLoop& loop);
[[nodiscard]] std::vector<Fact> hotLoopFacts(const HotLoop& loop);
/// What bounds the loop, by LLVM's model; nothing without one.
[[nodiscard]] QString hotLoopVerdict(const HotLoop& loop);

[[nodiscard]] std::vector<Fact> counterFacts(const KernelProfile& kernel);
/// What bounds its occupancy, and the driver's statistics.
[[nodiscard]] std::vector<Fact> dispatchFacts(const DispatchProfile& dispatch);

} // namespace hone::gui
