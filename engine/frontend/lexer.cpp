#include "engine/frontend/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace hone::language {
namespace {

using Kind = Token::Kind;

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

bool isNameCharacter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || isDigit(c);
}

bool isBeyondAscii(char c) {
    return static_cast<unsigned char>(c) >= 0x80;
}

template <typename Predicate>
std::string_view prefixWhile(std::string_view text, Predicate belongs) {
    return {text.begin(), std::ranges::find_if_not(text, belongs)};
}

constexpr std::string_view powerHint = "there is no power operator; write pow(x, 2)";

std::string hintForStray(char c) {
    if (c == '&' || c == '|' || c == '!')
        return "conditions are joined by 'and', 'or' and 'not'";
    if (c == '^')
        return std::string(powerHint);
    if (c == '?')
        return "write select(condition, a, b)";
    return c == ';' ? "a statement ends with its line" : "";
}

class Lexer {
public:
    explicit Lexer(const SourceText& source) : m_source(source), m_rest(source.text()) {}

    std::vector<Token> run() && {
        while (!m_rest.empty()) {
            const char first = m_rest.front();
            if (first == '#') {
                m_rest.remove_prefix(std::min(m_rest.find('\n'), m_rest.size()));
            } else if (first == ' ' || first == '\t' || first == '\f' || first == '\n') {
                if (first == '\n' && m_open.empty())
                    endLine();
                m_rest.remove_prefix(1);
            } else {
                m_tokens.push_back(nextToken());
                m_rest.remove_prefix(m_tokens.back().text.size());
            }
        }
        if (!m_open.empty())
            m_source.fail(m_open.back(), fmt::format("this '{}' is never closed", m_open.back()));
        endLine();
        m_tokens.push_back({Kind::FileEnd, m_tokens.empty() ? m_rest : m_tokens.back().text});
        return std::move(m_tokens);
    }

private:
    /// The LineEnd stands just after the line's last token, where a missing piece belongs.
    void endLine() {
        if (m_tokens.empty() || m_tokens.back().kind == Kind::LineEnd)
            return;
        const std::string_view last = m_tokens.back().text;
        m_tokens.push_back({Kind::LineEnd, last.substr(last.size())});
    }

    Token nextToken() {
        if (isDigit(m_rest[0]) || (m_rest[0] == '.' && m_rest.size() > 1 && isDigit(m_rest[1])))
            return {Kind::Number, number()};
        const std::string_view word = prefixWhile(m_rest, isNameCharacter);
        if (word.empty())
            return {Kind::Symbol, symbol()};
        const bool isOperator = word == "and" || word == "or" || word == "not" || word == "else";
        return {isOperator ? Kind::Symbol : Kind::Name, word};
    }

    [[nodiscard]] std::string_view number() const {
        double value = 0;
        const auto [end, status] =
            std::from_chars(m_rest.data(), m_rest.data() + m_rest.size(), value);
        const std::size_t length = end - m_rest.data();
        const std::string_view stuck = prefixWhile(
            m_rest.substr(length), [](char c) { return isNameCharacter(c) || c == '.'; });
        const std::string_view text = m_rest.substr(0, length + stuck.size());
        if (!stuck.empty()) {
            // The exponent's sign may be a Unicode look-alike, which has an error of its own.
            m_source.requireAscii(prefixWhile(m_rest.substr(text.size()), isBeyondAscii));
            m_source.fail(text, inQuotes(text) + " is not a number",
                          "numbers look like 2, 0.5 or 1e-5, and a product needs its '*'");
        }
        if (status != std::errc())
            m_source.fail(text, inQuotes(text) + " is beyond the range of f64");
        return text;
    }

    std::string_view symbol() {
        const std::string_view two = m_rest.substr(0, 2);
        if (two == "<=" || two == ">=" || two == "==" || two == "!=")
            return two;
        if (two == "**")
            m_source.fail(two, "unexpected '**'", std::string(powerHint));
        const std::string_view one = m_rest.substr(0, 1);
        if (one == "(" || one == "[")
            m_open.push_back(one);
        else if (one == ")" || one == "]")
            close(one);
        else if (one.find_first_of("+-*/%<>=,:@") == std::string_view::npos)
            refuseCharacter();
        return one;
    }

    void close(std::string_view bracket) {
        if (m_open.empty())
            m_source.fail(bracket, fmt::format("this '{}' closes nothing", bracket));
        if ((m_open.back() == "(") != (bracket == ")")) {
            const Place opened = m_source.placeOf(m_open.back());
            m_source.fail(bracket, fmt::format("this '{}' does not match the '{}' at {}:{}",
                                               bracket, m_open.back(), opened.line, opened.column));
        }
        m_open.pop_back();
    }

    [[noreturn]] void refuseCharacter() const {
        const std::string_view stray = isBeyondAscii(m_rest.front())
                                           ? prefixWhile(m_rest, isBeyondAscii)
                                           : m_rest.substr(0, 1);
        m_source.requireAscii(stray);
        m_source.fail(stray, "unexpected character " + inQuotes(stray),
                      hintForStray(stray.front()));
    }

    const SourceText& m_source;
    std::string_view m_rest;
    std::vector<Token> m_tokens;
    std::vector<std::string_view> m_open;
};

} // namespace

std::vector<Token> tokenize(const SourceText& source) {
    return Lexer(source).run();
}

} // namespace hone::language
