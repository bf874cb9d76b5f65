#include "engine/frontend/typing.h"

#include "engine/ir/conditions.h"
#include "engine/ir/interpreter.h"
#include "engine/ir/size.h"
#include "engine/support/error.h"

#include <fmt/format.h>

namespace hone::language {
namespace {

// No value has a narrow type, so two of those mark loose values. A loose whole literal keeps its
// exact value in `indices`, unless it has overflowed 64 bits.
constexpr ScalarType anyType = ScalarType::I4;
constexpr ScalarType anyFloat = ScalarType::F16;

bool isLoose(ScalarType type) {
    return type == anyType || type == anyFloat;
}

/// A type gives way to one that comes later.
int strengthOf(ScalarType type) {
    using enum ScalarType;
    constexpr std::array order{anyType, I32, I64, anyFloat, F32, F64};
    return static_cast<int>(std::ranges::find(order, type) - order.begin());
}

bool appliesToIntegers(Op op) {
    constexpr std::array ops{Op::Negate,   Op::Abs, Op::Add, Op::Subtract,
                             Op::Multiply, Op::Max, Op::Min, Op::Select};
    return isCondition(op) || std::ranges::count(ops, op) > 0;
}

/// Whether wrapping the operands of `op` first leaves its wrapped result the same.
bool isModular(Op op) {
    return op == Op::Add || op == Op::Subtract || op == Op::Multiply || op == Op::Negate;
}

/// All NaNs become one, since the structural hash sees a literal's bits. An i64 that no double
/// holds is the sum of two that doubles do.
Expr constant(Exact value, ScalarType type) {
    const auto near = static_cast<double>(value);
    if (isFloat(type) || exactlyConverted(type, near) == value)
        return literal(std::isnan(near) ? std::numeric_limits<double>::quiet_NaN() : near, type);
    const Int low = static_cast<Int>(value) & 0xffff;
    return operation(Op::Add, {constant(value - low, type), constant(low, type)});
}

Expr wholeLiteralIn(ScalarType type, const Node& number, bool wraps) {
    if (number.indices.empty())
        throw Error(fmt::format("{} overflows 64 bits", number.literal));
    const Int value = number.indices.front().constant();
    if (!wraps && exactlyConverted(type, value) != value)
        throw Error(fmt::format("{} does not fit in {}", value, nameOf(type)),
                    "cast what it meets, as in i64(X[i])");
    return constant(decoded(type, value), type);
}

/// `value` in `type`, which is at least as strong as its own.
Expr converted(ScalarType type, const Expr& value, bool wraps = false) {
    if (value->type == type || isCondition(value->op))
        return value;
    if (!isLoose(value->type)) {
        const std::optional<Exact> number = numberIn(value);
        return number ? constant(exactlyConverted(isLoose(type) ? ScalarType::F64 : type, *number),
                                 type)
                      : cast(type, value);
    }
    if (value->op == Op::Literal)
        return isFloat(type) ? literal(value->literal, type) : wholeLiteralIn(type, *value, wraps);
    Node node = *value;
    node.type = type;
    if (node.op != Op::Cast) {
        for (Expr& operand : node.operands)
            operand = converted(type, operand, isModular(node.op));
    }
    return Expr(std::move(node));
}

ScalarType commonType(Op op, std::span<const Expr> values, ScalarType usual) {
    ScalarType type = appliesToIntegers(op) ? anyType : anyFloat;
    for (const Expr& value : values) {
        if (isFloat(type) && isFloat(value->type) && !isLoose(type) && !isLoose(value->type) &&
            type != value->type)
            throw Error(fmt::format("cannot mix types: this has {} on one side and {} on the other",
                                    nameOf(type), nameOf(value->type)),
                        "cast one of them, as in f64(X[i])");
        type = std::max(type, value->type,
                        [](auto a, auto b) { return strengthOf(a) < strengthOf(b); });
    }
    const bool known =
        std::ranges::all_of(values, [](const Expr& one) { return bool(numberIn(one)); });
    if (!isCondition(op) || !isLoose(type) || known)
        return type;
    return type == anyFloat && isWhole(usual) ? ScalarType::F32 : usual;
}

/// Loose whole numbers are folded twice: in f64, for a float that they may meet, and exactly.
Expr foldedWhole(Op op, const std::vector<Expr>& operands, double near) {
    std::vector<Exact> values;
    for (const Expr& operand : operands) {
        if (operand->indices.empty())
            return literal(near, anyType);
        values.push_back(*numberIn(operand));
    }
    const Exact exact = evaluate(op, values, ScalarType::I64);
    Node node{.type = anyType, .literal = near};
    if (std::abs(exact - near) < 0x1p62)
        node.indices = {static_cast<Int>(exact)};
    return Expr(std::move(node));
}

Expr folded(Op op, std::vector<Expr> operands) {
    std::vector<Exact> values;
    for (const Expr& operand : operands) {
        const std::optional<Exact> number = numberIn(operand);
        if (!number)
            return operation(op, std::move(operands));
        values.push_back(operand->type == anyType ? operand->literal : *number);
    }
    const ScalarType type = operands.back()->type;
    if (isCondition(op))
        return nonNegative(evaluate(op, values, ScalarType::Bool) != 0 ? 0 : -1);
    if (type == anyType)
        return foldedWhole(op, operands, static_cast<double>(evaluate(op, values, anyFloat)));
    return constant(evaluate(op, values, type), type);
}

} // namespace

Expr wholeNumber(Int value) {
    return Expr({.type = anyType, .literal = static_cast<double>(value), .indices = {value}});
}

Expr hugeWholeNumber(double value) {
    return literal(value, anyType);
}

Expr realNumber(double value) {
    return literal(value, anyFloat);
}

std::optional<Exact> numberIn(const Expr& value) {
    if (value->op == Op::NonNegative && value->indices[0].isConstant())
        return value->indices[0].constant() >= 0 ? 1 : 0;
    if (value->op == Op::Add && value->type == ScalarType::I64 &&
        std::ranges::all_of(value->operands,
                            [](const Expr& one) { return one->op == Op::Literal; }))
        return *numberIn(value->operands[0]) + *numberIn(value->operands[1]);
    if (value->op != Op::Literal)
        return std::nullopt;
    if (!value->indices.empty())
        return value->indices.front().constant();
    return value->type == ScalarType::I64 ? exactlyConverted(value->type, value->literal)
                                          : value->literal;
}

Expr typedOperation(Op op, std::vector<Expr> operands, ScalarType usual) {
    if (!isCondition(operands.back()->op)) {
        const std::span values = std::span(operands).subspan(op == Op::Select ? 1 : 0);
        const ScalarType type = commonType(op, values, usual);
        for (Expr& value : values)
            value = converted(type, value, isModular(op));
    }
    return folded(op, std::move(operands));
}

Expr powerValue(const Expr& base, const Expr& exponent, ScalarType usual) {
    constexpr double largestExponent = 8;
    constexpr int mostNodes = 400; // Each factor is a copy of the base.
    Expr general = typedOperation(Op::Pow, {base, exponent}, usual);
    if (general->op != Op::Pow || general->operands[1]->op != Op::Literal)
        return general;
    const Expr& x = general->operands[0];
    const double power = std::abs(general->operands[1]->literal);
    if (!(power <= largestExponent) || std::fmod(power, 0.5) != 0 ||
        (power + 2) * sizeOf(x).nodes > mostNodes)
        return general;
    const auto make = [&](Op op, std::vector<Expr> operands) {
        return typedOperation(op, std::move(operands), usual);
    };
    Expr result;
    Expr square = x;
    if (std::fmod(power, 1) != 0) {
        // Unlike a square root, this power is positive at -inf, and at -0, which adding 0 mends.
        const Expr isLowest = make(Op::Equal, {x, realNumber(-HUGE_VAL)});
        const Expr signless = make(Op::Add, {x, realNumber(0)});
        result = make(Op::Sqrt, {make(Op::Select, {isLowest, realNumber(HUGE_VAL), signless})});
        square = make(Op::Abs, {x});
    }
    for (auto rest = static_cast<int>(power); rest > 0; rest /= 2) {
        if (rest % 2 == 1)
            result = result ? make(Op::Multiply, {result, square}) : square;
        square = make(Op::Multiply, {square, square});
    }
    if (!result)
        return literal(1, x->type);
    return general->operands[1]->literal < 0 ? make(Op::Divide, {realNumber(1), result}) : result;
}

Expr promotedValue(const Expr& stored) {
    return cast(promoted(stored->type), stored);
}

Expr readOrElse(const Program& program, const Expr& read, const Expr& outside, Ranges ranges) {
    std::vector<Index> guards = guardsOf(program, withOutside(read, 0.0), ranges);
    const auto orElse = [&, leaves = !guards.empty()](double value) {
        Node node =
            *withOutside(read, leaves || !isGather(*read) ? std::optional(value) : std::nullopt);
        node.literal = isGather(node) ? value : 0;
        return promotedValue(Expr(std::move(node)));
    };
    const Exact number = *numberIn(outside);
    const auto near = static_cast<double>(isLoose(outside->type) ? outside->literal : number);
    const ScalarType type = read->type;
    const bool keepsType = strengthOf(outside->type) <= strengthOf(promoted(type));
    if (keepsType && ((isFloat(type) && !isNarrow(type)) || exactlyConverted(type, near) == number))
        return orElse(isWhole(type) ? near + 0.0 : near);
    if (std::ranges::any_of(guards, &Index::isConstant))
        guards = {-1};
    Expr inside = allNonNegative(guards);
    for (int at = 0; at < countOf(read->operands); ++at) {
        const Expr& position = read->operands[at];
        const Expr last =
            constant(exactlyConverted(position->type, read->extents[at] - 1), position->type);
        const Expr fits =
            operation(Op::And, {operation(Op::LessEqual, {literal(0, position->type), position}),
                                operation(Op::LessEqual, {position, last})});
        inside = inside ? operation(Op::And, {inside, fits}) : fits;
    }
    return typedOperation(Op::Select, {inside ? inside : nonNegative(0), orElse(0), outside},
                          promoted(type));
}

Expr castOperand(ScalarType type, const Expr& value, ScalarType usual) {
    const std::optional<Exact> number = numberIn(value);
    if (number && (isWhole(type) || !isLoose(value->type)))
        return constant(exactlyConverted(type, *number), promoted(type));
    if (isFloat(type))
        return settled(value, promoted(type));
    return settled(value, value->type == anyType ? promoted(type) : usual);
}

Expr castValue(ScalarType type, const Expr& value, ScalarType usual) {
    if (const std::optional<Exact> number = numberIn(value))
        return constant(exactlyConverted(type, *number), promoted(type));
    return promotedValue(cast(type, castOperand(type, value, usual)));
}

Expr settled(const Expr& value, ScalarType usual) {
    if (!isLoose(value->type))
        return value;
    return converted(value->type == anyFloat && isWhole(usual) ? ScalarType::F32 : usual, value);
}

ScalarType usualType(std::span<const ScalarType> types) {
    const auto strength = [](ScalarType type) { return strengthOf(promoted(type)); };
    return types.empty() ? ScalarType::F32 : promoted(std::ranges::max(types, {}, strength));
}

} // namespace hone::language
