#include "engine/ir/sensitivity.h"
#include "engine/ir/subexpressions.h"

namespace hone {
namespace {

bool isGiven(const Program& workload, const Expr& value) {
    return isPlainRead(value) && !workload[value->source].isComputed();
}

} // namespace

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
            // The rounding of a large angle is not small beside its sine.
            const bool periodic = node->op == Op::Sin || node->op == Op::Cos;
            const bool magnifies =
                (periodic || roundsToWhole(node->op)) && !isGiven(workload, node->operands[0]);
            if (magnifies || (coarse && (rounded || fromFloat)))
                most = Jumps;
            most = std::max(
                {most, reads ? all[node->source] : None, isFloat(node->type) ? Smooth : None});
        });
        all.push_back(isWhole(stage.type) && most != None ? Jumps : most);
    }
    return all;
}

} // namespace hone
