#pragma once
#include "engine/ir/program.h"

#include <array>

// The words of the workload language. The structural hash is built from them, so none may change.

namespace hone {

/// How tightly an operator binds, loosest first.
enum class Precedence : std::uint8_t { Or, And, Not, Comparison, Sum, Product, Sign, Function };

struct OpSpelling {
    Op op;
    std::string_view text;
    int operands;
    Precedence precedence = Precedence::Function;
};

inline constexpr auto opSpellings = std::to_array<OpSpelling>({
    {Op::Exp, "exp", 1},
    {Op::Log, "log", 1},
    {Op::Sqrt, "sqrt", 1},
    {Op::Tanh, "tanh", 1},
    {Op::Erf, "erf", 1},
    {Op::Erfc, "erfc", 1},
    {Op::Expm1, "expm1", 1},
    {Op::Log1p, "log1p", 1},
    {Op::Sin, "sin", 1},
    {Op::Cos, "cos", 1},
    {Op::Sigmoid, "sigmoid", 1},
    {Op::Rsqrt, "rsqrt", 1},
    {Op::Floor, "floor", 1},
    {Op::Ceil, "ceil", 1},
    {Op::Round, "round", 1},
    {Op::Pow, "pow", 2},
    {Op::Abs, "abs", 1},
    {Op::Max, "max", 2},
    {Op::Min, "min", 2},
    {Op::Select, "select", 3},
    {Op::Negate, "-", 1, Precedence::Sign},
    {Op::Multiply, "*", 2, Precedence::Product},
    {Op::Divide, "/", 2, Precedence::Product},
    {Op::Add, "+", 2, Precedence::Sum},
    {Op::Subtract, "-", 2, Precedence::Sum},
    {Op::Less, "<", 2, Precedence::Comparison},
    {Op::LessEqual, "<=", 2, Precedence::Comparison},
    {Op::Equal, "==", 2, Precedence::Comparison},
    {Op::NotEqual, "!=", 2, Precedence::Comparison},
    {Op::Not, "not", 1, Precedence::Not},
    {Op::And, "and", 2, Precedence::And},
    {Op::Or, "or", 2, Precedence::Or},
});

/// Expects an Op that takes operands, other than Cast, which is spelt as its type's name.
[[nodiscard]] const OpSpelling& spellingOf(Op op);

struct HintSpelling {
    bool Axis::* flag;
    std::string_view text;
};

inline constexpr auto hintSpellings = std::to_array<HintSpelling>({
    {&Axis::alwaysUnrollInner, "always_unroll_inner"},
    {&Axis::noSplitAtInner, "no_split_at_inner"},
    {&Axis::simplifyConstIndices, "simplify_const_tensor_indices"},
});

/// "in", "const", "table" or "out"; empty for an intermediate.
[[nodiscard]] std::string_view spellingOf(Role role);
/// "sum", "max" or "min"; empty for none.
[[nodiscard]] std::string_view spellingOf(Reduction reduction);

} // namespace hone
