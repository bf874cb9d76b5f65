#include "engine/measure/expected_output.h"

#include "engine/measure/guarded_buffer.h"
#include "engine/measure/kernel_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <queue>

namespace hone {
namespace {

/// Values too large or too small for f32 become what a kernel must store for them.
void clampToF32(std::vector<double>& values) {
    for (double& value : values)
        if (const auto stored = static_cast<float>(value); stored == 0 || std::isinf(stored))
            value = stored;
}

/// The offset of the first element of eight bytes of poison. Fewer may well be a result.
std::optional<Int> findPoison(const Stage& output, const void* got) {
    for (Int at = 0, end = tensorBytes(output) - 8; at <= end; at += 8) {
        const std::uint64_t word = bitsAt(ScalarType::I64, got, at / 8);
        for (int turn = 0; turn < 32; turn += 8)
            if (word == std::rotl(poisonWord * std::uint64_t{0x100000001}, turn))
                return at / bytesOf(output.type);
    }
    return std::nullopt;
}

/// The share of its scale by which a tie in making a value whole may move a stray element.
constexpr double reachOfAStep = 0.25;

/// Whether `got` is within `share` of `|want| + rms` after one step of `type`, if that is narrow or
/// an integer. An integer that no rounded float has become must be equal.
bool isWithin(double share, double rms, ScalarType type, const Sensitivity& sensitivity, double got,
              double want) {
    if (isWhole(type) && !sensitivity.steps)
        return got == want;
    // The step after the largest number is to infinity.
    if (const double largest = traitsOf(type).limits.largest; isNarrow(type)) {
        got = std::clamp(got, -largest, largest);
        want = std::clamp(want, -largest, largest);
    }
    const double step = isNarrow(type) || isWhole(type) ? stepAt(type, want) : 0;
    return std::abs(got - want) - share * std::abs(want) <= share * rms + step;
}

template <typename Element>
bool isPoison(Element value) {
    return std::bit_cast<std::array<std::uint32_t, sizeof value / 4>>(value).back() == poisonWord;
}

/// The median magnitude of the values that are finite and not zero, from a sample; 0 if none are.
double medianMagnitude(const std::vector<double>& values) {
    constexpr std::size_t mostSamples = 1 << 14;
    const std::size_t stride = values.size() / mostSamples | 1;
    std::vector<double> magnitudes;
    for (std::size_t at = 0; at < values.size(); at += stride)
        if (std::isfinite(values[at]) && values[at] != 0)
            magnitudes.push_back(std::abs(values[at]));
    if (magnitudes.empty())
        return 0;
    const auto middle = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
    std::ranges::nth_element(magnitudes, middle);
    return *middle;
}

/// The elements that are furthest from their expected values.
class Suspects {
public:
    explicit Suspects(std::size_t most) : m_most(most) {}

    void add(double distance, Int place) {
        const std::pair entry(std::isnan(distance) ? HUGE_VAL : distance, place);
        if (m_worst.size() == m_most && entry.first <= m_worst.top().first)
            return;
        m_worst.push(entry);
        if (m_worst.size() > m_most)
            m_worst.pop();
    }

    [[nodiscard]] std::vector<Int> worstFirst() && {
        std::vector<Int> places;
        for (; !m_worst.empty(); m_worst.pop())
            places.push_back(m_worst.top().second);
        std::ranges::reverse(places);
        return places;
    }

private:
    using Entry = std::pair<double, Int>;
    std::size_t m_most;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> m_worst;
};

struct Comparison {
    double tolerance;
    double slack; ///< What an element may be off by, however small it is.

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
    if (output.type == ScalarType::F32)
        clampToF32(m_values);
    else if (output.type != ScalarType::F64)
        m_stored = bytesOfValues(output.type, m_values, 0);
    m_rootMeanSquare = rootMeanSquareOfFinite(m_values);
    m_typical = std::min(medianMagnitude(m_values), m_rootMeanSquare);
}

ExpectedOutput ExpectedOutput::ofStored(const Stage& output, std::string elements,
                                        std::vector<Int> offsets) {
    const Int count = offsets.empty() ? output.elementCount() : std::ssize(offsets);
    ExpectedOutput expected(output, valuesIn(output.type, elements.data(), count),
                            std::move(offsets));
    if (!expected.m_stored.empty())
        expected.m_stored = std::move(elements);
    return expected;
}

std::string ExpectedOutput::mismatch(const void* got, const ErrorLimits& limits) const {
    if (m_output.type == ScalarType::F32)
        return mismatchOf(static_cast<const float*>(got), limits);
    if (m_output.type == ScalarType::F64)
        return mismatchOf(static_cast<const double*>(got), limits);
    return mismatchOfStored(got, limits);
}

std::string ExpectedOutput::mismatchOfStored(const void* got, const ErrorLimits& limits) const {
    const ScalarType type = m_output.type;
    if (m_offsets.empty() && std::memcmp(got, m_stored.data(), m_stored.size()) == 0)
        return {};
    if (const auto offset = m_offsets.empty() ? std::nullopt : findPoison(m_output, got))
        return unwritten(*offset);
    if (limits.sensitivity.hasFloats)
        return mismatchOf(valuesIn(type, got, m_output.elementCount()).data(), limits);
    for (Int at = 0; at < std::ssize(m_values); ++at) {
        const auto value = static_cast<Int>(elementAt(type, got, offsetOf(at)));
        const auto want = static_cast<Int>(elementAt(type, m_stored.data(), at));
        if (value != want)
            return fmt::format("{} is {} but should be {}", nameOfElement(offsetOf(at)), value,
                               want);
    }
    return {};
}

template <typename Element>
std::string ExpectedOutput::mismatchOf(const Element* got, const ErrorLimits& limits) const {
    const bool sampled = !m_offsets.empty();
    if (sampled)
        for (Int offset = 0, count = m_output.elementCount(); offset < count; ++offset)
            if (isPoison(got[offset]))
                return unwritten(offset);

    const ScalarType type = m_output.type;
    const Sensitivity& sensitivity = limits.sensitivity;
    const double atOnce = isWhole(type) ? 0 : limits.tolerance;
    const Comparison typical{atOnce, atOnce * m_typical};
    const double cap = limits.tolerance + sensitivity.drift;
    const bool mayTie = sensitivity.drift > 0 || sensitivity.picks || isWhole(type);
    const Int count = std::ssize(m_values);
    Suspects suspects(limits.suspects);
    std::vector<Int> beyondCap;
    std::string first;
    Int wrong = 0;
    for (Int at = sampled ? 0 : typical.closePrefix(got, m_values.data(), count); at < count;
         ++at) {
        const Element value = got[offsetOf(at)];
        const double want = m_values[at];
        if (typical.passes(value, want))
            continue;
        if (!isPoison(value) &&
            (!limits.capped || isWithin(cap, m_rootMeanSquare, type, sensitivity, value, want)))
            suspects.add(std::abs(value - want) / (std::abs(want) + m_typical), at);
        else if (mayTie && std::isfinite(value))
            beyondCap.push_back(at);
        else if (wrong++ == 0)
            first = faultAt(got, at);
    }
    if (wrong > 0)
        return fmt::format("{} ({} of {} {}elements are wrong)", first, wrong, count,
                           sampled ? "sampled " : "");
    if (std::string fault = faultBeyondCap(got, beyondCap, limits); !fault.empty())
        return fault;
    for (const Int at : std::move(suspects).worstFirst()) {
        const auto bounds = limits.boundsOf ? limits.boundsOf(offsetOf(at)) : std::nullopt;
        if (bounds && !bounds->admit(got[offsetOf(at)], typical.slack))
            return faultAt(got, at);
    }
    return {};
}

template <typename Element>
std::string ExpectedOutput::faultBeyondCap(const Element* got, const std::vector<Int>& places,
                                           const ErrorLimits& limits) const {
    if (places.empty())
        return {};
    const Sensitivity& sensitivity = limits.sensitivity;
    double largest = 0;
    for (const double want : m_values)
        largest = std::isfinite(want) ? std::max(largest, std::abs(want)) : largest;
    auto strays = static_cast<Int>(sensitivity.strays * static_cast<double>(m_values.size()));
    const double slack = isWhole(m_output.type) ? 0 : limits.tolerance * m_typical;
    for (const Int at : places) {
        const auto bounds = limits.boundsOf ? limits.boundsOf(offsetOf(at)) : std::nullopt;
        const double value = got[offsetOf(at)];
        const double want = m_values[at];
        if (bounds && !bounds->admit(value, slack))
            return faultAt(got, at);
        // Bounds grow with each stage, until they admit anything. Those of a tie stay close.
        const double close =
            std::max(4 * std::abs(value - want), farOff * (std::abs(want) + m_rootMeanSquare));
        if (bounds && !bounds->isAnything() &&
            (bounds->ties || bounds->high - bounds->low <= close))
            continue;
        const bool inReach = sensitivity.picks ? std::abs(value) <= largest + m_rootMeanSquare
                                               : isWithin(reachOfAStep, m_rootMeanSquare,
                                                          m_output.type, sensitivity, value, want);
        if (!inReach || strays-- == 0)
            return fmt::format("{} ({} of {} elements are far off)", faultAt(got, at),
                               places.size(), m_values.size());
    }
    return {};
}

template <typename Element>
std::string ExpectedOutput::faultAt(const Element* got, Int place) const {
    const Int offset = offsetOf(place);
    if (isPoison(got[offset]))
        return unwritten(offset);
    return fmt::format("{} is {} but should be {}", nameOfElement(offset), got[offset],
                       static_cast<Element>(m_values[place]));
}

std::string ExpectedOutput::unwritten(Int offset) const {
    return nameOfElement(offset) + " was never written, or comes from memory that was not";
}

std::string ExpectedOutput::nameOfElement(Int offset) const {
    std::vector<Int> coordinates = m_output.shape();
    for (int axis = countOf(coordinates) - 1; axis >= 0; --axis) {
        coordinates[axis] = offset % m_output.axes[axis].extent;
        offset /= m_output.axes[axis].extent;
    }
    return fmt::format("{}[{}]", m_output.name, fmt::join(coordinates, ", "));
}

double stepAt(ScalarType type, double value) {
    const TypeLimits& limits = traitsOf(type).limits;
    return isWhole(type) ? 1 : limits.epsilon * std::max(std::abs(value), limits.leastNormal);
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
