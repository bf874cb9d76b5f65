#pragma once
#include "engine/schedule/sentences.h"

namespace hone {

/// The name of a knob. Only a KnobKind makes one, so no rule can offer a knob without its sentence.
class KnobName {
public:
    [[nodiscard]] const std::string& text() const { return m_text; }

private:
    friend struct KnobKind;
    explicit KnobName(std::string text) : m_text(std::move(text)) {}
    std::string m_text;
};

/// A knob that any stage may have, with what it and its decisions mean. It stands beside its rule.
///
/// Words in capitals are blanks. In a name or a decision's form they match the text that stands
/// there, and in a sentence they are filled in with it. M and N match digits, AXES a list of axes,
/// LOOP a site such as `Y.i-block`, VALUE anything, and the others a name.
struct KnobKind {
    struct Form {
        std::string_view form; ///< "none", "MxN".
        std::string_view sentence;
    };

    /// `pattern` is "STAGE.site" or "STAGE.pack.TENSOR", and `sentence` says what the knob trades.
    /// The first of `forms` that matches a decision explains it.
    KnobKind(std::string_view pattern, std::string_view sentence, std::vector<Form> forms)
        : pattern(pattern), sentence(sentence), forms(std::move(forms)) {}

    /// Its name for `stage`, with `subject` in place of a blank at its end.
    [[nodiscard]] KnobName of(std::string_view stage = {}, std::string_view subject = {}) const;

    std::string_view pattern;
    std::string_view sentence;
    std::vector<Form> forms;
};

/// A knob that has been told from its name.
struct NamedKnob {
    const KnobKind* kind = nullptr;
    Blanks blanks;

    [[nodiscard]] std::string sentence() const { return filledIn(kind->sentence, blanks); }
    /// Empty if the decision has none of the kind's forms.
    [[nodiscard]] std::string sentenceOf(std::string_view decision) const;
};

[[nodiscard]] std::optional<NamedKnob> knobNamed(std::span<const KnobKind* const> kinds,
                                                 std::string_view name);

} // namespace hone
