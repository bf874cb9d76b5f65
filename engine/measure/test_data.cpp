#include "engine/measure/test_data.h"

#include "engine/support/error.h"
#include "engine/support/stable_hash.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace hone {
namespace {

/// Fills a tensor a word at a time. `bitsOf` gives each element in its low bits.
void storeBits(ScalarType type, void* tensor, Int count, const auto& bitsOf) {
    const int bits = traitsOf(type).bits;
    const std::uint64_t mask = UINT64_MAX >> (64 - bits);
    for (Int first = 0; first < count; first += 64 / bits) {
        const Int here = std::min<Int>(64 / bits, count - first);
        std::uint64_t word = 0;
        for (Int at = 0; at < here; ++at)
            word |= (static_cast<std::uint64_t>(bitsOf(first + at)) & mask) << (at * bits);
        std::memcpy(static_cast<char*>(tensor) + bytesOf(type, first), &word, bytesOf(type, here));
    }
}

} // namespace

std::vector<Int> extentsIndexed(const Program& workload) {
    std::vector<Int> extents(workload.size());
    const auto mark = [&](const Expr& position, Int extent) {
        for (const Expr& read : readsOf(position)) {
            Int& least = extents[read->source];
            if (extent > 0 && isWhole(read->type))
                least = least == 0 ? extent : std::min(least, extent);
        }
    };
    for (int number = workload.size() - 1; number >= 0; --number) {
        mark(workload[number].body, extents[number]);
        for (const Expr& read : workload[number].reads()) {
            for (int at = 0; at < countOf(read->operands); ++at)
                mark(read->operands[at], read->extents[at]);
        }
    }
    return extents;
}

inline double TestData::Source::drawnReal(Int offset) const {
    const auto whole = static_cast<Int>(splitMix64(seed, offset) >> 11);
    const double share = static_cast<double>(whole) * 0x1p-53;
    return from * (1 - share) + to * share;
}

Int TestData::Source::drawnWhole(Int offset) const {
    const auto whole = [](double end) { return end < 0x1p63 ? static_cast<Int>(end) : INT64_MAX; };
    const Int low = whole(std::min(from, to));
    const Int high = whole(std::max(from, to));
    const std::uint64_t random = splitMix64(seed, offset);
    const std::uint64_t choice = splitMix64(~seed, offset);
    if (choice % 32 < 2)
        return choice % 32 == 0 ? low : high;
    // Most positions are inside, as in use. Some are at either end, or just beyond it.
    if (positions > 0 && choice % 32 >= 4) {
        const std::array<Int, 4> edges{-1, 0, positions - 1, positions};
        const Int position =
            choice % 32 < 8 ? edges[choice % 4] : static_cast<Int>(random % positions);
        if (position >= low && position <= high)
            return position;
    }
    const std::uint64_t span = static_cast<std::uint64_t>(high) - low;
    const auto value = static_cast<Int>(low + (span == UINT64_MAX ? random : random % (span + 1)));
    // Of a wide range, half are of every size, so that some are small enough to be positions.
    const bool shrinks = span > UINT16_MAX && (choice & 32U) != 0;
    return shrinks ? std::clamp(value >> (choice >> 8U) % std::bit_width(span), low, high) : value;
}

template <typename Own, typename Stored>
void TestData::Source::storeReals(Stored* tensor) const {
    const Source copy = *this; // The stores cannot alias it.
    for (Int offset = 0; offset < copy.count; ++offset)
        tensor[offset] = static_cast<Own>(copy.drawnReal(offset));
    for (const auto& [offset, value] : outliers)
        tensor[offset] = static_cast<Stored>(value);
}

void TestData::Source::addOutliers(bool finite) {
    constexpr double infinite = std::numeric_limits<double>::infinity();
    // A small tensor gets only the first, so that some of its outputs stay ordinary.
    constexpr Int elementsForEach = 16;
    std::vector<double> factors{1e20, 1e4, 1e8};
    if (!finite)
        factors.insert(factors.begin() + 1, {std::nan(""), infinite, -infinite});
    for (Int next = 0; next < std::min(std::ssize(factors), count / elementsForEach); ++next) {
        const auto offset = static_cast<Int>(splitMix64(seed, count + next) % count);
        const double factor = factors[next];
        const TypeLimits& limits = traitsOf(type).limits;
        const double value = std::isfinite(factor) ? std::clamp(factor * drawnReal(offset),
                                                                limits.lowest, limits.largest)
                                                   : factor;
        outliers[offset] = convertedTo(type, value);
    }
}

TestData::TestData(const Program& workload, Recipe recipe, const GivenInputs& given)
    : m_sources(workload.size()) {
    const std::vector<int> stages = externalTensors(workload);
    const std::vector<Int> positions = extentsIndexed(workload);
    for (const int number : stages) {
        const Stage& stage = workload[number];
        if (stage.role == Role::Output)
            continue;
        Source& source = m_sources[number] = {stage.type, stage.elementCount(),
                                              splitMix64(splitMix64(0, recipe.draw), number),
                                              stage.testMin, stage.testMax};
        source.positions = isWhole(stage.type) ? positions[number] : 0;
        if (recipe.family == Family::SameSigned && source.positions == 0) {
            if (std::abs(source.from) > std::abs(source.to))
                std::swap(source.from, source.to);
            // So narrow that the terms of a long sum all round the same way.
            const double end = source.to;
            source.to = 0.05 * source.from + 0.95 * end;
            source.from = 0.05001 * source.from + 0.94999 * end;
            // The largest integers are those whose sums and products overflow.
            if (isWhole(stage.type))
                std::tie(source.from, source.to) = std::pair(end, end);
        }
        if (stage.role != Role::Input || isWhole(stage.type))
            continue;
        const TypeLimits& limits = traitsOf(stage.type).limits;
        for (double* end : {&source.from, &source.to})
            *end = std::clamp(*end * recipe.inputScale, limits.lowest, limits.largest);
        if (recipe.family == Family::FiniteOutliers || recipe.family == Family::Outliers)
            source.addOutliers(recipe.family == Family::FiniteOutliers);
    }
    for (const auto& [slot, tensor] : given) {
        if (slot < 0 || slot >= countOf(stages) || m_sources[stages[slot]].count == 0 ||
            std::ssize(*tensor.bytes) != tensorBytes(workload[stages[slot]]))
            throw Error("a given input does not fit the workload");
        m_sources[stages[slot]].given = tensor.bytes;
        m_sources[stages[slot]].outliers.clear();
    }
}

Exact TestData::element(int stage, Int offset) const {
    const Source& source = m_sources[stage];
    if (source.given)
        return elementAt(source.type, source.given->data(), offset);
    if (const auto outlier = source.outliers.find(offset); outlier != source.outliers.end())
        return outlier->second;
    return isWhole(source.type) ? source.drawnWhole(offset)
                                : exactlyConverted(source.type, source.drawnReal(offset));
}

void TestData::store(int stage, ScalarType type, void* tensor) const {
    using enum ScalarType;
    const Source& source = m_sources[stage];
    if (source.given && type == source.type) {
        std::memcpy(tensor, source.given->data(), source.given->size());
    } else if (!source.given && source.type == F32 && type == F32) {
        source.storeReals<float>(static_cast<float*>(tensor));
    } else if (!source.given && source.type == F32 && type == F64) {
        source.storeReals<float>(static_cast<double*>(tensor));
    } else if (!source.given && source.type == F64 && type == F64) {
        source.storeReals<double>(static_cast<double*>(tensor));
    } else if (type == source.type && isWhole(type) && !source.given) {
        storeBits(type, tensor, source.count, [&](Int at) { return source.drawnWhole(at); });
    } else if (type == source.type && !source.given && source.outliers.empty()) {
        storeBits(type, tensor, source.count,
                  [&](Int at) { return encoded(type, source.drawnReal(at)); });
    } else {
        for (Int offset = 0; offset < source.count; ++offset)
            setElement(type, tensor, offset, element(stage, offset));
    }
}

TensorValues TestData::values() const {
    TensorValues values;
    for (int stage = 0; stage < countOf(m_sources); ++stage) {
        if (m_sources[stage].count == 0)
            continue;
        values[stage].resize(m_sources[stage].count);
        store(stage, ScalarType::F64, values[stage].data());
    }
    return values;
}

std::function<Exact(int, Int)> TestData::reader() const {
    return [data = *this](int stage, Int offset) { return data.element(stage, offset); };
}

} // namespace hone
