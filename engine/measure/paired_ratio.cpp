#include "engine/measure/paired_ratio.h"

#include "engine/measure/timing.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace hone {
namespace {

/// Where a kernel's code and memory happen to lie moves its time by about this much.
constexpr double narrowestMargin = 0.01;
/// Student's t at 97.5%, for 1 to 7 degrees of freedom.
constexpr std::array studentsT{12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36};

/// The median logarithm of the pairs' ratios in each stretch of the timing. Neighbouring pairs
/// share the machine's state, so only stretches count as independent.
std::vector<double> stretchRatios(const LeaderTime& first, const LeaderTime& second) {
    const std::size_t pairs = std::min(first.samples.size(), second.samples.size());
    const std::size_t stretches = std::min(pairs, studentsT.size() + 1);
    std::vector<double> medians;
    for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
        std::vector<double> ratios;
        for (auto at = pairs * stretch / stretches; at < pairs * (stretch + 1) / stretches; ++at)
            ratios.push_back(std::log(second.samples[at] / first.samples[at]));
        medians.push_back(quantile(std::move(ratios), 0.5));
    }
    return medians;
}

} // namespace

std::string nameOf(Verdict verdict) {
    if (verdict == Verdict::CannotTell)
        return "cannot tell";
    return verdict == Verdict::Faster ? "faster" : "slower";
}

Verdict PairedRatio::verdict() const {
    if (high < 1)
        return Verdict::Faster;
    return low > 1 ? Verdict::Slower : Verdict::CannotTell;
}

PairedRatio pairedRatio(const LeaderTime& first, const LeaderTime& second) {
    const double value = second.relative / first.relative;
    double margin = narrowestMargin;
    if (const std::vector<double> ratios = stretchRatios(first, second); ratios.size() > 1) {
        double squares = 0;
        for (const double ratio : ratios)
            squares += std::pow(ratio - std::log(value), 2);
        const auto count = static_cast<double>(ratios.size());
        margin = std::max(margin,
                          studentsT[ratios.size() - 2] * std::sqrt(squares / (count - 1) / count));
    }
    return {value, value * std::exp(-margin), value * std::exp(margin)};
}

} // namespace hone
