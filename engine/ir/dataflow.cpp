#include "engine/ir/dataflow.h"

#include "engine/support/lists.h"

#include <algorithm>
#include <deque>
#include <set>

namespace hone {

Dataflow::Dataflow(Program program)
    : m_program(std::move(program)), m_positions(m_program.size()), m_consumers(m_program.size()) {
    std::vector<bool> seen(m_program.size());
    for (const int output : m_program.withRole(Role::Output))
        visit(output, seen);
}

void Dataflow::visit(int stage, std::vector<bool>& seen) {
    if (seen[stage])
        return;
    seen[stage] = true;
    for (const int source : m_program.sources(stage)) {
        visit(source, seen);
        m_consumers[source].push_back(stage);
    }
    m_positions[stage] = countOf(m_order);
    if (m_program[stage].isComputed())
        m_order.push_back(stage);
}

std::vector<int> Dataflow::inOrder(std::vector<int> stages) const {
    std::erase_if(stages, [&](int stage) { return !m_program.isLive(stage); });
    std::ranges::sort(stages, {}, [&](int stage) { return m_positions[stage]; });
    return stages;
}

std::vector<int> Dataflow::stagesAt(LoopPlace loop) const {
    std::vector<int> stages = m_program.attached(loop.stage);
    std::erase_if(stages, [&](int producer) { return siteOf(m_program, producer) != loop; });
    return inOrder(std::move(stages));
}

std::vector<int> Dataflow::stagesInside(LoopPlace loop) const {
    std::vector<int> stages = m_program.attached(loop.stage);
    std::erase_if(stages, [&](int producer) { return !runsInside(m_program, producer, loop); });
    for (std::size_t at = 0; at < stages.size(); ++at)
        std::ranges::copy(m_program.attached(stages[at]), std::back_inserter(stages));
    return inOrder(std::move(stages));
}

bool dependsOn(const Program& program, int consumer, int stage, int barrier) {
    std::set<int> seen;
    for (std::deque<int> open{stage}; !open.empty(); open.pop_front()) {
        for (const int reader : program.consumers(open.front())) {
            if (reader == consumer)
                return true;
            if (reader != barrier && seen.insert(reader).second)
                open.push_back(reader);
        }
    }
    return false;
}

std::vector<int> stagesThatMayHold(const Program& program, const Expr& part) {
    if (const std::vector<Expr> reads = readsOf(part); !reads.empty()) {
        const auto readerCount = [&](const Expr& read) {
            return program.readers(read->source).size();
        };
        return program.readers(std::ranges::min(reads, {}, readerCount)->source);
    }
    return numbersBetween(0, program.size());
}

std::optional<LoopPlace> siteOf(const Program& program, int stage) {
    const Site& site = program[stage].site;
    if (site.kind != Site::Kind::InLoop)
        return std::nullopt;
    return LoopPlace{site.loop.stage,
                     program[site.loop.stage].findLoop(site.loop.axis, site.loop.step)};
}

std::vector<LoopPlace> loopsAround(const Program& program, int stage) {
    std::vector<LoopPlace> loops;
    std::optional<LoopPlace> innermost = LoopPlace{stage, countOf(program[stage].loops) - 1};
    for (; innermost; innermost = siteOf(program, innermost->stage)) {
        for (LoopPlace loop = *innermost; loop.position >= 0; --loop.position)
            loops.push_back(loop);
    }
    std::ranges::reverse(loops);
    return loops;
}

int loopAroundTile(const Stage& stage) {
    int first = countOf(stage.loops);
    for (int position = first - 1; position >= 0; --position) {
        const Loop& loop = stage.loops[position];
        if (stage.axes[loop.axis].reduces)
            first = position;
        else if (loop.kind != LoopKind::Unrolled && loop.kind != LoopKind::Vector)
            break;
    }
    return first - 1;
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
