#include "engine/backend/vulkan/glsl_types.h"

#include "engine/backend/vulkan/glsl_operations.h"

#include <fmt/format.h>

namespace hone::glsl {
namespace {

// GLSL's own packing of halves may round either way and lose subnormal numbers.

constexpr std::string_view f16Source = R"glsl(
float hone_f16_value(uint bits) {
    uint rest = bits & 0x7fffu;
    uint size = rest < 0x400u ? floatBitsToUint(float(rest) * 5.9604645e-8)
                              : (rest << 13) + (rest >= 0x7c00u ? 0x70000000u : 0x38000000u);
    return uintBitsToFloat(size | (bits & 0x8000u) << 16);
}

uint hone_f16_bits(float value) {
    uint size = floatBitsToUint(value) & 0x7fffffffu;
    uint bits = size < 0x38800000u ? uint(roundEven(uintBitsToFloat(size) * 16777216.0))
                                   : (size - 0x37fff001u + (size >> 13 & 1u)) >> 13;
    return (size > 0x7f800000u ? 0x7e00u : min(bits, 0x7c00u)) | floatBitsToUint(value) >> 31 << 15;
}
)glsl";

constexpr std::string_view bf16Source = R"glsl(
float hone_bf16_value(uint bits) { return uintBitsToFloat(bits << 16); }

uint hone_bf16_bits(float value) {
    uint bits = floatBitsToUint(value);
    return (bits & 0x7fffffffu) > 0x7f800000u ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1u)) >> 16;
}
)glsl";

// A float whose last bit is set if it is inexact can be rounded again without harm.

constexpr std::string_view oddOfDoubleSource = R"glsl(
float hone_odd(double value) {
    precise float near = float(value);
    precise double back = abs(double(near));
    uint bits = floatBitsToUint(near) - uint(back > abs(value));
    return uintBitsToFloat(bits | uint(back > abs(value) || back < abs(value)));
}
)glsl";

/// {0} is the integer type, {1} its unsigned twin, and {2} the place of `size`'s leading bit.
constexpr std::string_view oddOfWholeSource = R"glsl(
float hone_odd({0} value) {{
    {1} size = {1}(value < 0 ? -value : value);
    int dropped = max({2} - 23, 0);
    uint kept = uint(size >> dropped) | uint(size >> dropped << dropped != size);
    return ldexp(value < 0 ? -float(kept) : float(kept), dropped);
}}
)glsl";

constexpr std::string_view truncateSource = R"glsl(
{0} hone_{1}({2} value) {{
    return isnan(value) ? {0}(0) : value >= {3} ? {4} : value <= {5} ? {6} : {0}(value);
}}
)glsl";

std::string oddDefinition(ScalarType from) {
    if (from == ScalarType::F64)
        return std::string(oddOfDoubleSource);
    if (from == ScalarType::I32)
        return fmt::format(oddOfWholeSource, "int", "uint", "findMSB(size)");
    return fmt::format(oddOfWholeSource, "int64_t", "uint64_t",
                       "findMSB(uint(size >> 32)) + 32 - "
                       "(size >> 32 == 0 ? 31 - findMSB(uint(size)) : 0)");
}

std::string truncateDefinition(ScalarType from, ScalarType to) {
    const TypeLimits& limits = traitsOf(to).limits;
    const double beyond = to == ScalarType::I64 ? limits.largest : limits.largest + 1;
    return fmt::format(truncateSource, typeName(to), nameOf(to), typeName(from),
                       numberText(beyond, from), numberText(limits.largest, to),
                       numberText(limits.lowest, from), numberText(limits.lowest, to));
}

} // namespace

std::string castText(ScalarType from, ScalarType to, const std::string& value) {
    const TypeLimits& limits = traitsOf(to).limits;
    if (keepsValues(from, to) || (isFloat(to) && !isNarrow(to)))
        return fmt::format("{}({})", typeName(to), value);
    if (isFloat(to)) {
        const bool isSingle = promoted(from) == ScalarType::F32;
        return elementText(to, bitsText(to, isSingle ? value : "hone_odd(" + value + ")"), "0");
    }
    if (isFloat(from))
        return fmt::format("hone_{}({})", nameOf(to), value);
    return fmt::format("int(clamp({}, {}, {}))", value, numberText(limits.lowest, promoted(from)),
                       numberText(limits.largest, promoted(from)));
}

std::string elementText(ScalarType type, const std::string& word, const std::string& shift) {
    if (isFloat(type))
        return fmt::format("hone_{}_value({}{})", nameOf(type), word,
                           shift == "0" ? "" : " >> (" + shift + ")");
    const bool isSigned = traitsOf(type).typeClass == TypeClass::Signed;
    return fmt::format("int(bitfieldExtract({}, {}, {}))", isSigned ? "int(" + word + ")" : word,
                       shift, traitsOf(type).bits);
}

std::string bitsText(ScalarType type, const std::string& value) {
    return isFloat(type)
               ? fmt::format("hone_{}_bits({})", nameOf(type), value)
               : fmt::format("(uint({}) & {:#x}u)", value, (1 << traitsOf(type).bits) - 1);
}

std::string conversionDefinitions(const gpu::Kernel& kernel) {
    std::set<std::string> definitions;
    const auto define = [&](const Expr& node) {
        if (isFloat(node->type) && isNarrow(node->type))
            definitions.emplace(node->type == ScalarType::F16 ? f16Source : bf16Source);
        if (node->op != Op::Cast)
            return;
        const ScalarType from = promoted(node->operands.front()->type);
        if (isWhole(node->type) && isFloat(from))
            definitions.insert(truncateDefinition(from, node->type));
        else if (isFloat(node->type) && isNarrow(node->type) && from != ScalarType::F32)
            definitions.insert(oddDefinition(from));
    };
    loop::forEachExpr(kernel.body, [&](const Expr& expr) { forEachNode(expr, define); });
    return fmt::to_string(fmt::join(definitions, ""));
}

} // namespace hone::glsl
