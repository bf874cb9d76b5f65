#pragma once
#include "engine/support/arithmetic.h"

#include <compare>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace hone {

/// The whole numbers from `min` to `max`, both included.
struct Interval {
    Int min = 0;
    Int max = 0;

    [[nodiscard]] Int size() const { return max - min + 1; }
    [[nodiscard]] bool within(Int extent) const { return min >= 0 && max < extent; }
    bool operator==(const Interval&) const = default;
};

/// The values that each variable takes, by its number.
using Ranges = std::span<const Interval>;

class Index;

/// What an Index is a weighted sum of.
struct Atom {
    enum class Kind : std::uint8_t { Variable, Div, Mod, Min, Max, Position };
    Kind kind = Kind::Variable;
    Int number = 0; ///< The variable's or the position's number, or the positive divisor.
    /// One for Div and Mod, and two for Min and Max. A Position has its constant extent.
    std::shared_ptr<const std::vector<Index>> operands;

    [[nodiscard]] const Index& operand(int position = 0) const;
    [[nodiscard]] bool uses(int variable) const;
    std::strong_ordering operator<=>(const Atom& other) const;
    bool operator==(const Atom& other) const { return (*this <=> other) == 0; }
};

struct Term {
    Atom atom;
    Int coefficient = 1;

    auto operator<=>(const Term&) const = default;
};

/// An integer expression in one canonical form: a constant plus sorted, distinct, non-zero terms.
/// In a stage, variable `n` is axis `n`. Arithmetic that overflows 64 bits throws Error.
class Index {
public:
    Index() = default;
    Index(Int constant) : m_constant(constant) {} // NOLINT(google-explicit-constructor)
    explicit Index(Term term);
    [[nodiscard]] static Index variable(int number);
    /// Only in a gather's indices: the value of its operand `number`, from 0 to `extent` - 1.
    [[nodiscard]] static Index position(int number, Int extent);

    [[nodiscard]] Int constant() const { return m_constant; }
    [[nodiscard]] const std::vector<Term>& terms() const { return m_terms; }
    [[nodiscard]] bool isConstant() const { return m_terms.empty(); }
    [[nodiscard]] bool usesPosition() const;
    [[nodiscard]] bool uses(int variable) const;
    /// False if `variable` stands under a division, remainder, minimum or maximum.
    [[nodiscard]] bool isLinearIn(int variable) const;
    /// The coefficient of the plain `variable` term, or 0.
    [[nodiscard]] Int coefficientOf(int variable) const;

    friend Index operator+(const Index& a, const Index& b);
    friend Index operator*(const Index& a, Int factor);
    friend Index operator-(const Index& a, const Index& b) { return a + b * -1; }
    std::strong_ordering operator<=>(const Index& other) const;
    bool operator==(const Index& other) const { return (*this <=> other) == 0; }

private:
    std::vector<Term> m_terms;
    Int m_constant = 0;
};

/// Both round towards minus infinity. `divisor` is not zero.
[[nodiscard]] Index floorDiv(const Index& a, Int divisor);
[[nodiscard]] Index floorMod(const Index& a, Int divisor);
[[nodiscard]] Index minOf(const Index& a, const Index& b);
[[nodiscard]] Index maxOf(const Index& a, const Index& b);

/// Without `positions`, each is 0.
[[nodiscard]] Int evaluate(const Index& index, std::span<const Int> variables,
                           std::span<const Int> positions = {});
/// Holds every value of `index`; tight where each variable stands once.
[[nodiscard]] Interval bounds(const Index& index, Ranges ranges);
/// Replaces variable `n` with `values[n]`.
[[nodiscard]] Index substitute(const Index& index, std::span<const Index> values);
[[nodiscard]] Index substitute(const Index& index, int variable, const Index& value);
/// An equal expression without the divisions, remainders, minima and maxima that `ranges` decide.
[[nodiscard]] Index simplify(const Index& index, Ranges ranges);
/// In the syntax of the workload language. Position `n` gets the name of variable -1 - n.
[[nodiscard]] std::string toText(const Index& index, const std::function<std::string(int)>& nameOf);

/// Variables 0 to count - 1.
[[nodiscard]] std::vector<Index> variables(int count);

} // namespace hone
