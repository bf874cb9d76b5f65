#include "engine/space/accesses.h"

#include "engine/ir/layout.h"
#include "engine/ir/subexpressions.h"
#include "engine/support/lists.h"
#include "engine/target/cache_line.h"

#include <algorithm>
#include <cmath>

namespace hone::space {
namespace {

Access accessOf(const Program& program, const Stage& reader, const Expr& read) {
    const Stage& source = program[read->source];
    const Index offset =
        Layout(source, wholeRegion(source)).offsetOf(read->indices, reader.axisRanges());
    const auto isConstant = [&](const Expr& one) { return program.isConstant(one->source); };
    Access access{
        read, {}, std::ranges::all_of(readsOf(read), isConstant), source.role == Role::Table};
    const auto isRegular = [&](int axis) {
        return offset.isLinearIn(axis) &&
               std::ranges::none_of(read->operands,
                                    [&](const Expr& one) { return uses(one, axis); });
    };
    for (int axis = 0; axis < countOf(reader.axes); ++axis)
        access.strides.push_back(isRegular(axis) ? offset.coefficientOf(axis) : Access::irregular);
    // A blocked layout is made for its tile: within a block, the innermost level is contiguous.
    if (!source.storage.levels.empty()) {
        const Index& innermost = read->indices[source.storage.levels.back().axis];
        for (int axis = 0; axis < countOf(reader.axes); ++axis) {
            if (innermost == Index::variable(axis) && access.uses(axis))
                access.strides[axis] = 1;
        }
    }
    return access;
}

double nonZeroShare(const Stage& table) {
    return 1 - static_cast<double>(std::ranges::count(table.values, 0.0)) /
                   static_cast<double>(table.values.size());
}

} // namespace

double Access::reuse(const std::vector<Int>& extents) const {
    double times = 1;
    for (int axis = 0; axis < countOf(extents); ++axis)
        times *= uses(axis) ? 1 : static_cast<double>(extents[axis]);
    return times;
}

Accesses accessesOf(const Program& program, int number) {
    const Stage& stage = program[number];
    Accesses accesses;
    // A sum's addition fuses with a multiplication; a maximum also has to look for NaN.
    accesses.operations = operationCount(stage.body);
    if (stage.reduction == Reduction::Sum)
        accesses.operations += stage.body->op == Op::Multiply ? 0 : 1;
    else if (stage.reduction != Reduction::None)
        accesses.operations += 2;
    accesses.epilogueOperations = operationCount(stage.epilogue);
    for (const Expr& read : readsOf(stage.body)) {
        accesses.operands.push_back(accessOf(program, stage, read));
        if (program[read->source].sparse)
            accesses.operations *= nonZeroShare(program[read->source]);
    }
    for (const Expr& read : readsOf(stage.epilogue))
        accesses.epilogue.push_back(accessOf(program, stage, read));
    accesses.result = accessOf(program, stage, resultOf(program, number));
    return accesses;
}

double operationCount(const Expr& expr) {
    double count = 0;
    forEachNode(expr, [&](const Expr& node) {
        if (node->op == Op::Pow)
            count += 110;
        else if (node->op == Op::Erf || node->op == Op::Erfc || node->op == Op::Sin ||
                 node->op == Op::Cos)
            count += 28;
        else if (node->op == Op::Rsqrt)
            count += 6;
        else if (isTranscendental(node->op))
            count += 14;
        else if (node->op == Op::Sqrt || node->op == Op::Divide)
            count += 3;
        else if (!node->operands.empty())
            count += 1;
    });
    return count;
}

double bytesRead(const Program& program, const Expr& read, const std::vector<Int>& extents) {
    const Stage& source = program[read->source];
    const auto ranges = listOf(extents, [](Int extent) { return Interval{0, extent - 1}; });
    double bytes = traitsOf(source.type).bits / 8.0;
    bool contiguous = source.storage.levels.empty();
    for (int axis = source.rank() - 1; axis >= 0; --axis) {
        Int touched =
            std::min(bounds(read->indices[axis], ranges).size(), source.axes[axis].extent);
        if (read->indices[axis].usesPosition())
            touched = std::min(touched, positionCount(read, ranges));
        bytes *= static_cast<double>(touched);
        if (contiguous && touched < source.axes[axis].extent) {
            bytes = std::max(bytes, double{cacheLineBytes});
            contiguous = false;
        }
    }
    return bytes;
}

double sizeInBytes(const Stage& stage) {
    return static_cast<double>(stage.elementCount()) * traitsOf(stage.type).bits / 8;
}

double cyclesPerByte(const Target& target, double bytes) {
    const auto fits = [&](Int cache) { return bytes <= 0.75 * static_cast<double>(cache); };
    return fits(target.l1Bytes)   ? 0
           : fits(target.l2Bytes) ? 1.0 / 32
           : fits(target.l3Bytes) ? 1.0 / 14
                                  : 1.0 / 5;
}

bool isHinted(const Axis& axis) {
    return axis.alwaysUnrollInner || axis.noSplitAtInner || axis.simplifyConstIndices;
}

bool isUnrolledByHint(const Stage& stage, int axis) {
    constexpr double mostPoints = 1024;
    const auto asks = [](const Axis& one) {
        return one.alwaysUnrollInner || one.simplifyConstIndices;
    };
    const auto unrolled = [&](const Axis& one) { return asks(one) ? one.extent : 1; };
    return asks(stage.axes[axis]) && productOver(stage.axes, unrolled) <= mostPoints;
}

bool isContraction(const Stage& stage) {
    if (stage.reduction == Reduction::None)
        return false;
    const std::vector<Expr> reads = readsOf(stage.body);
    const auto hasOwnAxis = [&](const Expr& read, const Expr& other) {
        for (int axis = 0; axis < stage.rank(); ++axis) {
            if (stage.axes[axis].extent > 1 && !isUnrolledByHint(stage, axis) && uses(read, axis) &&
                !uses(other, axis))
                return true;
        }
        return false;
    };
    return std::ranges::any_of(reads, [&](const Expr& a) {
        return std::ranges::any_of(
            reads, [&](const Expr& b) { return hasOwnAxis(a, b) && hasOwnAxis(b, a); });
    });
}

double octaves(double a, double b) {
    return std::abs(std::log2(a / b));
}

bool hasHints(const Stage& stage) {
    return std::ranges::any_of(stage.axes, isHinted);
}

} // namespace hone::space
