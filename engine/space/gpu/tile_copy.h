#pragma once
#include "engine/space/gpu/questions.h"

namespace hone::space {

/// The tile of one operand that a contraction's threads copy in each step of its reduction.
struct TileCopy {
    std::string name; ///< In its knobs.
    Int number = 0;   ///< Among the contraction's reads, from 1.
    Expr read;
    LoopRef site; ///< The loop over those steps.
    Loop side;    ///< The tile's other axis, with its length as the step.
    bool alongReduction = false;
    Int width = 1;
    Int threads = 1;
    Staging staging = Staging::Shared;
};

/// What a tile of `elements` takes of shared memory.
[[nodiscard]] Int tileBytes(Int elements, ScalarType type, Staging staging);

/// `copy.TENSOR` and `layout.TENSOR`. Other tiles take `used` bytes. Returns those of this one.
[[nodiscard]] Int shareOperand(Walk& walk, Questions& questions, const TileCopy& copy, Int used);

} // namespace hone::space
