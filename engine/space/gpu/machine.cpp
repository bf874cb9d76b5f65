#include "engine/space/gpu/machine.h"

#include "engine/support/lists.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace hone::space {

GpuMachine::GpuMachine(const Gpu& gpu) : gpu(gpu), software(gpu.kind == GpuKind::Software) {
    const Int typicalUnits = software ? 2 : gpu.kind == GpuKind::Discrete ? 48 : 8;
    units = gpu.computeUnits > 0 ? gpu.computeUnits : typicalUnits;
    subgroup = std::clamp<Int>(powerOfTwoBelow(gpu.subgroupSize), 4, 64);
    busyThreads = real(units) * (software ? 32 : 256);
    quickCode = software ? 256 : 4096;
    mostNodes = software ? 768 : 16384;
    longestReduction = gpu.loopLimit > 0 ? gpu.loopLimit / 4 : Int{1} << 21;
}

double GpuMachine::starvation(double threads) const {
    return std::max(1.0, busyThreads / threads);
}

GpuMachine::Residency GpuMachine::residency(double workgroups, double threads, double registers,
                                            double sharedBytes) const {
    constexpr double unitThreads = 2048;
    constexpr double unitWorkgroups = 32;
    constexpr double discreteSharedBytes = 96 << 10;
    const double unitShared =
        std::max(real(gpu.sharedBytes), gpu.kind == GpuKind::Discrete ? discreteSharedBytes : 0);
    const double lanes = std::ceil(threads / real(subgroup)) * real(subgroup);
    using Bound = std::pair<double, const char*>;
    const auto [most, limit] = std::ranges::min(
        std::initializer_list<Bound>{{unitThreads / lanes, "threads"},
                                     {std::ceil(workgroups / real(units)), "too few workgroups"},
                                     {unitWorkgroups, "small workgroups"},
                                     {real(unitRegisters) / (registers * lanes), "registers"},
                                     {unitShared / std::max(sharedBytes, 1.0), "shared memory"}},
        {}, &Bound::first);
    const double resident = std::max(1.0, std::floor(most));
    return {resident, resident * lanes / unitThreads, limit};
}

Int strideAlong(const Address& address, int axis, int axisCount) {
    std::vector<Int> point(axisCount);
    const Int origin = evaluate(address.offset, point);
    point[axis] = 1;
    const Int stride = std::abs(evaluate(address.offset, point) - origin);
    return stride == 0 && address.offset.uses(axis) ? Access::irregular : stride;
}

Int widthAlong(const Address& address, int axis, Ranges ranges, Int widest) {
    if (strideAlong(address, axis, countOf(ranges)) != 1)
        return 1;
    const int lane = countOf(ranges);
    for (Int width = widest; width > 1; width /= 2) {
        if (ranges[axis].size() % width != 0)
            continue;
        std::vector<Interval> inVectors(ranges.begin(), ranges.end());
        inVectors[axis].max = ranges[axis].size() / width - 1;
        inVectors.push_back({0, width - 1});
        const auto byLane = [&](const Index& index) {
            return simplify(
                substitute(index, axis, Index::variable(axis) * width + Index::variable(lane)),
                inVectors);
        };
        const Index start = byLane(address.offset) - Index::variable(lane);
        const auto partsLanes = [&](const Index& guard) {
            return simplify(floorDiv(byLane(guard), width), inVectors).uses(lane);
        };
        if (!start.uses(lane) && floorMod(start, width) == 0 &&
            std::ranges::none_of(address.guards, partsLanes))
            return width;
    }
    return 1;
}

Int reductionSteps(const Stage& stage) {
    return productOver<Int>(std::span(stage.axes).subspan(stage.rank()), &Axis::extent);
}

Int powerOfTwoAbove(Int number) {
    return static_cast<Int>(std::bit_ceil(static_cast<std::uint64_t>(number)));
}

Int powerOfTwoBelow(Int number) {
    return static_cast<Int>(std::bit_floor(static_cast<std::uint64_t>(std::max<Int>(number, 1))));
}

double overhang(Int extent, Int step) {
    return real(roundUp(extent, step)) / real(extent);
}

} // namespace hone::space
