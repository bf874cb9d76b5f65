#include "engine/frontend/expressions.h"

#include "engine/frontend/typing.h"

#include "engine/ir/exact_bounds.h"
#include "engine/ir/magnitudes.h"
#include "engine/ir/masks.h"
#include "engine/ir/size.h"
#include "engine/ir/spelling.h"
#include "engine/support/lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace hone::language {
namespace {

bool isAnyOf(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

/// Whether `holds` is true of `syntax` or of a part of it. It asks of the operands first.
bool anyPart(const Syntax& syntax, const std::function<bool(const Syntax&)>& holds) {
    return std::ranges::any_of(syntax.operands,
                               [&](const Syntax& one) { return anyPart(one, holds); }) ||
           holds(syntax);
}

/// The most reads that stand one inside another's indices. Passes compare each with all the rest.
constexpr int mostNestedReads = 16;

int nestedReads(const Expr& value) {
    int most = 0;
    for (const Expr& operand : value->operands)
        most = std::max(most, nestedReads(operand));
    return most + (value->op == Op::Read ? 1 : 0);
}

bool isComparison(const Syntax& syntax) {
    return isAnyOf(syntax.word, {"<", "<=", ">", ">=", "==", "!="});
}

bool isCondition(const Syntax& syntax) {
    return isComparison(syntax) || isAnyOf(syntax.word, {"and", "or", "not"});
}

bool isIndexOperation(const Syntax& syntax) {
    return syntax.kind == Syntax::Kind::Operation &&
           (isAnyOf(syntax.word, {"+", "-", "*", "/", "%"}) ||
            (isAnyOf(syntax.word, {"min", "max"}) && syntax.operands.size() == 2));
}

bool isCast(const Syntax& syntax) {
    return syntax.kind == Syntax::Kind::Operation && typeNamed(syntax.word);
}

/// Whether it spells the lowest i64, whose digits alone overflow.
bool isLowestInteger(const Syntax& syntax) {
    return syntax.word == "-" && syntax.operands.size() == 1 &&
           syntax.operands.front().word == "9223372036854775808";
}

/// Calls `compute`, and places its errors at `part`, since index arithmetic knows no place.
template <typename Compute>
auto placed(const SourceText& source, std::string_view part, const Compute& compute) {
    try {
        return compute();
    } catch (const Error& error) {
        throw error.at(source.placeOf(part));
    }
}

Index combine(std::string_view word, const Index& a, const Index& b) {
    if (word == "+" || word == "-")
        return word == "+" ? a + b : a - b;
    if (word == "min" || word == "max")
        return word == "min" ? minOf(a, b) : maxOf(a, b);
    if (word == "*") {
        if (!a.isConstant() && !b.isConstant())
            throw Error("an index can only be multiplied by a constant");
        return b.isConstant() ? a * b.constant() : b * a.constant();
    }
    if (!b.isConstant())
        throw Error("an index can only be divided by a constant");
    if (b.constant() == 0)
        throw Error("division by zero");
    return word == "/" ? floorDiv(a, b.constant()) : floorMod(a, b.constant());
}

/// The number that `word` spells.
Expr numberNode(std::string_view word) {
    const char* end = word.data() + word.size();
    Int whole = 0;
    if (std::from_chars(word.data(), end, whole) == std::from_chars_result{end, std::errc()})
        return wholeNumber(whole);
    double number = 0;
    std::from_chars(word.data(), end, number);
    return word.find_first_not_of("0123456789") == word.npos ? hugeWholeNumber(number)
                                                             : realNumber(number);
}

/// Throws Error, without a place, unless `word` is an operator or function of `count` operands.
Op opNamed(std::string_view word, int count) {
    std::vector<std::string_view> functions;
    for (const OpSpelling& spelling : opSpellings) {
        if (spelling.text == word && spelling.operands == count)
            return spelling.op;
        if (spelling.precedence != Precedence::Function)
            continue;
        if (spelling.text == word)
            throw Error(fmt::format("'{}' takes {} argument{}, not {}", word, spelling.operands,
                                    spelling.operands == 1 ? "" : "s", count));
        functions.push_back(spelling.text);
    }
    if (word == "argmax" || word == "argmin")
        throw Error(fmt::format("'{}' is a reduction", word),
                    fmt::format("name its axis, as in {}(j: N) X[i, j]", word));
    if (word == "%")
        throw Error("'%' applies to indices, not to values");
    throw Error(fmt::format("no function is named {}", inQuotes(word)),
                fmt::format("the functions are {}; a tensor is read with square brackets",
                            fmt::join(functions, ", ")));
}

} // namespace

Int Expressions::integer(const Syntax& syntax) const {
    return index(syntax).constant();
}

Index Expressions::extent(const Syntax& syntax) const {
    return namesAxis(syntax) ? boundedIndex(syntax) : index(syntax);
}

Expr Expressions::constant(const Syntax& syntax) {
    Expr result = value(syntax);
    if (!numberIn(result))
        m_scope.source.fail(syntax.text, inQuotes(syntax.text) + " is not a constant number");
    return result;
}

Exact Expressions::exact(const Syntax& syntax) {
    return numberIn(constant(syntax)).value_or(0);
}

double Expressions::real(const Syntax& syntax) {
    const Expr result = constant(syntax);
    return result->op == Op::Literal ? result->literal
                                     : static_cast<double>(numberIn(result).value_or(0));
}

Expr Expressions::body(const Syntax& syntax) {
    const Expr result = value(syntax);
    return placed(m_scope.source, syntax.text, [&] { return settled(result, m_usualType); });
}

std::pair<ScalarType, Expr> Expressions::stored(const Syntax& syntax) {
    const std::optional<ScalarType> type = castTypeOf(syntax);
    if (!type) {
        const Expr result = body(syntax);
        return {result->type, result};
    }
    const Expr operand = value(syntax.operands.front());
    return {*type, placed(m_scope.source, syntax.word,
                          [&] { return castOperand(*type, operand, m_usualType); })};
}

std::optional<ScalarType> Expressions::castTypeOf(const Syntax& syntax) const {
    const std::optional<ScalarType> type =
        syntax.kind == Syntax::Kind::Operation ? typeNamed(syntax.word) : std::nullopt;
    if (type && isNibble(*type))
        m_scope.source.fail(syntax.word,
                            fmt::format("only an 'in' or a 'const' can be {}", syntax.word),
                            "cast to i8 or u8, after max and min have limited the value");
    if (type && syntax.operands.size() != 1)
        m_scope.source.fail(syntax.word, fmt::format("'{}' takes 1 argument, not {}", syntax.word,
                                                     syntax.operands.size()));
    return type;
}

Expr Expressions::folded(const Syntax& syntax, Op op, std::vector<Expr> operands) const {
    return placed(m_scope.source, syntax.word,
                  [&] { return typedOperation(op, std::move(operands), m_usualType); });
}

Number Expressions::number(const Syntax& syntax) {
    if (!isInteger(syntax))
        return real(syntax);
    NumberUses before = std::exchange(m_scope.uses, {});
    const Int whole = integer(syntax);
    m_scope.uses = std::move(before);
    return whole;
}

bool Expressions::holds(const Syntax& syntax) {
    const std::optional<Exact> truth = numberIn(condition(syntax));
    if (!truth)
        m_scope.source.fail(syntax.text, inQuotes(syntax.text) + " is not a constant condition");
    return *truth != 0;
}

int Expressions::findAxis(std::string_view name) const {
    const auto found = std::ranges::find(m_axes, name, &Axis::name);
    return found == m_axes.end() ? -1 : static_cast<int>(found - m_axes.begin());
}

std::vector<Interval> Expressions::axisRanges() const {
    return Stage{.axes = {m_axes.begin(), m_axes.end()}}.axisRanges();
}

const Number& Expressions::lookUpNumber(std::string_view name) const {
    if (const auto found = m_scope.numbers.find(name); found != m_scope.numbers.end())
        return found->second;

    if (m_scope.program.find(name) >= 0)
        m_scope.source.fail(name, fmt::format("the tensor '{}' needs indices", name),
                            fmt::format("read it as {0}[i, ...], or as {0}[] if scalar", name));
    refuseUnknown(name, m_axes.empty() ? "param or let" : "axis, param or let");
}

void Expressions::refuseUnknown(std::string_view name, std::string_view kind) const {
    const auto declared = m_scope.declarations.find(name);
    if (declared == m_scope.declarations.end() || m_scope.numbers.contains(name))
        m_scope.source.fail(name, fmt::format("no {} is named {}", kind, inQuotes(name)));
    if (declared->second.data() < name.data())
        m_scope.source.fail(name, fmt::format("'{}' cannot be used in its own definition", name));
    m_scope.source.fail(name, fmt::format("'{}' is used before its declaration on line {}", name,
                                          m_scope.source.placeOf(declared->second).line));
}

bool Expressions::isInteger(const Syntax& syntax) const {
    if (syntax.kind == Syntax::Kind::Number)
        return syntax.word.find_first_not_of("0123456789") == std::string_view::npos;
    if (syntax.kind == Syntax::Kind::Name)
        return findAxis(syntax.word) >= 0 || std::holds_alternative<Int>(lookUpNumber(syntax.word));
    return isIndexOperation(syntax) &&
           std::ranges::all_of(syntax.operands, [&](const Syntax& s) { return isInteger(s); });
}

bool Expressions::namesAxis(const Syntax& syntax) const {
    return anyPart(syntax, [&](const Syntax& part) {
        return part.kind == Syntax::Kind::Name && findAxis(part.word) >= 0;
    });
}

bool Expressions::isProductOfAxes(const Syntax& syntax) const {
    return anyPart(syntax, [&](const Syntax& part) {
        return part.word == "*" && std::ranges::all_of(part.operands, [&](const Syntax& side) {
                   return namesAxis(side) && isInteger(side) && !index(side).isConstant();
               });
    });
}

bool Expressions::isPosition(const Syntax& syntax) const {
    return anyPart(syntax, [](const Syntax& part) {
        return part.kind == Syntax::Kind::Read || part.kind == Syntax::Kind::Reduction ||
               (part.kind == Syntax::Kind::Operation &&
                (typeNamed(part.word) || isAnyOf(part.word, {"select", "abs"})));
    });
}

Index Expressions::index(const Syntax& syntax) const {
    if (isLowestInteger(syntax))
        return INT64_MIN;
    return isIndexOperation(syntax) ? indexOperation(syntax) : integerLeaf(syntax);
}

Index Expressions::integerLeaf(const Syntax& syntax) const {
    const std::string_view word = syntax.word;
    if (!isInteger(syntax))
        m_scope.source.fail(syntax.text, inQuotes(syntax.text) + " is not an integer",
                            "extents and indices are made of integers, axes, + - * / %, "
                            "min(a, b) and max(a, b)");
    if (syntax.kind == Syntax::Kind::Name) {
        if (const int axis = findAxis(word); axis >= 0)
            return Index::variable(axis);
        m_scope.uses.asInteger.insert(word);
        return std::get<Int>(lookUpNumber(word));
    }
    Int number = 0;
    if (std::from_chars(word.data(), word.data() + word.size(), number).ec != std::errc())
        m_scope.source.fail(word, inQuotes(word) + " overflows 64 bits");
    return number;
}

Index Expressions::indexOperation(const Syntax& syntax) const {
    const Index left = syntax.operands.size() == 2 ? index(syntax.operands.front()) : Index(0);
    const Index right = index(syntax.operands.back());
    Index result =
        placed(m_scope.source, syntax.word, [&] { return combine(syntax.word, left, right); });
    if (termCount(result) > limits::maxIndexTerms)
        m_scope.source.fail(
            syntax.text, fmt::format("this index has more than {} terms", limits::maxIndexTerms));
    return result;
}

Index Expressions::boundedIndex(const Syntax& syntax) const {
    Index result = index(syntax);
    const Interval range =
        placed(m_scope.source, syntax.text, [&] { return bounds(result, axisRanges()); });
    if (!m_axes.empty() &&
        (range.min < -limits::maxIndexMagnitude || range.max > limits::maxIndexMagnitude))
        m_scope.source.fail(syntax.text,
                            fmt::format("the index {} goes beyond the limit of {}",
                                        inQuotes(syntax.text), limits::maxIndexMagnitude));
    return result;
}

Expr Expressions::value(const Syntax& syntax, bool inIndex) {
    switch (syntax.kind) {
    case Syntax::Kind::Number:
        return numberNode(syntax.word);
    case Syntax::Kind::Name: {
        if (findAxis(syntax.word) >= 0)
            return axisValue(syntax);
        (inIndex ? m_scope.uses.asInteger : m_scope.uses.asValue).insert(syntax.word);
        const Number& number = lookUpNumber(syntax.word);
        const Int* whole = std::get_if<Int>(&number);
        return whole ? wholeNumber(*whole) : realNumber(std::get<double>(number));
    }
    case Syntax::Kind::Read:
        return read(syntax, {});
    case Syntax::Kind::Else:
        return read(syntax.operands[0], constant(syntax.operands[1]));
    case Syntax::Kind::Operation:
        return isLowestInteger(syntax) ? wholeNumber(INT64_MIN) : valueOperation(syntax, inIndex);
    case Syntax::Kind::Reduction:
        return reduction(syntax);
    case Syntax::Kind::Axis:
    case Syntax::Kind::List:
        break;
    }
    m_scope.source.fail(syntax.text, "expected a value, but found a list");
}

Expr Expressions::axisValue(const Syntax& syntax) const {
    const Index value = boundedIndex(syntax);
    const Interval range = bounds(value, axisRanges());
    if (range.min < INT32_MIN || range.max > INT32_MAX)
        m_scope.source.fail(syntax.text,
                            fmt::format("{} is used as a value, but ranges over {}..{}, beyond i32",
                                        inQuotes(syntax.text), range.min, range.max));
    if (value.isConstant())
        return literal(static_cast<double>(value.constant()), ScalarType::I32);
    if (syntax.word == "/") {
        // Only a remainder can be printed wherever a value stands. This one changes nothing.
        const Index rest = floorMod(value - range.min, range.size());
        const Expr above = rest.isConstant() ? literal(0, ScalarType::I32) : indexValue(rest);
        return range.min == 0 ? above : folded(syntax, Op::Add, {above, wholeNumber(range.min)});
    }
    // A remainder by a negative number is built as its printed form is.
    return value.terms().front().coefficient < 0 ? operation(Op::Negate, {indexValue(value * -1)})
                                                 : indexValue(value);
}

Expr Expressions::position(const Syntax& syntax) {
    const Expr written = value(syntax, true);
    Expr result =
        placed(m_scope.source, syntax.text, [&] { return settled(written, ScalarType::I32); });
    if (!isWhole(result->type))
        m_scope.source.fail(syntax.text, inQuotes(syntax.text) + " is not an integer",
                            "a value that is an index needs an integer type, which '/' does not "
                            "give; cast it, as in X[i32(floor(P[i]))] else 0");
    return result;
}

Expr Expressions::valueOperation(const Syntax& syntax, bool inIndex) {
    if (isAnyOf(syntax.word, {"/", "%"}) &&
        (inIndex || (syntax.word == "%" && namesAxis(syntax))) && isInteger(syntax))
        return namesAxis(syntax) ? axisValue(syntax) : wholeNumber(integer(syntax));
    if (isCondition(syntax))
        m_scope.source.fail(syntax.word, "a condition is not a value",
                            "write select(condition, 1, 0)");
    if (const std::optional<ScalarType> type = castTypeOf(syntax)) {
        const Expr operand = value(syntax.operands.front());
        return placed(m_scope.source, syntax.word,
                      [&] { return castValue(*type, operand, m_usualType); });
    }
    const Op op = placed(m_scope.source, syntax.word,
                         [&] { return opNamed(syntax.word, countOf(syntax.operands)); });
    std::vector<Expr> operands;
    for (const Syntax& operand : syntax.operands)
        operands.push_back(op == Op::Select && operands.empty() ? condition(operand)
                                                                : value(operand, inIndex));
    if (op == Op::Pow)
        return placed(m_scope.source, syntax.word,
                      [&] { return powerValue(operands[0], operands[1], m_usualType); });
    Expr result = folded(syntax, op, operands);
    // The operands are taken as written, since a number that meets an i32 has wrapped already.
    if (mayLeaveI32(Expr({.op = op, .type = result->type, .operands = std::move(operands)}),
                    axisRanges()) &&
        !anyPart(syntax, isCast))
        m_scope.source.fail(
            syntax.text, inQuotes(syntax.text) + " is computed as a value, but may go beyond i32",
            "cast an axis, as in i64(i) * i or f32(i) * i; with i32(i) it wraps");
    return result;
}

Expr Expressions::condition(const Syntax& syntax) {
    if (!isCondition(syntax))
        m_scope.source.fail(syntax.text, inQuotes(syntax.text) + " is not a condition",
                            "compare it with <, <=, >, >=, == or !=");
    const bool compares = isComparison(syntax);
    const bool ofIndices =
        compares && isInteger(syntax.operands[0]) && isInteger(syntax.operands[1]);
    if (ofIndices && !isProductOfAxes(syntax))
        return indexComparison(syntax);
    const auto operands = listOf(syntax.operands, [&](const Syntax& one) {
        return compares ? value(one, ofIndices) : condition(one);
    });
    if (syntax.word.front() == '>')
        return folded(syntax, syntax.word == ">" ? Op::Less : Op::LessEqual,
                      {operands[1], operands[0]});
    return folded(syntax, opNamed(syntax.word, countOf(operands)), operands);
}

Expr Expressions::indexComparison(const Syntax& syntax) const {
    const Index left = boundedIndex(syntax.operands[0]);
    const Index right = boundedIndex(syntax.operands[1]);
    const std::string_view word = syntax.word;
    return placed(m_scope.source, word, [&] {
        if (word == "==" || word == "!=") {
            const Expr equal =
                folded(syntax, Op::And, {nonNegative(left - right), nonNegative(right - left)});
            return word == "==" ? equal : folded(syntax, Op::Not, {equal});
        }
        const Index margin = word.front() == '<' ? right - left : left - right;
        return nonNegative(word.ends_with('=') ? margin : margin - 1);
    });
}

Expr Expressions::read(const Syntax& syntax, const Expr& outside) {
    const int source = m_scope.program.find(syntax.word);
    // A stage made from a nested reduction is undeclared, so the text may not read it.
    if (source < 0 || !m_scope.declarations.contains(syntax.word))
        refuseUnknown(syntax.word, "tensor");
    const Stage& tensor = m_scope.program[source];
    if (tensor.rank() != countOf(syntax.operands))
        m_scope.source.fail(
            syntax.word, fmt::format("'{}' takes {} ind{}, not {}", tensor.name, tensor.rank(),
                                     tensor.rank() == 1 ? "ex" : "ices", syntax.operands.size()));
    Node node{.op = Op::Read, .type = tensor.type, .source = source};
    bool masked = false;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        const Syntax& written = syntax.operands[axis];
        const Int extent = tensor.axes[axis].extent;
        if (!isPosition(written) && !(outside && isProductOfAxes(written))) {
            node.indices.push_back(boundedIndex(written));
            masked =
                (!outside && !checkInside(syntax, axis, node.indices.back(), extent)) || masked;
            continue;
        }
        node.indices.push_back(Index::position(countOf(node.operands), extent));
        node.operands.push_back(position(written));
        node.extents.push_back(extent);
        if (!outside)
            m_scope.source.fail(
                syntax.word,
                fmt::format("the read {} needs an 'else': the value {} may lie outside '{}'",
                            inQuotes(syntax.text), inQuotes(written.text), tensor.name),
                "give the result for such a position, as in E[ids[t], d] else 0");
    }
    const Expr element =
        withOutside(Expr(std::move(node)), masked ? std::optional(0.0) : std::nullopt);
    Expr result = placed(m_scope.source, syntax.word, [&] {
        return outside ? readOrElse(m_scope.program, element, outside, axisRanges())
                       : promotedValue(element);
    });
    // An `else` of another type repeats the positions, so nested gathers could grow without end.
    if (nestedReads(element) > mostNestedReads || sizeOf(result).nodes > limits::maxBodyNodes)
        m_scope.source.fail(syntax.text, "this expression is too long or too deeply nested",
                            "split it into several stages");
    return result;
}

Expr Expressions::reduction(const Syntax& syntax) {
    const auto found = m_scope.reductions.find(&syntax);
    if (found == m_scope.reductions.end())
        m_scope.source.fail(syntax.word, "a reduction can only stand in a stage's body");
    return found->second;
}

bool Expressions::checkInside(const Syntax& read, int position, const Index& index,
                              Int extent) const {
    const std::vector<Interval> ranges = axisRanges();
    const Interval inside{0, extent - 1};
    Int& budget = m_scope.proofBudget;
    const std::optional<Interval> reached = placed(
        m_scope.source, read.word, [&] { return exactBounds(index, ranges, budget, inside); });
    if (reached == inside)
        return true;
    if (!m_limits.empty() && placed(m_scope.source, read.word, [&] {
            return staysInside(index, extent, m_limits, ranges, budget);
        }))
        return false;
    const Interval range = exactBounds(index, ranges, budget).value_or(bounds(index, ranges));
    m_scope.source.fail(
        read.word,
        fmt::format("the read {} {} fall outside '{}': {} ranges over {}..{}, but only 0..{} exist",
                    inQuotes(read.text), reached ? "can" : "may", read.word,
                    inQuotes(read.operands[position].text), range.min, range.max, inside.max),
        "give the value to use outside, as in 'else 0' after the read; select does not guard it");
}

} // namespace hone::language
