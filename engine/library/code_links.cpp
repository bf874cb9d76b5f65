#include "engine/library/code_links.h"

#include "engine/frontend/parser.h"
#include "engine/ir/dataflow.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <cctype>
#include <map>

namespace hone {
namespace {

/// Where the last of `parts` ends, or else `end`.
const char* endOfAll(const char* end, std::span<const language::Syntax> parts) {
    return parts.empty() ? end : std::max(end, parts.back().text.data() + parts.back().text.size());
}

/// Whether two texts are the same instruction. Labels have no names in machine code, so where the
/// assembly has one only the operation is compared.
bool isSameInstruction(std::string_view assembly, std::string_view machine) {
    const auto letters = [](std::string_view text) {
        return text | std::views::filter([](unsigned char c) { return !std::isspace(c); });
    };
    const std::string_view operation = machine.substr(0, machine.find(' '));
    if (!assembly.starts_with('\t') || !assembly.substr(1).starts_with(operation))
        return false;
    return assembly.find(".L") != std::string_view::npos ||
           std::ranges::equal(letters(assembly), letters(machine));
}

std::string sourceWithValuesInForce(const Workload& workload) {
    const SourceText source(workload.name, workload.source);
    std::string text;
    const char* copied = source.text().data();
    for (const language::Statement& statement : language::parseStatements(source)) {
        const auto* number = std::get_if<language::NumberStatement>(&statement);
        if (!number || !number->isParam)
            continue;
        text.append(copied, number->value.text.data());
        text += std::ranges::find(workload.parameters, number->name, &Parameter::name)->value;
        copied = number->value.text.end();
    }
    return text.append(copied, source.text().end());
}

} // namespace

LinkedListing linkedFormula(const Workload& workload) {
    const SourceText source(workload.name, sourceWithValuesInForce(workload));
    LinkedListing formula;
    formula.add(source.text());
    formula.add(formula.text.ends_with('\n') ? "" : "\n");
    const std::vector<std::string_view> lines = wholeLinesOf(source.text());
    const auto lineAt = [&](const char* letter) {
        return std::ranges::upper_bound(lines, letter, {}, &std::string_view::data) -
               lines.begin() - 1;
    };
    const auto mark = [&](std::string_view name, const char* end, CodePlace place) {
        for (auto line = lineAt(name.data()); line <= lineAt(end - 1); ++line)
            formula.lines[line].place = place;
    };
    for (const language::Statement& statement : language::parseStatements(source)) {
        if (const auto* stage = std::get_if<language::StageStatement>(&statement)) {
            mark(stage->name, endOfAll(stage->name.end(), {&stage->body, 1}),
                 {workload.program.find(stage->name)});
        } else if (const auto* tensor = std::get_if<language::TensorStatement>(&statement)) {
            mark(tensor->name, endOfAll(tensor->name.end(), tensor->extents),
                 {.tensor = workload.program.find(tensor->name)});
        }
    }
    formula.findAccesses([&](std::string_view name) { return workload.program.find(name); });
    return formula;
}

LinkedListing withoutDirectives(const LinkedListing& listing) {
    LinkedListing kept;
    auto access = listing.accesses.begin();
    for (int number = 0; const std::string_view text : wholeLinesOf(listing.text)) {
        const bool isGap = text == "\n" && (kept.text.empty() || kept.text.ends_with("\n\n"));
        const bool stays = !isGap && !listing.lines[number].isDirective;
        for (; access != listing.accesses.end() && access->line == number; ++access) {
            if (stays)
                kept.accesses.push_back(
                    {countOf(kept.lines), access->begin, access->end, access->tensor});
        }
        if (stays)
            kept.add(text, listing.lines[number].place);
        ++number;
    }
    return kept;
}

CodePlace translated(CodePlace place, const Program& from, const Program& to) {
    const int common = std::min(from.size(), to.size());
    const int tensor = place.tensor < common ? place.tensor : -1;
    if (place.stage < 0 || place.stage >= common)
        return {.tensor = tensor};
    const Stage& source = from[place.stage];
    const Stage& target = to[place.stage];
    if (place.loop >= countOf(source.loops))
        return {place.stage, countOf(target.loops), tensor};
    if (place.loop < 0 || source.axes != target.axes)
        return {place.stage, -1, tensor};
    const Loop& loop = source.loops[place.loop];
    return {place.stage, target.findLoop(loop.axis, loop.step), tensor};
}

int CodeLinks::Highlight::bestLine() const {
    constexpr int longestGap = 8;
    int best = -1;
    int mostMatches = 0;
    for (int line = 0, first = 0, last = 0, matches = 0; line < countOf(lines); ++line) {
        if (lines[line] == Match::None)
            continue;
        if (matches == 0 || line - last > longestGap) {
            first = line;
            matches = 0;
        }
        last = line;
        if (++matches > mostMatches) {
            best = first;
            mostMatches = matches;
        }
    }
    return best;
}

CodeLinks::CodeLinks(const Program& workload, Program scheduled)
    : m_program(std::move(scheduled)), m_origins(numbersBetween(0, m_program.size())),
      m_heirs(workload.size()) {
    // A step names each stage that it adds after the one that it comes from: "A_packed".
    for (int stage = workload.size(); stage < m_program.size(); ++stage) {
        std::string_view name = m_program[stage].name;
        while (m_origins[stage] == stage && name.find('_') != std::string_view::npos) {
            name = name.substr(0, name.rfind('_'));
            if (const int source = workload.find(name); source >= 0)
                m_origins[stage] = source;
        }
    }
    for (int stage = workload.size() - 1; stage >= 0; --stage) {
        if (!workload[stage].isComputed() || m_program.isLive(stage))
            continue;
        std::vector<int>& heirs = m_heirs[stage];
        for (const int reader : workload.consumers(stage)) {
            heirs.push_back(reader);
            heirs.insert(heirs.end(), m_heirs[reader].begin(), m_heirs[reader].end());
        }
        std::ranges::sort(heirs);
        heirs.erase(std::ranges::unique(heirs).begin(), heirs.end());
    }
}

int CodeLinks::originOf(int stage) const {
    return stage >= 0 && stage < countOf(m_origins) ? m_origins[stage] : stage;
}

CodePlace CodeLinks::computedAt(CodePlace place) const {
    if (place.stage < 0 || place.stage >= countOf(m_heirs))
        return place;
    for (const int heir : m_heirs[place.stage]) {
        if (m_program.isLive(heir))
            return {heir, -1, place.tensor};
    }
    return place;
}

CodePlace CodeLinks::busiestStatement() const {
    CodePlace busiest;
    double most = 0;
    for (int stage = 0; stage < m_program.size(); ++stage) {
        if (m_program[stage].isComputed() && m_program.isLive(stage) &&
            !runsAtCreation(m_program, stage) && m_program[stage].pointCount() > most) {
            most = m_program[stage].pointCount();
            busiest = {stage, countOf(m_program[stage].loops)};
        }
    }
    return busiest;
}

bool CodeLinks::holdsDataOf(int tensor, int wanted) const {
    return tensor >= 0 && (tensor == wanted || originOf(tensor) == wanted);
}

bool CodeLinks::doesWorkOf(int stage, int wanted) const {
    if (holdsDataOf(stage, wanted))
        return true;
    return stage >= 0 && wanted >= 0 && wanted < countOf(m_heirs) &&
           std::ranges::binary_search(m_heirs[wanted], stage);
}

CodeLinks::Match CodeLinks::matchOf(CodePlace code, CodePlace wanted) const {
    if (wanted.tensor >= 0) {
        // Whoever computes or copies a tensor accesses it.
        if (wanted.stage < 0)
            return holdsDataOf(code.tensor, wanted.tensor)  ? Match::Same
                   : holdsDataOf(code.stage, wanted.tensor) ? Match::Inside
                                                            : Match::None;
        const bool copies = code.stage != wanted.tensor && holdsDataOf(code.stage, wanted.tensor);
        return holdsDataOf(code.tensor, wanted.tensor) &&
                       (copies || doesWorkOf(code.stage, wanted.stage))
                   ? Match::Same
                   : Match::None;
    }
    if (wanted.loop < 0)
        return doesWorkOf(code.stage, wanted.stage) ? Match::Same : Match::None;
    if (code.stage == wanted.stage)
        return code.loop == wanted.loop  ? Match::Same
               : code.loop > wanted.loop ? Match::Inside
                                         : Match::None;
    const bool known = std::min(code.stage, wanted.stage) >= 0 &&
                       std::max(code.stage, wanted.stage) < m_program.size();
    // A stage that is computed at a loop cannot lie deeper than there are stages.
    for (int stage = code.stage, depth = 0; known && depth < m_program.size(); ++depth) {
        const std::optional<LoopPlace> site = siteOf(m_program, stage);
        if (!site)
            break;
        if (stage = site->stage; stage == wanted.stage)
            return site->position >= wanted.loop ? Match::Inside : Match::None;
    }
    return Match::None;
}

CodeLinks::Highlight CodeLinks::inCode(const LinkedListing& code, CodePlace place) const {
    Highlight found;
    std::map<CodePlace, Match> known;
    for (const LinkedListing::Line& line : code.lines) {
        const auto [entry, isNew] = known.try_emplace(line.place);
        if (isNew)
            entry->second = matchOf(line.place, place);
        found.lines.push_back(entry->second);
    }
    for (const LinkedListing::Access& access : code.accesses) {
        const int stage = code.lines[access.line].place.stage;
        found.accesses.push_back(place.tensor >= 0 &&
                                 matchOf({stage, -1, access.tensor}, place) == Match::Same);
        if (found.accesses.back())
            found.lines[access.line] = Match::Same;
    }
    // An unrolled loop has no code of its own.
    if (std::ranges::find(found.lines, Match::Same) == found.lines.end())
        std::ranges::replace(found.lines, Match::Inside, Match::Same);
    return found;
}

CodeLinks::Highlight CodeLinks::inFormula(const LinkedListing& formula, CodePlace place) const {
    Highlight found;
    const int tensor = originOf(place.tensor >= 0 ? place.tensor : place.stage);
    const bool isCopy = originOf(place.stage) == tensor && place.stage != tensor;
    for (const LinkedListing::Line& line : formula.lines) {
        const bool declares = tensor >= 0 && line.place.tensor == tensor;
        const bool defines = doesWorkOf(place.stage, line.place.stage);
        found.lines.push_back(!declares && !defines          ? Match::None
                              : defines && place.tensor >= 0 ? Match::Inside
                                                             : Match::Same);
    }
    for (const LinkedListing::Access& access : formula.accesses) {
        found.accesses.push_back(
            access.tensor == tensor && (place.tensor >= 0 || isCopy) &&
            (place.stage < 0 || isCopy || found.lines[access.line] != Match::None));
        if (found.accesses.back())
            found.lines[access.line] = Match::Same;
    }
    return found;
}

std::vector<int> linesOf(const HotLoop& loop, const LinkedListing& assembly) {
    // Machine code also has the padding that aligns labels.
    constexpr int mostMissing = 4;
    const std::vector<std::string_view> lines = wholeLinesOf(assembly.text);
    std::vector<int> best;
    int fewestMissing = std::min(mostMissing, countOf(loop.instructions) / 4) + 1;
    for (int first = 0; first < countOf(lines) && fewestMissing > 0; ++first) {
        if (loop.instructions.empty() ||
            assembly.lines[first].place.stage != loop.instructions.front().place.stage)
            continue;
        std::vector<int> found;
        int missing = 0;
        int line = first;
        for (const HotLoop::Instruction& instruction : loop.instructions) {
            while (line < countOf(lines) &&
                   (assembly.lines[line].isDirective || !lines[line].starts_with('\t')))
                ++line;
            const bool isPadding = instruction.text.find("nop") != std::string::npos;
            const bool same =
                line < countOf(lines) && isSameInstruction(lines[line], instruction.text);
            found.push_back(same ? line : -1);
            line += isPadding ? 0 : 1;
            missing += same || isPadding ? 0 : 1;
            if (missing >= fewestMissing)
                break;
        }
        if (missing < fewestMissing) {
            fewestMissing = missing;
            best = std::move(found);
        }
    }
    return best;
}

} // namespace hone
