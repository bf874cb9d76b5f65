#pragma once
#include "engine/frontend/parser.h"
#include "engine/ir/limits.h"

#include <map>
#include <set>

namespace hone::language {

/// The value of a `param` or a `let`.
using Number = std::variant<Int, double>;

/// Which params and lets were used as values, and which as integers.
struct NumberUses {
    std::set<std::string_view> asValue;
    std::set<std::string_view> asInteger;
};

/// What names mean at one point of a workload. Every view points into the source.
struct Scope {
    const SourceText& source;
    /// Where each param, let and tensor of the whole file is declared.
    std::map<std::string_view, std::string_view> declarations;
    std::map<std::string_view, Number> numbers; ///< The params and lets declared so far.
    Program program;                            ///< The tensors declared so far.
    /// For each reduction inside an expression: the read of the stage that it became.
    std::map<const Syntax*, Expr> reductions;
    /// Appearing in the definition of an integer param or let is not a use.
    mutable NumberUses uses;
    /// The workload's remaining budget for `exactBounds`.
    mutable Int proofBudget = limits::maxProofTerms;
};

/// Gives Syntax its meaning as an index, a value or a condition, folding what is constant.
/// Every function throws a placed Error if the Syntax has no such meaning.
class Expressions {
public:
    /// `axes` belong to the stage being defined. The arguments must outlive this object.
    /// `usualType` is for numbers that meet no typed value. Values count only where none of
    /// `limits`
    /// is negative, as masks.h explains.
    explicit Expressions(const Scope& scope, std::span<const Axis> axes = {},
                         ScalarType usualType = ScalarType::F32, std::span<const Index> limits = {})
        : m_scope(scope), m_axes(axes), m_usualType(usualType), m_limits(limits) {}

    /// A value that has a type.
    [[nodiscard]] Expr body(const Syntax& syntax);
    /// The type in which a stage of this body is stored, and the body less the cast that says so.
    [[nodiscard]] std::pair<ScalarType, Expr> stored(const Syntax& syntax);

    /// The extent of a reduction axis, which may depend on the axes.
    [[nodiscard]] Index extent(const Syntax& syntax) const;

    // The next five evaluate constants, and expect an object without axes.
    [[nodiscard]] Int integer(const Syntax& syntax) const;
    [[nodiscard]] double real(const Syntax& syntax);
    [[nodiscard]] Exact exact(const Syntax& syntax);
    /// An integer if `syntax` is made of integers alone.
    [[nodiscard]] Number number(const Syntax& syntax);
    [[nodiscard]] bool holds(const Syntax& syntax);

private:
    [[nodiscard]] int findAxis(std::string_view name) const;
    [[nodiscard]] std::vector<Interval> axisRanges() const;
    [[nodiscard]] const Number& lookUpNumber(std::string_view name) const;
    [[noreturn]] void refuseUnknown(std::string_view name, std::string_view kind) const;

    [[nodiscard]] bool isInteger(const Syntax& syntax) const;
    [[nodiscard]] bool namesAxis(const Syntax& syntax) const;
    /// Whether it is made of integers and axes, yet is only a value since it multiplies two axes.
    [[nodiscard]] bool isProductOfAxes(const Syntax& syntax) const;
    /// Whether this index of a read is meant as a value.
    [[nodiscard]] bool isPosition(const Syntax& syntax) const;
    [[nodiscard]] Index index(const Syntax& syntax) const;
    [[nodiscard]] Index integerLeaf(const Syntax& syntax) const;
    [[nodiscard]] Index indexOperation(const Syntax& syntax) const;
    /// An index whose values cannot overflow later arithmetic.
    [[nodiscard]] Index boundedIndex(const Syntax& syntax) const;

    /// It may be loose, as typing.h explains. `inIndex` says that it is a position or a side of a
    /// comparison of indices, whose parts of integers and axes alone follow the rules of indices.
    [[nodiscard]] Expr value(const Syntax& syntax, bool inIndex = false);
    [[nodiscard]] Expr constant(const Syntax& syntax);
    [[nodiscard]] std::optional<ScalarType> castTypeOf(const Syntax& syntax) const;
    [[nodiscard]] Expr folded(const Syntax& syntax, Op op, std::vector<Expr> operands) const;
    [[nodiscard]] Expr valueOperation(const Syntax& syntax, bool inIndex);
    /// The value of an axis, or of a quotient or a remainder of indices.
    [[nodiscard]] Expr axisValue(const Syntax& syntax) const;
    [[nodiscard]] Expr position(const Syntax& syntax);
    [[nodiscard]] Expr condition(const Syntax& syntax);
    [[nodiscard]] Expr indexComparison(const Syntax& syntax) const;
    [[nodiscard]] Expr read(const Syntax& syntax, const Expr& outside);
    [[nodiscard]] Expr reduction(const Syntax& syntax);
    /// Throws unless `index` stays inside. False if it does so only within the limits.
    [[nodiscard]] bool checkInside(const Syntax& read, int position, const Index& index,
                                   Int extent) const;

    const Scope& m_scope;
    std::span<const Axis> m_axes;
    ScalarType m_usualType;
    std::span<const Index> m_limits;
};

} // namespace hone::language
