#include "engine/ir/region.h"

#include "engine/support/lists.h"

#include <algorithm>
#include <ranges>

namespace hone {
namespace {

/// A span that holds every value of an index. If `exact`, the index takes both of its ends.
struct Hull {
    Span span;
    bool exact = true;
};

Hull hullOf(const Index& index, const Box& box, Ranges ranges);

/// The largest remainder that `base` can leave.
Int highestRemainder(const Index& base, Int divisor, Ranges ranges) {
    return bounds(simplify(floorMod(base, divisor), ranges), ranges).max;
}

Hull atomHull(const Atom& atom, const Box& box, Ranges ranges) {
    if (atom.kind == Atom::Kind::Variable)
        return {box[atom.number]};
    if (atom.kind == Atom::Kind::Position)
        return {{0, atom.operand().constant()}, false};
    const Hull inner = hullOf(atom.operand(), box, ranges);
    const auto& [base, extent] = inner.span;
    if (atom.kind == Atom::Kind::Div || atom.kind == Atom::Kind::Mod) {
        const Int reach = highestRemainder(base, atom.number, ranges) + extent - 1;
        if (atom.kind == Atom::Kind::Div) {
            const Int count = reach / atom.number + 1;
            return {{floorDiv(base, atom.number), count}, inner.exact && count == 1};
        }
        if (reach < atom.number)
            return {{floorMod(base, atom.number), extent}, inner.exact};
        return {{0, atom.number}, false};
    }
    const Span other = hullOf(atom.operand(1), box, ranges).span;
    return {{atom.kind == Atom::Kind::Min ? minOf(base, other.base) : maxOf(base, other.base),
             std::max(extent, other.extent)},
            false};
}

Hull hullOf(const Index& index, const Box& box, Ranges ranges) {
    Hull sum{{index.constant(), 1}};
    for (const auto& [atom, coefficient] : index.terms()) {
        const auto [span, exact] = atomHull(atom, box, ranges);
        const Index lowest = coefficient > 0 ? span.base : span.base + (span.extent - 1);
        sum.span.base = sum.span.base + lowest * coefficient;
        sum.span.extent += (span.extent - 1) * std::abs(coefficient);
        // Two atoms of one axis may not reach their ends together.
        sum.exact = sum.exact && exact && (atom.kind == Atom::Kind::Variable || span.extent == 1);
    }
    sum.span.base = simplify(sum.span.base, ranges);
    return sum;
}

/// The hull of both, or nothing if their bases differ by more than a constant.
std::optional<Hull> join(const Hull& a, const Hull& b) {
    const Index offset = b.span.base - a.span.base;
    if (!offset.isConstant())
        return std::nullopt;
    const Int begin = std::min<Int>(0, offset.constant());
    const Int end = std::max(a.span.extent, offset.constant() + b.span.extent);
    return Hull{{a.span.base + begin, end - begin}, a.exact && b.exact};
}

/// Slides a span that may overhang `enclosing` back inside, keeping its extent constant.
Span shiftInside(const Hull& hull, const Span& enclosing, Ranges ranges) {
    if (hull.exact)
        return hull.span;
    if (hull.span.extent >= enclosing.extent)
        return enclosing;
    const Index offset =
        minOf(hull.span.base - enclosing.base, enclosing.extent - hull.span.extent);
    return {simplify(enclosing.base + maxOf(offset, 0), ranges), hull.span.extent};
}

} // namespace

Box wholeRegion(const Stage& stage) {
    Box region;
    for (int axis = 0; axis < stage.rank(); ++axis)
        region.push_back({0, stage.axes[axis].extent});
    return region;
}

Box withReductionAxes(const Stage& stage, Box region) {
    for (int axis = countOf(region); axis < countOf(stage.axes); ++axis)
        region.push_back({0, stage.axes[axis].extent});
    return region;
}

double volumeOf(const Box& box) {
    return productOver(box, &Span::extent);
}

Box regionRead(const Program& program, int source, const std::function<Box(int)>& boxes,
               const Box& enclosing, Ranges ranges) {
    std::vector<std::optional<Hull>> hulls(enclosing.size());
    bool first = true;
    for (const int consumer : program.consumers(source)) {
        const Box box = boxes(consumer);
        const auto include = [&](const Expr& read) {
            if (read->op != Op::Read || read->source != source)
                return;
            for (int axis = 0; axis < countOf(hulls); ++axis) {
                Hull hull = hullOf(read->indices[axis], box, ranges);
                hull.exact = hull.exact && !read->outside;
                if (first)
                    hulls[axis] = hull;
                else if (hulls[axis])
                    hulls[axis] = join(*hulls[axis], hull);
            }
            first = false;
        };
        forEachNode(program[consumer].body, include);
        forEachNode(program[consumer].epilogue, include);
    }
    Box region = enclosing;
    for (int axis = 0; axis < countOf(hulls); ++axis) {
        if (hulls[axis])
            region[axis] = shiftInside(*hulls[axis], enclosing[axis], ranges);
    }
    return region;
}

Box regionOf(const Program& program, const Regions& regions, int stage) {
    const auto narrowed = regions.find(stage);
    return narrowed == regions.end() ? wholeRegion(program[stage]) : narrowed->second;
}

void narrowRegions(const Program& program, const Dataflow& dataflow, LoopPlace place,
                   const Box& box, Ranges ranges, Regions& regions) {
    const auto boxOf = [&](int stage) {
        return stage == place.stage
                   ? box
                   : withReductionAxes(program[stage], regionOf(program, regions, stage));
    };
    const std::vector<int> inside = dataflow.stagesInside(place);
    for (const int stage : inside | std::views::reverse) {
        Box region = regionRead(program, stage, boxOf, regionOf(program, regions, stage), ranges);
        regions[stage] = std::move(region);
    }
}

} // namespace hone
