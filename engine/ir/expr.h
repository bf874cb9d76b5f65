#pragma once
#include "engine/ir/index.h"
#include "engine/ir/types.h"

#include <optional>

namespace hone {

enum class Op : std::uint8_t {
    Literal,
    Read,
    IndexValue,  ///< `indices[0]` as an i32.
    Accumulator, ///< In an epilogue: the finished reduction.
                 // One operand.
    Negate,
    Exp,
    Log,
    Sqrt,
    Tanh,
    Erf,
    Erfc,
    Expm1,
    Log1p,
    Sin,
    Cos,
    Sigmoid,
    Rsqrt,
    Floor,
    Ceil,
    Round, ///< To the nearest whole number, and from a tie to the even one.
    Abs,
    Cast, ///< To the node's type. No other operation converts.
    // Two operands. Max and Min give NaN if either operand is NaN.
    Add,
    Subtract,
    Multiply,
    Divide,
    Pow,
    Max,
    Min,
    // Only in lowered code, where loop_ir.h describes them.
    Intrinsic,
    Call,
    Select, ///< A condition, then the values where it holds and where it does not.
    // Conditions. `a > b` is `b < a`; only NotEqual holds for NaN.
    Less,
    LessEqual,
    Equal,
    NotEqual,
    NonNegative, ///< `indices[0] >= 0`: every comparison of indices is built from this.
    And,
    Or,
    Not,
};

[[nodiscard]] constexpr bool isCondition(Op op) {
    return op > Op::Select;
}

struct Node;

/// An immutable value or condition, cheap to copy.
class Expr {
public:
    Expr() = default;
    explicit Expr(Node node);

    explicit operator bool() const { return m_node != nullptr; }
    const Node* operator->() const { return m_node.get(); }
    const Node& operator*() const { return *m_node; }
    /// Structural; literals compare by their bits.
    bool operator==(const Expr& other) const;

private:
    std::shared_ptr<const Node> m_node;
};

struct Node {
    Op op = Op::Literal;
    ScalarType type = ScalarType::F32; ///< Bool for a condition; for a Read, that of its tensor.
    std::vector<Expr> operands;
    double literal = 0;            ///< Stands for its cast to `type`, so -inf is the lowest i32.
    int source = 0;                ///< Read: the stage that is read.
    std::vector<Index> indices;    ///< Read: one for each of that stage's spatial axes.
    std::optional<double> outside; ///< Read: the `else` value.
    std::vector<Int> extents;      ///< A gather: one for each operand.
};

/// A gather is a Read with operands, which are integers. If each is at least 0 and below its
/// extent, they are the `Index::position`s in its indices. If not, its value is `literal`.
[[nodiscard]] inline bool isGather(const Node& node) {
    return node.op == Op::Read && !node.operands.empty();
}

/// Whether `expr` is always an element of its tensor: a Read that is no gather and has no `else`.
[[nodiscard]] inline bool isPlainRead(const Expr& expr) {
    return expr->op == Op::Read && expr->operands.empty() && !expr->outside;
}

[[nodiscard]] Expr literal(double value, ScalarType type);
[[nodiscard]] Expr readOf(int source, ScalarType type, std::vector<Index> indices,
                          std::optional<double> outside = std::nullopt);
/// `read` with the positions of `gather`, which its indices may use. Any Read may be `gather`.
[[nodiscard]] Expr withPositionsOf(const Expr& gather, const Expr& read);
[[nodiscard]] Expr indexValue(Index index);
/// `read` with another `else` value, or with none.
[[nodiscard]] Expr withOutside(const Expr& read, std::optional<double> outside);
[[nodiscard]] Expr accumulator(ScalarType type);
[[nodiscard]] Expr nonNegative(Index index);
/// Expects that the operands that are values have one type, which a result that is a value gets.
[[nodiscard]] Expr operation(Op op, std::vector<Expr> operands);
/// `value` itself if it has that type already.
[[nodiscard]] Expr cast(ScalarType type, Expr value);

/// Calls `visit` on every node, operands first.
void forEachNode(const Expr& expr, const std::function<void(const Expr&)>& visit);
/// The distinct reads, in the order in which they are written. An empty `expr` has none.
[[nodiscard]] std::vector<Expr> readsOf(const Expr& expr);
/// Replaces every node with what `change` makes of it, operands first.
[[nodiscard]] Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& change);
/// `expr` with all its values of f32 and f64, reads included, in `type`. Casts still round as they
/// did.
[[nodiscard]] Expr computedIn(ScalarType type, const Expr& expr);
/// Replaces every accumulator with `value`.
[[nodiscard]] Expr withAccumulator(const Expr& expr, const Expr& value);
/// Replaces every index of a read or a condition.
[[nodiscard]] Expr mapIndices(const Expr& expr, const std::function<Index(const Index&)>& change);
/// Replaces variable `n` with `values[n]`.
[[nodiscard]] Expr substitute(const Expr& expr, std::span<const Index> values);
[[nodiscard]] bool uses(const Expr& expr, int variable);

} // namespace hone
