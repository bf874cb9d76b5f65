#include "engine/space/footprints.h"

#include "engine/space/accesses.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"

#include <algorithm>

namespace hone::space {

Box Footprints::boxOf(int stage) {
    if (const auto site = siteOf(m_program, stage))
        return boxIn(stage, *site);
    return withReductionAxes(m_program[stage], wholeRegion(m_program[stage]));
}

Box Footprints::boxOutside(LoopPlace loop) {
    return loop.position == 0 ? boxOf(loop.stage)
                              : boxIn(loop.stage, {loop.stage, loop.position - 1});
}

const Box& Footprints::boxIn(int stage, LoopPlace loop) {
    const std::tuple key{stage, loop.stage, loop.position};
    if (const auto known = m_boxes.find(key); known != m_boxes.end())
        return known->second;
    interruptionPoint();
    Box box;
    if (stage == loop.stage) {
        box = boxOutside(loop);
        const Loop& own = m_program[stage].loops[loop.position];
        if (Span& span = box[own.axis]; span.extent > own.step && own.kind != LoopKind::Thread) {
            m_ranges.push_back({0, span.extent / own.step - 1});
            span = {span.base + Index::variable(countOf(m_ranges) - 1) * own.step, own.step};
        }
    } else {
        // The consumers come first, because they add to the ranges.
        for (const int consumer : m_program.consumers(stage))
            std::ignore = boxIn(consumer, loop);
        const auto consumerBox = [&](int consumer) { return boxIn(consumer, loop); };
        box = withReductionAxes(
            m_program[stage],
            regionRead(m_program, stage, consumerBox, wholeRegion(m_program[stage]), m_ranges));
    }
    return m_boxes[key] = std::move(box);
}

double Footprints::visitsOf(int stage) {
    const auto site = siteOf(m_program, stage);
    return site ? visitsOf(*site) : 1;
}

double Footprints::visitsOf(LoopPlace loop) {
    double visits = visitsOf(loop.stage);
    for (int position = 0; position <= loop.position; ++position)
        visits *= tripsOf({loop.stage, position});
    return visits;
}

double Footprints::tripsOf(LoopPlace loop) {
    const Loop& own = m_program[loop.stage].loops[loop.position];
    if (own.kind == LoopKind::Thread)
        return 1;
    const Int extent = boxOutside(loop)[own.axis].extent;
    return std::max(1.0, static_cast<double>(extent) / static_cast<double>(own.step));
}

const std::map<int, double>& Footprints::bytesTouched(const Dataflow& dataflow,
                                                      std::optional<LoopPlace> loop) {
    const std::pair key = loop ? std::pair(loop->stage, loop->position) : std::pair(-1, -1);
    if (const auto known = m_bytesTouched.find(key); known != m_bytesTouched.end())
        return known->second;
    std::map<int, double> bytes;
    std::vector<int> stages = loop ? dataflow.stagesInside(*loop) : dataflow.order();
    if (loop)
        stages.push_back(loop->stage);
    for (const int number : stages) {
        const Stage& stage = m_program[number];
        if (!loop && runsAtCreation(m_program, number))
            continue;
        // A buffer that is filled anew inside the loop counts once.
        const bool nested =
            stage.site.kind == Site::Kind::InLoop && (!loop || number != loop->stage);
        Box box = loop ? boxIn(number, *loop) : withReductionAxes(stage, wholeRegion(stage));
        for (const Expr& read : stage.reads()) {
            const bool refilled = m_program[read->source].site.kind == Site::Kind::InLoop &&
                                  (!loop || (read->source != loop->stage &&
                                             runsInside(m_program, read->source, *loop)));
            if (!refilled)
                bytes[read->source] =
                    std::max(bytes[read->source], bytesRead(m_program, read, extentsOf(box)));
        }
        if (nested)
            box = boxOf(number);
        bytes[number] = resultBytes(stage, box);
    }
    return m_bytesTouched[key] = std::move(bytes);
}

double Footprints::workingSet(const Dataflow& dataflow, std::optional<LoopPlace> loop) {
    return sumOver(std::views::values(bytesTouched(dataflow, loop)), std::identity());
}

std::vector<Int> extentsOf(const Box& box) {
    return listOf(box, &Span::extent);
}

double resultBytes(const Stage& stage, const Box& box) {
    return volumeOf(Box(box.begin(), box.begin() + stage.rank())) * traitsOf(stage.type).bits / 8;
}

} // namespace hone::space
