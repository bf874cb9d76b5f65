#include "engine/backend/vulkan/glsl_scopes.h"

#include "engine/support/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace hone::glsl {
namespace {

void require32Bits(Int number) {
    if (std::abs(number) > std::numeric_limits<std::int32_t>::max())
        throw Error(
            fmt::format("an index reaches {}, and a shader's integers have 32 bits", number));
}

std::string indentation(int depth) {
    return std::string(std::size_t{4} * (depth + 1), ' ');
}

} // namespace

std::string identifierOf(std::string_view name) {
    constexpr std::size_t longest = 48;
    std::string text;
    for (const char letter : name.substr(0, longest)) {
        const bool isLetter = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
        if (isLetter || (letter >= '0' && letter <= '9' && !text.empty()))
            text += letter;
        else if (!text.empty() && text.back() != '_')
            text += '_';
    }
    if (text.ends_with('_'))
        text.pop_back();
    const std::string first = text.substr(0, text.find('_'));
    return first.empty() || first == "gl" || first == "GL" ? "x" + text : text;
}

Scopes::Scopes(const gpu::Kernel& kernel, CodePlace origin)
    : m_kernel(kernel), m_scopes{{.origin = origin}}, m_origin(origin) {}

void Scopes::add(const std::string& line, int tensor) {
    m_scopes.back().lines.add(indentation(countOf(m_scopes) - 1) + line + "\n",
                              {m_origin.stage, m_origin.loop, tensor});
}

void Scopes::open(std::string head, int variable) {
    m_loopDepths[variable] = countOf(m_scopes);
    m_scopes.push_back({std::move(head), m_origin});
}

void Scopes::close() {
    const Scope closed = std::move(m_scopes.back());
    m_scopes.pop_back();
    m_origin = closed.origin;
    add(closed.head + " {");
    m_scopes.back().lines.add(closed.lines);
    add("}");
}

LinkedListing Scopes::finish() && {
    return std::move(m_scopes.front().lines);
}

Scopes::Placed Scopes::define(const std::string& type, const Placed& value, int version,
                              std::string name, int tensor) {
    const std::pair key{value.text, version};
    for (int depth = 0; depth <= value.depth; ++depth) {
        if (const auto known = m_scopes[depth].names.find(key);
            known != m_scopes[depth].names.end())
            return {known->second, depth};
    }
    if (name.empty())
        name = fmt::format("{}{}", type == "int" ? 'n' : type == "bool" ? 'c' : 'v', m_nameCount++);
    Scope& scope = m_scopes[value.depth];
    const CodePlace origin = &scope == &m_scopes.back() ? m_origin : scope.origin;
    scope.lines.add(
        fmt::format("{}{} {} = {};\n", indentation(value.depth), type, name, value.text),
        {origin.stage, origin.loop, tensor});
    return {scope.names[key] = std::move(name), value.depth};
}

std::string Scopes::value(const std::string& type, const std::string& text, int version,
                          int tensor) {
    return define(type, {text, countOf(m_scopes) - 1}, version, {}, tensor).text;
}

std::string Scopes::variableName(int variable) const {
    const std::string& name = m_kernel.variables[variable].name;
    return variable <= gpu::electedVariable ? name
                                            : fmt::format("{}_{}", identifierOf(name), variable);
}

Scopes::Placed Scopes::variable(int number) {
    const std::optional<Index>& value = m_kernel.variables[number].value;
    if (!value)
        return {variableName(number), m_loopDepths[number]};
    const bool isAtom = value->constant() == 0 && value->terms().size() == 1 &&
                        value->terms().front().coefficient == 1;
    return define("int", isAtom ? atom(value->terms().front().atom) : sum(*value), 0,
                  variableName(number));
}

/// Division rounds down. Unsigned division is the cheaper, so a dividend is made positive.
Scopes::Placed Scopes::atom(const Atom& atom) {
    using Kind = Atom::Kind;
    if (atom.kind == Kind::Variable)
        return variable(static_cast<int>(atom.number));
    if (atom.kind == Kind::Position)
        return {m_positions[atom.number], countOf(m_scopes) - 1};
    if (atom.kind == Kind::Min || atom.kind == Kind::Max) {
        const Placed a = sum(atom.operand(0));
        const Placed b = sum(atom.operand(1));
        return {fmt::format("{}({}, {})", atom.kind == Kind::Min ? "min" : "max", a.text, b.text),
                std::max(a.depth, b.depth)};
    }
    require32Bits(atom.number);
    const bool divides = atom.kind == Kind::Div;
    const auto divisor = static_cast<std::uint64_t>(atom.number);
    if (std::has_single_bit(divisor)) {
        const auto [text, depth] = sum(atom.operand());
        const std::string operand = atom.operand().constant() == 0 ? text : "(" + text + ")";
        return {divides ? fmt::format("{} >> {}", operand, std::countr_zero(divisor))
                        : fmt::format("{} & {}", operand, divisor - 1),
                depth};
    }
    const Int lowest = bounds(atom.operand(), m_kernel.ranges).min;
    const Int lift = ceilDiv(std::max<Int>(0, -lowest), atom.number);
    const auto [text, depth] = sum(atom.operand() + lift * atom.number);
    return {fmt::format("int(uint({}) {} {}u){}", text, divides ? '/' : '%', divisor,
                        divides && lift > 0 ? fmt::format(" - {}", lift) : ""),
            depth};
}

/// A name for `index` without its constant. The terms of outer scopes are added up there.
Scopes::Placed Scopes::terms(const Index& index) {
    const Interval range = bounds(index, m_kernel.ranges);
    for (const Int number : {range.min, range.max, index.constant()})
        require32Bits(number);
    std::vector<std::pair<Placed, Int>> parts;
    for (const auto& [part, coefficient] : index.terms()) {
        require32Bits(coefficient);
        parts.emplace_back(part.kind == Atom::Kind::Variable ? atom(part)
                                                             : define("int", atom(part)),
                           coefficient);
    }
    std::ranges::stable_sort(parts, {}, [](const auto& part) { return part.first.depth; });
    Placed total;
    for (std::size_t at = 0; at < parts.size(); ++at) {
        const auto& [part, coefficient] = parts[at];
        const bool first = total.text.empty();
        total.text += coefficient < 0 ? (first ? "-" : " - ") : (first ? "" : " + ");
        total.text += part.text;
        total.text += std::abs(coefficient) == 1 ? "" : fmt::format(" * {}", std::abs(coefficient));
        total.depth = part.depth;
        const bool endsScope = at + 1 == parts.size() || parts[at + 1].first.depth > part.depth;
        if (endsScope && total.text != part.text)
            total = define("int", total);
    }
    return total;
}

Scopes::Placed Scopes::sum(const Index& index) {
    Placed total = terms(index);
    const Int constant = index.constant();
    if (index.isConstant())
        total.text = std::to_string(constant);
    else if (constant != 0)
        total.text += fmt::format(" {} {}", constant < 0 ? '-' : '+', std::abs(constant));
    return total;
}

std::string Scopes::index(const Index& index) {
    return sum(index).text;
}

std::string Scopes::allHold(std::span<const Index> indices) {
    std::vector<Placed> tests;
    for (const Index& index : indices) {
        require32Bits(index.constant());
        // `9 - i >= 0` reads better as `i <= 9`, and then shares its sum with the offsets.
        const Index variable = index - index.constant();
        const bool falls = !index.isConstant() && index.terms().front().coefficient < 0;
        const auto [text, depth] = sum(falls ? variable * -1 : variable);
        tests.push_back({fmt::format("{} {} {}", text, falls ? "<=" : ">=",
                                     falls ? index.constant() : -index.constant()),
                         depth});
    }
    std::ranges::stable_sort(tests, {}, &Placed::depth);
    Placed all;
    for (const Placed& test : tests) {
        const Placed holds = define("bool", test);
        all =
            all.text.empty() ? holds : define("bool", {all.text + " && " + holds.text, test.depth});
    }
    return all.text;
}

} // namespace hone::glsl
