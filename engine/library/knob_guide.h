#pragma once
#include "db/records.h"
#include "engine/space/knob_kind.h"
#include "engine/target/target.h"

namespace hone {

/// Explains the knobs and decisions of one target's trials from their stored names. Every answer
/// is plain text, and none is empty, whatever the name. A small value, for any thread.
class KnobGuide {
public:
    /// Knows no knob, and explains only steps without a label.
    KnobGuide() = default;
    explicit KnobGuide(const Target& target);
    /// Also for a target of TVM's, or of a back end that this build lacks.
    explicit KnobGuide(const TargetRecord& target);

    /// What the knob trades.
    [[nodiscard]] std::string knob(std::string_view name) const;
    /// What the decision does: "Keeps 6 rows by 64 columns of C in registers."
    [[nodiscard]] std::string decision(std::string_view knob, std::string_view decision) const;
    /// The same. For a decision that was edited or is unknown, adds what its transforms do.
    [[nodiscard]] std::string decision(const DecisionRecord& record) const;

    /// Where the manual describes a knob: "schedules.md#knobs/STAGE.site".
    [[nodiscard]] std::string topicOf(std::string_view knob) const;
    [[nodiscard]] std::span<const KnobKind* const> kinds() const { return m_kinds; }

private:
    /// Empty for a decision that was edited or is unknown.
    [[nodiscard]] std::string ownSentence(std::string_view knob, std::string_view decision) const;

    std::span<const KnobKind* const> m_kinds;
    std::string_view m_page = "schedules.md";
    std::string_view m_unknown = "A label that no rule of this version of Hone gives. The steps "
                                 "under it still apply.";
};

/// Where the manual describes a transform: "schedules.md#transforms/split".
[[nodiscard]] std::string topicOfTransform(std::string_view name);

} // namespace hone
