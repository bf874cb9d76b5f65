#pragma once
#include "engine/ir/program.h"

namespace hone {

/// Exp, Log, Tanh, Erf and their relatives, which take a polynomial each.
[[nodiscard]] bool isTranscendental(Op op);

/// The distinct calls of those functions in `expr`, inner ones first.
[[nodiscard]] std::vector<Expr> transcendentalsOf(const Expr& expr);

[[nodiscard]] bool usesReductionAxis(const Stage& stage, const Expr& expr);

/// Part of a stage's definition, as a tensor over the axes that it uses.
struct Detached {
    std::vector<Axis> axes;
    Expr body;
    std::vector<Index> indices; ///< Where the stage would read that tensor.

    [[nodiscard]] bool hasValuesOf(const Detached& other) const;
};

[[nodiscard]] Detached detach(const Stage& stage, const Expr& part);

} // namespace hone
