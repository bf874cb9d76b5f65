#include "engine/ir/size.h"

#include <algorithm>

namespace hone {

int termCount(const Index& index) {
    int count = countOf(index.terms());
    for (const auto& [atom, coefficient] : index.terms()) {
        for (int at = 0; atom.operands && at < countOf(*atom.operands); ++at)
            count += termCount(atom.operand(at));
    }
    return count;
}

ExprSize sizeOf(const Expr& expr) {
    if (!expr)
        return {};
    ExprSize size{.depth = 1, .nodes = 1};
    for (const Index& index : expr->indices)
        size.indexTerms = std::max(size.indexTerms, termCount(index));
    for (const Expr& operand : expr->operands) {
        const ExprSize inner = sizeOf(operand);
        size = {std::max(size.depth, inner.depth + 1), size.nodes + inner.nodes,
                std::max(size.indexTerms, inner.indexTerms)};
    }
    return size;
}

} // namespace hone
