#include "engine/backend/approximation.h"

#include <cmath>

namespace hone::approximation {
namespace {

/// Coefficients, lowest first, of the polynomial that equals `function` at the Chebyshev nodes
/// of [-1, 1].
template <typename Function>
std::vector<double> interpolate(const Function& function, int degree) {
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

} // namespace

double Format::negligible() const {
    return std::ldexp(1.0, -mantissaBits - 2);
}

double Format::expm1Overflows() const {
    return (bias + 1.25) * std::numbers::ln2;
}

double Format::erfcVanishes() const {
    return std::sqrt(expLimit);
}

double Format::erfcStretch() const {
    // Rounded down to a number that f32 holds exactly.
    return std::floor(64 * 2 * (erfcVanishes() + erfcPivot) / erfcVanishes()) / 64;
}

double Format::largeDivisor() const {
    return std::ldexp(1.0, (bias + 1) / 2);
}

double Format::divisorScale() const {
    return std::ldexp(1.0, 2 * (mantissaBits + 1));
}

std::vector<double> expSlope(int degree) {
    constexpr long double reach = 0.347L;
    std::vector<double> coefficients = interpolate(
        [&](long double u) { return u == 0 ? 1 : std::expm1(u * reach) / (u * reach); }, degree);
    for (int power = 1; power <= degree; ++power)
        coefficients[power] /= static_cast<double>(std::pow(reach, power));
    return coefficients;
}

std::vector<double> artanhSeries(const Format& format) {
    std::vector<double> series(format.logTerms);
    for (int term = 0; term < format.logTerms; ++term)
        series[term] = 2.0 / (2 * term + 1);
    return series;
}

std::vector<double> erfExponent(const Format& format) {
    const double half = format.erfSaturates / 2;
    const auto exponentPerUnit = [&](long double u) {
        const long double a = (u + 1) * half;
        return (a < 1 ? std::log1p(-std::erf(a)) : std::log(std::erfc(a))) / a;
    };
    return interpolate(exponentPerUnit, format.erfDegree);
}

std::vector<double> erfcFactor(const Format& format) {
    const double stretch = format.erfcStretch();
    const auto factor = [&](long double u) {
        const long double a = erfcPivot * (u + 1) / (stretch - u - 1);
        return std::erfc(a) * std::exp(a * a) * (a + erfcPivot);
    };
    return interpolate(factor, format.erfcDegree);
}

} // namespace hone::approximation
