#pragma once
#include "engine/ir/program.h"
#include "engine/target/target.h"

#include <algorithm>

namespace hone {

/// How many values of `type` one of `target`'s vector registers holds, once promoted.
[[nodiscard]] inline int lanesOf(const Target& target, ScalarType type) {
    return std::max(1, 8 * target.vectorBytes / traitsOf(promoted(type)).bits);
}

/// The type that a computed stage's registers hold, whatever it is stored as.
[[nodiscard]] inline ScalarType laneTypeOf(const Stage& stage) {
    return promoted(stage.accumulatorType());
}

/// The bytes of the widest element that a computed stage's body reads.
[[nodiscard]] inline Int operandBytesOf(const Stage& stage) {
    Int widest = 0;
    forEachNode(stage.body, [&](const Expr& node) {
        widest = std::max<Int>(widest, node->op == Op::Read ? bytesOf(node->type) : 0);
    });
    return widest > 0 ? widest : bytesOf(stage.type);
}

} // namespace hone
