#include "engine/space/stage_cost.h"

#include "engine/ir/lanes.h"
#include "engine/space/footprints.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace hone {
namespace {

using namespace space;

bool isRolled(const Loop& loop) {
    return loop.kind == LoopKind::Serial || loop.kind == LoopKind::Parallel;
}

/// How many bytes a core touches between two uses of the same data, which says what cache the
/// second use finds it in.
class ReuseDistances {
public:
    ReuseDistances(Footprints& footprints, const Dataflow& dataflow, const Target& target)
        : m_footprints(footprints), m_program(footprints.program()), m_dataflow(dataflow),
          m_target(target) {}

    /// The distance from the last stage that touched the data of `access`, which may be `stage`'s
    /// own result. If there is none, the distance from `stage`'s previous visit or the previous
    /// call.
    [[nodiscard]] double distance(int stage, const Expr& access) {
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
                loop.position > 0
                    ? m_footprints.boxIn(stage, {loop.stage, loop.position - 1})
                    : withReductionAxes(m_program[stage], wholeRegion(m_program[stage]));
            if (bytesRead(m_program, access, extentsOf(outside)) <= once)
                return bytesTouched(loop);
            break;
        }
        return bytesTouched(std::nullopt);
    }

private:
    /// The bytes touched in one iteration of `loop`, or in a whole call.
    [[nodiscard]] double bytesTouched(std::optional<LoopPlace> loop) {
        return m_footprints.workingSet(m_dataflow, loop) / (loop ? 1 : m_target.threads);
    }

    [[nodiscard]] std::optional<LoopPlace> commonLoop(int earlier, int later) const {
        for (auto loop = siteOf(m_program, earlier); loop; loop = siteOf(m_program, loop->stage)) {
            for (; loop->position >= 0; --loop->position) {
                if (runsInside(m_program, later, *loop))
                    return loop;
            }
        }
        return std::nullopt;
    }

    Footprints& m_footprints;
    const Program& m_program;
    const Dataflow& m_dataflow;
    const Target& m_target;
};

/// Estimates the cycles of one stage, including the cache traffic due to its loops and site.
class StageEstimate {
public:
    StageEstimate(Footprints& footprints, ReuseDistances& reuse, const Target& target, int number)
        : m_footprints(footprints), m_reuse(reuse), m_program(footprints.program()),
          m_target(target), m_number(number), m_stage(m_program[number]),
          m_accesses(accessesOf(m_program, number)) {
        m_extents.push_back(extentsOf(footprints.boxOf(number)));
        for (const Loop& loop : m_stage.loops) {
            m_extents.push_back(m_extents.back());
            Int& extent = m_extents.back()[loop.axis];
            m_trips.push_back(std::max(1.0, real(extent) / real(loop.step)));
            extent = std::min(extent, loop.step);
        }
    }

    [[nodiscard]] StageCost cost() const {
        StageCost cost = tiling();
        const double arithmetic = arithmeticCycles(cost);
        const auto [fromL2, fromFurther] = trafficCycles();
        const double once = overlappedCycles(arithmetic, fromL2, fromFurther) + callCycles;
        const bool launches =
            m_target.threads > 1 &&
            std::ranges::count(m_stage.loops, LoopKind::Parallel, &Loop::kind) > 0;
        cost.visits = m_footprints.visitsOf(m_number);
        cost.busyThreads = speedUp();
        cost.arithmeticCycles = cost.visits * arithmetic;
        cost.l2Cycles = cost.visits * fromL2;
        cost.furtherCycles = cost.visits * fromFurther;
        cost.cycles =
            cost.visits * (once / cost.busyThreads +
                           (launches ? launchCycles + sharingCycles(cost.busyThreads) : 0));
        return cost;
    }

private:
    /// The cost of handing a parallel intermediate's result to the threads that read it.
    [[nodiscard]] double sharingCycles(double threads) const {
        if (m_stage.role != Role::Intermediate)
            return 0;
        const double bytes = resultBytes(m_stage, m_footprints.boxOf(m_number));
        return handOverCycles(bytes, threads) / threads;
    }

    /// A StageCost with only the fields that describe the loops.
    [[nodiscard]] StageCost tiling() const {
        StageCost cost{.stage = m_number, .accesses = m_accesses, .extents = m_extents};
        Tile& tile = cost.tile;
        for (int position = 0; position < countOf(m_stage.loops); ++position) {
            const Loop& loop = m_stage.loops[position];
            const Int extent = m_extents[position][loop.axis];
            if (loop.kind == LoopKind::Vector) {
                tile.vectorAxis = loop.axis;
                tile.columns = extent;
            } else if (m_stage.axes[loop.axis].reduces) {
                (isRolled(loop) ? cost.reductionTrips : cost.unrolling) *=
                    std::ceil(m_trips[position]);
            } else if (isRolled(loop)) {
                cost.blocks = m_trips[position] > 1 ? cost.reductionTrips : cost.blocks;
            } else if (!isUnrolledByHint(m_stage, loop.axis)) {
                tile.rowAxis = loop.axis;
                tile.rows = extent;
            }
        }
        return cost;
    }

    [[nodiscard]] double arithmeticCycles(const StageCost& loops) const {
        const TileModel model(m_stage, m_accesses, m_extents.front(), m_target, false);
        const double loopOverhead = loops.reductionTrips > 1 ? 1 + 0.04 / loops.unrolling : 1;
        return model.cycles(loops.tile, loops.blocks) * loopOverhead * conflictFactor(loops.tile);
    }

    /// Rows that lie far apart defeat the prefetchers, and at large powers of two evict each other.
    [[nodiscard]] double conflictFactor(const Tile& tile) const {
        double factor = 1;
        for (const Access& operand : m_accesses.operands) {
            if (m_stage.reduction == Reduction::None || !isContraction(m_stage) ||
                !m_program[operand.read->source].storage.levels.empty())
                continue;
            const Int size = bytesOf(operand.read->type);
            const Int step = std::abs(operand.strides.back()) * size;
            factor *= step <= 256 ? 1 : step % 2048 == 0 ? 1.3 : step % 512 == 0 ? 1.08 : 1.04;
            if (operand.uses(tile.rowAxis) && operand.strides[tile.rowAxis] * size % 4096 == 0)
                factor *= 1.04;
            if (operand.read->outside)
                factor *= 1.04;
        }
        return factor;
    }

    /// The cycles of traffic into L1: from L2, and from beyond L2.
    [[nodiscard]] std::pair<double, double> trafficCycles() const {
        std::vector<Expr> reads = m_stage.reads();
        reads.push_back(m_accesses.result.read);
        const auto distances =
            listOf(reads, [&](const Expr& read) { return m_reuse.distance(m_number, read); });
        std::vector<std::vector<double>> bytes; // By depth, then by read.
        const auto totalAt = [&](std::size_t depth) {
            while (bytes.size() <= depth) {
                bytes.emplace_back();
                for (const Expr& read : reads)
                    bytes.back().push_back(bytesRead(m_program, read, m_extents[bytes.size() - 1]));
            }
            return std::accumulate(bytes[depth].begin(), bytes[depth].end(), 0.0);
        };
        std::array<double, 3> cycles{};
        const std::array caches{m_target.l1Bytes, m_target.l2Bytes, m_target.l3Bytes};
        for (std::size_t level = 0; level < caches.size(); ++level) {
            // Data that one iteration touches stays cached for the next, if it fits.
            const double room = 0.75 * real(caches[level]);
            std::size_t depth = 0;
            double repeats = 1;
            while (totalAt(depth) > room && depth + 1 < m_trips.size() && totalAt(depth + 1) > room)
                repeats *= m_trips[depth++];
            double missed = 0;
            for (std::size_t at = 0; at < reads.size(); ++at) {
                if (distances[at] > room)
                    missed += repeats * bytes[depth][at] * (at + 1 == reads.size() ? 1.5 : 1);
            }
            cycles[level] = missed * cyclesPerByte(m_target, real(caches[level]));
        }
        return {cycles[0], cycles[1] + cycles[2]};
    }

    /// The average number of busy threads in this stage's parallel loops and those around it.
    [[nodiscard]] double speedUp() const {
        double work = 1;
        double tasks = 1;
        for (const LoopPlace loop : loopsAround(m_program, m_number) | std::views::reverse) {
            if (m_program[loop.stage].loops[loop.position].kind != LoopKind::Parallel)
                continue;
            work *= m_footprints.tripsOf(loop);
            tasks *= std::ceil(m_footprints.tripsOf(loop));
        }
        const double threads = m_target.threads;
        return std::max(1.0, work / std::min(std::ceil(tasks / threads), work / threads + 0.5));
    }

    Footprints& m_footprints;
    ReuseDistances& m_reuse;
    const Program& m_program;
    const Target& m_target;
    int m_number;
    const Stage& m_stage;
    Accesses m_accesses;
    std::vector<std::vector<Int>>
        m_extents; ///< The axes' extents outside each loop, then inside the last.
    std::vector<double> m_trips;
};

} // namespace

std::vector<StageCost> stageCostsOf(const Program& scheduled, const Target& target) {
    Footprints footprints(scheduled);
    const Dataflow dataflow(scheduled);
    ReuseDistances reuse(footprints, dataflow, target);
    std::vector<StageCost> costs;
    for (const int stage : dataflow.order()) {
        interruptionPoint();
        if (!runsAtCreation(scheduled, stage))
            costs.push_back(StageEstimate(footprints, reuse, target, stage).cost());
    }
    return costs;
}

} // namespace hone
