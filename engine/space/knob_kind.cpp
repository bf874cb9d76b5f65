#include "engine/space/knob_kind.h"

#include "engine/support/strings.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {
namespace {

constexpr std::string_view stageBlank = "STAGE";

bool isCapital(char letter) {
    return letter >= 'A' && letter <= 'Z';
}

/// How much of `text` the blank takes.
std::size_t lengthOfBlank(std::string_view blank, std::string_view text) {
    const std::size_t end = blank == "M" || blank == "N" ? text.find_first_not_of("0123456789")
                            : blank == "LOOP" || blank == "VALUE" ? text.size()
                            : blank == "AXES"                     ? text.find_first_of(".-")
                                                                  : text.find_first_of(".-,");
    return std::min(end, text.size());
}

/// What a sentence says for `text`: "y and x", "Y's loop over blocks of i".
std::string phraseOfBlank(std::string_view blank, std::string_view text) {
    if (blank == "AXES") {
        const std::vector<std::string> axes = splitAtCommas(text);
        return fmt::format("{}{}{}", fmt::join(axes.begin(), axes.end() - 1, ", "),
                           axes.size() > 1 ? " and " : "", axes.back());
    }
    if (blank != "LOOP")
        return std::string(text);
    const std::size_t dot = text.find('.');
    const std::string_view axis = text.substr(dot + 1);
    return fmt::format(
        "{} loop over {}{}", dot == text.npos ? "the" : fmt::format("{}'s", text.substr(0, dot)),
        axis.ends_with("-block") ? "blocks of " : "", axis.substr(0, axis.find('-')));
}

/// Takes what `form` matches from the front of `text`, and adds its blanks.
bool takeForm(std::string_view form, std::string_view& text, Blanks& blanks) {
    while (!form.empty()) {
        const std::string_view blank(form.begin(), std::ranges::find_if_not(form, isCapital));
        const std::size_t length =
            blank.empty() ? text.starts_with(form.front()) : lengthOfBlank(blank, text);
        if (length == 0)
            return false;
        if (!blank.empty())
            blanks[std::string(blank)] = phraseOfBlank(blank, text.substr(0, length));
        form.remove_prefix(std::max<std::size_t>(blank.size(), 1));
        text.remove_prefix(length);
    }
    return true;
}

} // namespace

KnobName KnobKind::of(std::string_view stage, std::string_view subject) const {
    std::string_view middle = pattern.substr(stage.empty() ? 0 : stageBlank.size());
    if (!subject.empty())
        middle = middle.substr(0, middle.rfind('.') + 1);
    return KnobName(std::string(stage).append(middle).append(subject));
}

std::string NamedKnob::sentenceOf(std::string_view decision) const {
    for (const KnobKind::Form& form : kind->forms) {
        Blanks all = blanks;
        if (std::string_view rest = decision; takeForm(form.form, rest, all) && rest.empty())
            return filledIn(form.sentence, all);
    }
    return {};
}

std::optional<NamedKnob> knobNamed(std::span<const KnobKind* const> kinds, std::string_view name) {
    // The shortest stage name wins, so that C.pack.site is about a tensor called site.
    for (std::size_t end = 0; end != name.npos; end = name.find('.', end + 1)) {
        for (const KnobKind* kind : kinds) {
            if (kind->pattern.starts_with(stageBlank) == (end == 0))
                continue;
            NamedKnob knob{kind, {{std::string(stageBlank), std::string(name.substr(0, end))}}};
            std::string_view rest = name.substr(end);
            // A tensor that is read twice has a number after its name.
            if (takeForm(kind->pattern.substr(end == 0 ? 0 : stageBlank.size()), rest,
                         knob.blanks) &&
                (rest.empty() || (knob.blanks.size() > 1 && rest.starts_with('.'))))
                return knob;
        }
    }
    return std::nullopt;
}

} // namespace hone
