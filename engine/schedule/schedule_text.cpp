#include "engine/schedule/schedule_text.h"

#include "engine/ir/limits.h"
#include "engine/support/parse_whole.h"
#include "engine/support/source_text.h"
#include "engine/support/text_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace hone {
namespace {

constexpr std::string_view magic = "hone-schedule";
constexpr std::string_view textVersion = "1";

using Words = std::vector<std::string_view>;

Words wordsOf(std::string_view text) {
    constexpr std::string_view blanks = " \t";
    Words words;
    for (std::size_t start = text.find_first_not_of(blanks); start != std::string_view::npos;) {
        const std::size_t end = text.find_first_of(blanks, start);
        words.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(blanks, end);
    }
    return words;
}

class ScheduleReader {
public:
    /// Each step that is applied is added to `applied`, if that is given.
    ScheduleReader(const SourceText& source, const Program& workload,
                   std::vector<ScheduleReading::ReadStep>* applied = nullptr)
        : m_source(source), m_trace(workload), m_program(workload), m_applied(applied) {}

    Trace run() {
        for (std::string_view rest = m_source.text(); !rest.empty();) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            readLine(line);
            rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        }
        if (!m_sawHeader)
            readHeader({m_source.text().substr(0, 0)});
        endKnob();
        try {
            checkSchedule(m_program);
        } catch (const Error& error) {
            throw error.at({.file = m_source.file()});
        }
        return m_trace;
    }

private:
    void readLine(std::string_view line) {
        const std::string_view code = line.substr(0, line.find('#'));
        m_source.requireAscii(code);
        const Words words = wordsOf(code);
        if (words.empty())
            readComment(wordsOf(line));
        else if (m_sawHeader)
            readStep(words);
        else
            readHeader(words);
    }

    void readHeader(const Words& words) {
        if (words.size() != 2 || words[0] != magic)
            m_source.fail(words[0],
                          fmt::format("a schedule begins with '{} {}'", magic, textVersion));
        if (words[1] != textVersion)
            m_source.fail(words[1],
                          fmt::format("this schedule has format version {}, and this Hone reads "
                                      "version {}",
                                      inQuotes(words[1]), textVersion));
        m_sawHeader = true;
    }

    void readComment(const Words& words) {
        const bool isLabel = words.size() >= 5 && words[0] == "#" && words[1] == "knob" &&
                             words[3] == "=" && m_sawHeader;
        if (isLabel || words.empty())
            endKnob();
        if (isLabel)
            beginKnob(std::string(words[2]), {words[4].begin(), words.back().end()});
    }

    void readStep(const Words& words) {
        if (++m_stepCount > limits::maxSteps)
            m_source.fail(words[0],
                          fmt::format("a schedule has at most {} steps", limits::maxSteps));
        Step step{std::string(words[0])};
        for (const std::string_view word : std::span(words).subspan(1))
            step.arguments.push_back(argument(word));
        const Program before = m_program;
        try {
            m_program = applyStep(before, step);
        } catch (const Error& error) {
            throw error.at(m_source.placeOf(words[0]));
        }
        if (m_applied)
            m_applied->push_back({m_source.placeOf(words[0]), step, m_program});
        const bool hasLabel = !m_knob.options.empty();
        if (!hasLabel)
            beginKnob(unlabelledKnobName(m_stepCount), stepText(step, before));
        m_knob.options.front().choice.steps.push_back(std::move(step));
        if (!hasLabel)
            endKnob();
    }

    void beginKnob(std::string name, std::string decision) {
        m_knob = {std::move(name), {{.decision = {std::move(decision)}}}};
    }

    void endKnob() {
        if (m_knob.options.empty())
            return;
        try {
            m_trace.add(std::make_shared<const Knob>(m_knob), m_knob.options.front().decision.name);
        } catch (const Error& error) {
            throw error.at({.file = m_source.file()});
        }
        m_knob = {};
    }

    [[nodiscard]] Argument argument(std::string_view word) const {
        if (word.find_first_of("-0123456789") == 0)
            return integer(word);
        if (const std::size_t colon = word.find(':'); colon != std::string_view::npos) {
            const AxisRef ref = axis(word.substr(0, colon));
            return LoopRef{ref.stage, ref.axis, integer(word.substr(colon + 1))};
        }
        if (word.find('.') != std::string_view::npos)
            return axis(word);
        return StageRef{stage(word)};
    }

    [[nodiscard]] Int integer(std::string_view word) const {
        Int number = 0;
        const auto [end, status] = std::from_chars(word.data(), word.data() + word.size(), number);
        if (status == std::errc::result_out_of_range)
            m_source.fail(word, inQuotes(word) + " overflows 64 bits");
        if (status != std::errc() || end != word.data() + word.size())
            m_source.fail(word, "expected a whole number, but found " + inQuotes(word));
        return number;
    }

    [[nodiscard]] int stage(std::string_view name) const {
        // Consecutive steps usually name the same stage, which saves a search.
        if (m_program[m_latestStage].name == name)
            return m_latestStage;
        if (const int number = m_program.find(name); number >= 0)
            return m_latestStage = number;
        Words names;
        for (int number = 0; number < m_program.size(); ++number)
            names.push_back(m_program[number].name);
        m_source.fail(name, "no stage is named " + inQuotes(name),
                      fmt::format("at this point there are {}", fmt::join(names, ", ")));
    }

    [[nodiscard]] AxisRef axis(std::string_view word) const {
        const std::size_t dot = word.find('.');
        if (dot == std::string_view::npos)
            m_source.fail(word, "a loop is named STAGE.axis:step, as in C.j:16");
        const int number = stage(word.substr(0, dot));
        std::vector<std::string> names;
        for (int position = 0; position < countOf(m_program[number].axes); ++position) {
            names.push_back(toText(AxisRef{number, position}, m_program));
            if (names.back() == word)
                return {number, position};
        }
        m_source.fail(word.substr(dot + 1), "no axis is named " + inQuotes(word),
                      m_program[number].body && !names.empty()
                          ? fmt::format("at this point there are {}", fmt::join(names, ", "))
                          : fmt::format("'{}' has no loops", m_program[number].name));
    }

    const SourceText& m_source;
    Trace m_trace;
    Program m_program; ///< Ahead of the trace by the steps of `m_knob`.
    Knob m_knob;       ///< The knob being read. It has no options between knobs.
    bool m_sawHeader = false;
    int m_stepCount = 0;
    mutable int m_latestStage = 0;
    std::vector<ScheduleReading::ReadStep>* m_applied;
};

} // namespace

std::string stepText(const Step& step, const Program& program) {
    std::string text = step.name;
    for (const Argument& argument : step.arguments)
        text += " " + toText(argument, program);
    return text;
}

std::string printSchedule(const Trace& trace) {
    std::string text = fmt::format("{} {}\n", magic, textVersion);
    Program program = trace.input();
    for (const Trace::Entry& entry : trace.entries()) {
        // A line end in a stored name must not turn the rest of the comment into a step.
        std::string label = fmt::format("# knob {} = {}", entry.knob->name, entry.decision);
        std::ranges::replace_if(label, [](unsigned char byte) { return byte < ' '; }, ' ');
        text += "\n" + label + "\n";
        for (const Step& step : entry.option().choice.steps) {
            text += stepText(step, program) + "\n";
            program = applyStep(program, step);
        }
    }
    return text;
}

Trace parseSchedule(std::string_view text, const Program& workload, const std::string& file) {
    const SourceText source(file, text);
    return ScheduleReader(source, workload).run();
}

ScheduleReading readSchedule(std::string_view text, const Program& workload) {
    const SourceText source("schedule", text);
    ScheduleReading reading;
    try {
        reading.trace = ScheduleReader(source, workload, &reading.steps).run();
    } catch (const Error& error) {
        reading.error = error;
    }
    if (reading.error && reading.error->where().line == 0) {
        for (auto step = reading.steps.rbegin();
             step != reading.steps.rend() && !canBeLowered(step->after); ++step)
            reading.error = reading.error->at(step->place);
    }
    return reading;
}

Trace loadSchedule(const std::string& path, const Program& workload) {
    return parseSchedule(readTextFile(path), workload, path);
}

std::string unlabelledKnobName(int step) {
    return fmt::format("step.{}", step);
}

bool isLabelled(const Knob& knob) {
    constexpr std::string_view prefix = "step.";
    return !knob.name.starts_with(prefix) || !parseWhole<Int>(knob.name.substr(prefix.size()));
}

} // namespace hone
