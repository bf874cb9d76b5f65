#include "gui/figures/knob_survey.h"

#include "gui/text.h"

#include <algorithm>

namespace hone::gui {

KnobSurvey::KnobSurvey(const TrialSet& trials, std::span<const std::uint8_t> mask,
                       Speedometer speed, RecordId current)
    : trials(trials), speed(speed), currentRow(trials.rowOf(current)) {
    std::vector<int> timed;
    for (int row = 0; row < trials.size(); ++row) {
        if (trials[row].isTimed())
            (mask[row] ? passing : dimmed).push_back(timed.emplace_back(row));
        else if (mask[row])
            failed.push_back(row);
    }
    for (const int row : thinned(timed, 2000))
        m_quantiles.push_back(trials[row].seconds);
    std::ranges::sort(m_quantiles);
    for (int knob = 0; knob < countOf(trials.knobs()); ++knob)
        if (varies(trials.knobs()[knob]))
            knobs.push_back(knob);
}

std::vector<int> KnobSurvey::sample(std::span<const int> rows, std::size_t most) const {
    const auto order = [this](int row) {
        return std::pair(trials[row].isTimed() ? trials[row].seconds : HUGE_VAL, row);
    };
    std::vector<int> chosen = thinned(rows, most);
    if (chosen.size() < rows.size()) {
        std::vector<int> fastest(most / 8);
        std::ranges::partial_sort_copy(rows, fastest, {}, order, order);
        chosen.insert(chosen.end(), fastest.begin(), fastest.end());
        for (const int row : {currentRow, trials.bestRow()})
            if (std::ranges::binary_search(rows, row))
                chosen.push_back(row);
    }
    std::ranges::sort(chosen, std::greater(), order);
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
    return chosen;
}

Mark KnobSurvey::mark(int row, double x, double y) const {
    Mark mark{.x = x, .y = y, .id = trials[row].id, .disturbed = trials[row].disturbed};
    if (trials[row].isTimed()) {
        const auto faster =
            std::ranges::lower_bound(m_quantiles, trials[row].seconds) - m_quantiles.begin();
        mark.shade = 1 - static_cast<float>(faster) / static_cast<float>(m_quantiles.size());
    }
    return mark;
}

QString KnobSurvey::labelOf(int knob) const {
    const std::string& name = trials.knobs()[knob].name;
    const auto held = restrictions.find(name);
    if (held == restrictions.end())
        return qt(name);
    return qt(name) + (held->second.size() == 1 ? " (frozen)" : " (restricted)");
}

QString KnobSurvey::whyEmpty() const {
    if (passing.empty() && dimmed.empty())
        return "No trial has a time yet, so there is no speed to hold the decisions against.";
    if (knobs.empty())
        return QString("All trials so far took the same decisions.") +
               (canSweep ? " Choose a knob and press Sweep to time its others." : "");
    return {};
}

QString sampleCaption(std::size_t drawn, std::size_t all) {
    return drawn < all
               ? QString("%1 of %2 drawn").arg(drawn).arg(trialCountText(static_cast<qint64>(all)))
               : QString();
}

double jitterOf(int row) {
    constexpr double goldenRatio = 0.6180339887498949;
    return std::fmod(0.5 + row * goldenRatio, 1) - 0.5;
}

} // namespace hone::gui
