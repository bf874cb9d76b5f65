#include "engine/backend/vulkan/glsl_operations.h"

#include "engine/backend/vulkan/glsl_types.h"
#include "engine/ir/spelling.h"
#include "engine/ir/subexpressions.h"
#include "engine/lower/routines.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace hone::glsl {
namespace {

/// How GLSL writes the numbers of a floating-point type, and gets at their bits.
struct FloatSyntax {
    ScalarType type;
    std::string_view suffix;
    std::string (*decimal)(double);
    std::string (*byBits)(double);
    std::string_view highWord;
    std::string_view withHighWord;
};

constexpr auto floatSyntaxes = std::to_array<FloatSyntax>({
    {ScalarType::F32, "", [](double x) { return fmt::to_string(static_cast<float>(x)); },
     [](double x) {
         const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(x));
         return fmt::format("uintBitsToFloat({:#x}u)", bits);
     },
     "floatBitsToInt({0})", "intBitsToFloat({1})"},
    {ScalarType::F64, "lf", [](double x) { return fmt::to_string(x); },
     [](double x) {
         const auto bits = std::bit_cast<std::uint64_t>(x);
         return fmt::format("packDouble2x32(uvec2({:#x}u, {:#x}u))", bits & 0xffffffff, bits >> 32);
     },
     "int(unpackDouble2x32({0}).y)", "packDouble2x32(uvec2(unpackDouble2x32({0}).x, {1}))"},
});

const FloatSyntax& syntaxOf(ScalarType type) {
    return floatSyntaxes.at(std::ranges::find(floatSyntaxes, type, &FloatSyntax::type) -
                            floatSyntaxes.begin());
}

// GLSL's max and min may lose a NaN. Devices divide by multiplying with a reciprocal, so Vulkan
// bounds the error of a division only where that is a normal number.

constexpr std::string_view extremumSource = R"glsl(
{0} {1}({0} a, {0} b) {{ return (a {2} b || isnan(a)) ? a : b; }}
)glsl";

constexpr std::string_view divideSource = R"glsl(
{0} honeDivide({0} a, {0} b) {{
    {0} scale = abs(b) < {2} ? {3}
              : abs(b) < {4} ? {1} : {5};
    precise {0} result = (a * scale) / (b * scale);{6}
    return a == b && !isnan(result) ? {1} : result;
}}
)glsl";

// Adds the quotient of the remainder, which makes a representable quotient exact. A device need not
// fuse fma, so the remainder comes from products of halves, which are exact unless they underflow.
constexpr std::string_view correctionSource = R"glsl(
    precise {0} x = a * scale, y = b * scale;
    precise {0} wideY = y * {1}, highY = wideY - (wideY - y), lowY = y - highY;
    precise {0} wide = result * {1}, high = wide - (wide - result), low = result - high;
    precise {0} rest = x - high * highY - high * lowY - low * highY - low * lowY;
    precise {0} better = result + rest / y;
    result = abs(x) > {2} && abs(better) > {2} && !isinf(better) ? better : result;)glsl";

std::string correctionText(ScalarType type) {
    const TypeLimits& limits = traitsOf(type).limits;
    const double splitter = std::ldexp(1.0, 1 - std::ilogb(limits.epsilon) / 2) + 1;
    return fmt::format(correctionSource, typeName(type), numberText(splitter, type),
                       numberText(limits.leastNormal * splitter / limits.epsilon, type));
}

std::string divideDefinition(ScalarType type, bool exact) {
    const auto [large, scale] = loop::divisorScalingOf(type);
    return fmt::format(divideSource, typeName(type), numberText(1, type),
                       numberText(1 / large, type), numberText(scale, type),
                       numberText(large, type), numberText(1 / scale, type),
                       exact ? correctionText(type) : "");
}

/// A format in which {0}, {1} and {2} stand for the operands.
std::string_view formatOf(loop::Intrinsic intrinsic, ScalarType firstOperand) {
    using enum loop::Intrinsic;
    // clang-format off
    switch (intrinsic) {
    case Fma: return "fma({0}, {1},\n        {2})";
    case Round: return "roundEven({0})";
    case ShiftLeft: return "({0} << {1})";
    case ShiftRight: return "({0} >> {1})";
    case ShiftRightUnsigned: return "int(uint({0}) >> {1})";
    case HighWord: return syntaxOf(firstOperand).highWord;
    case WithHighWord: return syntaxOf(firstOperand).withHighWord;
    case LowWord:
    case CopySign: break;
    }
    // clang-format on
    throw std::logic_error("GLSL lacks this intrinsic");
}

std::string routineValueText(const Expr& value, bool nested) {
    if (value->op == Op::Literal)
        return numberText(value->literal, value->type);
    if (value->op == Op::Accumulator)
        return fmt::format("r{}", value->source);
    std::vector<std::string> operands;
    for (const Expr& operand : value->operands)
        operands.push_back(routineValueText(operand, true));
    if (value->op == Op::NotEqual && operands[0] == operands[1])
        return fmt::format("isnan({})", operands[0]);
    const bool isCall =
        value->op == Op::Cast || value->op == Op::Intrinsic ||
        (value->op != Op::Select && spellingOf(value->op).precedence == Precedence::Function);
    const std::string text = operationText(*value, operands);
    return nested && !isCall ? "(" + text + ")" : text;
}

/// `precise` keeps a compiler from undoing the order of operations that the accuracy depends on.
/// It binds operators, and not fma.
std::string routineSteps(const loop::Block& body, const std::string& indent) {
    std::string text;
    int result = 0;
    for (const loop::Statement& statement : body) {
        if (const auto* rare = std::get_if<loop::If>(&statement.node)) {
            text += fmt::format("{0}if ({1}) {{\n{2}{0}}}\n", indent,
                                routineValueText(rare->condition, false),
                                routineSteps(rare->body, indent + indent));
            continue;
        }
        const auto& assign = std::get<loop::Assign>(statement.node);
        result = assign.target;
        text += fmt::format("{}precise {} r{} = {};\n", indent, typeName(assign.value->type),
                            result, routineValueText(assign.value, false));
    }
    return text + fmt::format("{}return r{};\n", indent, result);
}

std::string routineDefinition(Op op, ScalarType type, const loop::Block& body) {
    const std::string name = typeName(type);
    return fmt::format("\n{0} {1}({0} r0{2}) {{\n{3}}}\n", name, functionName(op),
                       spellingOf(op).operands == 2 ? ", " + name + " r1" : "",
                       routineSteps(body, "    "));
}

} // namespace

std::string typeName(ScalarType type, Int width) {
    const TypeTraits& traits = traitsOf(type);
    return width > 1 ? fmt::format("{}{}", traits.glslVector, width) : std::string(traits.inGlsl);
}

std::string numberText(double value, ScalarType type) {
    if (isWhole(type)) {
        const auto whole = static_cast<Int>(exactlyConverted(type, value));
        if (type == ScalarType::I64)
            return fmt::format("int64_t({:#x}ul)", static_cast<std::uint64_t>(whole));
        return whole < 0 ? fmt::format("({})", whole) : std::to_string(whole);
    }
    if (isNarrow(type))
        return numberText(convertedTo(type, value), promoted(type));
    const double magnitude = std::abs(convertedTo(type, value));
    if (value != 0 && !(std::isfinite(magnitude) && magnitude >= traitsOf(type).limits.leastNormal))
        return syntaxOf(type).byBits(value);
    std::string text = syntaxOf(type).decimal(value);
    text += text.find_first_of(".e") == std::string::npos ? ".0" : "";
    text += syntaxOf(type).suffix;
    return std::signbit(value) ? "(" + text + ")" : text;
}

std::string operationText(const Node& node, const std::vector<std::string>& operands) {
    const auto call = [&](std::string_view function) {
        return fmt::format("{}({})", function, fmt::join(operands, ", "));
    };
    if (node.op == Op::Intrinsic) {
        fmt::dynamic_format_arg_store<fmt::format_context> arguments;
        for (const std::string& operand : operands)
            arguments.push_back(operand);
        return fmt::vformat(formatOf(loop::Intrinsic(node.source), node.operands[0]->type),
                            arguments);
    }
    // clang-format off
    switch (node.op) {
    case Op::Cast: return call(typeName(node.type));
    case Op::Call: return call(functionName(Op(node.source)));
    case Op::Select: return fmt::format("{} ? {} : {}", operands[0], operands[1], operands[2]);
    case Op::Negate: return "-" + operands[0];
    case Op::Not: return "!" + operands[0];
    case Op::And: return operands[0] + " && " + operands[1];
    case Op::Or: return operands[0] + " || " + operands[1];
    default: break;
    }
    // clang-format on
    const OpSpelling& spelling = spellingOf(node.op);
    return spelling.precedence == Precedence::Function
               ? call(spelling.text)
               : fmt::format("{} {} {}", operands[0], spelling.text, operands[1]);
}

void expandMath(gpu::Kernel& kernel) {
    const auto has = [](const Expr& node, loop::Lanes) {
        return !isTranscendental(node->op) && !roundsToWhole(node->op);
    };
    loop::expandMath(kernel.body, {.has = has, .integerBits = 32, .ieee = false}, kernel.routines);
}

std::string functionName(Op op) {
    const std::string name = loop::routineName(op);
    return fmt::format("hone{}{}", static_cast<char>(name.front() - 'a' + 'A'), name.substr(1));
}

std::string functionDefinitions(const gpu::Kernel& kernel, bool exactQuotients) {
    std::set<std::pair<Op, ScalarType>> used;
    loop::forEachExpr(kernel.body, [&](const Expr& expr) {
        forEachNode(expr, [&](const Expr& node) { used.emplace(node->op, node->type); });
    });
    std::string text = conversionDefinitions(kernel);
    for (const ScalarType type : kernel.floatTypes) {
        for (const Op op : {Op::Max, Op::Min}) {
            if (used.contains({op, type}))
                text += fmt::format(extremumSource, typeName(type), functionName(op),
                                    op == Op::Max ? '>' : '<');
        }
        if (used.contains({Op::Divide, type}))
            text += divideDefinition(type, exactQuotients);
    }
    for (const auto& [key, body] : kernel.routines)
        text += routineDefinition(key.first, key.second, body);
    return text;
}

} // namespace hone::glsl
