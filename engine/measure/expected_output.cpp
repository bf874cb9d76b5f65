#include "engine/measure/expected_output.h"

#include "engine/measure/guarded_buffer.h"
#include "engine/measure/kernel_memory.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>

namespace hone {
namespace {

/// Values too large or too small for the type become what a kernel must store for them.
template <typename Element>
void clampToType(std::vector<double>& values) {
    for (double& value : values)
        if (const auto stored = static_cast<Element>(value); stored == 0 || std::isinf(stored))
            value = stored;
}

template <typename Element>
bool isPoison(Element value) {
    return std::bit_cast<std::array<std::uint32_t, sizeof value / 4>>(value).back() == poisonWord;
}

struct Comparison {
    double tolerance;
    double slack; ///< The tolerance times the root mean square.

    /// Arranged so that it is false if either value is not finite.
    [[nodiscard]] bool isClose(double got, double want) const {
        return std::abs(got - want) - tolerance * std::abs(want) <= slack;
    }

    template <typename Element>
    [[nodiscard]] bool passes(Element got, double want) const {
        return isClose(got, want) || got == want ||
               (std::isnan(want) && std::isnan(got) && !isPoison(got));
    }

    /// How many leading elements are close for certain. Its inner loop is made to be vectorised.
    template <typename Element>
    [[nodiscard]] Int closePrefix(const Element* got, const double* want, Int count) const {
        constexpr Int lanes = 4;
        constexpr Int block = 256;
        Int start = 0;
        for (; start + block <= count; start += block) {
            std::array<double, lanes> misses{};
            for (Int at = start; at < start + block; at += lanes)
                for (Int lane = 0; lane < lanes; ++lane)
                    misses[lane] += isClose(got[at + lane], want[at + lane]) ? 0.0 : 1.0;
            if (misses != std::array<double, lanes>{})
                break;
        }
        return start;
    }
};

} // namespace

ExpectedOutput::ExpectedOutput(const Stage& output, std::vector<double> values,
                               std::vector<Int> offsets)
    : m_output(output), m_values(std::move(values)), m_offsets(std::move(offsets)) {
    withElementType(output.type, [&](auto zero) { clampToType<decltype(zero)>(m_values); });
    m_rootMeanSquare = rootMeanSquareOfFinite(m_values);
}

std::string ExpectedOutput::mismatch(const void* got, double tolerance) const {
    return withElementType(m_output.type, [&](auto zero) {
        return mismatchOf(static_cast<const decltype(zero)*>(got), tolerance);
    });
}

template <typename Element>
std::string ExpectedOutput::mismatchOf(const Element* got, double tolerance) const {
    const auto unwritten = [&](Int offset) {
        return nameOfElement(offset) + " was never written, or comes from memory that was not";
    };
    const bool sampled = !m_offsets.empty();
    if (sampled)
        for (Int offset = 0, count = m_output.elementCount(); offset < count; ++offset)
            if (isPoison(got[offset]))
                return unwritten(offset);

    const Comparison comparison{tolerance, tolerance * m_rootMeanSquare};
    const Int count = std::ssize(m_values);
    std::string first;
    Int wrong = 0;
    for (Int at = sampled ? 0 : comparison.closePrefix(got, m_values.data(), count); at < count;
         ++at) {
        const Int offset = sampled ? m_offsets[at] : at;
        if (comparison.passes(got[offset], m_values[at]) || wrong++ > 0)
            continue;
        first = isPoison(got[offset])
                    ? unwritten(offset)
                    : fmt::format("{} is {} but should be {}", nameOfElement(offset), got[offset],
                                  static_cast<Element>(m_values[at]));
    }
    return wrong == 0 ? first
                      : fmt::format("{} ({} of {} {}elements are wrong)", first, wrong, count,
                                    sampled ? "sampled " : "");
}

std::string ExpectedOutput::nameOfElement(Int offset) const {
    std::vector<Int> coordinates = m_output.shape();
    for (int axis = countOf(coordinates) - 1; axis >= 0; --axis) {
        coordinates[axis] = offset % m_output.axes[axis].extent;
        offset /= m_output.axes[axis].extent;
    }
    return fmt::format("{}[{}]", m_output.name, fmt::join(coordinates, ", "));
}

double rootMeanSquareOfFinite(const std::vector<double>& values) {
    double largest = 0;
    for (const double value : values)
        largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    if (largest == 0)
        return 0;
    double sum = 0;
    double count = 0;
    for (const double value : values) {
        if (std::isfinite(value)) {
            sum += (value / largest) * (value / largest); // Scaled, so that it cannot overflow.
            ++count;
        }
    }
    return largest * std::sqrt(sum / count);
}

} // namespace hone
