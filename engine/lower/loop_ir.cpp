#include "engine/lower/loop_ir.h"

#include "engine/ir/conditions.h"
#include "engine/ir/printer.h"
#include "engine/ir/spelling.h"
#include "engine/support/lists.h"

#include <fmt/format.h>

#include <set>

namespace hone::loop {
namespace {

constexpr auto intrinsicNames = std::to_array<std::string_view>(
    {"fma", "copy_sign", "round", "shift_left", "shift_right", "shift_right_unsigned", "high_word",
     "with_high_word", "low_word"});

std::string lanesText(Lanes lanes) {
    if (lanes.width == 1)
        return {};
    return lanes.active == lanes.width
               ? fmt::format("  # {} lanes", lanes.width)
               : fmt::format("  # {} of {} lanes", lanes.active, lanes.width);
}

class Printer {
public:
    explicit Printer(const Names& names) : m_names(names) {}

    void write(const Block& block, std::size_t indent, LinkedListing& out) {
        for (const Statement& statement : block) {
            out.add(std::string(indent, ' ') + std::visit(*this, statement.node) + "\n",
                    statement.origin);
            if (const Block* body = bodyOf(statement))
                write(*body, indent + 2, out);
        }
    }

    std::string operator()(const For& loop) const {
        return fmt::format("{}for {} in {}..{}:", loop.parallel ? "parallel " : "",
                           m_names.variable(loop.variable), loop.first, text(loop.end - 1));
    }
    std::string operator()(const Case& choice) const {
        return fmt::format("when {} = {} is in {}..{}:", m_names.variable(choice.variable),
                           text(choice.index), choice.range.min, choice.range.max);
    }
    std::string operator()(const If& branch) const { return "if " + text(branch.condition) + ":"; }
    std::string operator()(const Assign& assign) {
        const bool isNew = m_assigned.insert(assign.target).second;
        const std::string value = text(assign.value);
        return fmt::format("r{}{} = {}{}", assign.target,
                           isNew ? ": " + nameOf(assign.value->type) : "",
                           assign.fold == Reduction::None ? value : "across_lanes(" + value + ")",
                           lanesText(assign.lanes));
    }
    std::string operator()(const Store& store) const {
        if (!store.value)
            return "prefetch " + text(store.place);
        return text(store.place) + " = " + text(store.value) + lanesText(store.lanes);
    }
    std::string operator()(const Barrier& /*barrier*/) const { return "barrier"; }
    std::string operator()(const Call& call) const {
        auto arguments = listOf(call.pointers, [&](const Expr& one) { return "&" + text(one); });
        for (const int variable : call.variables)
            arguments.push_back(m_names.variable(variable));
        return fmt::format("tile{}({})", call.function, fmt::join(arguments, ", "));
    }

private:
    [[nodiscard]] std::string text(const Index& index) const {
        return hone::toText(index, m_names.variable);
    }

    [[nodiscard]] std::string text(const Expr& value) const {
        return hone::toText(
            value, [this](const Expr& node) { return loweredText(node); }, m_names.variable);
    }

    [[nodiscard]] std::string readText(const Expr& read) const {
        const auto name = [&](int number) {
            return number >= 0 ? m_names.variable(number)
                               : "(" + text(read->operands[-1 - number]) + ")";
        };
        std::string element = fmt::format("{}[{}]", m_names.array(read->source),
                                          hone::toText(read->indices.front(), name));
        if (const Expr guard = allNonNegative(guardsOn(read)))
            element += fmt::format(" if ({}) else {}", hone::toText(guard, {}, name),
                                   read->outside.value_or(0));
        return isGather(*read) ? fmt::format("gather({}, else {})", element, read->literal)
                               : element;
    }

    /// The nodes whose meaning is not that of the workload language.
    [[nodiscard]] std::string loweredText(const Expr& node) const {
        if (node->op == Op::Accumulator)
            return fmt::format("r{}", node->source);
        if (node->op == Op::Read) {
            return readText(node);
        }
        const auto operands = listOf(node->operands, [&](const Expr& one) { return text(one); });
        return fmt::format("{}({})",
                           node->op == Op::Intrinsic
                               ? std::string(intrinsicNames.at(node->source))
                               : routineName(Op(node->source)) + "_" + nameOf(node->type),
                           fmt::join(operands, ", "));
    }

    const Names& m_names;
    std::set<int> m_assigned; ///< A register's type is shown where it is first assigned.
};

void fillOrigins(std::span<Statement> statements, CodePlace origin) {
    for (Statement& statement : statements) {
        if (statement.origin.stage >= 0)
            continue;
        statement.origin = origin;
        if (Block* body = bodyOf(statement))
            fillOrigins(*body, origin);
    }
}

} // namespace

OriginScope::~OriginScope() {
    fillOrigins(std::span(m_block).subspan(m_first), m_origin);
}

Expr intrinsic(Intrinsic which, ScalarType type, std::vector<Expr> operands) {
    return Expr({.op = Op::Intrinsic,
                 .type = type,
                 .operands = std::move(operands),
                 .source = static_cast<int>(which)});
}

Expr registerOf(int number, ScalarType type) {
    return Expr({.op = Op::Accumulator, .type = type, .source = number});
}

std::span<const Index> guardsOn(const Expr& read) {
    return std::span(read->indices).subspan(1);
}

Expr valueOf(const Statement& statement) {
    if (const auto* assign = std::get_if<Assign>(&statement.node))
        return assign->value;
    const auto* store = std::get_if<Store>(&statement.node);
    return store ? store->value : Expr();
}

LinkedListing toListing(const std::string& heading, const Block& block, const Names& names) {
    LinkedListing listing;
    listing.add(heading + ":\n");
    Printer(names).write(block, 2, listing);
    return listing;
}

std::string toText(const Routines& routines) {
    std::string text;
    for (const auto& [key, body] : routines) {
        const auto& [op, type] = key;
        text += toListing(fmt::format("\n{}_{}({})", routineName(op), nameOf(type),
                                      spellingOf(op).operands == 1 ? "r0" : "r0, r1"),
                          body, {})
                    .text;
    }
    return text;
}

std::string routineName(Op op) {
    return std::string(op == Op::Divide ? "divide" : spellingOf(op).text);
}

} // namespace hone::loop
