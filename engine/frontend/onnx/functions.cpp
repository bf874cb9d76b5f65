#include "engine/frontend/onnx/functions.h"

#include <algorithm>

namespace hone::onnx {
namespace {

/// Moves the nodes of a function into the graph of one call.
class Instance {
public:
    Instance(const Node& call, const Function& function) : m_call(call), m_function(function) {
        // Outputs are unique in a graph, and the names of nodes need not be.
        const auto named = std::ranges::find_if_not(call.outputs, &std::string::empty);
        m_prefix = (named == call.outputs.end() ? call.name : *named) + "/";
        for (std::size_t at = 0; at < function.inputs.size(); ++at)
            m_names[function.inputs[at]] = at < call.inputs.size() ? call.inputs[at] : "";
        for (std::size_t at = 0; at < std::min(function.outputs.size(), call.outputs.size());
             ++at) {
            if (!call.outputs[at].empty())
                m_names.emplace(function.outputs[at], call.outputs[at]);
        }
    }

    void place(Node& node) const {
        if (!node.name.empty())
            node.name.insert(0, m_call.name.empty() ? m_prefix : m_call.name + "/");
        rename(node.inputs);
        rename(node.outputs);
        std::map<std::string, Attribute> attributes;
        for (auto& [key, attribute] : node.attributes) {
            for (Graph& graph : attribute.graphs)
                place(graph);
            if (attribute.reference.empty())
                attributes[key] = std::move(attribute);
            else if (m_call.has(attribute.reference))
                attributes[key] = m_call.attributes.at(attribute.reference);
            else if (m_function.defaults.contains(attribute.reference))
                attributes[key] = m_function.defaults.at(attribute.reference);
        }
        node.attributes = std::move(attributes);
    }

private:
    [[nodiscard]] std::string renamed(const std::string& name) const {
        return m_names.contains(name) ? m_names.at(name) : m_prefix + name;
    }

    void rename(std::vector<std::string>& names) const {
        for (std::string& name : names)
            name = renamed(name);
    }

    void place(Graph& graph) const {
        for (Declaration& input : graph.inputs)
            input.name = renamed(input.name);
        std::map<std::string, Tensor> initializers;
        for (auto& [name, tensor] : graph.initializers)
            initializers[renamed(name)] = std::move(tensor);
        graph.initializers = std::move(initializers);
        for (Node& node : graph.nodes)
            place(node);
        rename(graph.outputs);
        graph.declared.clear();
    }

    const Node& m_call;
    const Function& m_function;
    std::string m_prefix;
    std::map<std::string, std::string> m_names{{"", ""}};
};

struct Inliner {
    const std::map<std::string, Function>& functions;
    Int nodesLeft = 1'000'000;

    std::vector<Node> expand(std::vector<Node> nodes, int depth) {
        constexpr int deepest = 100;
        std::vector<Node> expanded;
        for (Node& node : nodes) {
            const auto function = functions.find(node.op);
            if (function == functions.end()) {
                for (auto& [key, attribute] : node.attributes) {
                    for (Graph& graph : attribute.graphs)
                        graph.nodes = expand(std::move(graph.nodes), depth + 1);
                }
                expanded.push_back(std::move(node));
                continue;
            }
            std::vector<Node> body = function->second.nodes;
            nodesLeft -= std::ssize(body);
            if (depth > deepest || nodesLeft < 0)
                throw Error("this model is invalid: its functions call each other without end");
            const Instance instance(node, function->second);
            for (Node& inner : body)
                instance.place(inner);
            std::ranges::move(expand(std::move(body), depth + 1), std::back_inserter(expanded));
        }
        return expanded;
    }
};

} // namespace

void inlineFunctions(Graph& graph, const std::map<std::string, Function>& functions) {
    graph.nodes = Inliner{functions}.expand(std::move(graph.nodes), 0);
}

} // namespace hone::onnx
