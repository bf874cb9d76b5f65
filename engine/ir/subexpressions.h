#pragma once
#include "engine/ir/program.h"

namespace hone {

/// Exp, Log, Tanh, Erf and their relatives, which take a polynomial each.
[[nodiscard]] bool isTranscendental(Op op);
/// At most how many different positions a gather takes while its reader's axes run over `ranges`.
[[nodiscard]] Int positionCount(const Expr& gather, Ranges ranges);
/// Whether `read` is a part of a position of one of the gathers of `stage`.
[[nodiscard]] bool givesPosition(const Stage& stage, const Expr& read);
/// Whether it is Floor, Ceil or Round.
[[nodiscard]] bool roundsToWhole(Op op);

/// The distinct transcendental calls in `expr`, inner ones first.
[[nodiscard]] std::vector<Expr> transcendentalsOf(const Expr& expr);

[[nodiscard]] bool usesReductionAxis(const Stage& stage, const Expr& expr);

/// `product` without the factors and divisors that do not depend on the reduction axes of `stage`.
/// Each becomes the second operand of a new `result`.
[[nodiscard]] Expr pullFactors(const Stage& stage, const Expr& product, Expr& result);

struct Subexpression {
    Expr node;
    std::vector<int> operands; ///< Their places in the list.
    std::vector<bool> axes;    ///< Whether it depends on each.
    double values = 1;         ///< The points of those axes.
};

/// The distinct parts of `expr`, operands first, as its axes run over `ranges`.
[[nodiscard]] std::vector<Subexpression> subexpressionsOf(const Expr& expr, Ranges ranges);

/// Part of a stage's definition, as a tensor over the axes that it uses.
struct Detached {
    std::vector<Axis> axes;
    Expr body;
    std::vector<Index> indices; ///< Where the stage would read that tensor.

    [[nodiscard]] bool hasValuesOf(const Detached& other) const;
};

[[nodiscard]] Detached detach(const Stage& stage, const Expr& part);

} // namespace hone
