#include "engine/frontend/tvm/node.h"

#include "engine/support/error.h"
#include "engine/support/lists.h"
#include "engine/support/parse_whole.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone::tvm {
namespace {

const GraphNode* nodeAt(const ModuleGraph& graph, std::size_t place) {
    if (place >= graph.nodes.size())
        throw Error("its module is damaged: a node is missing");
    return &graph.nodes[place];
}

std::vector<Node> buffersOf(const Node& function) {
    std::vector<Node> buffers = function["params"].items();
    if (function.has("buffer_map")) {
        const std::vector<Node> handles = function["buffer_map"].keys();
        const std::vector<Node> mapped = function["buffer_map"].items();
        for (Node& buffer : buffers) {
            const std::size_t place = std::ranges::find(handles, buffer) - handles.begin();
            buffer = place < mapped.size() ? mapped[place] : buffer;
        }
    }
    // Parameters without a shape are scalars, such as sizes.
    std::erase_if(buffers, [](const Node& buffer) {
        return !buffer.has("shape") && !(buffer.has("ty") && buffer["ty"].has("shape"));
    });
    return buffers;
}

} // namespace

Node::Node(const ModuleGraph& graph, std::size_t place)
    : m_graph(&graph), m_node(nodeAt(graph, place)) {}

const std::string& Node::literal(std::string_view field) const {
    const auto found = m_node->fields.find(field);
    if (found == m_node->fields.end())
        throw Error(fmt::format("its module has a node '{}' without '{}'", type(), field));
    return found->second;
}

Node Node::operator[](std::string_view field) const {
    return {*m_graph, parseWhole<std::size_t>(literal(field)).value_or(SIZE_MAX)};
}

std::vector<Node> Node::nodesAt(const std::vector<std::size_t>& places) const {
    return listOf(places, [&](std::size_t place) { return Node(*m_graph, place); });
}

std::vector<Node> Node::items() const {
    return nodesAt(m_node->items);
}

std::vector<Node> Node::keys() const {
    return nodesAt(m_node->keys);
}

std::string Node::name() const {
    const char* field = has("name") ? "name" : "name_hint";
    return parseWhole<std::size_t>(literal(field)) ? (*this)[field].text() : literal(field);
}

std::string Node::elementType() const {
    const Node holder = is("BufferLoad") ? (*this)["buffer"] : *this;
    const Node typed = holder.has("dtype") ? holder : holder["ty"];
    const std::string& type = typed.literal("dtype");
    return parseWhole<std::size_t>(type) ? typed["dtype"].literal("dtype") : type;
}

std::vector<Node> Node::shape() const {
    return (has("shape") ? *this : (*this)["ty"])["shape"].items();
}

std::optional<double> Node::number() const {
    if (is("IntImm") || is("FloatImm"))
        return parseWhole<double>(literal("value"));
    return is("int") || is("float") || is("BoxInt") ? parseWhole<double>(text()) : std::nullopt;
}

std::optional<Int> Node::integer() const {
    return is("IntImm") ? parseWhole<Int>(literal("value")) : std::nullopt;
}

Function onlyFunctionOf(const ModuleGraph& graph) {
    const Node table = Node(graph, graph.root)["functions"];
    const std::vector<Node> functions = table.items();
    if (std::ranges::any_of(functions, [](const Node& node) { return !node.is("PrimFunc"); }))
        throw Error("it is a graph of operators, not one tensor program");
    if (functions.size() != 1 || table.keys().size() != 1)
        throw Error(fmt::format("its module holds {} functions, not one", functions.size()));
    const Node& only = functions.front();
    Function function{table.keys().front().name(), buffersOf(only), only["body"]};
    if (only.has("attrs") && only["attrs"].has("__dict__")) {
        const std::vector<Node> keys = only["attrs"]["__dict__"].keys();
        const std::vector<Node> values = only["attrs"]["__dict__"].items();
        for (std::size_t place = 0; place < std::min(keys.size(), values.size()); ++place)
            function.attributes.emplace(keys[place].text(), values[place]);
    }
    return function;
}

void WalkLimit::enter() {
    constexpr int mostLevels = 300;
    constexpr int mostSteps = 200'000;
    if (m_depth >= mostLevels || ++m_steps > mostSteps)
        throw Error("its expressions are too large");
    ++m_depth;
}

} // namespace hone::tvm
