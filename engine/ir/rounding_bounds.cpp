#include "engine/ir/rounding_bounds.h"

#include "engine/ir/evaluator.h"
#include "engine/ir/extremum_search.h"
#include "engine/ir/interpreter.h"
#include "engine/ir/subexpressions.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
#include <utility>

namespace hone {
namespace {

bool isNaN(Bounds a) {
    return std::isnan(a.low);
}

bool isExactly(Bounds a, double value) {
    return a.low == value && a.high == value;
}

bool holdsZero(Bounds a) {
    return a.low <= 0 && a.high >= 0;
}

double largestMagnitude(Bounds a) {
    return std::max(-a.low, a.high);
}

Bounds unionOf(Bounds a, Bounds b) {
    if (isNaN(a) || isNaN(b))
        return isNaN(a) && isNaN(b) ? a : Bounds::anything();
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// The bounds of an operation that is monotonic in each operand. If it is unary, `a` is `b`.
Bounds atCorners(Op op, Bounds a, Bounds b, bool binary) {
    const auto at = [&](double x, double y) {
        const double value = evaluate(op, std::array{x, y});
        return std::isnan(value) ? Bounds::anything() : Bounds{value, value};
    };
    const Bounds along = unionOf(at(a.low, b.low), at(a.high, b.high));
    return binary ? unionOf(along, unionOf(at(a.low, b.high), at(a.high, b.low))) : along;
}

Bounds conditionBounds(Op op, Bounds a, Bounds b, bool binary) {
    const bool testsEquality = op == Op::Equal || op == Op::NotEqual;
    const bool overlap = a.low <= b.high && b.low <= a.high;
    if (a.isAnything() || b.isAnything() ||
        (testsEquality && overlap && (a.low != a.high || b.low != b.high)))
        return {0, 1};
    return atCorners(op, a, b, binary);
}

/// `exact`, widened by `share` of `magnitude`. `fromFinite` says that an infinity in it is an
/// overflow.
Bounds rounded(Bounds exact, double share, double magnitude, bool fromFinite, ScalarType type) {
    if (!fromFinite && exact.low == exact.high && std::isinf(exact.low))
        return exact;
    const TypeLimits& limits = traitsOf(type).limits;
    const double margin = magnitude > 0 ? share * magnitude + limits.leastNormal : 0;
    const Bounds wide{exact.low - margin, exact.high + margin};
    return largestMagnitude(wide) <= limits.largest ? wide : Bounds::anything();
}

/// The doubles around `low` and `high`, which only an i64 can lie between.
Bounds enclosing(Exact low, Exact high) {
    const Bounds near{static_cast<double>(low), static_cast<double>(high)};
    return {near.low > low ? std::nextafter(near.low, -HUGE_VAL) : near.low,
            near.high < high ? std::nextafter(near.high, HUGE_VAL) : near.high};
}

/// The bounds of an operation on integers. Where it may wrap, it may give any value of `type`.
Bounds wholeBounds(Op op, Bounds a, Bounds b, ScalarType type) {
    const TypeLimits& limits = traitsOf(type).limits;
    if (a.low == a.high && b.low == b.high) {
        const std::array ends{exactlyConverted(type, a.low), exactlyConverted(type, b.low)};
        const Exact result = evaluate(op, ends, type);
        return enclosing(result, result);
    }
    Bounds result = atCorners(op, a, b, op != Op::Abs && op != Op::Negate);
    if (op == Op::Abs && holdsZero(a))
        result.low = 0;
    const bool fits = result.low >= std::max(limits.lowest, 1 - 0x1p53) &&
                      result.high <= std::min(limits.largest, 0x1p53 - 1);
    return fits || op == Op::Max || op == Op::Min ? result : Bounds{limits.lowest, limits.largest};
}

/// Within less than half a period, the slope of a sine or a cosine changes sign at most once.
Bounds periodicBounds(Op op, Bounds a) {
    if (!std::isfinite(largestMagnitude(a)))
        return Bounds::anything();
    if (a.high - a.low > 3)
        return {-1, 1};
    const auto rises = [&](double x) { return op == Op::Sin ? std::cos(x) > 0 : std::sin(x) < 0; };
    Bounds result = atCorners(op, a, a, false);
    if (rises(a.low) != rises(a.high))
        (rises(a.low) ? result.high : result.low) = rises(a.low) ? 1 : -1;
    return result;
}

/// A power is monotonic in each operand, except across a base of zero, and for a negative base.
Bounds powerBounds(Bounds base, Bounds exponent) {
    const bool fixed = exponent.low == exponent.high;
    if (base.low < 0 && !fixed)
        return Bounds::anything();
    const Bounds corners = atCorners(Op::Pow, base, exponent, true);
    if (!holdsZero(base) || exponent.low > 0)
        return holdsZero(base) ? unionOf(corners, {0, 0}) : corners;
    return isExactly(exponent, 0) ? corners : Bounds::anything();
}

/// The values of an integer that are at least 0 and below `extent`, unless they are too many.
std::optional<std::vector<Int>> positionsWithin(Bounds a, Int extent, std::size_t most) {
    const double low = std::max(a.low, 0.0);
    const double high = std::min(a.high, static_cast<double>(extent - 1));
    std::vector<Int> all;
    if (a.ties)
        std::ranges::copy_if(*a.ties, std::back_inserter(all), [&](Int at) { return at < extent; });
    else if (high - low >= static_cast<double>(most))
        return std::nullopt;
    for (double at = low; !a.ties && at <= high; ++at)
        all.push_back(static_cast<Int>(at));
    return all.size() <= most ? std::optional(all) : std::nullopt;
}

std::set<std::string> searchesOf(const Program& workload) {
    std::set<std::string> names;
    for (int number = 0; number < workload.size(); ++number) {
        if (isSearch(workload, workload[number]))
            names.insert(workload[number].name);
    }
    return names;
}

struct InIntervals {
    using Value = Bounds;
    /// The polynomials and a device's division err by several epsilons.
    static constexpr double epsilonsOfAnOperation = 16;

    std::function<double(ScalarType)> tolerance;
    std::set<std::string> searches;
    std::deque<std::vector<Int>> ties;

    static Bounds exact(Exact value) { return enclosing(value, value); }

    static Bounds literal(double value, ScalarType type) {
        const Bounds stored = exact(exactlyConverted(type, value));
        return isWhole(type) ? stored : unionOf(exact(value), stored);
    }

    /// A cast is monotonic, but a device may make zero of a result below the normal numbers.
    static Bounds cast(Bounds a, ScalarType type) {
        if (a.ties &&
            a.high <= std::min(traitsOf(type).limits.largest, 1 / traitsOf(type).limits.epsilon))
            return a;
        const Bounds ends{convertedTo(type, a.low), convertedTo(type, a.high)};
        const double least = traitsOf(promoted(type)).limits.leastNormal;
        return ends.low < least && ends.high > -least ? unionOf(ends, exact(0)) : ends;
    }

    static Bounds apply(Op op, std::span<const Bounds> operands, ScalarType type) {
        const Bounds a = operands.front();
        const Bounds b = operands.back();
        const bool binary = operands.size() == 2;
        if (op == Op::Select)
            return a.low != a.high ? unionOf(operands[1], b) : a.low != 0 ? operands[1] : b;
        if (isCondition(op))
            return conditionBounds(op, a, b, binary);
        if (isWhole(type))
            return wholeBounds(op, a, b, type);
        // A schedule may drop a product with zero, as `split_phases` does. A power may be 1 with a
        // NaN in it.
        const bool droppable = op == Op::Pow
                                   ? (a.low <= 1 && a.high >= 1) || holdsZero(b)
                                   : op == Op::Multiply && (isExactly(a, 0) || isExactly(b, 0));
        if (a.isAnything() || b.isAnything() || (op == Op::Divide && holdsZero(b)))
            return Bounds::anything();
        if (isNaN(a) || isNaN(b))
            return droppable ? Bounds::anything() : isNaN(a) ? a : b;
        Bounds result = op == Op::Sin || op == Op::Cos ? periodicBounds(op, a)
                        : op == Op::Pow                ? powerBounds(a, b)
                                                       : atCorners(op, a, b, binary);
        if (op == Op::Abs && holdsZero(a))
            result.low = 0;
        // A device may take a number below the normal ones for zero.
        if (roundsToWhole(op) && largestMagnitude(a) < traitsOf(type).limits.leastNormal)
            return unionOf(result, exact(0));
        if (op == Op::Abs || op == Op::Negate || op == Op::Max || op == Op::Min ||
            roundsToWhole(op) || result.isAnything())
            return result;
        return rounded(
            result, epsilonsOfAnOperation * traitsOf(type).limits.epsilon, largestMagnitude(result),
            std::isfinite(largestMagnitude(a)) && std::isfinite(largestMagnitude(b)), type);
    }

    /// Every element that rounding may make the positions pick.
    static Bounds gather(std::span<const Bounds> operands, const std::vector<Int>& extents,
                         Bounds outside, const auto& at) {
        constexpr std::size_t mostElements = 256;
        std::optional<Bounds> all;
        std::vector<std::vector<Int>> points{{}};
        for (int number = 0; number < countOf(extents) && !points.empty(); ++number) {
            const Bounds position = operands[number];
            if (position.low < 0 || position.high >= static_cast<double>(extents[number]))
                all = outside;
            const auto values =
                positionsWithin(position, extents[number], mostElements / points.size());
            if (!values)
                return Bounds::anything();
            for (const std::vector<Int>& start : std::exchange(points, {})) {
                for (const Int value : *values)
                    points.emplace_back(start).push_back(value);
            }
        }
        for (const std::vector<Int>& point : points)
            all = all ? unionOf(*all, at(point)) : at(point);
        return all.value_or(outside);
    }

    /// The positions that may match, up to the first that must.
    Bounds search(const auto& next) {
        std::vector<Int> found;
        for (std::optional<Bounds> term = next(); term; term = next()) {
            if (term->low != noPosition)
                found.push_back(static_cast<Int>(term->low));
            if (term->high != noPosition)
                break;
        }
        if (found.empty())
            return Bounds::anything();
        return {static_cast<double>(found.front()), static_cast<double>(found.back()),
                found.size() == 1 ? nullptr : &ties.emplace_back(found)};
    }

    Bounds reduce(const Stage& stage, const auto& next) {
        if (stage.reduction == Reduction::Min && searches.contains(stage.name))
            return search(next);
        const ScalarType type = stage.accumulatorType();
        Bounds result = literal(identityOf(stage.reduction), type);
        if (isWhole(type)) {
            while (const std::optional<Bounds> term = next())
                result = wholeBounds(combinerOf(stage.reduction), result, *term, type);
            return result;
        }
        double magnitudes = 0;
        bool finite = true;
        while (const std::optional<Bounds> term = next()) {
            if (result.isAnything() || term->isAnything())
                return Bounds::anything();
            result = isNaN(result)  ? result
                     : isNaN(*term) ? *term
                                    : atCorners(combinerOf(stage.reduction), result, *term, true);
            magnitudes += largestMagnitude(*term);
            finite = finite && std::isfinite(largestMagnitude(*term));
        }
        if (stage.reduction != Reduction::Sum || isNaN(result))
            return result;
        // The terms may overflow before they cancel, or before a mean divides them by their count.
        const double count = stage.pointCount() / static_cast<double>(stage.elementCount());
        if (finite && magnitudes * count > traitsOf(type).limits.largest)
            return Bounds::anything();
        return rounded(result, tolerance(type), magnitudes, finite, type);
    }
};

} // namespace

Bounds Bounds::anything() {
    constexpr double infinite = std::numeric_limits<double>::infinity();
    return {-infinite, infinite};
}

bool Bounds::isAnything() const {
    return low < 0 && high > 0 && std::isinf(low) && std::isinf(high);
}

bool Bounds::admit(double value, double slack) const {
    if (std::isnan(value))
        return isAnything() || std::isnan(low);
    if (ties)
        return std::ranges::any_of(*ties, [&](Int at) { return static_cast<double>(at) == value; });
    return value >= low - slack && value <= high + slack;
}

struct RoundingBounds::State : Evaluator<InIntervals> {
    using Evaluator::Evaluator;
};

RoundingBounds::RoundingBounds(const Program& workload, std::function<Exact(int, Int)> given,
                               std::function<double(ScalarType)> tolerance)
    : m_state(
          std::make_unique<State>(workload, std::move(given),
                                  InIntervals{std::move(tolerance), searchesOf(workload), {}})) {}

RoundingBounds::~RoundingBounds() = default;

void RoundingBounds::allowPoints(Int points) {
    m_state->allowPoints(points);
}

std::optional<Bounds> RoundingBounds::element(int stage, Int offset) {
    try {
        return m_state->element(stage, offset);
    } catch (const OutOfPoints&) {
        return std::nullopt;
    }
}

} // namespace hone
