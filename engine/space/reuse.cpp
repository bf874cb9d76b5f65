#include "engine/space/reuse.h"

#include "engine/space/accesses.h"

#include <algorithm>

namespace hone::space {

double ReuseDistances::bytesTouched(std::optional<LoopPlace> loop) {
    const auto [entry, isNew] = m_bytesTouched.try_emplace(
        loop ? std::pair(loop->stage, loop->position) : std::pair(-1, -1));
    if (!isNew)
        return entry->second;
    std::vector<int> stages = loop ? m_dataflow.stagesInside(*loop) : m_dataflow.order();
    if (loop)
        stages.push_back(loop->stage);
    std::map<int, double> bytes;
    for (const int number : stages) {
        const Stage& stage = m_program[number];
        if (!loop && runsAtCreation(m_program, number))
            continue;
        // A buffer that is filled anew inside the loop counts once.
        const bool nested =
            stage.site.kind == Site::Kind::InLoop && (!loop || number != loop->stage);
        Box box =
            loop ? m_footprints.boxIn(number, *loop) : withReductionAxes(stage, wholeRegion(stage));
        for (const Expr& read : stage.reads()) {
            const bool refilled = m_program[read->source].site.kind == Site::Kind::InLoop &&
                                  (!loop || (read->source != loop->stage &&
                                             runsInside(m_program, read->source, *loop)));
            if (!refilled)
                bytes[read->source] =
                    std::max(bytes[read->source], bytesRead(m_program, read, extentsOf(box)));
        }
        if (nested)
            box = m_footprints.boxOf(number);
        bytes[number] = resultBytes(stage, box);
    }
    for (const auto& [stage, touched] : bytes)
        entry->second += touched;
    entry->second /= loop ? 1 : m_target.threads;
    return entry->second;
}

std::optional<LoopPlace> ReuseDistances::commonLoop(int earlier, int later) const {
    for (auto loop = siteOf(m_program, earlier); loop; loop = siteOf(m_program, loop->stage)) {
        for (; loop->position >= 0; --loop->position) {
            if (runsInside(m_program, later, *loop))
                return loop;
        }
    }
    return std::nullopt;
}

double ReuseDistances::distance(int stage, const Expr& access) {
    const Stage& source = m_program[access->source];
    if (source.site.kind == Site::Kind::InLoop)
        return bytesTouched(siteOf(m_program, access->source));
    if (source.role == Role::Intermediate && source.site.kind == Site::Kind::Root)
        return std::max(bytesTouched(std::nullopt),
                        m_target.threads > 1 ? real(m_target.l2Bytes) : 0);

    const std::vector<int>& readers = m_dataflow.consumers(access->source);
    const auto self = std::ranges::find(readers, stage);
    if (self != readers.end() && self != readers.begin())
        return bytesTouched(commonLoop(*(self - 1), stage));
    const auto site = siteOf(m_program, stage);
    if (!site)
        return bytesTouched(std::nullopt);
    // Data that every iteration of a loop around the stage reads again stays for one iteration.
    const double once = bytesRead(m_program, access, extentsOf(m_footprints.boxOf(stage)));
    for (LoopPlace loop = *site; loop.position >= 0; --loop.position) {
        if (m_footprints.tripsOf(loop) == 1)
            continue;
        const Box outside =
            loop.position > 0 ? m_footprints.boxIn(stage, {loop.stage, loop.position - 1})
                              : withReductionAxes(m_program[stage], wholeRegion(m_program[stage]));
        if (bytesRead(m_program, access, extentsOf(outside)) <= once)
            return bytesTouched(loop);
        break;
    }
    return bytesTouched(std::nullopt);
}

} // namespace hone::space
