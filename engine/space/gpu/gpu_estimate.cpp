// The analytic model of a GPU. It counts what one subgroup issues, and checks its addresses lane by
// lane for coalescing and bank conflicts. Registers and shared memory give the occupancy, which
// says how much latency is hidden.
#include "engine/space/gpu/gpu_estimate.h"

#include "engine/ir/lanes.h"
#include "engine/space/gpu/machine.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace hone {
namespace space {
namespace {

constexpr Int sectorBytes = 32;
constexpr Int bankCount = 32;
constexpr Int passBytes = 4 * bankCount;
// The resources of one compute unit.
constexpr double unitLanes = 128;
constexpr double unitCacheBytes = 256 << 10;
constexpr double cacheBytesPerCycle = 32;
constexpr double memoryBytesPerCycle = 12;

constexpr double roundTripCycles = 500;
constexpr double sharedTripCycles = 40; ///< A barrier takes about as long.
constexpr double dispatchSeconds = 3e-6;

/// How a thread runs through the loops of one stage.
struct ThreadWork {
    std::vector<Int> unrolled; ///< By axis: the points that the unrolled loops cover.
    std::vector<Int> runs;     ///< By axis: how many of those points are contiguous.
    double passes = 1;         ///< How often the unrolled loops run.
    double storePasses = 1;
    double visits = 1;
    std::vector<std::vector<Int>> lanes; ///< The first point of each thread of a subgroup.
};

Int distinctBlocks(std::vector<Int> bytes, Int size) {
    for (Int& address : bytes)
        address = floorDiv(address, size);
    std::ranges::sort(bytes);
    return std::ranges::unique(bytes).begin() - bytes.begin();
}

/// The most words that one bank has to serve.
Int bankPasses(std::vector<Int> bytes, Int accessBytes) {
    std::ranges::sort(bytes);
    bytes.erase(std::ranges::unique(bytes).begin(), bytes.end());
    std::array<Int, bankCount> words{};
    for (const Int address : bytes)
        ++words[floorMod(floorDiv(address, accessBytes), passBytes / accessBytes)];
    return std::ranges::max(words);
}

double divisionCount(const Index& index) {
    return real(std::ranges::count_if(
        index.terms(), [](const Term& term) { return term.atom.kind != Atom::Kind::Variable; }));
}

class DispatchModel {
public:
    DispatchModel(const Program& program, const GpuNest& nest, const GpuMachine& machine)
        : m_program(program), m_nest(nest), m_machine(machine), m_host(program[nest.host.stage]),
          m_elementBytes(bytesOf(laneTypeOf(m_host))) {}

    DispatchCost estimate() && {
        constexpr double setUpInstructions = 24;
        m_cost = {.stage = m_nest.host.stage,
                  .threads = real(m_nest.host.threads),
                  .workgroups = real(m_nest.workgroups),
                  .sharedBytes = real(m_nest.sharedBytes),
                  .accumulators = real(m_nest.host.accumulators),
                  .instructions = setUpInstructions};
        for (const GpuStage& producer : m_nest.attached)
            addStage(producer);
        addStage(m_nest.host);
        finish();
        return m_cost;
    }

private:
    [[nodiscard]] std::vector<Int> firstPointOf(const GpuStage& shape, Int thread) const {
        const Stage& stage = m_program[shape.stage];
        std::vector<Int> point(stage.axes.size());
        for (int loop = countOf(stage.loops) - 1; loop >= 0; --loop) {
            const auto& [axis, step, kind] = stage.loops[loop];
            if (shape.spread ? stage.axes[axis].reduces : kind != LoopKind::Thread)
                continue;
            point[axis] += thread % shape.trips[loop] * step;
            thread /= shape.trips[loop];
        }
        return point;
    }

    [[nodiscard]] ThreadWork workOf(const GpuStage& shape) const {
        const Stage& stage = m_program[shape.stage];
        ThreadWork work{std::vector<Int>(stage.axes.size(), 1)};
        work.runs = work.unrolled;
        for (int loop = 0; loop <= shape.site; ++loop) {
            const LoopKind kind = m_host.loops[loop].kind;
            if (kind == LoopKind::Serial || isUnrolled(kind))
                work.visits *= real(m_nest.host.trips[loop]);
        }
        work.passes = work.storePasses = work.visits;
        if (shape.spread && shape.site >= 0)
            work.passes = work.storePasses *=
                std::ceil(volumeOf(shape.region) / real(shape.threads));
        for (int loop = 0; loop < countOf(stage.loops); ++loop) {
            const auto& [axis, step, kind] = stage.loops[loop];
            const Int trips = shape.trips[loop];
            const bool reduces = stage.axes[axis].reduces;
            if (isUnrolled(kind)) {
                work.unrolled[axis] *= trips;
                work.runs[axis] = step == 1 ? trips : 1;
            } else if (kind == LoopKind::Serial && (reduces || !shape.spread)) {
                work.passes *= real(trips);
                work.storePasses *= reduces ? 1 : real(trips);
            }
        }
        for (Int lane = 0; lane < std::min(m_machine.subgroup, shape.threads); ++lane)
            work.lanes.push_back(firstPointOf(shape, lane));
        return work;
    }

    /// The elements that the unrolled points read; those of overlapping windows count once.
    [[nodiscard]] static double distinctElements(const Expr& read, const ThreadWork& work) {
        double points = 1;
        std::vector<Interval> ranges;
        for (int axis = 0; axis < countOf(work.unrolled); ++axis) {
            points *= uses(read, axis) ? real(work.unrolled[axis]) : 1;
            ranges.push_back({0, work.unrolled[axis] - 1});
        }
        const auto span = [&](const Index& index) { return bounds(index, ranges).size(); };
        return std::min(points, productOver(read->indices, span));
    }

    /// What one workgroup covers of each axis in one visit.
    [[nodiscard]] std::vector<Int> workgroupExtents(const GpuStage& shape, Int workgroups) const {
        const Stage& stage = m_program[shape.stage];
        std::vector<Int> extents = shape.extents;
        Int left = workgroups * (shape.spread ? shape.threads : 1);
        std::vector<bool> seen(extents.size());
        for (int loop = countOf(stage.loops) - 1; loop >= 0 && shape.site < 0; --loop) {
            const auto& [axis, step, kind] = stage.loops[loop];
            if (shape.spread ? stage.axes[axis].reduces : kind != LoopKind::Workgroup)
                continue;
            if (!seen[axis] || left > 1)
                extents[axis] =
                    std::min(shape.extents[axis], step * std::min(left, shape.trips[loop]));
            seen[axis] = true;
            left = ceilDiv(left, shape.trips[loop]);
        }
        return extents;
    }

    /// Adds the cost of `read`, and returns the elements that one pass reads.
    double addAccess(const GpuStage& shape, const ThreadWork& work, const Expr& read,
                     double passes) {
        const Stage& stage = m_program[shape.stage];
        const GpuStage* tile = m_nest.findAttached(read->source);
        std::vector<Interval> ranges = stage.axisRanges();
        Address address;
        if (tile) {
            Box region = tile->region;
            for (Span& span : region)
                span.base = 0;
            for (Interval& range : ranges)
                range.max = roundUp(range.size(), 4) - 1;
            address.offset =
                gpuLayout(m_program[read->source], region).offsetOf(read->indices, ranges);
        } else {
            address = addressOf(m_program, read, ranges);
        }
        Int width = 1;
        for (int axis = 0; axis < countOf(ranges); ++axis) {
            const Int run = std::min(work.runs[axis] & -work.runs[axis], widestAccess(stage.type));
            width = std::max(width, run > 1 ? widthAlong(address, axis, ranges, run) : 1);
        }
        std::vector<Int> bytes;
        for (const std::vector<Int>& lane : work.lanes)
            bytes.push_back(evaluate(address.offset, lane) * m_elementBytes);
        const double elements = distinctElements(read, work);
        const double count = passes * elements / real(width);
        const Int accessBytes = width * m_elementBytes;
        // A software driver moves each component of each lane separately.
        const double moving = m_machine.software ? real(width * m_machine.subgroup) * 2 : 1;
        const double addressing =
            tile ? 0 : 1 + 2 * divisionCount(address.offset) + real(countOf(address.guards));
        m_cost.instructions += count * (moving + addressing);
        if (tile) {
            m_cost.sharedAccesses += count;
            const Int taken = bankPasses(bytes, accessBytes);
            const Int needed = ceilDiv(distinctBlocks(bytes, accessBytes) * accessBytes, passBytes);
            m_cost.sharedPasses += count * real(taken);
            m_cost.conflictPasses += count * real(taken - needed);
            return elements;
        }
        const double moved = count * real(distinctBlocks(bytes, sectorBytes) * sectorBytes);
        m_cost.globalAccesses += count;
        m_cost.globalPasses += count * real(distinctBlocks(bytes, passBytes));
        m_cost.usefulBytes += count * real(distinctBlocks(bytes, accessBytes) * accessBytes);
        m_cost.sectorBytes += moved;
        // The unit's own cache catches most of what a workgroup reads again.
        const double footprint =
            work.visits * bytesRead(m_program, read, workgroupExtents(shape, 1));
        m_cacheBytes += std::min(footprint, moved * subgroups()) +
                        0.15 * std::max(0.0, moved * subgroups() - footprint);
        return elements;
    }

    [[nodiscard]] double subgroups() const {
        return real(ceilDiv(m_nest.host.threads, m_machine.subgroup));
    }

    void addStage(const GpuStage& shape) {
        const Stage& stage = m_program[shape.stage];
        const ThreadWork work = workOf(shape);
        double points = 1;
        double results = 1;
        for (int axis = 0; axis < countOf(stage.axes); ++axis) {
            points *= real(work.unrolled[axis]);
            results *= stage.axes[axis].reduces ? 1 : real(work.unrolled[axis]);
        }
        const bool fuses = stage.reduction == Reduction::Sum && stage.body->op == Op::Multiply;
        const double operations =
            operationCount(stage.body) + (fuses || stage.reduction == Reduction::None ? 0 : 1);
        const double words = real(m_elementBytes) / 4;
        m_cost.work += stage.pointCount() * (shape.site < 0 || operations > 0 ? 1 + operations : 0);
        m_cost.unrolledInstructions += points * operations;
        m_cost.instructions +=
            words * (work.passes * (points * operations + 2) +
                     work.storePasses * results * operationCount(stage.epilogue));
        double operands = 0;
        bool waits = false;
        for (const Expr& read : readsOf(stage.body)) {
            const bool global = !m_nest.findAttached(read->source);
            // An unrolled row stays in registers for the stages that follow.
            const bool kept = global && work.passes == 1 && !m_nest.attached.empty();
            if (kept && !m_kept.insert(read->source).second)
                continue;
            const double elements = addAccess(shape, work, read, work.passes);
            const bool held = (kept && shape.site >= 0) || isPipelined(stage.staging);
            (held ? m_heldElements : operands) += elements;
            waits = waits || global;
        }
        for (const Expr& read : readsOf(stage.epilogue))
            addAccess(shape, work, read, work.storePasses);
        addAccess(shape, work, resultOf(m_program, shape.stage), work.storePasses);
        m_liveElements =
            std::max(m_liveElements, real(shape.accumulators) + std::min(operands, 24.0));
        if (waits)
            (isPipelined(stage.staging) ? m_hiddenTrips : m_roundTrips) += work.passes;
        else if (shape.site < 0)
            m_sharedTrips += work.passes;
        addSynchronisation(shape, work);
    }

    void addSynchronisation(const GpuStage& shape, const ThreadWork& work) {
        const Stage& stage = m_program[shape.stage];
        if (shape.site >= 0 && m_sites.insert(shape.site).second) {
            const bool once = stage.staging == Staging::DoubleBuffered || work.visits == 1;
            m_cost.barriers += work.visits * (once ? 1 : 2);
            m_cost.attachedVisits += work.visits;
            m_cost.staging = stage.staging;
        }
        if (shape.reducingThreads == 1)
            return;
        const double rounds =
            stage.subgroupReduction ? 1 : std::ceil(std::log2(real(shape.reducingThreads)) / 3);
        m_cost.barriers += work.storePasses * (rounds + 1);
        m_cost.instructions += work.storePasses * rounds * real(shape.accumulators) * 20;
        m_cost.reducingThreads = real(shape.reducingThreads);
        m_cost.bySubgroups = stage.subgroupReduction;
    }

    /// Tensors that outgrow the cache come from memory once for each wave of workgroups that needs
    /// them.
    [[nodiscard]] double memoryBytes(double wave) const {
        std::map<int, double> bytes;
        double total = 0;
        for (const int tensor : m_nest.tensors)
            total += bytes[tensor] = sizeInBytes(m_program[tensor]);
        if (total <= unitCacheBytes * real(m_machine.units))
            return 0;
        const std::vector<Int> extents = workgroupExtents(m_nest.host, static_cast<Int>(wave));
        for (const Expr& read : readsOf(m_host.body)) {
            const Expr& copied = m_program[read->source].body;
            const bool isCopy = m_nest.findAttached(read->source) && copied->op == Op::Read;
            const auto tensor = bytes.find(isCopy ? copied->source : read->source);
            if (tensor == bytes.end())
                continue;
            const double share =
                bytesRead(m_program, read, extents) / sizeInBytes(m_program[read->source]);
            const double times = share * m_cost.workgroups / wave;
            if (tensor->second > unitCacheBytes * real(m_machine.units) / 4)
                total += tensor->second * std::max(0.0, times - 1);
        }
        return total;
    }

    void finish() {
        DispatchCost& cost = m_cost;
        const double units = real(m_machine.units);
        const double lanes = subgroups() * real(m_machine.subgroup);
        cost.registers = 24 + (m_liveElements + m_heldElements) * real(m_elementBytes) / 4;
        // Excess registers spill to memory, and code that outgrows the cache must be fetched.
        const double available =
            std::min(real(GpuMachine::threadRegisters), real(GpuMachine::unitRegisters) / lanes);
        const double spilled = std::max(1.0, cost.registers / available);
        const double bulky = std::max(1.0, cost.unrolledInstructions / m_machine.quickCode);
        cost.spilling = spilled * spilled;
        cost.instructions *= cost.spilling * (1 + 0.1 * std::log2(bulky));
        if (m_machine.software)
            cost.instructions += cost.barriers * 4 * cost.registers;

        const double rounds = std::ceil(cost.workgroups / units);
        const auto residency =
            m_machine.residency(cost.workgroups, lanes, cost.registers, cost.sharedBytes);
        const double resident = residency.workgroups;
        cost.occupancy = residency.occupancy;
        if (m_machine.software) {
            cost.issueCycles = rounds * subgroups() * cost.instructions * 2;
            cost.seconds = 30 * dispatchSeconds + cost.issueCycles / GpuMachine::hertz;
            return;
        }
        cost.issueCycles = rounds * cost.instructions * lanes / unitLanes;
        cost.passCycles = rounds * subgroups() * (cost.globalPasses + cost.sharedPasses);
        cost.cacheCycles = rounds * m_cacheBytes / cacheBytesPerCycle;
        cost.memoryCycles = memoryBytes(std::min(cost.workgroups, resident * units)) /
                            (memoryBytesPerCycle * units);
        const double alone = std::max(2 * cost.instructions, m_hiddenTrips * roundTripCycles / 2) +
                             (m_roundTrips + 1) * roundTripCycles +
                             (cost.barriers + m_sharedTrips) * sharedTripCycles;
        cost.latencyCycles = std::max(1.0, rounds / resident) * alone;
        cost.seconds = cost.secondsOfCycles();
    }

    const Program& m_program;
    const GpuNest& m_nest;
    const GpuMachine& m_machine;
    const Stage& m_host;
    Int m_elementBytes;
    DispatchCost m_cost;
    double m_cacheBytes = 0; ///< What one workgroup reads from the cache that all units share.
    double m_roundTrips = 0;
    double m_hiddenTrips = 0; ///< Round trips to memory that overlap with arithmetic.
    double m_sharedTrips = 0;
    double m_liveElements = 0;
    double m_heldElements = 0; ///< Elements kept in registers from one stage to the next.
    std::set<int> m_kept;
    std::set<int> m_sites;
};

} // namespace
} // namespace space

double DispatchCost::secondsOfCycles() const {
    double cubes = 0;
    for (const double cycles : {issueCycles, passCycles, cacheCycles, memoryCycles, latencyCycles})
        cubes += cycles * cycles * cycles;
    return space::dispatchSeconds + std::cbrt(cubes) / space::GpuMachine::hertz;
}

std::vector<DispatchCost> dispatchCostsOf(const Program& scheduled, const Gpu& gpu) {
    const space::GpuMachine machine(gpu);
    std::vector<DispatchCost> costs;
    for (const GpuNest& nest : gpuNestsOf(scheduled)) {
        if (scheduled[nest.host.stage].site.kind != Site::Kind::Creation)
            costs.push_back(space::DispatchModel(scheduled, nest, machine).estimate());
    }
    return costs;
}

} // namespace hone
