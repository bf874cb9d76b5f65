#include "engine/ir/index.h"

#include "engine/support/lists.h"
#include "engine/support/refusal.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <limits>
#include <numeric>

namespace hone {
namespace {

using Kind = Atom::Kind;

/// The lowest Int is refused too, so that every value can be negated.
Int checked(bool overflowed, Int result) {
    if (overflowed || result == std::numeric_limits<Int>::min())
        throw Refusal("this integer expression overflows 64 bits");
    return result;
}

Int add(Int a, Int b) {
    Int sum = 0;
    const bool overflowed = __builtin_add_overflow(a, b, &sum);
    return checked(overflowed, sum);
}

Int multiply(Int a, Int b) {
    Int product = 0;
    const bool overflowed = __builtin_mul_overflow(a, b, &product);
    return checked(overflowed, product);
}

Index atomOf(Kind kind, Int number, std::vector<Index> operands) {
    return Index(
        Term{{kind, number, std::make_shared<const std::vector<Index>>(std::move(operands))}});
}

/// `whole * divisor + rest`, where `rest` holds the terms that `divisor` does not divide.
struct Division {
    Index whole;
    Index rest;
};

Division divideTerms(const Index& index, Int divisor) {
    Division parts{floorDiv(index.constant(), divisor), floorMod(index.constant(), divisor)};
    for (const Term& term : index.terms()) {
        if (term.coefficient % divisor == 0)
            parts.whole = parts.whole + Index(Term{term.atom, term.coefficient / divisor});
        else
            parts.rest = parts.rest + Index(term);
    }
    return parts;
}

Index extremum(Kind kind, const Index& a, const Index& b) {
    if (const Index difference = a - b; difference.isConstant())
        return (difference.constant() <= 0) == (kind == Kind::Min) ? a : b;
    return atomOf(kind, 0, {std::min(a, b), std::max(a, b)});
}

/// Rebuilds `index` from what `change` makes of each atom.
template <typename Change>
Index mapAtoms(const Index& index, const Change& change) {
    Index result = index.constant();
    for (const Term& term : index.terms())
        result = result + change(term.atom) * term.coefficient;
    return result;
}

template <typename Value>
Index mapVariables(const Index& index, const Value& valueOf) {
    return mapAtoms(index, [&](const Atom& atom) -> Index {
        if (atom.kind == Kind::Variable)
            return valueOf(static_cast<int>(atom.number));
        if (atom.kind == Kind::Position)
            return Index(Term{atom});
        const Index first = mapVariables(atom.operand(), valueOf);
        if (atom.kind == Kind::Div)
            return floorDiv(first, atom.number);
        if (atom.kind == Kind::Mod)
            return floorMod(first, atom.number);
        return extremum(atom.kind, first, mapVariables(atom.operand(1), valueOf));
    });
}

Interval atomBounds(const Atom& atom, Ranges ranges) {
    if (atom.kind == Kind::Variable)
        return ranges[atom.number];
    if (atom.kind == Kind::Position)
        return {0, atom.operand().constant() - 1};
    const Interval a = bounds(atom.operand(), ranges);
    if (atom.kind == Kind::Div)
        return {floorDiv(a.min, atom.number), floorDiv(a.max, atom.number)};
    if (atom.kind == Kind::Mod) {
        if (floorDiv(a.min, atom.number) == floorDiv(a.max, atom.number))
            return {floorMod(a.min, atom.number), floorMod(a.max, atom.number)};
        Int grain = atom.number;
        for (const Term& term : atom.operand().terms())
            grain = std::gcd(grain, term.coefficient);
        const Int lowest = floorMod(atom.operand().constant(), grain);
        return {lowest, atom.number - grain + lowest};
    }
    const Interval b = bounds(atom.operand(1), ranges);
    if (atom.kind == Kind::Min)
        return {std::min(a.min, b.min), std::min(a.max, b.max)};
    return {std::max(a.min, b.min), std::max(a.max, b.max)};
}

/// The quotient and the remainder of an already simplified `index`.
Division simplifyDivision(const Index& index, Int divisor, Ranges ranges) {
    const auto [whole, rest] = divideTerms(index, divisor);
    const Interval range = bounds(rest, ranges);
    if (const Int quotient = floorDiv(range.min, divisor); quotient == floorDiv(range.max, divisor))
        return {whole + quotient, rest - multiply(quotient, divisor)};

    // (8*a + b) / 32 is a / 4 when b is below 8.
    for (const Term& term : rest.terms()) {
        const Int grain = std::gcd(term.coefficient, divisor);
        if (grain == 1)
            continue;
        const auto [coarse, fine] = divideTerms(rest, grain);
        if (bounds(fine, ranges).within(grain)) {
            const Division inner = simplifyDivision(coarse, divisor / grain, ranges);
            return {whole + inner.whole, inner.rest * grain + fine};
        }
    }
    return {whole + floorDiv(rest, divisor), floorMod(rest, divisor)};
}

/// Turns `(a / n) * n * k + (a % n) * k` back into `a * k`.
Index joinDivisions(const Index& index) {
    for (const Term& term : index.terms()) {
        if (term.atom.kind != Kind::Mod)
            continue;
        const Index& whole = term.atom.operand();
        const Index quotient =
            floorDiv(whole, term.atom.number) * term.atom.number * term.coefficient;
        if (quotient.terms().size() == 1 &&
            std::ranges::find(index.terms(), quotient.terms().front()) != index.terms().end())
            return joinDivisions(index - Index(term) - quotient + whole * term.coefficient);
    }
    return index;
}

std::string atomText(const Atom& atom, const std::function<std::string(int)>& nameOf) {
    if (atom.kind == Kind::Variable)
        return nameOf(static_cast<int>(atom.number));
    if (atom.kind == Kind::Position)
        return nameOf(static_cast<int>(-1 - atom.number));
    const Index& operand = atom.operand();
    const std::string first = toText(operand, nameOf);
    if (atom.kind == Kind::Min || atom.kind == Kind::Max)
        return fmt::format("{}({}, {})", atom.kind == Kind::Min ? "min" : "max", first,
                           toText(atom.operand(1), nameOf));
    const bool bare = operand.constant() == 0 && operand.terms().size() == 1 &&
                      operand.terms().front().coefficient == 1;
    return fmt::format("{} {} {}", bare ? first : "(" + first + ")",
                       atom.kind == Kind::Div ? '/' : '%', atom.number);
}

} // namespace

const Index& Atom::operand(int position) const {
    return (*operands)[position];
}

bool Atom::uses(int variable) const {
    if (kind == Kind::Variable)
        return number == variable;
    return std::ranges::any_of(*operands, [&](const Index& index) { return index.uses(variable); });
}

std::strong_ordering Atom::operator<=>(const Atom& other) const {
    if (const auto order = std::tie(kind, number) <=> std::tie(other.kind, other.number);
        order != 0 || operands == other.operands)
        return order;
    return *operands <=> *other.operands;
}

Index::Index(Term term) {
    if (term.coefficient != 0)
        m_terms.push_back(std::move(term));
}

Index Index::variable(int number) {
    return Index(Term{{Kind::Variable, number}});
}

Index Index::position(int number, Int extent) {
    return atomOf(Kind::Position, number, {extent});
}

bool Index::usesPosition() const {
    return std::ranges::any_of(m_terms, [](const Term& term) {
        return term.atom.kind == Kind::Position ||
               (term.atom.operands &&
                std::ranges::any_of(*term.atom.operands, &Index::usesPosition));
    });
}

bool Index::uses(int variable) const {
    return std::ranges::any_of(m_terms, [&](const Term& term) { return term.atom.uses(variable); });
}

bool Index::isLinearIn(int variable) const {
    return std::ranges::none_of(m_terms, [&](const Term& term) {
        return term.atom.kind != Kind::Variable && term.atom.uses(variable);
    });
}

Int Index::coefficientOf(int variable) const {
    for (const Term& term : m_terms) {
        if (term.atom.kind == Kind::Variable && term.atom.number == variable)
            return term.coefficient;
    }
    return 0;
}

std::strong_ordering Index::operator<=>(const Index& other) const {
    return std::tie(m_terms, m_constant) <=> std::tie(other.m_terms, other.m_constant);
}

Index operator+(const Index& a, const Index& b) {
    Index sum = add(a.m_constant, b.m_constant);
    sum.m_terms.reserve(a.m_terms.size() + b.m_terms.size());
    auto next = b.m_terms.begin();
    for (const Term& term : a.m_terms) {
        for (; next != b.m_terms.end() && next->atom < term.atom; ++next)
            sum.m_terms.push_back(*next);
        Int coefficient = term.coefficient;
        if (next != b.m_terms.end() && next->atom == term.atom)
            coefficient = add(coefficient, (next++)->coefficient);
        if (coefficient != 0)
            sum.m_terms.push_back({term.atom, coefficient});
    }
    sum.m_terms.insert(sum.m_terms.end(), next, b.m_terms.end());
    return sum;
}

Index operator*(const Index& a, Int factor) {
    if (factor == 0)
        return 0;
    Index product = a;
    product.m_constant = multiply(a.m_constant, factor);
    for (Term& term : product.m_terms)
        term.coefficient = multiply(term.coefficient, factor);
    return product;
}

Index floorDiv(const Index& a, Int divisor) {
    assert(divisor != 0);
    if (divisor < 0)
        return floorDiv(a * -1, -divisor);
    const auto [whole, rest] = divideTerms(a, divisor);
    if (rest.isConstant())
        return whole;
    if (const Term& only = rest.terms().front();
        rest.terms().size() == 1 && only.atom.kind == Kind::Div && only.coefficient == 1)
        return whole + floorDiv(only.atom.operand() + multiply(rest.constant(), only.atom.number),
                                multiply(only.atom.number, divisor));
    return whole + atomOf(Kind::Div, divisor, {rest});
}

Index floorMod(const Index& a, Int divisor) {
    assert(divisor != 0);
    if (divisor < 0)
        return floorMod(a * -1, -divisor) * -1;
    const Index rest = divideTerms(a, divisor).rest;
    return rest.isConstant() ? rest : atomOf(Kind::Mod, divisor, {rest});
}

Index minOf(const Index& a, const Index& b) {
    return extremum(Kind::Min, a, b);
}

Index maxOf(const Index& a, const Index& b) {
    return extremum(Kind::Max, a, b);
}

Int evaluate(const Index& index, std::span<const Int> variables, std::span<const Int> positions) {
    Int sum = index.constant();
    for (const auto& [atom, coefficient] : index.terms()) {
        if (atom.kind == Kind::Variable) {
            sum += variables[atom.number] * coefficient;
            continue;
        }
        const Int first = evaluate(atom.operand(), variables, positions);
        if (atom.kind == Kind::Position)
            sum += positions.empty() ? 0 : positions[atom.number] * coefficient;
        else if (atom.kind == Kind::Div)
            sum += floorDiv(first, atom.number) * coefficient;
        else if (atom.kind == Kind::Mod)
            sum += floorMod(first, atom.number) * coefficient;
        else if (atom.kind == Kind::Min)
            sum += std::min(first, evaluate(atom.operand(1), variables, positions)) * coefficient;
        else
            sum += std::max(first, evaluate(atom.operand(1), variables, positions)) * coefficient;
    }
    return sum;
}

Interval bounds(const Index& index, Ranges ranges) {
    Interval sum{index.constant(), index.constant()};
    for (const Term& term : index.terms()) {
        const Interval range = atomBounds(term.atom, ranges);
        const Int a = multiply(range.min, term.coefficient);
        const Int b = multiply(range.max, term.coefficient);
        sum = {add(sum.min, std::min(a, b)), add(sum.max, std::max(a, b))};
    }
    return sum;
}

Index substitute(const Index& index, std::span<const Index> values) {
    return mapVariables(index, [&](int variable) { return values[variable]; });
}

Index substitute(const Index& index, int variable, const Index& value) {
    return mapVariables(
        index, [&](int other) { return other == variable ? value : Index::variable(other); });
}

Index simplify(const Index& index, Ranges ranges) {
    const auto isSettled = [&](const Term& term) {
        return term.atom.kind == Kind::Variable && ranges[term.atom.number].size() > 1;
    };
    if (std::ranges::all_of(index.terms(), isSettled))
        return index;
    const auto simplifyAtom = [&](const Atom& atom) -> Index {
        if (atom.kind == Kind::Variable) {
            const Interval range = ranges[atom.number];
            return range.size() == 1 ? Index(range.min) : Index(Term{atom});
        }
        if (atom.kind == Kind::Position)
            return Index(Term{atom});
        const Index first = simplify(atom.operand(), ranges);
        if (atom.kind == Kind::Div)
            return simplifyDivision(first, atom.number, ranges).whole;
        if (atom.kind == Kind::Mod)
            return simplifyDivision(first, atom.number, ranges).rest;
        const Index second = simplify(atom.operand(1), ranges);
        const Interval difference = bounds(first - second, ranges);
        if (difference.max <= 0 || difference.min >= 0)
            return (difference.max <= 0) == (atom.kind == Kind::Min) ? first : second;
        return extremum(atom.kind, first, second);
    };
    return joinDivisions(mapAtoms(joinDivisions(index), simplifyAtom));
}

std::string toText(const Index& index, const std::function<std::string(int)>& nameOf) {
    std::string text;
    const auto append = [&](Int sign, const std::string& magnitude) {
        if (text.empty())
            text = (sign < 0 ? "-" : "") + magnitude;
        else
            text += (sign < 0 ? " - " : " + ") + magnitude;
    };
    for (const auto& [atom, coefficient] : index.terms()) {
        std::string factor = atomText(atom, nameOf);
        if (coefficient != 1 && (atom.kind == Kind::Div || atom.kind == Kind::Mod))
            factor = fmt::format("({})", factor);
        const Int magnitude = std::abs(coefficient);
        append(coefficient, magnitude == 1 ? factor : fmt::format("{}*{}", factor, magnitude));
    }
    if (index.constant() != 0 || text.empty())
        append(index.constant(), std::to_string(std::abs(index.constant())));
    return text;
}

std::vector<Index> variables(int count) {
    return listOf(std::views::iota(0, count), Index::variable);
}

} // namespace hone
