#include "engine/frontend/tvm/expression_text.h"

#include "engine/frontend/tvm/value_types.h"
#include "engine/ir/limits.h"
#include "engine/support/error.h"
#include "engine/support/file_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hone::tvm {
namespace {

enum Binding : std::uint8_t { Or = 1, And, Not, Comparison, Sum, Product, Sign, Atom };

bool isIntegral(const Node& node) {
    return node.elementType().find("int") != std::string::npos;
}

std::string identifierLike(std::string name) {
    static const std::set<std::string_view> words{"and",   "or",    "not", "else",
                                                  "inf",   "in",    "out", "const",
                                                  "table", "param", "let", "require"};
    if (name.size() > limits::maxNameBytes)
        throw Error("one of its names is too long");
    for (char& letter : name) {
        const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                           (letter >= '0' && letter <= '9');
        letter = plain ? letter : '_';
    }
    return name.empty() || name[0] <= '9' || words.contains(name) ? 't' + name : name;
}

template <typename IsTaken>
std::string freeName(const std::string& wanted, const IsTaken& isTaken) {
    std::string name = wanted;
    for (int number = 2; isTaken(name); ++number)
        name = fmt::format("{}_{}", wanted, number);
    return name;
}

/// The half-open range [`low`, `high`).
struct AxisRange {
    Int low = 0;
    Int high = 0;
    bool operator==(const AxisRange&) const = default;
};

/// Narrows a variable's range by `term`. False unless `term` compares a variable with a number.
bool narrow(std::map<Node, AxisRange>& ranges, const Node& term) {
    const bool less = term.is("LT") || term.is("LE");
    if (!less && !term.is("GT") && !term.is("GE"))
        return false;
    const Node small = term[less ? "a" : "b"];
    const Node large = term[less ? "b" : "a"];
    const int strict = term.is("LT") || term.is("GT") ? 1 : 0;
    const auto bound = [](const Node& node) {
        return std::clamp<Int>(*node.integer(), -1, Int{1} << 48);
    };
    if (ranges.contains(large) && small.integer())
        ranges[large].low = std::max(ranges[large].low, bound(small) + strict);
    else if (ranges.contains(small) && large.integer())
        ranges[small].high = std::min(ranges[small].high, bound(large) + 1 - strict);
    else
        return false;
    return true;
}

} // namespace

std::string ExpressionWriter::newName(std::string wanted) {
    if (m_taken.size() == limits::maxScheduledTensors)
        throw Error("it has too many buffers and sizes");
    const auto isTaken = [this](const std::string& name) {
        return m_taken.contains(name) || m_axisNames.contains(name);
    };
    return *m_taken.insert(freeName(identifierLike(std::move(wanted)), isTaken)).first;
}

const std::string& ExpressionWriter::nameOf(const Node& buffer) {
    std::string& name = m_names[buffer];
    if (name.empty())
        name = newName(buffer.name());
    return name;
}

void ExpressionWriter::beginStage() {
    m_axes.clear();
    m_reads.clear();
}

std::string ExpressionWriter::addAxis(const Node& variable, std::optional<Int> extent) {
    const std::string own = variable.name();
    const auto isTaken = [this](const std::string& name) {
        return m_taken.contains(name) || std::ranges::any_of(m_axes, [&](const auto& axis) {
                   return axis.second.name == name;
               });
    };
    const std::string name =
        freeName(identifierLike(own.starts_with("v_") ? own.substr(2) : own), isTaken);
    m_axisNames.insert(name);
    m_axes[variable] = {name, extent};
    return name;
}

void ExpressionWriter::fixAtZero(const Node& variable) {
    m_axes[variable] = {"0", 1};
}

void ExpressionWriter::bind(const Node& variable, const Node& value) {
    m_bound.insert_or_assign(variable, resolved(value));
}

Node ExpressionWriter::bound(const Node& node) const {
    return m_bound.contains(node) ? m_bound.at(node) : node;
}

Node ExpressionWriter::resolved(Node node) const {
    constexpr int mostSteps = 100;
    for (int step = 0; step < mostSteps; ++step) {
        if (m_bound.contains(node))
            node = m_bound.at(node);
        else if (node.is("Cast") &&
                 (node["value"].number() || node.elementType() == node["value"].elementType() ||
                  (isIntegral(node) && isIntegral(node["value"]) && !readsBuffer(node, *this))) &&
                 !(isIntegral(node) && node["value"].is("FloatImm")))
            node = node["value"];
        else
            break;
    }
    return node;
}

ExpressionWriter::Spelled ExpressionWriter::spell(const Node& node) {
    Spelled spelled = m_limit.deeper([&] { return spellResolved(resolved(node)); });
    if (std::ssize(spelled.text) > limits::maxSourceBytes)
        throw Error("its expressions are too large");
    return spelled;
}

std::string ExpressionWriter::term(const Node& expression) {
    return operand(expression, Product);
}

std::string ExpressionWriter::operand(const Node& node, int binding) {
    const Spelled spelled = spell(node);
    return spelled.binding < binding ? '(' + spelled.text + ')' : spelled.text;
}

ExpressionWriter::Spelled ExpressionWriter::spellResolved(const Node& node) {
    static const std::map<std::string, std::pair<std::string_view, int>> operators{
        {"Add", {"+", Sum}},          {"Sub", {"-", Sum}},
        {"Mul", {"*", Product}},      {"Div", {"/", Product}},
        {"FloorDiv", {"/", Product}}, {"FloorMod", {"%", Product}},
        {"LT", {"<", Comparison}},    {"LE", {"<=", Comparison}},
        {"GT", {">", Comparison}},    {"GE", {">=", Comparison}},
        {"EQ", {"==", Comparison}},   {"NE", {"!=", Comparison}},
        {"And", {"and", And}},        {"Or", {"or", Or}}};
    if (const std::optional<Int> whole = node.integer())
        return {std::to_string(*whole), *whole < 0 ? Sign : Atom};
    if (const std::optional<double> number = node.number()) {
        // JSON has no infinity, so one arrives as the largest finite number.
        const double value = std::abs(*number) >= 1e308 ? *number * HUGE_VAL : *number;
        return {fmt::format("{}", value), std::signbit(value) ? Sign : Atom};
    }
    if (const auto found = operators.find(node.type()); found != operators.end()) {
        if (node.type().ends_with("Div") || node.is("FloorMod")) {
            if (node.is("Div") == isIntegral(node))
                throw Error("it has a division that rounds otherwise than the language's");
            m_positives.push_back(node["b"]);
        }
        const auto& [sign, binding] = found->second;
        const std::string left = operand(node["a"], binding);
        return {fmt::format("{} {} {}", left, sign, operand(node["b"], binding + 1)), binding};
    }
    if (node.is("Min") || node.is("Max")) {
        const std::string left = text(node["a"]);
        return {fmt::format("{}({}, {})", node.is("Min") ? "min" : "max", left, text(node["b"])),
                Atom};
    }
    if (node.is("Not"))
        return {"not " + operand(node["a"], Not), Not};
    if (node.is("Var") || node.is("SizeVar"))
        return {variable(node), Atom};
    if (node.is("BufferLoad"))
        return {read(node) + (m_choices > 0 ? " else 0" : ""), Atom};
    if (node.is("Select"))
        return choice(node["condition"], node["true_value"], node["false_value"]);
    if (node.is("Call"))
        return call(node);
    if (node.is("Cast"))
        return {fmt::format("{}({})", hone::nameOf(languageTypeOf(node)), text(node["value"])),
                Atom};
    throw Error(fmt::format("the language has nothing like its '{}'", node.type()));
}

std::string ExpressionWriter::variable(const Node& node) {
    if (const auto axis = m_axes.find(node); axis != m_axes.end())
        return axis->second.name;
    if (!isIntegral(node))
        throw Error(fmt::format("it takes the number '{}' at run time", node.name()));
    if (!m_names.contains(node))
        m_params.push_back(nameOf(node));
    return nameOf(node);
}

std::string ExpressionWriter::read(const Node& load) {
    m_reads.insert(load["buffer"]);
    std::vector<std::string> indices;
    for (const Node& index : load["indices"].items())
        indices.push_back(text(index));
    return fmt::format("{}[{}]", nameOf(load["buffer"]), fmt::join(indices, ", "));
}

ExpressionWriter::Spelled ExpressionWriter::call(const Node& node) {
    struct Spelling {
        std::string_view before;
        std::string_view after = ")";
        int binding = Atom;
    };
    static const std::map<std::string, Spelling> functions{
        {"exp", {"exp("}},
        {"log", {"log("}},
        {"sqrt", {"sqrt("}},
        {"tanh", {"tanh("}},
        {"erf", {"erf("}},
        {"log1p", {"log1p("}},
        {"sin", {"sin("}},
        {"cos", {"cos("}},
        {"floor", {"floor("}},
        {"ceil", {"ceil("}},
        {"nearbyint", {"round("}},
        {"fabs", {"abs("}},
        {"likely", {"("}},
        {"rsqrt", {"1 / sqrt(", ")", Product}},
        {"sigmoid", {"1 / (1 + exp(-(", ")))", Product}}};
    std::string name = node["op"].text();
    name.erase(0, name.rfind('.') + 1);
    const std::vector<Node> arguments = node["args"].items();
    if (name == "if_then_else" && arguments.size() == 3)
        return choice(arguments[0], arguments[1], arguments[2]);
    if (name == "pow" && arguments.size() == 2)
        return power(arguments[0], resolved(arguments[1]));
    const auto found = functions.find(name);
    if (found == functions.end() || arguments.size() != 1)
        throw Error(fmt::format("the language has no function '{}'", name));
    if (name.starts_with("log") || name.ends_with("sqrt"))
        m_positives.push_back(arguments[0]);
    const auto& [before, after, binding] = found->second;
    return {fmt::format("{}{}{}", before, text(arguments[0]), after), binding};
}

ExpressionWriter::Spelled ExpressionWriter::power(const Node& base, const Node& exponent) {
    const double times = exponent.number().value_or(0);
    if (times == 0.5) {
        m_positives.push_back(base);
        return {"sqrt(" + text(base) + ')', Atom};
    }
    if (times != 1 && times != 2 && times != 3 && times != 4) {
        m_positives.push_back(base);
        const std::string first = text(base);
        return {fmt::format("pow({}, {})", first, text(exponent)), Atom};
    }
    std::string product = operand(base, Sign);
    for (int factor = 1; factor < times; ++factor)
        product += " * " + operand(base, Sign);
    return {product, Product};
}

ExpressionWriter::Spelled ExpressionWriter::choice(const Node& condition, const Node& yes,
                                                   const Node& no) {
    if (resolved(yes).is("BufferLoad") && resolved(no).number() &&
        guardsExactly(condition, resolved(yes)))
        return {read(resolved(yes)) + " else " + text(no), Atom};
    const std::string test = text(condition);
    // The language checks the reads of both sides, whichever is chosen.
    ++m_choices;
    const std::string first = text(yes);
    const std::string second = text(no);
    --m_choices;
    return {fmt::format("select({}, {}, {})", test, first, second), Atom};
}

/// Whether `condition` holds just where `load` lies inside its buffer, as it does for padding.
bool ExpressionWriter::guardsExactly(const Node& condition, const Node& load) const {
    constexpr std::size_t mostTerms = 100;
    std::map<Node, AxisRange> guarded;
    for (const auto& [axis, known] : m_axes) {
        if (!known.extent)
            return false;
        guarded.emplace(axis, AxisRange{0, *known.extent});
    }
    std::map<Node, AxisRange> inside = guarded;
    std::vector<Node> terms{condition};
    for (std::size_t next = 0; next < terms.size(); ++next) {
        const Node term = terms[next];
        if (term.is("And") && terms.size() < mostTerms)
            terms.insert(terms.end(), {term["a"], term["b"]});
        else if (!narrow(guarded, term))
            return false;
    }
    const std::vector<Node> indices = load["indices"].items();
    const std::vector<Node> shape = load["buffer"].shape();
    for (std::size_t place = 0; place < std::min(indices.size(), shape.size()); ++place) {
        const bool shifted = indices[place].is("Sub") && indices[place]["b"].integer();
        const auto range = inside.find(shifted ? indices[place]["a"] : indices[place]);
        const Int shift = shifted ? *indices[place]["b"].integer() : 0;
        Int end = 0;
        if (range == inside.end() || !shape[place].integer() ||
            __builtin_add_overflow(shift, *shape[place].integer(), &end))
            return false;
        range->second = {std::max(range->second.low, shift), std::min(range->second.high, end)};
    }
    return guarded == inside;
}

} // namespace hone::tvm
