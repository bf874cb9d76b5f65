#include "engine/ir/layout.h"

#include "engine/support/refusal.h"
#include "engine/target/cache_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace hone {
namespace {

constexpr Int conflictBytes = 512;
/// Far beyond any memory, and low enough that the bytes of all buffers add up without overflow.
constexpr Int mostElements = Int{1} << 50;

Int paddedStride(Int stride, Int elementBits) {
    const Int line = 8 * cacheLineBytes / elementBits;
    if (stride >= 8 * line)
        stride = roundUp(stride, line);
    return stride * elementBits % (8 * conflictBytes) == 0 ? stride + line : stride;
}

} // namespace

Layout::Layout(const Stage& stage, Box region, Pitch pitch)
    : m_region(std::move(region)), m_view(stage.view) {
    std::vector<Int> outerSteps(m_region.size());
    for (const auto& [axis, step] : stage.storage.levels)
        m_levels.push_back({axis, step, std::exchange(outerSteps[axis], step)});
    for (int axis = 0; stage.storage.levels.empty() && axis < countOf(m_region); ++axis)
        m_levels.push_back({axis});

    Int padding = pitch == Pitch::Stated ? stage.storage.rowPadding : 0;
    for (Level& level : m_levels | std::views::reverse) {
        const Int extent = m_region[level.axis].extent;
        // A partial block of a blocked axis takes the room of a full one, so that loads stay
        // aligned.
        const bool keepsBlock = level.outerStep > 0 && level.step == 1;
        const Int covered = keepsBlock            ? level.outerStep
                            : level.outerStep > 0 ? std::min(extent, level.outerStep)
                                                  : extent;
        const Int count = ceilDiv(covered, level.step);
        if (stage.role == Role::Intermediate && count > 1 && pitch == Pitch::ForCaches)
            m_elementCount = paddedStride(m_elementCount, traitsOf(stage.type).bits);
        if (count > 1 && m_elementCount > 1)
            m_elementCount += std::exchange(padding, 0);
        level.stride = m_elementCount;
        if (count > mostElements / m_elementCount)
            throw Refusal(fmt::format("'{}' would have too many elements", stage.name));
        m_elementCount *= count;
    }
}

Index Layout::offsetOf(std::span<const Index> coordinates, Ranges ranges) const {
    if (m_view)
        return simplify(substitute(m_view->offset, coordinates), ranges);
    Index offset;
    for (const Level& level : m_levels) {
        const Span& span = m_region[level.axis];
        if (span.extent <= level.step)
            continue;
        Index position = coordinates[level.axis] - span.base;
        if (level.outerStep > 0 && level.outerStep < span.extent)
            position = floorMod(position, level.outerStep);
        offset =
            offset + (level.step > 1 ? floorDiv(position, level.step) : position) * level.stride;
    }
    return simplify(offset, ranges);
}

} // namespace hone
