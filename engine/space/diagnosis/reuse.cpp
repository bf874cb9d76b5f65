#include "engine/space/diagnosis/reuse.h"

#include "engine/schedule/step.h"
#include "engine/space/accesses.h"
#include "engine/support/lists.h"
#include "engine/target/cache_line.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace hone::space {
namespace {

/// Addresses that differ by a multiple of this share a set in L1. Further caches go by physical
/// addresses, of which a program controls no more than this either.
constexpr Int setPeriodBytes = 4096;

/// How many times its bytes a cache needs to hold what `read` touches, and the stride that is to
/// blame. Only the caller's tensors can be crowded, since Hone pads its own.
std::pair<double, Int> crowdingOf(const Program& program, const Expr& read,
                                  const std::vector<Int>& extents) {
    const Stage& source = program[read->source];
    if (source.role == Role::Intermediate || source.view)
        return {1, 0};
    const auto ranges = listOf(extents, [](Int extent) { return Interval{0, extent - 1}; });
    Int stride = bytesOf(source.type);
    Int run = stride;
    Int period = setPeriodBytes;
    Int rowStride = 0;
    for (int axis = source.rank() - 1; axis >= 0; --axis) {
        const Int extent = source.axes[axis].extent;
        const Int touched = std::min(bounds(read->indices[axis], ranges).size(), extent);
        if (run == stride) {
            run *= touched;
        } else if (touched > 1) {
            period = std::gcd(period, stride);
            rowStride = rowStride == 0 ? stride : rowStride;
        }
        stride *= extent;
    }
    const double times = real(period) / real(roundUp(run, cacheLineBytes));
    return {rowStride == 0 ? 1 : std::max(1.0, times), rowStride};
}

} // namespace

std::string loopName(const Program& program, LoopPlace loop) {
    const Loop& own = program[loop.stage].loops[loop.position];
    return toText(LoopRef{loop.stage, own.axis, own.step}, program);
}

int levelHolding(const Target& target, double bytes) {
    const std::array caches{target.l1Bytes, target.l2Bytes, target.l3Bytes};
    const auto holds = [&](Int cache) { return bytes <= real(cache); };
    return static_cast<int>(std::ranges::find_if(caches, holds) - caches.begin());
}

std::vector<Reuse> reusesOf(Footprints& footprints, const Dataflow& dataflow, int stage) {
    const Program& program = footprints.program();
    std::vector<Expr> accesses = program[stage].reads();
    accesses.push_back(resultOf(program, stage));
    std::vector<Int> outside = listOf(program[stage].axes, &Axis::extent);
    std::vector<Reuse> reuses;
    for (const LoopPlace loop : loopsAround(program, stage)) {
        const LoopKind kind = program[loop.stage].loops[loop.position].kind;
        if (loop.stage == stage && loop.position == loopAroundTile(program[stage]) + 1)
            accesses.pop_back(); // From here on the results are in registers.
        const std::vector<Int> inside = extentsOf(footprints.boxIn(stage, loop));
        const double trips = footprints.tripsOf(loop);
        Reuse reuse{.loop = loop};
        reuse.crowdedSet = reuse.workingSet = footprints.workingSet(dataflow, loop);
        // A tensor that is read at several offsets, as by a stencil, counts once.
        std::map<int, double> shared;
        for (const Expr& access : accesses) {
            const double bytes = bytesRead(program, access, inside);
            if (const auto [times, stride] = crowdingOf(program, access, inside);
                times * bytes > reuse.crowdedSet) {
                reuse.crowdedSet = times * bytes;
                reuse.crowdedTensor = access->source;
                reuse.crowdedStride = stride;
            }
            const bool refilled = access->source != loop.stage && siteOf(program, access->source) &&
                                  runsInside(program, access->source, loop);
            if (!refilled && kind != LoopKind::Unrolled && kind != LoopKind::Vector)
                shared[access->source] = bytes - bytesRead(program, access, outside) / trips;
        }
        for (const auto& [tensor, bytes] : shared) {
            reuse.tensor = tensor;
            reuse.bytes = bytes * footprints.visitsOf(loop);
            if (bytes > 0)
                reuses.push_back(reuse);
        }
        outside = inside;
    }
    return reuses;
}

} // namespace hone::space
