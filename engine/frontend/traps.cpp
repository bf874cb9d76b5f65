#include "engine/frontend/traps.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace hone::language {
namespace {

/// The source from `first` to before `last`, on one line, without comments, and with "..." for its
/// middle if it is long.
std::string excerpt(const char* first, const char* last) {
    constexpr std::size_t longestEnd = 60;
    std::string text;
    bool inComment = false;
    for (const char letter : std::string_view(first, last)) {
        inComment = letter == '#' || (inComment && letter != '\n');
        if (!inComment && letter > ' ')
            text += letter;
        else if (!text.ends_with(' '))
            text += ' ';
    }
    if (text.size() > 3 * longestEnd)
        text.replace(longestEnd, text.size() - 2 * longestEnd, " ... ");
    return text;
}

const char* endOf(const Syntax& syntax) {
    return syntax.text.data() + syntax.text.size();
}

std::string excerpt(const Syntax& syntax) {
    return excerpt(syntax.text.data(), endOf(syntax));
}

bool namesAxisOf(const Syntax& reduction, const Syntax& term) {
    bool found = false;
    forEachPart(term, [&](const Syntax& part) {
        found = found || (part.kind == Syntax::Kind::Name &&
                          std::ranges::count(reduction.axes(), part.word, &Syntax::word) > 0);
    });
    return found;
}

void refuseTrailingTerm(const Syntax& sum, const SourceText& source) {
    // Reductions that follow without brackets end where the sum does.
    std::vector chain{&sum};
    while (chain.back()->operands.back().kind == Syntax::Kind::Reduction &&
           !chain.back()->operands.back().bracketed)
        chain.push_back(&chain.back()->operands.back());
    const auto isFixed = [&](const Syntax& term) {
        return std::ranges::none_of(chain,
                                    [&](const Syntax* one) { return namesAxisOf(*one, term); });
    };
    const Syntax& body = chain.back()->operands.back();
    const Syntax* summed = &body;
    const Syntax* trailing = nullptr;
    while (summed->kind == Syntax::Kind::Operation && !summed->bracketed &&
           (summed->word == "+" || summed->word == "-") && summed->operands.size() == 2 &&
           isFixed(summed->operands.back())) {
        trailing = &summed->operands.back();
        summed = &summed->operands.front();
    }
    if (trailing == nullptr)
        return;
    source.fail(trailing->text,
                fmt::format("{} has none of the sum's axes, so it would count once for every term",
                            inQuotes(excerpt(*trailing))),
                fmt::format("to count it once, write ({}){}; to count it every time, write {}({})",
                            excerpt(sum.text.data(), endOf(*summed)),
                            excerpt(endOf(*summed), endOf(body)),
                            excerpt(sum.text.data(), body.text.data()), excerpt(body)));
}

void refuseRemainder(const NumberStatement& statement, const Syntax& division, const Scope& scope) {
    const Syntax& dividend = division.operands.front();
    const Syntax& divisor = division.operands.back();
    const Int whole = Expressions(scope).integer(dividend);
    const Int parts = Expressions(scope).integer(divisor);
    if (floorMod(Index(whole), parts).constant() == 0)
        return;
    const auto withDividend = [&](const std::string& text) {
        return fmt::format("{} = {}{}{}", statement.name,
                           excerpt(statement.value.text.data(), dividend.text.data()), text,
                           excerpt(endOf(dividend), endOf(statement.value)));
    };
    const std::string written = excerpt(dividend);
    const bool isNumeral = dividend.kind == Syntax::Kind::Number && !dividend.bracketed;
    scope.source.fail(
        division.word,
        fmt::format("'{}' is used only as a value, but this division of integers rounds {} / {} "
                    "down to {}",
                    statement.name, whole, parts, Expressions(scope).integer(division)),
        fmt::format("for the fraction, write {0} {1}; to round down, write {0} {2}",
                    statement.isParam ? "param" : "let",
                    withDividend(isNumeral ? written + ".0" : "1.0 * " + written),
                    withDividend(fmt::format("({0} - {0} % {1})", written, excerpt(divisor)))));
}

void refuseRemainders(const std::vector<Statement>& statements, const Scope& scope,
                      const std::vector<Parameter>& overrides) {
    NumberUses uses = scope.uses;
    std::vector<const NumberStatement*> values;
    // An integer inherits the uses of the later integers that it helps to define.
    for (const Statement& statement : std::views::reverse(statements)) {
        const auto* number = std::get_if<NumberStatement>(&statement);
        if (number == nullptr || !std::holds_alternative<Int>(scope.numbers.at(number->name)) ||
            std::ranges::count(overrides, number->name, &Parameter::name) > 0)
            continue;
        const bool isInteger = uses.asInteger.contains(number->name);
        if (!isInteger && !uses.asValue.contains(number->name))
            continue;
        forEachPart(number->value, [&](const Syntax& part) {
            if (part.kind == Syntax::Kind::Name)
                (isInteger ? uses.asInteger : uses.asValue).insert(part.word);
        });
        if (!isInteger)
            values.push_back(number);
    }
    for (const NumberStatement* number : std::views::reverse(values)) {
        forEachPart(number->value, [&](const Syntax& part) {
            if (part.word == "/")
                refuseRemainder(*number, part, scope);
        });
    }
}

} // namespace

void refuseTraps(const std::vector<Statement>& statements, const Scope& scope,
                 const std::vector<Parameter>& overrides) {
    refuseRemainders(statements, scope, overrides);
    for (const Statement& statement : statements) {
        const auto* stage = std::get_if<StageStatement>(&statement);
        if (stage == nullptr)
            continue;
        forEachPart(stage->body, [&](const Syntax& part) {
            if (part.kind == Syntax::Kind::Reduction && part.word == "sum" && !part.bracketed)
                refuseTrailingTerm(part, scope.source);
        });
    }
}

} // namespace hone::language
