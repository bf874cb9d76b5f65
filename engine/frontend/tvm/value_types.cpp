#include "engine/frontend/tvm/value_types.h"

#include "engine/support/error.h"

#include <fmt/format.h>

#include <functional>

namespace hone::tvm {
namespace {

/// Without the indices of a read.
std::vector<Node> operandsOf(const Node& node) {
    if (node.is("Call"))
        return node["args"].items();
    if (node.is("Cast"))
        return {node["value"]};
    std::vector<Node> operands;
    for (const char* field : {"a", "b", "condition", "true_value", "false_value"}) {
        if (node.has(field))
            operands.push_back(node[field]);
    }
    return operands;
}

/// Calls `visit` once on each part of `value`, and goes into those for which it returns true.
void walkValue(const Node& value, const ExpressionWriter& writer,
               const std::function<bool(const Node&)>& visit) {
    std::set<Node> seen;
    for (std::vector<Node> open{value}; !open.empty();) {
        const Node node = writer.bound(open.back());
        open.pop_back();
        if (seen.insert(node).second && visit(node))
            std::ranges::copy(operandsOf(node), std::back_inserter(open));
    }
}

/// The least and the greatest that an integer can be, as far as clipping shows.
std::pair<double, double> rangeOf(const Node& written, const ExpressionWriter& writer,
                                  const std::map<Node, Node>& definitions, int depth = 8) {
    const Node node = writer.resolved(written);
    const auto inner = [&](const Node& part) {
        return rangeOf(part, writer, definitions, depth - 1);
    };
    if (const std::optional<double> number = node.number())
        return {*number, *number};
    if (depth > 0 && (node.is("Min") || node.is("Max"))) {
        const auto [low, high] = inner(node["a"]);
        const auto [otherLow, otherHigh] = inner(node["b"]);
        return node.is("Min") ? std::pair(std::min(low, otherLow), std::min(high, otherHigh))
                              : std::pair(std::max(low, otherLow), std::max(high, otherHigh));
    }
    if (depth > 0 && node.is("BufferLoad") && definitions.contains(node["buffer"]))
        return inner(definitions.at(node["buffer"]));
    return usualRange(languageTypeOf(node));
}

} // namespace

ScalarType languageTypeOf(const Node& typed) {
    const std::string name = typed.elementType();
    for (const TypeTraits& row : scalarTypes) {
        // TVM spells a type as NumPy does, where NumPy has it.
        if (name == (row.type == ScalarType::BF16 ? "bfloat16" : row.inNumPy) && row.bits >= 8)
            return row.type;
    }
    throw Error(fmt::format("it holds {}, a type that the language lacks", name));
}

bool readsBuffer(const Node& value, const ExpressionWriter& writer) {
    bool reads = false;
    walkValue(value, writer, [&](const Node& node) {
        reads = reads || node.is("BufferLoad");
        return !reads;
    });
    return reads;
}

void checkIntegers(const Node& value, const ExpressionWriter& writer,
                   const std::map<Node, Node>& definitions) {
    walkValue(value, writer, [&](const Node& node) {
        const bool compares = node.is("LT") || node.is("LE") || node.is("GT") || node.is("GE") ||
                              node.is("EQ") || node.is("NE");
        if (compares)
            return readsBuffer(node, writer);
        if (node.is("FloorDiv") || node.is("FloorMod"))
            throw Error("it divides integers, which the language does only in an index");
        const bool computes = node.is("Add") || node.is("Sub") || node.is("Mul");
        if ((!computes && !node.is("Cast")) || isFloat(languageTypeOf(node)))
            return true;
        const ScalarType type = languageTypeOf(node);
        if (computes && isNarrow(type))
            throw Error(fmt::format("it computes in {}, and the language in i32 at least",
                                    node.elementType()));
        if (computes || isFloat(languageTypeOf(node["value"])))
            return true;
        const auto [low, high] = rangeOf(node["value"], writer, definitions);
        if (low < traitsOf(type).limits.lowest || high > traitsOf(type).limits.largest)
            throw Error(fmt::format("its conversion to {} may wrap, and the language's saturates",
                                    node.elementType()));
        return true;
    });
}

} // namespace hone::tvm
