#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hone {

/// Tensors hold every type but Bool, which is that of conditions. Arithmetic is done in the first
/// four. The others are narrow: they are only stored, and are cast to `promoted` before use.
enum class ScalarType : std::uint8_t {
    F32,
    F64,
    I32,
    I64,
    F16,
    BF16,
    I16,
    U16,
    I8,
    U8,
    I4,
    U4,
    Bool,
    Count, ///< No type, but the number of them.
};
enum class TypeClass : std::uint8_t { Float, Signed, Unsigned, Boolean };

/// Holds every value of every type, which a double does not for i64.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

/// The values that a type can hold.
struct TypeLimits {
    double epsilon;     ///< The gap between 1 and the next value; 0 for whole numbers.
    double leastNormal; ///< A device may take a smaller magnitude of f32 or f64 for zero.
    double largest;     ///< For i64, the nearest double.
    double lowest = -largest;
};

template <typename Element>
inline constexpr TypeLimits limitsOf{
    std::numeric_limits<Element>::epsilon(),
    std::numeric_limits<Element>::is_integer ? 1.0 : std::numeric_limits<Element>::min(),
    static_cast<double>(std::numeric_limits<Element>::max()),
    static_cast<double>(std::numeric_limits<Element>::lowest())};

struct TypeTraits {
    ScalarType type;
    std::string_view name; ///< In the workload language, and so in structural hashes.
    TypeClass typeClass;
    int bits;
    std::string_view inC;
    std::string_view inNumPy;
    std::string_view inGlsl;     ///< A shader holds a narrow value as its promoted type.
    std::string_view glslVector; ///< The name of its vectors, less their width.
    /// By default, how far a kernel's result may be from the reference, relative to its scale and
    /// before it is rounded to a narrow type.
    double tolerance;
    TypeLimits limits;
};

// clang-format off
inline constexpr auto scalarTypes = std::to_array<TypeTraits>({
    {ScalarType::F32,  "f32",  TypeClass::Float,    32, "float",    "float32", "float",   "vec",    2e-4,  limitsOf<float>},
    {ScalarType::F64,  "f64",  TypeClass::Float,    64, "double",   "float64", "double",  "dvec",   1e-11, limitsOf<double>},
    {ScalarType::I32,  "i32",  TypeClass::Signed,   32, "int32_t",  "int32",   "int",     "ivec",   0,     limitsOf<std::int32_t>},
    {ScalarType::I64,  "i64",  TypeClass::Signed,   64, "int64_t",  "int64",   "int64_t", "i64vec", 0,     limitsOf<std::int64_t>},
    {ScalarType::F16,  "f16",  TypeClass::Float,    16, "uint16_t", "float16", "float",   "vec",    2e-4,  {0x1p-10, 0x1p-14, 0x1.ffcp15}},
    {ScalarType::BF16, "bf16", TypeClass::Float,    16, "uint16_t", "uint16",  "float",   "vec",    2e-4,  {0x1p-7, 0x1p-126, 0x1.fep127}},
    {ScalarType::I16,  "i16",  TypeClass::Signed,   16, "int16_t",  "int16",   "int",     "ivec",   0,     limitsOf<std::int16_t>},
    {ScalarType::U16,  "u16",  TypeClass::Unsigned, 16, "uint16_t", "uint16",  "int",     "ivec",   0,     limitsOf<std::uint16_t>},
    {ScalarType::I8,   "i8",   TypeClass::Signed,    8, "int8_t",   "int8",    "int",     "ivec",   0,     limitsOf<std::int8_t>},
    {ScalarType::U8,   "u8",   TypeClass::Unsigned,  8, "uint8_t",  "uint8",   "int",     "ivec",   0,     limitsOf<std::uint8_t>},
    {ScalarType::I4,   "i4",   TypeClass::Signed,    4, "uint8_t",  "uint8",   "int",     "ivec",   0,     {0, 1, 7, -8}},
    {ScalarType::U4,   "u4",   TypeClass::Unsigned,  4, "uint8_t",  "uint8",   "int",     "ivec",   0,     {0, 1, 15, 0}},
    {ScalarType::Bool, "bool", TypeClass::Boolean,   1, "bool",     "bool",    "bool",    "bvec",   0,     limitsOf<bool>},
});
// clang-format on

[[nodiscard]] constexpr const TypeTraits& traitsOf(ScalarType type) {
    return scalarTypes[static_cast<std::size_t>(type)];
}

static_assert(scalarTypes.size() == static_cast<std::size_t>(ScalarType::Count) &&
                  std::ranges::all_of(scalarTypes,
                                      [](const auto& row) {
                                          return &traitsOf(row.type) == &row &&
                                                 row.limits.largest > 0;
                                      }),
              "each ScalarType needs a whole row, in the same order");

[[nodiscard]] inline std::string nameOf(ScalarType type) {
    return std::string(traitsOf(type).name);
}

/// The bytes that hold `count` elements, packed.
[[nodiscard]] constexpr std::int64_t bytesOf(ScalarType type, std::int64_t count) {
    return (count * traitsOf(type).bits + 7) / 8;
}

/// The bytes that hold one element.
[[nodiscard]] constexpr int bytesOf(ScalarType type) {
    return static_cast<int>(bytesOf(type, 1));
}

[[nodiscard]] constexpr bool isFloat(ScalarType type) {
    return traitsOf(type).typeClass == TypeClass::Float;
}

[[nodiscard]] constexpr bool isWhole(ScalarType type) {
    return !isFloat(type) && type != ScalarType::Bool;
}

[[nodiscard]] constexpr bool isNarrow(ScalarType type) {
    return traitsOf(type).bits < 32 && type != ScalarType::Bool;
}

/// Whether two elements share a byte, the first in its low half.
[[nodiscard]] constexpr bool isNibble(ScalarType type) {
    return traitsOf(type).bits == 4;
}

/// The type of arithmetic on a value of `type`.
[[nodiscard]] constexpr ScalarType promoted(ScalarType type) {
    return !isNarrow(type) ? type : isFloat(type) ? ScalarType::F32 : ScalarType::I32;
}

/// Whether a cast from `from` to `to` changes no value.
[[nodiscard]] constexpr bool keepsValues(ScalarType from, ScalarType to) {
    const TypeLimits& a = traitsOf(from).limits;
    const TypeLimits& b = traitsOf(to).limits;
    return a.largest <= b.largest && a.lowest >= b.lowest &&
           (isFloat(from) ? isFloat(to) && b.epsilon <= a.epsilon : a.largest * b.epsilon <= 2);
}

/// The lowest and the highest test value of a tensor without a `range`.
[[nodiscard]] constexpr std::pair<double, double> usualRange(ScalarType type) {
    const TypeLimits& limits = traitsOf(type).limits;
    return isFloat(type) ? std::pair(-1.0, 1.0) : std::pair(limits.lowest, limits.largest);
}

/// The type of a tensor that the language calls `name`.
[[nodiscard]] std::optional<ScalarType> typeNamed(std::string_view name);

/// `value` cast to `type`. A cast to a float rounds to nearest even. One to an integer truncates
/// and saturates, and makes 0 of NaN.
[[nodiscard]] Exact exactlyConverted(ScalarType type, Exact value);

/// The same, as the nearest double.
[[nodiscard]] inline double convertedTo(ScalarType type, double value) {
    return static_cast<double>(exactlyConverted(type, value));
}

/// `value` cast to `type`, as it is stored: in the low bits of the result, with zeros above them.
[[nodiscard]] std::uint64_t encoded(ScalarType type, Exact value);
/// The value that the low bits of `bits` store. For an integer type, this is how results wrap.
[[nodiscard]] Exact decoded(ScalarType type, std::uint64_t bits);

/// The stored bits of the element at `offset` of a packed tensor, and their value.
[[nodiscard]] std::uint64_t bitsAt(ScalarType type, const void* tensor, std::int64_t offset);
[[nodiscard]] inline Exact elementAt(ScalarType type, const void* tensor, std::int64_t offset) {
    return decoded(type, bitsAt(type, tensor, offset));
}
/// Stores `value`, cast to `type`.
void setElement(ScalarType type, void* tensor, std::int64_t offset, Exact value);

} // namespace hone
