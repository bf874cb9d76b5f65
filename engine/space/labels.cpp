#include "engine/space/labels.h"

#include "engine/schedule/schedule_text.h"
#include "engine/schedule/trace_json.h"
#include "engine/support/refusal.h"
#include "engine/support/stable_hash.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone {
namespace {

constexpr std::string_view customMark = "-custom-";

bool hasEntry(const Trace& trace, const Trace::Entry& wanted) {
    return std::ranges::any_of(trace.entries(), [&](const Trace::Entry& entry) {
        return entry.knob->name == wanted.knob->name && entry.decision == wanted.decision &&
               entry.option().choice.steps == wanted.option().choice.steps;
    });
}

/// Expects a knob of one option, as parsed from schedule text.
Trace::Entry markedCustom(const Trace::Entry& entry) {
    Knob knob = *entry.knob;
    std::string& name = knob.options.front().decision.name;
    name = withoutCustomMark(name);
    name += fmt::format("{}{:06x}", customMark, stableHash(knobToJsonText(knob)) & 0xffffffU);
    return {std::make_shared<const Knob>(knob), name};
}

} // namespace

std::string withoutCustomMark(std::string_view decision) {
    return std::string(decision.substr(0, decision.find(customMark)));
}

Assignment labelsOf(const Trace& read) {
    Assignment labels;
    for (const Trace::Entry& entry : read.entries()) {
        if (isLabelled(*entry.knob))
            labels.preferred[entry.knob->name] = {withoutCustomMark(entry.decision)};
    }
    return labels;
}

Trace walkOfLabels(const Program& workload, const Target& target, const Assignment& labels) {
    try {
        return complete(workload, target, labels);
    } catch (const Refusal&) {
        return Trace(workload); // The text is still good without knobs.
    }
}

Trace withTrueLabels(const Trace& read, const Trace& walk, const Trace* parent) {
    if (read.steps() == walk.steps())
        return walk;
    Trace trace(read.input());
    for (const Trace::Entry& entry : read.entries()) {
        const bool isTrue = !isLabelled(*entry.knob) || hasEntry(walk, entry) ||
                            (parent && hasEntry(*parent, entry));
        const Trace::Entry kept = isTrue ? entry : markedCustom(entry);
        trace.add(kept.knob, kept.decision);
    }
    return trace;
}

bool isCustomDecision(std::string_view decision) {
    return decision.find(customMark) != std::string_view::npos;
}

} // namespace hone
