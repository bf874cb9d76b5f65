#include "engine/ir/sensitivity.h"

namespace hone {

std::vector<Sensitivity> sensitivitiesOf(const Program& workload) {
    using enum Sensitivity;
    std::vector<Sensitivity> all;
    for (int number = 0; number < workload.size(); ++number) {
        const Stage& stage = workload[number];
        Sensitivity most = isFloat(stage.type) ? Smooth : None;
        forEachNode(stage.body, [&](const Expr& node) {
            const bool reads = node->op == Op::Read;
            const bool fromFloat = node->op == Op::Cast && isFloat(node->operands[0]->type);
            const bool coarse = isWhole(node->type) || isNarrow(node->type);
            const bool rounded =
                reads && workload[node->source].isComputed() && all[node->source] != None;
            if (coarse && (rounded || fromFloat))
                most = Jumps;
            most = std::max(
                {most, reads ? all[node->source] : None, isFloat(node->type) ? Smooth : None});
        });
        all.push_back(isWhole(stage.type) && most != None ? Jumps : most);
    }
    return all;
}

} // namespace hone
