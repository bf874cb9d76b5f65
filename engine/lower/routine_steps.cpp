#include "engine/lower/routine_steps.h"

#include <numbers>

namespace hone::loop {

std::vector<double> interpolate(const std::function<long double(long double)>& function,
                                int degree) {
    const int count = degree + 1;
    std::vector<long double> sum(count);
    std::vector<long double> previous(count + 1);
    std::vector<long double> chebyshev(count + 1);
    chebyshev[0] = 1;
    for (int order = 0; order < count; ++order) {
        long double weight = 0;
        for (int node = 0; node < count; ++node) {
            const long double angle = std::numbers::pi_v<long double> * (node + 0.5L) / count;
            weight +=
                function(std::cos(angle)) * std::cos(order * angle) * (order == 0 ? 1 : 2) / count;
        }
        for (int power = 0; power < count; ++power)
            sum[power] += weight * chebyshev[power];
        for (int power = 0; power <= count; ++power)
            previous[power] =
                (power > 0 ? chebyshev[power - 1] * (order == 0 ? 1 : 2) : 0) - previous[power];
        std::swap(previous, chebyshev);
    }
    return {sum.begin(), sum.end()};
}

Expr RoutineSteps::nearest(const Expr& x) {
    if (!m_ieee)
        return let(intrinsic(Intrinsic::Round, m_type, {x}));
    const Expr magnitude = let(operation(Op::Abs, {x}));
    const Expr wholeFrom = twoTo(m_mantissaBits);
    return let(odd(select(magnitude < wholeFrom, magnitude + wholeFrom - wholeFrom, magnitude), x));
}

Expr RoutineSteps::nearestOfSmall(const Expr& x) {
    const Expr rounder = real(std::ldexp(1.5, m_mantissaBits));
    return m_ieee ? let(x + rounder - rounder) : nearest(x);
}

/// Veltkamp's split. Its product is exact, so fusing changes nothing.
DoubleWord RoutineSteps::halves(const Expr& x) {
    const Expr spread = let(x * twoTo(m_mantissaBits / 2 + 1) + x);
    const Expr high = let(spread - (spread - x));
    return {high, let(x - high)};
}

DoubleWord RoutineSteps::exactSum(const Expr& a, const Expr& b) {
    const Expr sum = let(a + b);
    const Expr ofB = let(sum - a);
    return {sum, let((a - (sum - ofB)) + (b - ofB))};
}

DoubleWord RoutineSteps::exactProduct(const Expr& a, const Expr& b) {
    const Expr product = let(a * b);
    if (m_fuses)
        return {product, let(fma(a, b, -product))};
    const DoubleWord x = halves(a);
    const DoubleWord y = halves(b);
    return {product,
            let(x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low)};
}

DoubleWord RoutineSteps::plus(const DoubleWord& a, const DoubleWord& b) {
    const DoubleWord sum = exactSum(a.high, b.high);
    return {sum.high, let(a.low + b.low + sum.low)};
}

DoubleWord RoutineSteps::times(const DoubleWord& a, const DoubleWord& b) {
    const DoubleWord product = exactProduct(a.high, b.high);
    return {product.high, let(fma(a.high, b.low, fma(a.low, b.high, product.low)))};
}

} // namespace hone::loop
