#include "engine/ir/spelling.h"

#include <algorithm>
#include <cassert>

namespace hone {

const OpSpelling& spellingOf(Op op) {
    const auto* found = std::ranges::find(opSpellings, op, &OpSpelling::op);
    assert(found != opSpellings.end());
    return *found;
}

std::string_view spellingOf(Role role) {
    switch (role) {
    case Role::Input:
        return "in";
    case Role::Constant:
        return "const";
    case Role::Table:
        return "table";
    case Role::Output:
        return "out";
    case Role::Intermediate:
        break;
    }
    return "";
}

std::string_view spellingOf(Reduction reduction) {
    switch (reduction) {
    case Reduction::Sum:
        return "sum";
    case Reduction::Max:
        return "max";
    case Reduction::Min:
        return "min";
    case Reduction::None:
        break;
    }
    return "";
}

} // namespace hone
