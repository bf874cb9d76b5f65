#include "engine/lower/gpu/builder.h"

#include "engine/ir/conditions.h"
#include "engine/ir/size.h"
#include "engine/support/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace hone::gpu {

Builder::Builder(const Program& program, const GpuNest& nest) : program(program), nest(nest) {
    const Int threads = nest.host.threads;
    kernel.variables = {{"workgroup"}, {"thread"}, {"subgroup"}, {"subgroups"}, {"elected"}};
    kernel.ranges = {
        {0, nest.workgroups - 1}, {0, threads - 1}, {0, threads - 1}, {1, threads}, {0, 1}};
}

Index Builder::newVariable(std::string name, Interval range, std::optional<Index> value) {
    kernel.variables.push_back({std::move(name), std::move(value)});
    kernel.ranges.push_back(range);
    return Index::variable(countOf(kernel.ranges) - 1);
}

Index Builder::named(const std::string& name, const Index& value) {
    Index simple = simplify(value, kernel.ranges);
    if (simple.isConstant() || simple.terms().back().atom.kind == Atom::Kind::Variable)
        return simple;
    const auto [entry, isNew] = m_names.try_emplace(simple);
    if (isNew)
        entry->second = newVariable(name, bounds(simple, kernel.ranges), simple);
    return entry->second;
}

Expr Builder::newRegister(const std::string& name, ScalarType type) {
    kernel.registers.push_back(name);
    return loop::registerOf(countOf(kernel.registers) - 1, type);
}

Index Builder::iterationOf(const GpuStage& shape, int loop) {
    const Stage& stage = program[shape.stage];
    const bool ofThread = stage.loops[loop].kind == LoopKind::Thread;
    const Index number = Index::variable(ofThread ? threadVariable : workgroupVariable);
    return named((ofThread ? "thread_" : "workgroup_") + stage.axes[stage.loops[loop].axis].name,
                 floorMod(floorDiv(number, shape.strideOf(stage, loop)), shape.trips[loop]));
}

/// Whole vectors are clamped together, so that neighbours stay neighbours.
Index Builder::clampedInto(const Index& index, Int extent) const {
    const Interval range = bounds(index, kernel.ranges);
    if (range.within(extent))
        return index;
    Int grain = std::gcd(extent, Int{4});
    for (const Term& term : index.terms())
        grain = std::gcd(grain, term.coefficient);
    const Index vector = maxOf(minOf(floorDiv(index, grain), extent / grain - 1), 0);
    return simplify(vector * grain + floorMod(index, grain), kernel.ranges);
}

Index Builder::placed(const Index& index, std::span<const Index> coordinates) const {
    return simplify(substitute(index, coordinates), kernel.ranges);
}

Point Builder::pointAt(const Stage& stage, std::vector<Index> exact) const {
    Point point{std::move(exact)};
    for (int axis = 0; axis < countOf(point.exact); ++axis)
        point.clamped.push_back(clampedInto(point.exact[axis], stage.axes[axis].extent));
    return point;
}

Expr Builder::access(int array, const Index& offset, std::vector<Index> guards,
                     double outside) const {
    const ScalarType type =
        kernel.shared.contains(array) ? kernel.shared.at(array).type : program[array].type;
    return loop::access(array, type, simplify(offset, kernel.ranges),
                        reducedGuards(std::move(guards)), outside, kernel.ranges);
}

void Builder::when(std::vector<Index> conditions, Block body, Block& out) const {
    loop::emitIf(reducedGuards(std::move(conditions)), std::move(body), kernel.ranges, out);
}

Expr Builder::globalAccess(int stage, const Expr& read, std::span<const Index> coordinates,
                           std::vector<Index> guards) {
    auto& known = m_addresses[stage];
    auto entry = std::ranges::find(known, read, &std::pair<Expr, Address>::first);
    if (entry == known.end())
        entry = known.emplace(entry, read, addressOf(program, read, program[stage].axisRanges()));
    for (const Index& guard : entry->second.guards)
        guards.push_back(placed(guard, coordinates));
    return access(read->source, substitute(entry->second.offset, coordinates), std::move(guards),
                  read->outside.value_or(0));
}

Expr Builder::readAt(int stage, const Expr& read, const Point& point) {
    const auto tile = tiles.find(read->source);
    if (tile == tiles.end())
        return globalAccess(stage, read, point.clamped, {});
    const auto& [region, start] = tile->second;
    const Expr exact =
        mapIndices(read, [&](const Index& index) { return placed(index, point.exact); });
    std::vector<Index> inTile;
    for (int axis = 0; const auto& [base, extent] : region)
        inTile.push_back(base + clampedInto(exact->indices[axis++] - base, extent));
    return access(read->source,
                  start + gpuLayout(program[read->source], region).offsetOf(inTile, kernel.ranges),
                  guardsOf(program, exact, kernel.ranges), read->outside.value_or(0));
}

Expr Builder::valueAt(int stage, const Expr& expr, const Point& point) {
    constexpr Int maxShaderOperations = 200'000;
    m_nodes += sizeOf(expr).nodes;
    if (m_nodes > maxShaderOperations)
        throw Error(fmt::format("'{}' unrolls into more than {} operations", program[stage].name,
                                maxShaderOperations),
                    "split long loops before unrolling or vectorizing them");
    return loop::lowerValue(
        program, expr,
        {kernel.ranges,
         [&](const Index& index) { return reducedGuard(placed(index, point.clamped)); },
         [&](const Expr& read) { return readAt(stage, read, point); },
         [&](const Index& index) { return placed(index, point.clamped); }});
}

Expr Builder::placeOf(const GpuStage& shape, const Point& point, std::vector<Index> conditions) {
    const auto tile = tiles.find(shape.stage);
    if (tile == tiles.end())
        return globalAccess(shape.stage, resultOf(program, shape.stage), point.exact,
                            std::move(conditions));
    const Layout layout = gpuLayout(program[shape.stage], tile->second.region);
    return access(shape.stage, tile->second.start + layout.offsetOf(point.exact, kernel.ranges),
                  std::move(conditions));
}

std::vector<Index> reducedGuards(std::vector<Index> guards) {
    std::ranges::transform(guards, guards.begin(), reducedGuard);
    return guards;
}

void synchronise(Block& out) {
    if (out.empty() || !std::holds_alternative<loop::Barrier>(out.back().node))
        out.push_back({loop::Barrier{}});
}

std::string toText(const std::string& name, const Kernel& kernel, const Program& program) {
    const auto variable = [&](int number) {
        return kernel.variables[number].name +
               (number > electedVariable ? fmt::format("_{}", number) : "");
    };
    const auto array = [&](int number) {
        return kernel.shared.contains(number) ? kernel.shared.at(number).name
                                              : program[number].name;
    };
    std::string text;
    for (const auto& [number, shared] : kernel.shared)
        text +=
            fmt::format("shared {}: {}[{}]\n", shared.name, nameOf(shared.type), shared.elements);
    for (int number = 0; number < countOf(kernel.variables); ++number) {
        if (const std::optional<Index>& value = kernel.variables[number].value)
            text += fmt::format("let {} = {}\n", variable(number), hone::toText(*value, variable));
    }
    return text + loop::toListing(name, kernel.body, {variable, array}).text +
           loop::toText(kernel.routines);
}

} // namespace hone::gpu
