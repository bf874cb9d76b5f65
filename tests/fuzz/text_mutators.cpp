#include "engine/frontend/workload.h"
#include "engine/schedule/schedule_text.h"
#include "tests/fuzz/mutators.h"
#include "tests/fuzz/targets.h"

#include <algorithm>
#include <cctype>
#include <limits>

namespace hone::fuzz {
namespace {

using test::Dice;

enum class Part : std::uint8_t { Number, Word, Group, Line };

bool isWordLetter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::size_t groupLength(std::string_view text) {
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        depth += text[at] == '(' || text[at] == '[' || text[at] == '{' ? 1 : 0;
        depth -= text[at] == ')' || text[at] == ']' || text[at] == '}' ? 1 : 0;
        if (depth <= 0)
            return at == 0 ? 0 : at + 1;
    }
    return 0;
}

/// The length of the part that begins at `at`, or 0.
std::size_t lengthAt(std::string_view text, std::size_t at, Part part) {
    const std::string_view rest = text.substr(at);
    if (part == Part::Group)
        return groupLength(rest);
    if (part == Part::Line)
        return at == 0 || text[at - 1] == '\n' ? rest.find('\n') + 1 : 0;
    if ((at > 0 && isWordLetter(text[at - 1])) ||
        (rest[0] >= '0' && rest[0] <= '9') != (part == Part::Number))
        return 0;
    return std::ranges::find_if_not(rest, isWordLetter) - rest.begin();
}

/// Empty if there is none.
std::string_view anyPart(std::string_view text, Part part, Dice& dice) {
    const std::size_t start = dice.engine()();
    for (std::size_t step = 0; step < text.size(); ++step) {
        const std::size_t at = (start + step) % text.size();
        if (const std::size_t length = lengthAt(text, at, part))
            return text.substr(at, length);
    }
    return text.substr(0, 0);
}

std::string numberText(const std::string& old, Dice& dice) {
    if (dice.percent(10))
        return dice.pick<std::string>({"0.5", "1e308", "1e999", "1e-320", "-0.0", "null", "inf",
                                       "18446744073709551615", "[]", "\"\""});
    return dice.percent(20) ? old.substr(0, old.size() - 1) + std::to_string(dice.below(10))
                            : std::to_string(edgeNumber(dice));
}

std::string inArithmetic(const std::string& old, Dice& dice) {
    const std::string other = dice.percent(30) ? old : std::to_string(edgeNumber(dice));
    if (dice.percent(25))
        return (dice.percent(50) ? "min(" : "max(") + old + ", " + other + ")";
    return "(" + old + dice.pick<std::string>({" + ", " - ", " * ", " / ", " % "}) + other + ")";
}

/// Mostly of `stage`, since a step's arguments must go together.
std::string argumentText(const Program& program, int stage, std::string_view kind, Dice& dice) {
    if (kind == "N")
        return std::to_string(dice.percent(70) ? dice.between(1, 4) : edgeNumber(dice));
    if (dice.percent(kind == "TENSOR" ? 100 : 25))
        stage = dice.below(program.size());
    const std::vector<Loop>& loops = program[stage].loops;
    if (kind == "STAGE" || kind == "TENSOR" || loops.empty())
        return program[stage].name;
    const Loop loop = dice.pick(loops);
    if (kind == "AXIS")
        return toText(AxisRef{stage, loop.axis}, program);
    const bool anyStep = kind == "LEVEL" && dice.percent(30);
    return toText(LoopRef{stage, loop.axis, anyStep ? edgeNumber(dice) : loop.step}, program);
}

std::string anyStepText(const Program& program, Dice& dice) {
    const TransformUsage usage = dice.pick(transformUsages());
    const int stage = dice.below(program.size());
    std::string line(usage.name);
    for (std::size_t at = 0; at < usage.arguments.size(); ++at) {
        const bool repeats = usage.arguments[at] == "...";
        for (int count = repeats ? dice.below(4) : 1; count > 0; --count)
            line +=
                ' ' + argumentText(program, stage, usage.arguments[at - (repeats ? 1 : 0)], dice);
    }
    return line + '\n';
}

} // namespace

Int edgeNumber(Dice& dice) {
    if (dice.percent(55))
        return dice.between(-2, 9);
    if (dice.percent(10))
        return dice.percent(50) ? std::numeric_limits<Int>::max() : std::numeric_limits<Int>::min();
    const int bits = dice.percent(50) ? dice.pick<int>({20, 30, 31, 32, 40, 42, 48, 56, 60, 62})
                                      : dice.below(40);
    return ((Int{1} << bits) + dice.between(-1, 1)) * (dice.percent(10) ? -1 : 1);
}

std::string mutatedText(std::string text, const std::string& donor, Dice& dice) {
    const auto part =
        dice.pick<Part>({Part::Number, Part::Number, Part::Word, Part::Group, Part::Line});
    const std::string_view found = anyPart(text, part, dice);
    const std::string old(found);
    std::string fresh(anyPart(dice.percent(60) ? text : donor, part, dice));
    if (part == Part::Number && dice.percent(70))
        fresh = numberText(old, dice);
    else if (part == Part::Word && dice.percent(30))
        fresh = inArithmetic(old, dice);
    else if (part >= Part::Group && dice.percent(40))
        fresh = old + (part == Part::Group ? "," : "") + fresh;
    else if (part >= Part::Group && dice.percent(30))
        fresh = part == Part::Group ? "[]" : "";
    return text.replace(found.data() - text.data(), found.size(), fresh);
}

std::string withAnotherStep(std::string text, Dice& dice) {
    const std::size_t start = std::min(text.find(scheduleStart), text.size());
    try {
        Program program = parseWorkload(text.substr(0, start)).program;
        const ScheduleReading reading = readSchedule(text.substr(start), program);
        if (!reading.steps.empty())
            program = reading.steps.back().after;
        return text + anyStepText(program, dice);
    } catch (const Error&) {
        return text;
    }
}

} // namespace hone::fuzz
