#include "engine/library/knob_guide.h"

#include "engine/library/abilities.h"
#include "engine/schedule/schedule_text.h"
#include "engine/schedule/trace_json.h"
#include "engine/space/labels.h"
#include "engine/space/rules.h"
#include "engine/support/lists.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {
namespace {

/// The knobs that db/tvm/ makes of the steps of Ansor and MetaSchedule.
std::span<const KnobKind* const> tvmKnobs() {
    static const std::vector<KnobKind> kinds{
        {"STAGE.tile.AXIS",
         "How TVM splits the loop AXIS of STAGE, for threads, caches and registers.",
         {{"VALUE", "Splits it into loops of the extents VALUE, outermost first."}}},
        {"STAGE.at",
         "Where TVM computes STAGE. Further in, it stays in the cache but may be recomputed.",
         {{"inline", "Substitutes STAGE into its readers."},
          {"root", "Computes all of STAGE before anything reads it."},
          {"VALUE", "Computes STAGE inside VALUE."}}},
        {"STAGE.parallel",
         "The loop of STAGE that TVM's threads divide.",
         {{"N", "Allows N tasks for each core."}, {"VALUE", "Runs the loop VALUE in parallel."}}},
        {"STAGE.vectorize",
         "The loop of STAGE that TVM turns into vectors.",
         {{"N", "Vectorises up to N iterations."}, {"VALUE", "Vectorises the loop VALUE."}}},
        {"STAGE.order",
         "The order of the loops of STAGE.",
         {{"VALUE", "Lists the loops by their old positions, outermost first."}}},
        {"STAGE.follow",
         "How STAGE takes over the tiles of the stage that it is fused with.",
         {{"VALUE", "Follows this many levels of tiles, loop by loop: VALUE."}}},
        {"STAGE.cache_write",
         "Whether STAGE accumulates in a small buffer, at the price of a copy.",
         {{"VALUE", "Writes STAGE through VALUE memory."}}},
        {"STAGE.cache_read",
         "Whether an operand is copied to faster memory before it is read.",
         {{"VALUE", "Reads it through VALUE memory."}}},
        {"STAGE.rfactor",
         "Whether a reduction is split into parts that can run side by side.",
         {{"VALUE", "Keeps a partial result for each iteration of VALUE."}}},
        {"STAGE.auto_unroll_max_step",
         "How far Ansor unrolls STAGE: less loop overhead, but more code.",
         {{"VALUE", "Unrolls inner loops of up to VALUE steps in all."}}},
        {"STAGE.unroll_explicit",
         "The same limit in MetaSchedule: less loop overhead, but more code.",
         {{"VALUE", "Unrolls inner loops of up to VALUE steps in all."}}}};
    static const auto all = listOf(kinds, [](const KnobKind& kind) { return &kind; });
    return all;
}

bool isBareStep(std::string_view knob) {
    return !isLabelled(Knob{std::string(knob)});
}

} // namespace

KnobGuide::KnobGuide(const Target& target)
    : m_kinds(space::rulesOf(target).knobs), m_page(space::rulesOf(target).manualPage) {}

KnobGuide::KnobGuide(const TargetRecord& target) {
    if (!canBuildFor(target)) {
        m_kinds = tvmKnobs();
        m_page = "tvm-logs.md";
        m_unknown = "A choice of TVM's tuner, under the name that its log gives it.";
        return;
    }
    try {
        *this = KnobGuide(targetFromJson(target.json));
    } catch (const Error&) {
        // A newer Hone's hardware has knobs of its own.
    }
}

std::string KnobGuide::knob(std::string_view name) const {
    if (isBareStep(name))
        return "A step that was written by hand, under no knob's label.";
    const std::optional<NamedKnob> known = knobNamed(m_kinds, name);
    return known ? known->sentence() : std::string(m_unknown);
}

std::string KnobGuide::ownSentence(std::string_view knob, std::string_view decision) const {
    if (isBareStep(knob))
        return sentenceOfLine(decision);
    const std::optional<NamedKnob> known = knobNamed(m_kinds, knob);
    return known && withoutCustomMark(decision) == decision ? known->sentenceOf(decision) : "";
}

std::string KnobGuide::decision(std::string_view knob, std::string_view decision) const {
    if (std::string own = ownSentence(knob, decision); !own.empty())
        return own;
    if (const std::string origin = withoutCustomMark(decision); origin != decision)
        return fmt::format("Has the label {}, but steps that were edited by hand.", origin);
    return fmt::format("Sets {} to {}.", knob, decision);
}

std::string KnobGuide::decision(const DecisionRecord& record) const {
    std::string text = decision(record.knob, record.decision);
    if (record.knobJson.empty() || !ownSentence(record.knob, record.decision).empty())
        return text;
    try {
        const std::shared_ptr<const Knob> stored = knobFromJsonText(record.knobJson);
        std::set<std::string> told;
        for (const Step& step : stored->option(record.decision).choice.steps) {
            if (const std::string_view sentence = sentenceOfStep(step.name);
                !sentence.empty() && told.insert(step.name).second)
                text += fmt::format(" {}: {}", step.name, sentence);
        }
    } catch (const Error&) {
        // Whoever replays the trial reports the damage.
    }
    return text;
}

std::string KnobGuide::topicOf(std::string_view knob) const {
    if (isBareStep(knob))
        return "schedules.md#transforms";
    const std::optional<NamedKnob> known = knobNamed(m_kinds, knob);
    if (!known)
        return fmt::format("{}#knobs", m_page);
    // A knob that several classes of hardware share stands on the page of the first.
    const auto all = space::allRules();
    const auto first = std::ranges::find_if(all, [&](const space::Rules& rules) {
        return std::ranges::count(rules.knobs, known->kind) > 0;
    });
    return fmt::format("{}#knobs/{}", first == all.end() ? m_page : first->manualPage,
                       known->kind->pattern);
}

std::string topicOfTransform(std::string_view name) {
    for (const TransformUsage& usage : transformUsages()) {
        if (usage.name == name)
            return fmt::format("{}schedules.md#transforms/{}", usage.forGpu ? "gpu-" : "", name);
    }
    return "schedules.md#schedule-text";
}

} // namespace hone
