#pragma once
#include <numbers>
#include <vector>

// The numbers behind exp, log, tanh, erf and their relatives, which both back ends compute by
// polynomials. Coefficients are listed lowest first.
namespace hone::approximation {

/// What differs between f32 and f64.
struct Format {
    int mantissaBits;
    int bias;
    double expLimit; ///< Beyond plus or minus this, exp is infinite or zero.
    int expDegree;   ///< Of (exp(r) - 1) / r within half of ln 2.
    int logTerms;    ///< Of the series of artanh.
    double tanhSaturates;
    double erfSaturates;
    int erfDegree;
    int erfcDegree;

    /// Below this magnitude, expm1(x) and log1p(x) round to x.
    [[nodiscard]] double negligible() const;
    /// At this, expm1 is infinite, though half of the nearest power of two is not.
    [[nodiscard]] double expm1Overflows() const;
    /// From here on, erfc is zero.
    [[nodiscard]] double erfcVanishes() const;
    /// With this, u = erfcStretch a / (a + erfcPivot) - 1 runs from -1 to 1 until erfc vanishes.
    [[nodiscard]] double erfcStretch() const;
    /// A divisor beyond this magnitude, or below its reciprocal, is first moved towards 1 by a
    /// factor of `divisorScale`, so that its reciprocal is far from overflow and underflow.
    [[nodiscard]] double largeDivisor() const;
    [[nodiscard]] double divisorScale() const;
};

inline constexpr Format single{23, 127, 105, 4, 5, 10, 4, 11, 9};
inline constexpr Format dual{52, 1023, 746, 10, 11, 20, 6, 32, 22};

/// ln 2 in two parts; the first has so few bits that its multiples are exact.
inline constexpr double ln2Coarse = 355.0 / 512;
inline constexpr auto ln2Fine = static_cast<double>(std::numbers::ln2_v<long double> - ln2Coarse);

inline constexpr double erfcPivot = 3;
/// Where erfc is not zero, a multiple of this has an exact square.
inline constexpr double erfcGrain = 1.0 / 256;

/// (exp(r) - 1) / r, for r within half of ln 2.
[[nodiscard]] std::vector<double> expSlope(int degree);
/// 2 artanh(s) / s, in the square of s.
[[nodiscard]] std::vector<double> artanhSeries(const Format& format);
/// log(1 - erf(a)) / a, in a variable that runs from -1 at 0 to 1 where erf saturates.
[[nodiscard]] std::vector<double> erfExponent(const Format& format);
/// erfc(a) exp(a^2) (a + erfcPivot), in the variable u of `erfcStretch`.
[[nodiscard]] std::vector<double> erfcFactor(const Format& format);

} // namespace hone::approximation
