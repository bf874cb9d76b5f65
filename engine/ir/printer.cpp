#include "engine/ir/printer.h"

#include "engine/ir/magnitudes.h"
#include "engine/ir/spelling.h"
#include "engine/ir/subexpressions.h"
#include "engine/support/lists.h"

#include <fmt/format.h>

#include <cmath>

namespace hone {
namespace {

/// The shortest text that reads back exactly. The language has no word for NaN.
std::string numberText(double value, ScalarType type) {
    if (type == ScalarType::I64 && value <= traitsOf(type).limits.lowest)
        return fmt::format("({} - 1)", INT64_MIN + 1);
    if (isWhole(type))
        return std::to_string(static_cast<Int>(exactlyConverted(type, value)));
    return std::isnan(value) ? "sqrt(-1)" : fmt::format("{}", value);
}

/// Whether `node` is what `index == 0` parses to.
bool isIndexEquality(const Node& node) {
    return node.op == Op::And && node.operands[0]->op == Op::NonNegative &&
           node.operands[1] == nonNegative(node.operands[0]->indices[0] * -1);
}

/// Whether the caller spells it.
bool isLeaf(const Node& node) {
    return node.operands.empty() || node.op == Op::Read || node.op == Op::Intrinsic ||
           node.op == Op::Call;
}

Precedence precedenceOf(const Node& node) {
    if (node.op == Op::NonNegative || isIndexEquality(node))
        return Precedence::Comparison;
    return isLeaf(node) || node.op == Op::Cast ? Precedence::Function
                                               : spellingOf(node.op).precedence;
}

std::string operationText(const Node& node, const std::function<std::string(const Expr&)>& text) {
    const OpSpelling& spelling = spellingOf(node.op);
    std::vector<std::string> operands;
    for (const Expr& operand : node.operands) {
        // Operators group to the left, so a right operand of equal strength needs brackets.
        const Precedence inner = precedenceOf(*operand);
        const bool bracketed =
            spelling.precedence != Precedence::Function &&
            (operands.empty() ? inner < spelling.precedence : inner <= spelling.precedence);
        operands.push_back(bracketed ? "(" + text(operand) + ")" : text(operand));
    }
    if (spelling.precedence == Precedence::Function)
        return fmt::format("{}({})", spelling.text, fmt::join(operands, ", "));
    if (operands.size() == 2)
        return fmt::format("{} {} {}", operands[0], spelling.text, operands[1]);
    return fmt::format("{}{}{}", spelling.text, node.op == Op::Not ? " " : "", operands[0]);
}

std::string tableText(std::span<const double> values, std::span<const Int> shape, ScalarType type) {
    if (shape.empty())
        return numberText(values.front(), type);
    const std::size_t rowSize = values.size() / shape.front();
    std::vector<std::string> rows;
    for (std::size_t start = 0; start < values.size(); start += rowSize)
        rows.push_back(tableText(values.subspan(start, rowSize), shape.subspan(1), type));
    return fmt::format("[{}]", fmt::join(rows, ", "));
}

std::string declarationText(const Stage& stage) {
    const std::vector<Int> shape = stage.shape();
    std::string text = fmt::format("{} {}: {}[{}]", spellingOf(stage.role), stage.name,
                                   nameOf(stage.type), fmt::join(shape, ", "));
    if (stage.role == Role::Table)
        text += " = " + tableText(stage.values, shape, stage.type);
    else if (std::pair(stage.testMin, stage.testMax) != usualRange(stage.type))
        text += fmt::format(" range({}, {})", numberText(stage.testMin, stage.type),
                            numberText(stage.testMax, stage.type));
    return text;
}

std::string hintsText(const Stage& stage) {
    std::string text;
    for (const HintSpelling& hint : hintSpellings) {
        std::vector<std::string> names;
        for (const Axis& axis : stage.axes) {
            if (axis.*hint.flag)
                names.push_back(axis.name);
        }
        if (!names.empty())
            text += fmt::format("@{}({})\n", hint.text, fmt::join(names, ", "));
    }
    return text;
}

std::string axesText(const Stage& stage, bool reducing) {
    std::vector<std::string> axes;
    for (const Axis& axis : stage.axes) {
        if (axis.reduces == reducing)
            axes.push_back(fmt::format("{}: {}", axis.name, axis.extent));
    }
    return fmt::format("{}", fmt::join(axes, ", "));
}

/// Whether the body is a sum's, and ends in a term that might be read as standing outside it.
bool endsInFixedTerm(const Stage& stage) {
    return stage.reduction == Reduction::Sum &&
           (stage.body->op == Op::Add || stage.body->op == Op::Subtract) &&
           !usesReductionAxis(stage, stage.body->operands.back());
}

/// Whether `value` is made of numbers alone, so that its text does not give its type.
bool lacksType(const Expr& value) {
    return isCondition(value->op) || value->op == Op::Literal ||
           (!value->operands.empty() && value->op != Op::Cast && value->op != Op::Read &&
            std::ranges::all_of(value->operands, lacksType));
}

/// Whether the text of `value` would be read as an index where one may stand.
bool looksLikeIndex(const Expr& value) {
    return isWhole(value->type) && value->op != Op::Read && value->op != Op::Cast &&
           std::ranges::all_of(value->operands, looksLikeIndex);
}

/// The body, with a cast that changes nothing wherever its text would else be read in another type.
Expr withTypesStated(const Stage& stage) {
    bool isUsual = stage.type == ScalarType::F32 ||
                   (stage.type == ScalarType::F64 && !readsOf(stage.body).empty());
    forEachNode(stage.body, [&](const Expr& node) {
        isUsual = isUsual && (node->type == stage.type || isCondition(node->op));
    });
    const auto stated = [](const Expr& node) {
        return Expr({.op = Op::Cast, .type = node->type, .operands = {node}});
    };
    if (isUsual)
        return stage.body;
    const std::vector<Interval> ranges = stage.axisRanges();
    const Expr body = rewrite(stage.body, [&](const Expr& node) {
        if (node->op == Op::Select && lacksType(node))
            return stated(node);
        Node copy = *node;
        // Axes wrap only where a cast asks for it.
        if (!copy.operands.empty() && mayLeaveI32(node, ranges))
            copy.operands.back() = stated(copy.operands.back());
        const bool comparesIndices =
            isCondition(copy.op) && std::ranges::all_of(copy.operands, looksLikeIndex);
        for (Expr& operand : copy.operands) {
            if (comparesIndices || (isGather(copy) && looksLikeIndex(operand)))
                operand = stated(operand);
        }
        return Expr(std::move(copy));
    });
    // An outermost cast is read as the stage's type, and not as a part of its body.
    const bool losesCast = stage.reduction == Reduction::None && stage.body->op == Op::Cast &&
                           promoted(stage.body->operands[0]->type) != stage.body->type;
    return stage.type == body->type && (losesCast || lacksType(body)) ? stated(body) : body;
}

std::string definitionText(const Stage& stage, const Program& program) {
    std::string value = toText(withTypesStated(stage), stage, program);
    if (stage.reduction != Reduction::None)
        value = fmt::format("{}({}) {}", spellingOf(stage.reduction), axesText(stage, true),
                            endsInFixedTerm(stage) ? "(" + value + ")" : value);
    if (stage.type != stage.body->type)
        value = fmt::format("{}({})", nameOf(stage.type), value);
    return fmt::format("{}{}{}[{}] = {}", hintsText(stage),
                       stage.role == Role::Output ? "out " : "", stage.name, axesText(stage, false),
                       value);
}

} // namespace

std::string printWorkload(const Program& program) {
    std::string text;
    for (int number = 0; number < program.size(); ++number) {
        const Stage& stage = program[number];
        text += (stage.body ? definitionText(stage, program) : declarationText(stage)) + "\n";
    }
    return text;
}

std::string toText(const Expr& expr, const std::function<std::string(const Expr&)>& leafText,
                   const std::function<std::string(int)>& variableName) {
    const auto text = [&](const Expr& inner) { return toText(inner, leafText, variableName); };
    if (expr->op == Op::Literal)
        return numberText(expr->literal, expr->type);
    if (expr->op == Op::Cast && expr->operands[0]->op == Op::Read &&
        expr->type == promoted(expr->operands[0]->type))
        return text(expr->operands[0]);
    if (expr->op == Op::Cast)
        return fmt::format("{}({})", nameOf(expr->type), text(expr->operands[0]));
    if (expr->op == Op::IndexValue) {
        const std::string index = toText(expr->indices[0], variableName);
        return index.find(' ') == std::string::npos ? index : "(" + index + ")";
    }
    if (expr->op == Op::NonNegative)
        return toText(expr->indices[0], variableName) + " >= 0";
    if (isIndexEquality(*expr))
        return toText(expr->operands[0]->indices[0], variableName) + " == 0";
    return isLeaf(*expr) ? leafText(expr) : operationText(*expr, text);
}

std::string toText(const Expr& expr, const Stage& stage, const Program& program) {
    const auto axisName = [&](int axis) { return stage.axes[axis].name; };
    const auto leafText = [&](const Expr& leaf) {
        if (leaf->op == Op::Accumulator)
            return std::string("acc");
        const auto indices = listOf(leaf->indices, [&](const Index& index) {
            return toText(index, [&](int number) {
                if (number >= 0)
                    return axisName(number);
                const std::string position = toText(leaf->operands[-1 - number], stage, program);
                const bool alone =
                    index == Index::position(-1 - number, leaf->extents[-1 - number]);
                return alone ? position : "(" + position + ")";
            });
        });
        const std::optional<double> outside = isGather(*leaf) ? leaf->literal : leaf->outside;
        return fmt::format("{}[{}]{}", program[leaf->source].name, fmt::join(indices, ", "),
                           outside ? " else " + numberText(*outside, leaf->type) : "");
    };
    return toText(expr, leafText, axisName);
}

} // namespace hone
