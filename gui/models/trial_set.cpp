#include "gui/models/trial_set.h"

#include <algorithm>

namespace hone::gui {
namespace {

double positiveOrNone(std::optional<double> figure) {
    return figure && std::isfinite(*figure) && *figure > 0 ? *figure : noFigure;
}

double spreadOf(std::vector<double> samples) {
    constexpr std::size_t fewest = 4;
    std::erase_if(samples, [](double sample) { return !std::isfinite(sample) || sample <= 0; });
    if (samples.size() < fewest)
        return noFigure;
    std::ranges::sort(samples);
    const std::size_t quarter = samples.size() / 4;
    return (samples[samples.size() - 1 - quarter] - samples[quarter]) / 2 /
           samples[samples.size() / 2];
}

TrialRow rowFor(const TuningRecord& trial) {
    const bool ok = trial.status == TrialStatus::Ok;
    return {.id = trial.id,
            .parent = trial.parent.value_or(0),
            .status = trial.status,
            .seconds = positiveOrNone(reportedSeconds(trial)),
            .searchSeconds = ok ? positiveOrNone(trial.seconds) : noFigure,
            .estimate = positiveOrNone(trial.estimate),
            .prediction = positiveOrNone(trial.prediction),
            .spread = spreadOf(trial.samples),
            .elapsed = trial.elapsedSeconds,
            .retimed = trial.retimed,
            .message = trial.message,
            .note = trial.note};
}

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

std::string_view takeDigits(std::string_view& text) {
    const auto length = std::ranges::find_if_not(text, isDigit) - text.begin();
    const std::string_view digits = text.substr(0, length);
    text.remove_prefix(length);
    return digits;
}

} // namespace

bool naturallyBefore(std::string_view a, std::string_view b) {
    while (!a.empty() && !b.empty()) {
        if (isDigit(a.front()) != isDigit(b.front()))
            return isDigit(a.front());
        if (isDigit(a.front())) {
            const std::string_view first = takeDigits(a);
            const std::string_view second = takeDigits(b);
            if (first != second)
                return std::pair(first.size(), first) < std::pair(second.size(), second);
        } else if (a.front() != b.front()) {
            return a.front() < b.front();
        } else {
            a.remove_prefix(1);
            b.remove_prefix(1);
        }
    }
    return !b.empty();
}

void TrialSet::append(const TuningRecord& trial) {
    m_rows.push_back(rowFor(trial));
    for (KnobColumn& knob : m_knobs)
        knob.codes.push_back(KnobColumn::absent);
    for (const DecisionRecord& decision : trial.trace)
        setDecision(decision);
    const TrialRow& row = m_rows.back();
    m_failed += row.status == TrialStatus::Ok ? 0 : 1;
    if (row.isTimed() && (m_fastest < 0 || row.seconds < m_rows[m_fastest].seconds))
        m_fastest = size() - 1;
}

void TrialSet::setDecision(const DecisionRecord& decision) {
    const auto [named, isNewKnob] = m_knobByName.try_emplace(decision.knob, m_knobs.size());
    if (isNewKnob) {
        m_knobs.push_back(
            {.name = decision.knob, .codes = std::vector<int>(m_rows.size(), KnobColumn::absent)});
        m_codeByDecision.emplace_back();
    }
    KnobColumn& knob = m_knobs[named->second];
    const auto [coded, isNewDecision] =
        m_codeByDecision[named->second].try_emplace(decision.decision, knob.decisions.size());
    knob.codes.back() = coded->second;
    if (!isNewDecision)
        return;
    knob.decisions.push_back(decision.decision);
    const auto nameOfCode = [&knob](int code) -> std::string_view { return knob.decisions[code]; };
    knob.order.insert(std::ranges::upper_bound(knob.order, nameOfCode(coded->second),
                                               naturallyBefore, nameOfCode),
                      coded->second);
    knob.rank.resize(knob.order.size());
    for (std::size_t place = 0; place < knob.order.size(); ++place)
        knob.rank[knob.order[place]] = static_cast<int>(place);
}

bool TrialSet::update(const TuningRecord& trial) {
    const int row = rowOf(trial.id);
    if (row < 0 || (m_rows[row].retimed == trial.retimed && m_rows[row].note == trial.note))
        return false;
    m_rows[row] = rowFor(trial);
    m_fastest = -1;
    for (int other = 0; other < size(); ++other)
        if (m_rows[other].isTimed() &&
            (m_fastest < 0 || m_rows[other].seconds < m_rows[m_fastest].seconds))
            m_fastest = other;
    return true;
}

int TrialSet::rowOf(RecordId trial) const {
    const auto found = std::ranges::lower_bound(m_rows, trial, {}, &TrialRow::id);
    return found != m_rows.end() && found->id == trial ? static_cast<int>(found - m_rows.begin())
                                                       : -1;
}

int TrialSet::knobNamed(const std::string& name) const {
    const auto found = m_knobByName.find(name);
    return found == m_knobByName.end() ? -1 : found->second;
}

int TrialSet::bestRow() const {
    const int winner = rowOf(m_winner);
    return winner >= 0 ? winner : m_fastest;
}

} // namespace hone::gui
