#pragma once
#include "engine/ir/code_place.h"
#include "engine/ir/program.h"
#include "engine/target/target.h"

#include <map>

namespace hone {

/// An expanded Guard. The guarded stage stores `select(fails == 0, its own result, direct[...])`.
struct Fallback {
    int direct = 0; ///< A stage with the same spatial axes and site, and the sum as it was written.
    Expr fails;     ///< A read at those axes, which is 1 where the rewrite is not to be trusted.
    /// How many of the outermost loops of `direct` that read depends on.
    int outerLoops = 0;
    Expr ownEpilogue; ///< That of the guarded stage, where its guard passes.
    Expr anyFails;    ///< A read of a scalar, which is 1 if `fails` is anywhere.
};

struct GuardedProgram {
    Program program;
    int firstAdded = 0;                ///< The number of the first stage of a guard.
    std::map<int, Fallback> fallbacks; ///< By the stage that had the guard.
    std::vector<int> owners; ///< For each stage from `firstAdded` on, the stage that it guards.

    /// `place` in terms of the schedule, which has no stages for guards.
    [[nodiscard]] CodePlace inSchedule(CodePlace place) const;
};

/// Appends the stages of each live Guard, with loops for `target`. The result means the same
/// whether `direct` is computed whole, as on a GPU, or only where the guard fails, as on a CPU.
/// What a guard reads is computed whole, wherever the schedule put it. Expects a schedule that
/// `checkSchedule` accepts.
[[nodiscard]] GuardedProgram expandGuards(const Program& scheduled, const Target& target);

} // namespace hone
