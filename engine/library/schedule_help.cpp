#include "engine/library/editor_help.h"
#include "engine/target/hardware.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <sstream>

namespace hone {
namespace {

/// More than anyone scrolls through.
constexpr std::size_t mostSuggestions = 200;

std::vector<std::string> wordsOfLine(std::string_view line) {
    std::istringstream words{std::string(line)};
    return {std::istream_iterator<std::string>(words), {}};
}

/// Whether the target's back end takes schedules with this transform.
bool suitsTarget(const TransformUsage& usage, const Target& target) {
    constexpr std::array<std::string_view, 3> forCpu{"parallel", "prefetch", "compute_at"};
    return hardwareOf(target).hasThreads ? !usage.forGpu
                                         : std::ranges::count(forCpu, usage.name) == 0;
}

std::string loopRemark(const Stage& stage, const Loop& loop) {
    constexpr std::array kinds{
        "Serial", "Parallel", "Unrolled", "Vectorised", "Bound to workgroups", "Bound to threads"};
    return fmt::format("{}{}", kinds.at(static_cast<std::size_t>(loop.kind)),
                       stage.axes[loop.axis].reduces ? ", in the reduction" : "");
}

/// Calls `offer` with each argument of `kind` that belongs to a stage, and a few words about it.
void offerArguments(const Program& program, int number, std::string_view kind, const auto& offer) {
    const Stage& stage = program[number];
    if (kind == "TENSOR" || (kind == "STAGE" && stage.isComputed()))
        offer(StageRef{number},
              fmt::format("{}[{}]", traitsOf(stage.type).name, fmt::join(stage.shape(), ", ")));
    for (int axis = 0; kind == "AXIS" && stage.isComputed() && axis < countOf(stage.axes); ++axis)
        offer(AxisRef{number, axis}, fmt::format("Extent {}{}", stage.axes[axis].extent,
                                                 stage.axes[axis].reduces ? ", reduced" : ""));
    for (const Loop& loop : stage.loops) {
        const LoopRef ref{number, loop.axis, loop.step};
        if (kind == "LOOP")
            offer(ref, loopRemark(stage, loop));
        else if (kind == "LEVEL" && stage.role == Role::Intermediate && loop.axis < stage.rank())
            offer(ref, fmt::format("Extent {}", stage.axes[loop.axis].extent));
    }
}

} // namespace

void Suggestions::offer(const std::string& text, Remark remark) {
    const auto startsAt = [&](std::size_t at) {
        const auto lower = [](unsigned char letter) { return std::tolower(letter); };
        return std::ranges::equal(text.substr(at, m_typed.size()), m_typed, {}, lower, lower);
    };
    if (m_items.size() == mostSuggestions || !(startsAt(0) || startsAt(text.find('.') + 1)) ||
        std::ranges::count(m_items, text, &Item::text) > 0)
        return;
    if (remark.title.empty())
        remark.title = text;
    m_items.push_back({text, std::move(remark)});
}

Remark remarkOnKnob(const KnobGuide& guide, const DecisionRecord& decision) {
    if (decision.decision.empty())
        return {decision.knob, guide.knob(decision.knob), guide.topicOf(decision.knob)};
    return {decision.knob + " = " + decision.decision, guide.decision(decision),
            guide.topicOf(decision.knob), guide.knob(decision.knob)};
}

Remark remarkOnSchedule(const KnobGuide& guide, std::string_view line) {
    const std::vector<std::string> words = wordsOfLine(line);
    if (words.size() >= 5 && words[0] == "#" && words[1] == "knob" && words[3] == "=")
        return remarkOnKnob(
            guide, {.knob = words[2],
                    .decision = fmt::format("{}", fmt::join(words.begin() + 4, words.end(), " "))});
    for (const TransformUsage& usage : transformUsages()) {
        if (!words.empty() && usage.name == words[0])
            return {usageText(usage), sentenceOfLine(line), topicOfTransform(usage.name)};
    }
    return {};
}

Suggestions suggestInSchedule(std::string_view line, const Program& program, const Target& target) {
    if (line.find('#') != line.npos)
        return Suggestions();
    const std::size_t start = line.find_last_of(" \t") + 1;
    Suggestions suggestions(line.substr(start));
    const std::vector<std::string> words = wordsOfLine(line.substr(0, start));
    for (const TransformUsage& usage : transformUsages()) {
        if (words.empty() && suitsTarget(usage, target))
            suggestions.offer(std::string(usage.name) + " ",
                              {usageText(usage), std::string(sentenceOfStep(usage.name)),
                               topicOfTransform(usage.name)});
        const bool repeats = usage.arguments.back() == "...";
        if (words.empty() || words[0] != usage.name ||
            (!repeats && words.size() > usage.arguments.size()))
            continue;
        const std::string_view kind =
            usage.arguments[std::min(words.size(), usage.arguments.size() - (repeats ? 1 : 0)) - 1];
        // The axes or loops that one step lists are all of one stage.
        const std::size_t dot = words.back().find('.');
        const int only = dot == line.npos ? -1 : program.find(words.back().substr(0, dot));
        for (int stage = 0; stage < program.size(); ++stage) {
            if (!program.isLive(stage) || (only >= 0 && stage != only))
                continue;
            offerArguments(program, stage, kind, [&](const Argument& argument, std::string about) {
                if (const std::string text = toText(argument, program);
                    std::ranges::count(words, text) == 0)
                    suggestions.offer(text, {text, std::move(about), topicOfTransform(usage.name)});
            });
        }
    }
    return suggestions;
}

} // namespace hone
