#include "engine/backend/vulkan/glsl_math.h"

#include "engine/backend/approximation.h"
#include "engine/ir/spelling.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace hone::glsl {
namespace {

// `precise` keeps a compiler from undoing the order of operations that the accuracy depends on.
// It binds operators, and not fma.

constexpr std::string_view maxSource = R"glsl(
{T} honeMax({T} a, {T} b) {{ return (a > b || isnan(a)) ? a : b; }}
)glsl";

constexpr std::string_view minSource = R"glsl(
{T} honeMin({T} a, {T} b) {{ return (a < b || isnan(a)) ? a : b; }}
)glsl";

constexpr std::string_view reductionSource = R"glsl(
{T} honePowerOfTwo(int n) {{ return {powerOfTwo}; }}

// x + fine is n * ln 2 + the result.
{T} honeReduce({T} x, {T} fine, out int n) {{
    {T} whole = roundEven((x + fine) * {log2e});
    n = int(whole);
    precise {T} rest = x - whole * {ln2Coarse} + fine - whole * {ln2Fine};
    return rest;
}}
)glsl";

constexpr std::string_view scalingSource = R"glsl(
// factor * exp(r) * 2^n. The power is applied in two halves, either of which is a normal number.
{T} honeScaledExp({T} factor, {T} r, int n) {{
    precise {T} result = factor * fma(r, {expSlope}, {one}) * honePowerOfTwo(n >> 1);
    result *= honePowerOfTwo(n - (n >> 1));
    return result;
}}
)glsl";

constexpr std::string_view expSource = R"glsl(
{T} honeExp({T} x) {{
    int n;
    {T} r = honeReduce(clamp(x, -{expLimit}, {expLimit}), -{zero}, n);
    return isnan(x) ? x : honeScaledExp({one}, r, n);
}}
)glsl";

constexpr std::string_view erfcSource = R"glsl(
{T} honeErfc({T} x) {{
    {T} a = min(abs(x), {erfcVanishes});
    {T} coarse = roundEven(a * {erfcGrains}) * {erfcGrain};
    precise {T} fine = (coarse - a) * (coarse + a);
    int n;
    {T} r = honeReduce(-coarse * coarse, fine, n);
    {T} inverse = {one} / (a + {erfcPivot});
    {T} u = fma(a * inverse, {erfcStretch}, -{one});
    {T} tail = honeScaledExp(inverse * {erfcFactor}, r, n);
    return isnan(x) ? x : x < {zero} ? {two} - tail : tail;
}}
)glsl";

constexpr std::string_view growthSource = R"glsl(
// (exp(x) - 1) * 2^shift.
{T} honeExpMinusOne({T} x, int shift) {{
    int n;
    {T} r = honeReduce(x, -{zero}, n);
    {T} scale = honePowerOfTwo(n + shift);
    precise {T} result = fma(r * {finerExpSlope}, scale, scale - honePowerOfTwo(shift));
    return result;
}}
)glsl";

constexpr std::string_view expm1Source = R"glsl(
{T} honeExpm1({T} x) {{
    precise {T} result =
        {two} * honeExpMinusOne(clamp(x, -{two} * {tanhSaturates}, {expm1Overflows}), -1);
    return isnan(x) || abs(x) < {negligible} ? x : result;
}}
)glsl";

constexpr std::string_view oddSource = R"glsl(
// An odd function's value at x, from its magnitude.
{T} honeOdd({T} magnitude, {T} x) {{
    return x > {zero} ? magnitude : x < {zero} ? -magnitude : x;
}}
)glsl";

constexpr std::string_view tanhSource = R"glsl(
{T} honeTanh({T} x) {{
    {T} grown = honeExpMinusOne({two} * min(abs(x), {tanhSaturates}), 0);
    return honeOdd(abs(x) < {tanhSaturates} ? grown / (grown + {two}) : {one}, x);
}}
)glsl";

constexpr std::string_view erfSource = R"glsl(
{T} honeErf({T} x) {{
    {T} a = min(abs(x), {erfSaturates});
    {T} u = fma(a, {erfScale}, -{one});
    return honeOdd(-honeExpMinusOne(a * {erfExponent}, 0), x);
}}
)glsl";

constexpr std::string_view logarithmSource = R"glsl(
// `excess` is x - 1 before x was rounded.
{T} honeLogarithm({T} x, {T} excess) {{
    bool tiny = x < {leastNormal};
    {T} y = tiny ? x * {lifted} : x;
    {splitExponent}
    {T} e = {T}(n - (tiny ? {lift} : 0));
    precise {T} below = e == {zero} ? excess : m - {one};
    precise {T} s = below / (below + {two});
    {T} q = s * s;
    precise {T} result = fma(e, {ln2Fine}, s * {artanh}) + e * {ln2Coarse};
    return isnan(x) || x < {zero} ? {nan} : x == {zero} ? -{infinity} : isinf(x) ? x : result;
}}
)glsl";

constexpr std::string_view logSource = R"glsl(
{T} honeLog({T} x) {{ return honeLogarithm(x, x - {one}); }}
)glsl";

constexpr std::string_view log1pSource = R"glsl(
{T} honeLog1p({T} x) {{ return abs(x) < {negligible} ? x : honeLogarithm(x + {one}, x); }}
)glsl";

// Devices multiply by a reciprocal, so Vulkan bounds the error only where that is a normal number.
constexpr std::string_view divideSource = R"glsl(
{T} honeDivide({T} a, {T} b) {{
    {T} scale = abs(b) < {smallDivisor} ? {divisorGrowth}
              : abs(b) < {largeDivisor} ? {one} : {divisorShrinkage};
    precise {T} result = (a * scale) / (b * scale);
    return a == b && !isnan(result) ? {one} : result;
}}
)glsl";

std::string polynomialText(const std::vector<double>& coefficients, std::string_view variable,
                           ScalarType type) {
    std::string text = numberText(coefficients.back(), type);
    for (auto next = coefficients.rbegin() + 1; next != coefficients.rend(); ++next)
        text = fmt::format("fma({}, {},\n        {})", text, variable, numberText(*next, type));
    return text;
}

std::string filledIn(const std::string& source, ScalarType type) {
    using namespace approximation;
    const bool isSingle = type == ScalarType::F32;
    const Format& format = isSingle ? single : dual;
    fmt::dynamic_format_arg_store<fmt::format_context> values;
    const auto text = [&](const char* name, const std::string& value) {
        values.push_back(fmt::arg(name, value));
    };
    const int lift = format.mantissaBits + 1;
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, double>>{
             {"zero", 0},
             {"one", 1},
             {"two", 2},
             {"nan", NAN},
             {"infinity", HUGE_VAL},
             {"log2e", std::numbers::log2e},
             {"ln2Coarse", ln2Coarse},
             {"ln2Fine", ln2Fine},
             {"expLimit", format.expLimit},
             {"tanhSaturates", format.tanhSaturates},
             {"erfSaturates", format.erfSaturates},
             {"erfScale", 2 / format.erfSaturates},
             {"erfcVanishes", format.erfcVanishes()},
             {"erfcStretch", format.erfcStretch()},
             {"erfcPivot", erfcPivot},
             {"erfcGrain", erfcGrain},
             {"erfcGrains", 1 / erfcGrain},
             {"expm1Overflows", format.expm1Overflows()},
             {"negligible", format.negligible()},
             {"largeDivisor", format.largeDivisor()},
             {"smallDivisor", 1 / format.largeDivisor()},
             {"divisorGrowth", format.divisorScale()},
             {"divisorShrinkage", 1 / format.divisorScale()},
             {"leastNormal", std::ldexp(1.0, 1 - format.bias)},
             {"lifted", std::ldexp(1.0, lift)}})
        text(name, numberText(value, type));
    text("T", typeName(type));
    text("lift", std::to_string(lift));
    text("expSlope", polynomialText(expSlope(format.expDegree), "r", type));
    text("finerExpSlope", polynomialText(expSlope(format.expDegree + 1), "r", type));
    text("erfExponent", polynomialText(erfExponent(format), "u", type));
    text("erfcFactor", polynomialText(erfcFactor(format), "u", type));
    text("artanh", polynomialText(artanhSeries(format), "q", type));
    text("powerOfTwo", isSingle ? "intBitsToFloat((n + 127) << 23)"
                                : "packDouble2x32(uvec2(0u, uint(n + 1023) << 20))");
    // y is m * 2^n, with m within a factor of root 2 of 1. The constants are the bits of root 1/2.
    text("splitExponent",
         isSingle ? "int n = (floatBitsToInt(y) - 0x3f3504f3) >> 23;\n"
                    "    float m = intBitsToFloat(floatBitsToInt(y) - (n << 23));"
                  : "uvec2 bits = unpackDouble2x32(y);\n"
                    "    int n = (int(bits.y) - 0x3fe6a09e) >> 20;\n"
                    "    double m = packDouble2x32(uvec2(bits.x, bits.y - uint(n << 20)));");
    return fmt::vformat(source, values);
}

} // namespace

std::string typeName(ScalarType type, Int width) {
    if (width > 1)
        return fmt::format("{}vec{}", type == ScalarType::F32 ? "" : "d", width);
    return type == ScalarType::F32 ? "float" : "double";
}

std::string numberText(double value, ScalarType type) {
    const bool isSingle = type == ScalarType::F32;
    const auto narrow = static_cast<float>(value);
    if (value != 0 && !(isSingle ? std::isnormal(narrow) : std::isnormal(value))) {
        const auto bits = std::bit_cast<std::uint64_t>(value);
        return isSingle
                   ? fmt::format("uintBitsToFloat({:#x}u)", std::bit_cast<std::uint32_t>(narrow))
                   : fmt::format("packDouble2x32(uvec2({:#x}u, {:#x}u))", bits & 0xffffffff,
                                 bits >> 32);
    }
    std::string text = isSingle ? fmt::format("{}", narrow) : fmt::format("{}", value);
    text += text.find_first_of(".e") == std::string::npos ? ".0" : "";
    text += isSingle ? "" : "lf";
    return std::signbit(value) ? "(" + text + ")" : text;
}

std::string functionName(Op op) {
    const std::string_view name = op == Op::Divide ? "divide" : spellingOf(op).text;
    if (op == Op::Sqrt || op == Op::Abs)
        return std::string(name);
    return fmt::format("hone{}{}", static_cast<char>(name.front() - 'a' + 'A'), name.substr(1));
}

std::string functionDefinitions(const std::set<Op>& ops, ScalarType type) {
    std::string source;
    const auto add = [&](std::string_view definition, std::initializer_list<Op> users) {
        if (std::ranges::any_of(users, [&](Op op) { return ops.contains(op); }))
            source += definition;
    };
    add(maxSource, {Op::Max});
    add(minSource, {Op::Min});
    add(divideSource, {Op::Divide});
    add(reductionSource, {Op::Exp, Op::Erfc, Op::Expm1, Op::Tanh, Op::Erf});
    add(scalingSource, {Op::Exp, Op::Erfc});
    add(expSource, {Op::Exp});
    add(erfcSource, {Op::Erfc});
    add(growthSource, {Op::Expm1, Op::Tanh, Op::Erf});
    add(expm1Source, {Op::Expm1});
    add(oddSource, {Op::Tanh, Op::Erf});
    add(tanhSource, {Op::Tanh});
    add(erfSource, {Op::Erf});
    add(logarithmSource, {Op::Log, Op::Log1p});
    add(logSource, {Op::Log});
    add(log1pSource, {Op::Log1p});
    return source.empty() ? source : filledIn(source, type);
}

} // namespace hone::glsl
