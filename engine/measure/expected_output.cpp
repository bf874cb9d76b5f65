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

/// `got`, moved towards `want` by up to one step of `type` if that is narrow or an integer.
double stepTowards(ScalarType type, double got, double want) {
    if (!isNarrow(type) && isFloat(type))
        return got;
    const TypeLimits& limits = traitsOf(type).limits;
    const double step = stepAt(type, want);
    // The step after the largest number is to infinity.
    if (std::min(got * got, want * want) == limits.largest * limits.largest && got * want > 0)
        return want;
    return got + std::clamp(want - got, -step, step);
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
    if (limits.sensitivity != Sensitivity::None) {
        ErrorLimits own = limits;
        own.tolerance = isWhole(type) ? 0 : limits.tolerance;
        return mismatchOf(valuesIn(type, got, m_output.elementCount()).data(), own);
    }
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

    const Comparison typical{limits.tolerance, limits.tolerance * m_typical};
    const Comparison cap{limits.tolerance, limits.tolerance * m_rootMeanSquare};
    const Int count = std::ssize(m_values);
    const Comparison loose{farOff, farOff * m_rootMeanSquare};
    const bool jumps = limits.sensitivity == Sensitivity::Jumps;
    Suspects suspects(limits.suspects);
    Int far = 0;
    std::string first;
    Int wrong = 0;
    for (Int at = sampled ? 0 : typical.closePrefix(got, m_values.data(), count); at < count;
         ++at) {
        const Element value = got[offsetOf(at)];
        const double want = m_values[at];
        if (typical.passes(value, want))
            continue;
        const double nearer = stepTowards(m_output.type, value, want);
        far += loose.passes(nearer, want) ? 0 : 1;
        if (!isPoison(value) && (!limits.capped || jumps || cap.passes(nearer, want)))
            suspects.add(std::abs(value - want) / (std::abs(want) + m_typical), at);
        else if (wrong++ == 0)
            first = faultAt(got, at);
    }
    if (wrong > 0)
        return fmt::format("{} ({} of {} {}elements are wrong)", first, wrong, count,
                           sampled ? "sampled " : "");
    for (const Int at : std::move(suspects).worstFirst()) {
        const auto bounds = limits.boundsOf ? limits.boundsOf(offsetOf(at)) : std::nullopt;
        const double value = got[offsetOf(at)];
        const double want = m_values[at];
        if (bounds && !bounds->admit(value, typical.slack))
            return faultAt(got, at);
        // Bounds grow with each stage, until they admit anything. Those of a tie stay close.
        const bool isTie =
            bounds && (bounds->ties || bounds->high - bounds->low <= 4 * std::abs(value - want));
        if (limits.capped && far > 1 + count / 100 && !isTie &&
            !loose.passes(stepTowards(m_output.type, value, want), want))
            return fmt::format("{} ({} of {} elements are far off)", faultAt(got, at), far, count);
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
