#include "engine/ir/types.h"

#include <bit>
#include <cstring>

namespace hone {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The bits of `value` as an f32 that is rounded to odd. Rounding that again, to a narrower float,
/// gives what rounding `value` itself would.
std::uint32_t roundedToOdd(Exact value) {
    const auto nearest = static_cast<float>(value);
    const auto bits = std::bit_cast<std::uint32_t>(nearest);
    if (nearest == value || std::isnan(nearest))
        return bits;
    return (std::abs(nearest) > std::abs(value) ? bits - 1 : bits) | 1U;
}

/// `bits` without its lowest `dropped`, rounded to nearest even.
std::uint32_t shortened(std::uint32_t bits, unsigned dropped) {
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1U)) >> dropped;
}

std::uint32_t narrowFloatBits(ScalarType type, Exact value) {
    const std::uint32_t bits = roundedToOdd(value);
    const std::uint32_t sign = bits >> 31U << 15U;
    const std::uint32_t magnitude = bits & 0x7fffffffU;
    const bool isNan = magnitude > 0x7f800000U;
    if (type == ScalarType::BF16)
        return sign | (isNan ? 0x7fc0U : shortened(magnitude, 16));
    if (const auto size = std::bit_cast<float>(magnitude); size < 0x1p-14F)
        return sign | static_cast<std::uint32_t>(std::lrint(size * 0x1p24F));
    return sign | (isNan ? 0x7e00U : std::min(shortened(magnitude - 0x38000000U, 13), 0x7c00U));
}

float valueOfF16(std::uint32_t bits) {
    const std::uint32_t rest = bits & 0x7fffU;
    const std::uint32_t rebias = rest >= 0x7c00U ? 0x70000000U : 0x38000000U;
    const float size = rest < 0x400U ? static_cast<float>(rest) * 0x1p-24F
                                     : std::bit_cast<float>((rest << 13U) + rebias);
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(size) | (bits & 0x8000U) << 16U);
}

std::int64_t saturated(ScalarType type, Exact value) {
    const TypeLimits& limits = traitsOf(type).limits;
    if (value >= 0x1p63L && type == ScalarType::I64)
        return std::numeric_limits<std::int64_t>::max();
    return std::isnan(value)
               ? 0
               : static_cast<std::int64_t>(std::clamp<Exact>(value, limits.lowest, limits.largest));
}

template <typename Word>
std::uint64_t wordAt(const void* tensor, std::int64_t offset) {
    Word word = 0;
    std::memcpy(&word, static_cast<const char*>(tensor) + offset * sizeof word, sizeof word);
    return word;
}

} // namespace

std::optional<ScalarType> typeNamed(std::string_view name) {
    const auto* row = std::ranges::find(scalarTypes, name, &TypeTraits::name);
    return row == scalarTypes.end() || row->type == ScalarType::Bool ? std::nullopt
                                                                     : std::optional(row->type);
}

Exact exactlyConverted(ScalarType type, Exact value) {
    if (type == ScalarType::F32)
        return static_cast<float>(value);
    if (type == ScalarType::F64)
        return static_cast<double>(value);
    return isFloat(type) ? decoded(type, narrowFloatBits(type, value))
                         : static_cast<Exact>(saturated(type, value));
}

std::uint64_t encoded(ScalarType type, Exact value) {
    if (type == ScalarType::F32)
        return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    if (type == ScalarType::F64)
        return std::bit_cast<std::uint64_t>(static_cast<double>(value));
    if (isFloat(type))
        return narrowFloatBits(type, value);
    const unsigned spare = 64 - traitsOf(type).bits;
    return static_cast<std::uint64_t>(saturated(type, value)) << spare >> spare;
}

Exact decoded(ScalarType type, std::uint64_t bits) {
    const auto word = static_cast<std::uint32_t>(bits);
    if (type == ScalarType::F64)
        return std::bit_cast<double>(bits);
    if (type == ScalarType::F16)
        return valueOfF16(word);
    if (isFloat(type))
        return std::bit_cast<float>(type == ScalarType::BF16 ? word << 16U : word);
    const unsigned spare = 64 - traitsOf(type).bits;
    return static_cast<Exact>(traitsOf(type).typeClass == TypeClass::Signed
                                  ? static_cast<std::int64_t>(bits << spare) >> spare
                                  : static_cast<std::int64_t>(bits << spare >> spare));
}

std::uint64_t bitsAt(ScalarType type, const void* tensor, std::int64_t offset) {
    switch (traitsOf(type).bits) {
    case 4:
        return wordAt<std::uint8_t>(tensor, offset / 2) >> (offset % 2 * 4) & 15U;
    case 8:
        return wordAt<std::uint8_t>(tensor, offset);
    case 16:
        return wordAt<std::uint16_t>(tensor, offset);
    case 32:
        return wordAt<std::uint32_t>(tensor, offset);
    default:
        return wordAt<std::uint64_t>(tensor, offset);
    }
}

void setElement(ScalarType type, void* tensor, std::int64_t offset, Exact value) {
    std::uint64_t bits = encoded(type, value);
    if (isNibble(type)) {
        const std::uint64_t other = bitsAt(type, tensor, offset ^ 1);
        bits = offset % 2 == 0 ? bits | other << 4U : other | bits << 4U;
    }
    std::memcpy(static_cast<char*>(tensor) + offset * traitsOf(type).bits / 8, &bits,
                bytesOf(type));
}

} // namespace hone
