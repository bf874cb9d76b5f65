#include "engine/space/point.h"

#include <algorithm>

namespace hone {
namespace {

constexpr int earlyKnobsPerStage = 3;
constexpr int knobsOfFamily = 2;

/// The option of `knob` whose steps are the longest prefix of `key`, or null.
const Knob::Option* optionBeginning(const Knob& knob, std::string_view key) {
    const Knob::Option* best = nullptr;
    for (const Knob::Option& option : knob.options) {
        const bool longer = !best || option.choice.steps.size() > best->choice.steps.size();
        if (longer && key.starts_with(stepsKey(option.choice.steps)))
            best = &option;
    }
    return best;
}

std::optional<Trace> walkAlongSteps(const SearchSpace& space, std::string_view key) {
    Assignment preferences;
    std::optional<Trace> trace = space.walk(preferences);
    for (std::size_t index = 0; trace && index < trace->entries().size(); ++index) {
        const Trace::Entry entry = trace->entries()[index];
        const Knob::Option* option = optionBeginning(*entry.knob, key);
        if (!option)
            return std::nullopt;
        key.remove_prefix(stepsKey(option->choice.steps).size());
        preferences.preferred[entry.knob->name] = option->decision;
        if (option->decision.name != entry.decision)
            trace = space.walk(preferences);
    }
    return key.empty() ? trace : std::nullopt;
}

} // namespace

Point::Point(std::span<const Trace::Entry> decisions) : key(stepsKey(decisions)) {
    std::map<std::string_view, int> questions;
    for (const Trace::Entry& entry : decisions) {
        const bool early = entry.knob->options.size() > 1 &&
                           questions[stageOfKnob(entry.knob->name)]++ < earlyKnobsPerStage;
        const Decision& decision = entry.option().decision;
        settings.push_back({entry.knob->name, decision, early,
                            &decision != &entry.knob->options.front().decision});
    }
}

Assignment Point::preferences() const {
    Assignment preferences;
    for (const Setting& setting : settings)
        preferences.preferred[setting.knob] = setting.decision;
    return preferences;
}

Assignment Point::departures() const {
    Assignment preferences;
    for (const Setting& setting : settings) {
        if (setting.departs)
            preferences.preferred[setting.knob] = setting.decision;
    }
    return preferences;
}

const Decision* Point::find(const std::string& knob) const {
    const auto found = std::ranges::find(settings, knob, &Setting::knob);
    return found == settings.end() ? nullptr : &found->decision;
}

std::string Point::family() const {
    std::string family;
    int knobs = 0;
    for (const Setting& setting : settings) {
        if (setting.early && knobs++ < knobsOfFamily)
            family += setting.decision.name + '\n';
    }
    return family;
}

std::string_view stageOfKnob(std::string_view knob) {
    return knob.substr(0, knob.find('.'));
}

std::string_view kindOfKnob(std::string_view knob) {
    return stageOfKnob(knob.substr(std::min(knob.size(), stageOfKnob(knob).size() + 1)));
}

std::optional<Trace> walkTo(const SearchSpace& space, const Point& point) {
    std::optional<Trace> byName = space.walk(point.preferences());
    if (byName && stepsKey(byName->entries()) == point.key)
        return byName;
    std::optional<Trace> bySteps = walkAlongSteps(space, point.key);
    return bySteps ? bySteps : byName;
}

std::optional<Trace> mutate(const SearchSpace& space, const Trace& trace, Assignment preferences,
                            int changes, std::mt19937_64& random) {
    std::vector<const Trace::Entry*> open;
    for (const Trace::Entry& entry : trace.entries()) {
        if (entry.knob->options.size() > 1 && !space.isFrozen(entry.knob->name))
            open.push_back(&entry);
    }
    if (open.empty())
        return std::nullopt;
    for (int change = 0; change < changes; ++change) {
        const Trace::Entry& entry = *open[draw(random, open.size())];
        const std::vector<Knob::Option>& options = entry.knob->options;
        // The lower of two draws favours the promising options, which come first.
        const std::size_t one = draw(random, options.size() - 1);
        std::size_t index = std::min(one, draw(random, options.size() - 1));
        if (&options[index] >= &entry.option())
            ++index;
        preferences.preferred[entry.knob->name] = options[index].decision;
    }
    return space.walk(std::move(preferences));
}

std::optional<Trace> sameWalk(const SearchSpace& space, const Trace& trace) {
    std::optional<Trace> walk = walkTo(space, Point(trace.entries()));
    return walk && walk->steps() == trace.steps() ? walk : std::nullopt;
}

} // namespace hone
