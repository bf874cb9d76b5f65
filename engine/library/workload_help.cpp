// The lexer stops at the first fault, and text that is being typed nearly always has one. So this
// file looks at words and brackets alone.
#include "engine/frontend/workload.h"
#include "engine/ir/spelling.h"
#include "engine/library/editor_help.h"
#include "engine/support/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace hone {
namespace {

/// Where a word may stand.
enum class WordPlace : std::uint8_t { Statement, Type, Range, Hint, Index, Value, Operator };

struct LanguageWord {
    WordPlace place;
    std::string text; ///< With what always follows it.
    Remark remark;
};

bool isInName(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::string_view nameAtEnd(std::string_view text) {
    return {std::ranges::find_if_not(text | std::views::reverse, isInName).base(), text.end()};
}

bool mayDeclare(std::string_view type) {
    try {
        return parseWorkload(fmt::format("in X: {}[2]\nout Y[i: 2] = X[i]", type), "type")
                   .program.size() > 0;
    } catch (const Error&) {
        return false;
    }
}

const char* sentenceOfFunction(Op op) {
    static const std::map<Op, const char*> sentences{
        {Op::Exp, "e to the power x."},
        {Op::Log, "The natural logarithm."},
        {Op::Sqrt, "The square root."},
        {Op::Tanh, "The hyperbolic tangent."},
        {Op::Erf, "The error function."},
        {Op::Erfc, "1 - erf(x), accurate for a small result."},
        {Op::Expm1, "exp(x) - 1, accurate for a small result."},
        {Op::Log1p, "log(1 + x), accurate for a small result."},
        {Op::Rsqrt, "1 / sqrt(x)."},
        {Op::Sigmoid, "1 / (1 + exp(-x))."},
        {Op::Sin, "The sine of x radians."},
        {Op::Cos, "The cosine of x radians."},
        {Op::Pow, "a to the power b."},
        {Op::Floor, "The nearest whole number that is not above x."},
        {Op::Ceil, "The nearest whole number that is not below x."},
        {Op::Round, "The nearest whole number; a tie goes to the even one."},
        {Op::Abs, "The magnitude."},
        {Op::Max, "The larger of two, or as max(k: K) BODY a reduction."},
        {Op::Min, "The smaller of two, or as min(k: K) BODY a reduction."},
        {Op::Select, "a where the condition holds, and b elsewhere."}};
    return sentences.contains(op) ? sentences.at(op) : "A function.";
}

std::vector<LanguageWord> listLanguageWords() {
    using enum WordPlace;
    std::vector<LanguageWord> words;
    const auto add = [&](WordPlace place, std::string_view section, std::string_view word,
                         std::string_view rest, std::string sentence) {
        words.push_back({place,
                         std::string(word).append(rest.substr(0, 1)),
                         {std::string(word).append(rest), std::move(sentence),
                          fmt::format("language.md#{}/{}", section, word)}});
    };
    const auto statement = [&](std::string_view word, std::string_view rest, const char* sentence) {
        add(Statement, "statements", word, rest, sentence);
    };
    statement("param", " M = 512", "Declares numbers that can be overridden.");
    statement("let", " H = M / 2", "Derives a number from others.");
    statement("require", " CONDITION", "Refuses params for which the condition fails.");
    statement(spellingOf(Role::Input), " X: f32[M, N]", "Declares a tensor that each call brings.");
    statement(spellingOf(Role::Constant), " F: f32[N]", "Declares a tensor that is given once.");
    statement(spellingOf(Role::Table), " T: f32[2] = [1, 0]", "Declares a tensor by its values.");
    statement(spellingOf(Role::Output), " Y[i: M] = BODY", "Defines a stage that is a result.");
    add(Range, "statements", "range", "(LOW, HIGH)",
        "Gives the values that kernels are checked on.");
    for (const TypeTraits& type : scalarTypes) {
        if (!mayDeclare(type.name))
            continue;
        add(Type, "types", type.name, "[EXTENT, ...]",
            fmt::format("Elements of {} bits.", type.bits));
        if (type.bits >= 8)
            add(Value, "types", type.name, "(x)", fmt::format("x as {}.", type.name));
    }
    for (const HintSpelling& hint : hintSpellings)
        add(Hint, "hints", hint.text, "(AXIS, ...)",
            "A hint that narrows the next stage's search.");
    add(Value, "reductions", spellingOf(Reduction::Sum), "(k: K) BODY",
        "Adds the body up over new axes.");
    add(Value, "positions-of-extrema", "argmax", "(k: K) BODY",
        "The first position of the largest term.");
    add(Value, "positions-of-extrema", "argmin", "(k: K) BODY",
        "The first position of the smallest term.");
    for (const OpSpelling& op : opSpellings) {
        constexpr std::array operands{"(x)", "(a, b)", "(condition, a, b)"};
        const bool takesIndices = op.op == Op::Max || op.op == Op::Min;
        if (op.precedence == Precedence::Function)
            add(takesIndices ? Index : Value, op.op == Op::Select ? "bodies" : "functions", op.text,
                operands.at(op.operands - 1), sentenceOfFunction(op.op));
        else if (isInName(op.text.front()))
            add(op.operands == 1 ? Value : Operator, "bodies", op.text, " CONDITION",
                "A logical operator.");
    }
    add(Operator, "reads-outside-a-tensor", "else", " CONSTANT",
        "Gives the value of a read that falls outside its tensor.");
    add(Value, "bodies", "inf", "", "Infinity.");
    return words;
}

const std::vector<LanguageWord>& allLanguageWords() {
    static const std::vector<LanguageWord> words = listLanguageWords();
    return words;
}

using RoughTokens = std::vector<std::string_view>;

/// Names, numbers and single symbols, up to a comment.
RoughTokens roughTokensOf(std::string_view line) {
    RoughTokens tokens;
    for (line = line.substr(0, line.find('#')); !line.empty();) {
        const auto length = std::ranges::find_if_not(line, isInName) - line.begin();
        const std::string_view token = line.substr(0, std::max<std::size_t>(length, 1));
        if (static_cast<unsigned char>(token.front()) > ' ')
            tokens.push_back(token);
        line.remove_prefix(token.size());
    }
    return tokens;
}

/// One statement, or as much as has been typed of it.
struct RoughStatement {
    RoughTokens tokens;

    /// Empty beyond either end.
    [[nodiscard]] std::string_view operator[](int at) const {
        return at < 0 || at >= countOf(tokens) ? "" : tokens[at];
    }
    [[nodiscard]] bool declaresNumbers() const {
        return (*this)[0] == "param" || (*this)[0] == "let";
    }
    [[nodiscard]] bool hasKeyword() const {
        return std::ranges::any_of(allLanguageWords(), [&](const LanguageWord& word) {
            return word.place == WordPlace::Statement && word.text == std::string((*this)[0]) + " ";
        });
    }
    /// Where the name of the stage that it defines stands, or -1.
    [[nodiscard]] int stageAt() const {
        return (*this)[1] == "[" ? 0 : (*this)[0] == spellingOf(Role::Output) ? 1 : -1;
    }
    /// The source from the token `first` to the next `]`.
    [[nodiscard]] std::string upToBracket(int first) const {
        std::string text;
        for (int at = first; at < countOf(tokens) && !text.ends_with(']'); ++at)
            text.append(tokens[at]).append(tokens[at] == "," || tokens[at] == ":" ? " " : "");
        return text;
    }
};

/// A line starts a statement if it looks like the start of one, whatever was left open above.
std::vector<RoughStatement> roughStatementsOf(std::string_view text) {
    std::vector<RoughStatement> statements(1);
    for (const auto line : std::views::split(text, '\n')) {
        RoughStatement next{roughTokensOf({line.begin(), line.end()})};
        const bool defines =
            next[1] == "[" && (next[3] == ":" || (next[2] == "]" && next[3] == "="));
        const bool indented = !next.tokens.empty() && next.tokens[0].data() != line.data();
        const std::string_view last = statements.back()[countOf(statements.back().tokens) - 1];
        if (next.hasKeyword() || defines || next[0] == "@" ||
            (!next.tokens.empty() && !indented && last.find_first_of("+-*/%=,([)") == last.npos))
            statements.emplace_back();
        std::ranges::copy(next.tokens, std::back_inserter(statements.back().tokens));
    }
    return statements;
}

void offerAxes(const RoughStatement& statement, Suggestions& suggestions) {
    for (int at = 0; statement.stageAt() >= 0 && at < countOf(statement.tokens); ++at) {
        if (statement[at + 1] == ":")
            suggestions.offer(std::string(statement[at]), {.sentence = "An axis of this stage."});
    }
}

void offerNumbers(std::span<const RoughStatement> statements, Suggestions& suggestions) {
    for (const RoughStatement& one : statements) {
        for (int at = 1; one.declaresNumbers() && at < countOf(one.tokens); ++at) {
            if (one[at + 1] == "=" && (at == 1 || one[at - 1] == ","))
                suggestions.offer(std::string(one[at]), {.sentence = fmt::format("A {}.", one[0])});
        }
    }
}

void offerTensors(std::span<const RoughStatement> statements, Suggestions& suggestions) {
    for (const RoughStatement& one : statements | std::views::reverse) {
        const int at = one[2] == ":" ? 1 : one.stageAt();
        if (at >= 0 && !one[at].empty())
            suggestions.offer(
                std::string(one[at]) + "[",
                {one.upToBracket(at), one.stageAt() < 0 ? "A given tensor." : "A stage."});
    }
}

/// The position of the innermost bracket that is still open, or -1.
int openBracketOf(const RoughStatement& statement) {
    int at = countOf(statement.tokens) - 1;
    for (int closed = 0; at >= 0; --at) {
        closed += statement[at] == ")" || statement[at] == "]" ? 1 : 0;
        if ((statement[at] == "(" || statement[at] == "[") && closed-- == 0)
            break;
    }
    return at;
}

} // namespace

Suggestions languageWords() {
    Suggestions all;
    for (const LanguageWord& word : allLanguageWords())
        all.offer(word.text, word.remark);
    return all;
}

Remark remarkOnWorkload(std::string_view line, std::size_t position) {
    while (position < line.size() && isInName(line[position]))
        ++position;
    line = line.substr(0, position);
    const std::string_view name = nameAtEnd(line);
    for (const LanguageWord& word : allLanguageWords()) {
        if (line.find('#') == line.npos && roughTokensOf(word.text).front() == name)
            return word.remark;
    }
    return {};
}

Suggestions suggestInWorkload(std::string_view before, std::string_view after) {
    Suggestions suggestions(nameAtEnd(before));
    before.remove_suffix(suggestions.typed().size());
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    if (line.find('#') != line.npos)
        return suggestions;
    const auto offerWords = [&](WordPlace place) {
        for (const LanguageWord& word : allLanguageWords()) {
            if (word.place == place)
                suggestions.offer(word.text, word.remark);
        }
    };
    const std::vector<RoughStatement> statements = roughStatementsOf(before);
    const RoughStatement& own = statements.back();
    const std::string_view last = own[countOf(own.tokens) - 1];
    const int open = openBracketOf(own);
    const bool startsItem = last == "," || last == "[" || last == "(";
    // A name that is being declared is the writer's to choose.
    const bool isNew =
        (own.tokens.size() == 1 && own.hasKeyword() && last != "require") ||
        (startsItem && (open < 0 ? own.declaresNumbers()
                                 : own[open - 1] == spellingOf(Reduction::Sum) ||
                                       (own.stageAt() >= 0 && open == own.stageAt() + 1)));
    if (roughTokensOf(line).empty() && (line.empty() || own.tokens.empty())) {
        offerWords(WordPlace::Statement);
    } else if (last == "@") {
        offerWords(WordPlace::Hint);
    } else if (own[0] == "@") {
        const std::vector<RoughStatement> next = roughStatementsOf(after);
        const auto stage = std::ranges::find_if(next, [](auto& one) { return one.stageAt() >= 0; });
        offerAxes(stage == next.end() ? own : *stage, suggestions);
    } else if (own.tokens.size() == 3 && last == ":") {
        offerWords(WordPlace::Type);
    } else if (last == "]") {
        offerWords(own[2] == ":" ? WordPlace::Range : WordPlace::Operator);
    } else if (!isNew && isInName(last.back()) && remarkOnWorkload(last, 0).title.empty()) {
        offerWords(WordPlace::Operator);
    } else if (!isNew) {
        const bool isValue = own[open] != "[" && last != ":";
        if (isValue && own.stageAt() >= 0)
            offerTensors(std::span(statements).first(statements.size() - 1), suggestions);
        if (last != ":")
            offerAxes(own, suggestions);
        offerNumbers(statements, suggestions);
        if (isValue)
            offerWords(WordPlace::Value);
        offerWords(WordPlace::Index);
    }
    return suggestions;
}

} // namespace hone
