#include "engine/ir/dataflow.h"

#include <algorithm>

namespace hone {

Dataflow::Dataflow(const Program& program)
    : m_consumers(program.size()), m_constant(program.size()) {
    std::vector<bool> seen(program.size());
    for (const int output : program.withRole(Role::Output))
        visit(program, output, seen);
}

void Dataflow::visit(const Program& program, int stage, std::vector<bool>& seen) {
    if (seen[stage])
        return;
    seen[stage] = true;
    const Stage& definition = program[stage];
    bool constant = definition.role != Role::Input && definition.role != Role::Output;
    // Followed afterwards, or the stack would hold the depths of all bodies along a chain.
    std::vector<int> sources;
    const auto collect = [&](const Expr& node) {
        if (node->op == Op::Read && std::ranges::find(sources, node->source) == sources.end())
            sources.push_back(node->source);
    };
    forEachNode(definition.body, collect);
    forEachNode(definition.epilogue, collect);
    for (const int source : sources) {
        visit(program, source, seen);
        constant = constant && m_constant[source];
        m_consumers[source].push_back(stage);
    }
    m_constant[stage] = constant;
    if (definition.isComputed())
        m_order.push_back(stage);
}

bool Dataflow::isLive(int stage) const {
    return std::ranges::find(m_order, stage) != m_order.end();
}

std::optional<LoopPlace> siteOf(const Program& program, int stage) {
    const Site& site = program[stage].site;
    if (site.kind != Site::Kind::InLoop)
        return std::nullopt;
    return LoopPlace{site.loop.stage,
                     program[site.loop.stage].findLoop(site.loop.axis, site.loop.step)};
}

bool runsInside(const Program& program, int stage, LoopPlace loop) {
    if (stage == loop.stage)
        return true;
    for (auto site = siteOf(program, stage); site; site = siteOf(program, site->stage)) {
        if (site->stage == loop.stage)
            return site->position >= loop.position;
    }
    return false;
}

bool isInParallelLoop(const Program& program, int stage) {
    for (auto site = siteOf(program, stage); site; site = siteOf(program, site->stage)) {
        for (int position = 0; position <= site->position; ++position) {
            if (program[site->stage].loops[position].kind == LoopKind::Parallel)
                return true;
        }
    }
    return false;
}

bool runsAtCreation(const Program& program, int stage) {
    while (const auto site = siteOf(program, stage))
        stage = site->stage;
    return program[stage].site.kind == Site::Kind::Creation;
}

bool coversOutput(const Stage& stage, const Stage& tensor) {
    return tensor.role == Role::Output && tensor.type == stage.type &&
           std::ranges::equal(stage.axes, tensor.shape(), {}, &Axis::extent);
}

} // namespace hone
