#include "engine/frontend/parser.h"

#include "engine/frontend/lexer.h"
#include "engine/ir/limits.h"
#include "engine/ir/spelling.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::language {
namespace {

using Kind = Token::Kind;

std::optional<Precedence> infixPrecedence(const Token& token) {
    if (token.kind != Kind::Symbol)
        return std::nullopt;
    if (token.text == "%")
        return Precedence::Product;
    if (token.text == ">" || token.text == ">=")
        return Precedence::Comparison;
    for (const OpSpelling& spelling : opSpellings) {
        if (spelling.text == token.text && spelling.operands == 2)
            return spelling.precedence;
    }
    return std::nullopt;
}

Precedence tighterThan(Precedence precedence) {
    return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

/// Words such as `in`, `sum` and `exp` are recognised by position, so they remain usable as names.
class Parser {
public:
    explicit Parser(const SourceText& source) : m_source(source), m_tokens(tokenize(source)) {}

    std::vector<Statement> run() && {
        while (peek().kind != Kind::FileEnd) {
            statement();
            if (peek().text == "else")
                m_source.fail(peek().text, "'else' must directly follow a read",
                              "write it as in X[i - 1] else 0");
            if (peek().kind != Kind::LineEnd)
                expected("the end of the statement");
            take();
        }
        return std::move(m_statements);
    }

private:
    [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
        return m_tokens[std::min(m_next + ahead, m_tokens.size() - 1)];
    }

    std::string_view take() { return m_tokens[m_next++].text; }

    bool accept(std::string_view text) {
        const bool found = peek().text == text;
        m_next += found ? 1 : 0;
        return found;
    }

    void continueOnNextLine() {
        if (peek().kind == Kind::LineEnd)
            take();
    }

    [[noreturn]] void expected(std::string_view what, std::string hint = {}) const {
        std::string found = inQuotes(peek().text);
        if (peek().kind == Kind::LineEnd || peek().kind == Kind::FileEnd)
            found = peek().kind == Kind::LineEnd ? "the end of the line" : "the end of the file";
        m_source.fail(peek().text, fmt::format("expected {}, but found {}", what, found),
                      std::move(hint));
    }

    void expect(std::string_view symbol, std::string_view hint = {}) {
        if (!accept(symbol))
            expected(inQuotes(symbol), std::string(hint));
    }

    std::string_view name(std::string_view what) {
        if (peek().kind != Kind::Name)
            expected(what);
        if (peek().text == "inf")
            m_source.fail(peek().text, "'inf' is a number, so it cannot be a name");
        return take();
    }

    /// Items between commas, up to and including `closer`.
    template <typename Item>
    void listUntil(std::string_view closer, const Item& item) {
        while (!accept(closer)) {
            item();
            if (peek().text != closer && !accept(","))
                expected(fmt::format("',' or '{}'", closer));
        }
    }

    void statement() {
        const std::string_view first = peek().text;
        if (first == "@")
            return stage(hints());
        if (startsStage())
            return stage({});
        if (accept("param") || accept("let"))
            return numbers(first == "param");
        if (accept("require")) {
            m_statements.emplace_back(RequireStatement{expression()});
            return;
        }
        for (const Role role : {Role::Input, Role::Constant, Role::Table}) {
            if (accept(spellingOf(role)))
                return tensor(role);
        }
        expected("a statement",
                 infixPrecedence(peek())
                     ? "to continue a statement, put the operator at the end of the line before"
                     : "one begins with param, let, require, in, const, table, out or NAME[");
    }

    void numbers(bool isParam) {
        while (true) {
            const std::string_view declared = name("a name");
            expect("=");
            m_statements.emplace_back(NumberStatement{isParam, declared, expression()});
            if (!accept(","))
                return;
            continueOnNextLine();
        }
    }

    void tensor(Role role) {
        constexpr std::string_view example = "a tensor is declared as in X: f32[M, N]";
        TensorStatement tensor{.role = role, .name = name("the tensor's name")};
        expect(":", example);
        tensor.type = name("a type");
        expect("[", example);
        tensor.extents = expressionsUntil("]");
        if (role == Role::Table) {
            expect("=", "a table is declared as in table T: f32[2] = [1, 0.5]");
            tensor.table = expression();
        } else if (const std::string_view word = peek().text; accept("range")) {
            expect("(");
            tensor.range = expressionsUntil(")");
            if (tensor.range.size() != 2)
                m_source.fail(word, "'range' takes a lowest and a highest value");
        }
        m_statements.emplace_back(std::move(tensor));
    }

    std::vector<HintSyntax> hints() {
        const std::string_view start = peek().text;
        std::vector<HintSyntax> all;
        while (accept("@")) {
            all.push_back({.name = name("the name of a hint")});
            expect("(");
            listUntil(")", [&] { all.back().axes.push_back(name("an axis")); });
            continueOnNextLine();
        }
        if (!startsStage())
            m_source.fail(start, "a hint must stand on the line before a stage");
        return all;
    }

    [[nodiscard]] bool startsStage() const {
        return peek().kind == Kind::Name && (peek().text == "out" || peek(1).text == "[");
    }

    [[nodiscard]] bool startsReduction() const {
        const std::string_view word = peek().text;
        const bool namesAxis = peek(2).kind == Kind::Name && peek(3).text == ":";
        return peek(1).text == "(" &&
               (word == "sum" || (namesAxis && (word == "max" || word == "min" ||
                                                word == "argmax" || word == "argmin")));
    }

    std::vector<Syntax> axesUntil(std::string_view closer) {
        std::vector<Syntax> axes;
        listUntil(closer, [&] {
            const std::string_view axis = name("an axis");
            expect(":", "each axis comes with its extent, as in i: M");
            axes.push_back(node(Syntax::Kind::Axis, axis, axis, operands({}, Precedence::Or)));
        });
        return axes;
    }

    void stage(std::vector<HintSyntax> hints) {
        StageStatement stage{.hints = std::move(hints)};
        if (peek(1).text != "[" && accept("out"))
            stage.role = Role::Output;
        stage.name = name("the stage's name");
        expect("[", "a stage is defined as in Y[i: M] = X[i] + 1, and a scalar as Y[] = ...");
        stage.axes = axesUntil("]");
        expect("=");
        continueOnNextLine();
        stage.body = reductionOrExpression();
        m_statements.emplace_back(std::move(stage));
    }

    /// Parses where a reduction's end is unambiguous: a body, a bracket, an argument or another's
    /// term.
    Syntax reductionOrExpression() {
        if (!startsReduction())
            return expression();
        const std::string_view word = take();
        expect("(");
        if (peek().text == ")")
            expected("an axis to reduce over");
        std::vector<Syntax> parts = axesUntil(")");
        continueOnNextLine();
        checkDepth(++m_nesting, word);
        parts.push_back(reductionOrExpression());
        --m_nesting;
        return node(Syntax::Kind::Reduction, word, word, std::move(parts));
    }

    std::vector<Syntax> expressionsUntil(std::string_view closer) {
        std::vector<Syntax> items;
        listUntil(closer, [&] { items.push_back(expression()); });
        return items;
    }

    /// The source from `start` to the last token taken.
    [[nodiscard]] std::string_view textFrom(std::string_view start) const {
        return {start.begin(), m_tokens[m_next - 1].text.end()};
    }

    void checkDepth(int depth, std::string_view where) const {
        if (depth > limits::maxSyntaxDepth)
            m_source.fail(where, "this expression is too long or too deeply nested",
                          "split it into several stages");
    }

    [[nodiscard]] Syntax node(Syntax::Kind kind, std::string_view word, std::string_view start,
                              std::vector<Syntax> operands = {}) const {
        Syntax syntax{kind, word, textFrom(start), std::move(operands)};
        for (const Syntax& operand : syntax.operands)
            syntax.depth = std::max(syntax.depth, operand.depth + 1);
        checkDepth(syntax.depth, word);
        return syntax;
    }

    /// `first`, if any, then an expression whose operators bind at least as tightly as `loosest`.
    std::vector<Syntax> operands(std::optional<Syntax> first, Precedence loosest) {
        std::vector<Syntax> all;
        if (first)
            all.push_back(std::move(*first));
        all.push_back(expression(loosest));
        return all;
    }

    Syntax expression(Precedence loosest = Precedence::Or) {
        continueOnNextLine();
        checkDepth(++m_nesting, peek().text);
        Syntax left = operand();
        std::optional<Precedence> previous;
        while (const std::optional<Precedence> precedence = infixPrecedence(peek())) {
            if (*precedence < loosest)
                break;
            const std::string_view start = left.text;
            const std::string_view word = take();
            if (precedence == Precedence::Comparison && previous == precedence)
                m_source.fail(word, "comparisons cannot be chained", "join them with 'and'");
            left = node(Syntax::Kind::Operation, word, start,
                        operands(std::move(left), tighterThan(*precedence)));
            previous = precedence;
        }
        --m_nesting;
        return left;
    }

    Syntax operand() {
        const std::string_view word = peek().text;
        if (accept("+"))
            return expression(Precedence::Sign);
        if (accept("-") || accept("not"))
            return node(Syntax::Kind::Operation, word, word,
                        operands({}, word == "-" ? Precedence::Sign : Precedence::Not));
        if (accept("("))
            return bracketed(word);
        if (accept("["))
            return node(Syntax::Kind::List, word, word, expressionsUntil("]"));
        if (peek().kind == Kind::Number || word == "inf")
            return node(Syntax::Kind::Number, take(), word);
        if (peek().kind != Kind::Name)
            expected("a number, a name or '('");
        return named();
    }

    Syntax bracketed(std::string_view opener) {
        Syntax inner = reductionOrExpression();
        expect(")");
        inner.bracketed = true;
        inner.text = textFrom(opener);
        return inner;
    }

    Syntax named() {
        if (startsReduction())
            m_source.fail(peek().text, "a reduction inside an expression needs brackets",
                          "write it as in b[j] + (sum(k: K) X[k] * W[k, j])");
        const std::string_view word = take();
        if (accept("(")) {
            std::vector<Syntax> arguments;
            listUntil(")", [&] { arguments.push_back(reductionOrExpression()); });
            return node(Syntax::Kind::Operation, word, word, std::move(arguments));
        }
        if (!accept("["))
            return node(Syntax::Kind::Name, word, word);
        Syntax read = node(Syntax::Kind::Read, word, word, expressionsUntil("]"));
        if (!accept("else"))
            return read;
        return node(Syntax::Kind::Else, word, word, operands(std::move(read), Precedence::Sign));
    }

    const SourceText& m_source;
    std::vector<Token> m_tokens;
    std::size_t m_next = 0;
    int m_nesting = 0;
    std::vector<Statement> m_statements;
};

} // namespace

void forEachPart(const Syntax& syntax, const std::function<void(const Syntax&)>& visit) {
    for (const Syntax& operand : syntax.operands)
        forEachPart(operand, visit);
    visit(syntax);
}

std::vector<Statement> parseStatements(const SourceText& source) {
    return Parser(source).run();
}

} // namespace hone::language
