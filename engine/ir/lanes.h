#pragma once
#include "engine/ir/program.h"
#include "engine/target/target.h"

#include <algorithm>

namespace hone {

/// How many values of `type` one of `target`'s vector registers holds, once promoted.
[[nodiscard]] inline int lanesOf(const Target& target, ScalarType type) {
    return std::max(1, 8 * target.vectorBytes / traitsOf(promoted(type)).bits);
}

} // namespace hone
