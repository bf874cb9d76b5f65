/// Each store of an unscheduled module fills one buffer under a plain nest of loops, so it is one
/// stage: the block's spatial iterators are its axes, and the others its reduction.
#include "engine/frontend/tvm/expression_text.h"
#include "engine/frontend/tvm/modules.h"
#include "engine/frontend/tvm/value_types.h"
#include "engine/support/error.h"
#include "engine/support/file_limits.h"
#include "engine/support/lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace hone::tvm {
namespace {

struct Iterator {
    Node variable;
    Node extent;
    bool reduces = false;
};

class ModuleTranslator {
public:
    explicit ModuleTranslator(const Function& function) : m_function(function) {}

    std::string translate() && {
        for (const Node& buffer : m_function.buffers) {
            (void)languageTypeOf(buffer);
            m_writer.nameOf(buffer);
            (void)sizesOf(buffer);
        }
        walk(m_function.body, {});
        const std::string inputs = declareInputs();
        std::string text = "# Translated from a module of TVM's.\n";
        if (!m_writer.params().empty())
            text += fmt::format("# TVM left these sizes open.\nparam {} = 1\n",
                                fmt::join(m_writer.params(), " = 1, "));
        return text + '\n' + inputs + '\n' + m_stages;
    }

private:
    using Loops = std::map<Node, Node>; ///< By their variables.

    void walk(const Node& statement, Loops loops) {
        m_limit.deeper([&] {
            if (statement.is("SeqStmt")) {
                for (const Node& part : statement["seq"].items())
                    walk(part, loops);
            } else if (statement.is("For")) {
                loops.emplace(statement["loop_var"], statement);
                walk(statement["body"], loops);
            } else if (!statement.isBlockRealize()) {
                if (!statement.is("AllocBuffer") || statement.has("body"))
                    throw Error(fmt::format("it has a '{}' outside its blocks", statement.type()));
            } else if (const Node body = statement["block"]["body"];
                       statement["block"]["iter_vars"].items().empty() && !body.is("BufferStore")) {
                walk(body, loops);
            } else {
                addBlock(statement["block"], iteratorsOf(statement, loops));
            }
        });
    }

    std::vector<Iterator> iteratorsOf(const Node& realize, Loops loops) {
        const Node block = realize["block"];
        const std::vector<Node> declared = block["iter_vars"].items();
        const std::vector<Node> values = realize["iter_values"].items();
        bool isPlain = realize["predicate"].integer() != 0 && realize["predicate"].is("IntImm") &&
                       declared.size() == values.size();
        std::vector<Iterator> iterators;
        for (std::size_t place = 0; isPlain && place < declared.size(); ++place) {
            const Node extent = declared[place]["dom"]["extent"];
            const std::string& kind = declared[place].literal("iter_type");
            const auto loop = loops.extract(values[place]);
            isPlain = (kind == "0" || kind == "2") &&
                      (loop ? loop.mapped()["min"].integer() == 0
                            : values[place].integer() == 0 && extent.integer() == 1);
            iterators.push_back(
                {declared[place]["var"], loop ? loop.mapped()["extent"] : extent, kind == "2"});
        }
        if (!isPlain || std::ranges::any_of(loops, [](const auto& unused) {
                return unused.second["extent"].integer() != 1;
            }))
            throw Error(fmt::format("the block '{}' has been scheduled already, or is no plain "
                                    "nest of loops",
                                    block.name()));
        return iterators;
    }

    void collectStores(const Node& statement, std::vector<Node>& stores) {
        m_limit.deeper([&] {
            if (statement.is("BufferStore")) {
                stores.push_back(statement);
            } else if (statement.is("SeqStmt")) {
                for (const Node& part : statement["seq"].items())
                    collectStores(part, stores);
            } else if (statement.is("LetStmt") || statement.is("Bind")) {
                m_writer.bind(statement["var"], statement["value"]);
                if (statement.has("body"))
                    collectStores(statement["body"], stores);
            } else if (!statement.isNull()) {
                throw Error(fmt::format("a block holds a '{}', where the language has only "
                                        "assignments",
                                        statement.type()));
            }
        });
    }

    void addBlock(const Node& block, const std::vector<Iterator>& iterators) {
        std::vector<Node> starts;
        std::vector<Node> stores;
        collectStores(block["init"], starts);
        collectStores(block["body"], stores);
        const bool reduces = std::ranges::any_of(iterators, &Iterator::reduces);
        for (const Node& store : stores) {
            const auto start = std::ranges::find(starts, store["buffer"],
                                                 [](const Node& other) { return other["buffer"]; });
            if (reduces && start == starts.end())
                throw Error(fmt::format("the block '{}' adds to what '{}' held before",
                                        block.name(), store["buffer"].name()));
            addStage(store, iterators, reduces ? std::optional((*start)["value"]) : std::nullopt);
            // A reduction may not read another of the same block, which is still incomplete.
            if (reduces && std::ranges::any_of(stores, [this](const Node& other) {
                    return m_writer.reads().contains(other["buffer"]);
                }))
                throw Error(
                    fmt::format("the reductions of '{}' depend on each other", block.name()));
        }
    }

    std::vector<std::string> sizesOf(const Node& buffer) {
        return listOf(buffer.shape(), [&](const Node& size) { return m_writer.text(size); });
    }

    /// Text such as "i: 4, j: 8". Each axis is also added to `names`.
    std::string spatialAxes(const Node& store, std::vector<Iterator> unused,
                            std::vector<std::string>& names) {
        std::erase_if(unused, [](const Iterator& iterator) { return iterator.reduces; });
        const std::vector<std::string> sizes = sizesOf(store["buffer"]);
        const std::vector<Node> indices = store["indices"].items();
        std::vector<std::string> axes;
        for (const Node& index : indices.size() == sizes.size() ? indices : std::vector<Node>()) {
            const auto iterator = std::ranges::find(unused, index, &Iterator::variable);
            const std::string& size = sizes[axes.size()];
            if (iterator != unused.end() && m_writer.text(iterator->extent) == size) {
                names.push_back(m_writer.addAxis(index, iterator->extent.integer()));
                unused.erase(iterator);
            } else if (index.integer() == 0 && size == "1") {
                names.push_back(m_writer.newName("unit"));
            } else {
                break;
            }
            axes.push_back(names.back() + ": " + size);
        }
        if (axes.size() != sizes.size() || std::ranges::any_of(unused, [](const Iterator& left) {
                return left.extent.integer() != 1;
            }))
            throw Error(fmt::format("'{}' is not written once at each of its elements",
                                    store["buffer"].name()));
        for (const Iterator& iterator : unused)
            m_writer.fixAtZero(iterator.variable);
        return fmt::to_string(fmt::join(axes, ", "));
    }

    struct Update {
        std::string operation; ///< "sum", "max" or "min".
        Node term;
    };

    Update updateOf(const Node& store) {
        const Node value = m_writer.resolved(store["value"]);
        const auto isOwn = [&](const char* side) {
            const Node read = m_writer.resolved(value[side]);
            return read.is("BufferLoad") && read["buffer"] == store["buffer"] &&
                   std::ranges::equal(read["indices"].items(), store["indices"].items(),
                                      [](const Node& a, const Node& b) {
                                          return a == b ||
                                                 (a.integer() && a.integer() == b.integer());
                                      });
        };
        if ((!value.is("Add") && !value.is("Max") && !value.is("Min")) || isOwn("a") == isOwn("b"))
            throw Error(fmt::format("'{}' is reduced by something other than a sum, a maximum or a "
                                    "minimum",
                                    store["buffer"].name()));
        return {value.is("Add")   ? "sum"
                : value.is("Max") ? "max"
                                  : "min",
                value[isOwn("a") ? "b" : "a"]};
    }

    [[nodiscard]] bool isNeutral(const Node& start, const std::string& operation) const {
        constexpr double largest = 0.999999 * std::numeric_limits<float>::max();
        const std::optional<double> value = m_writer.resolved(start).number();
        return value && (operation == "sum"   ? *value == 0
                         : operation == "max" ? *value < -largest
                                              : *value > largest);
    }

    std::string reductionText(const Update& update, const std::vector<Iterator>& iterators) {
        std::vector<std::string> axes;
        for (const Iterator& iterator : iterators) {
            if (iterator.reduces)
                axes.push_back(m_writer.addAxis(iterator.variable, iterator.extent.integer()) +
                               ": " + m_writer.text(iterator.extent));
        }
        return fmt::format("{}({}) {}", update.operation, fmt::join(axes, ", "),
                           m_writer.term(update.term));
    }

    void addStage(const Node& store, const std::vector<Iterator>& iterators,
                  const std::optional<Node>& start) {
        const Node buffer = store["buffer"];
        const ScalarType type = languageTypeOf(buffer);
        checkIntegers(store["value"], m_writer, m_elementwise);
        if (!start)
            m_elementwise.emplace(buffer, store["value"]);
        if (std::ssize(m_stages) > limits::maxSourceBytes)
            throw Error("its expressions are too large");
        m_writer.beginStage();
        const std::string name = m_writer.nameOf(buffer);
        std::vector<std::string> names;
        const std::string axes = spatialAxes(store, iterators, names);
        const std::optional<Update> update = start ? std::optional(updateOf(store)) : std::nullopt;
        std::string body =
            update ? reductionText(*update, iterators) : m_writer.text(store["value"]);
        if (update && !isNeutral(*start, update->operation)) {
            const std::string part = m_writer.newName(name + "_part");
            m_stages += fmt::format("{}[{}] =\n    {}\n", part, axes, body);
            body = fmt::format("{}[{}]", part, fmt::join(names, ", "));
            body = update->operation == "sum"
                       ? fmt::format("{} + ({})", body, m_writer.text(*start))
                       : fmt::format("{}({}, {})", update->operation, body, m_writer.text(*start));
        }
        const auto isOther = [&](const Node& read) { return languageTypeOf(read) != type; };
        const bool isCast = !update && m_writer.resolved(store["value"]).is("Cast");
        if (!isCast && (isNarrow(type) || (m_writer.reads().empty() && type != ScalarType::F32) ||
                        std::ranges::any_of(m_writer.reads(), isOther)))
            body = fmt::format("{}({})", nameOf(type), body);
        m_read.insert(m_writer.reads().begin(), m_writer.reads().end());
        if (m_read.contains(buffer) ||
            !m_values.emplace(buffer, update ? update->term : store["value"]).second)
            throw Error(fmt::format("'{}' is changed in place, and a stage is defined only once",
                                    buffer.name()));
        const bool isOutput = std::ranges::count(m_function.buffers, buffer) > 0;
        m_stages += fmt::format("{}{}[{}] =\n    {}\n", isOutput ? "out " : "", name, axes, body);
    }

    /// The inputs that feed a root, a logarithm or a divisor. They need a positive range, since
    /// test inputs are otherwise near or below zero.
    [[nodiscard]] std::set<Node> positiveInputs() const {
        std::set<Node> inputs;
        std::set<Node> seen;
        for (std::vector<Node> open = m_writer.positives(); !open.empty();) {
            const Node node = m_writer.resolved(open.back());
            open.pop_back();
            if (!seen.insert(node).second)
                continue;
            if (node.is("BufferLoad") && m_values.contains(node["buffer"]))
                open.push_back(m_values.at(node["buffer"]));
            else if (node.is("BufferLoad"))
                inputs.insert(node["buffer"]);
            else if (node.has("b") && !(node.is("Mul") && node["a"] == node["b"]))
                open.insert(open.end(), {node["a"], node["b"]});
        }
        return inputs;
    }

    /// Whether a buffer is a weight, which TVM too may repack ahead of time.
    [[nodiscard]] bool isWeight(std::size_t place) const {
        const auto weights = m_function.attributes.find("layout_free_buffers");
        return weights != m_function.attributes.end() &&
               std::ranges::count(weights->second.items(), static_cast<double>(place),
                                  &Node::number) > 0;
    }

    std::string declareInputs() {
        const std::set<Node> positive = positiveInputs();
        std::string text;
        for (std::size_t place = 0; place < m_function.buffers.size(); ++place) {
            const Node& buffer = m_function.buffers[place];
            if (m_read.contains(buffer) && !m_values.contains(buffer))
                text += fmt::format("{} {}: {}[{}]{}\n", isWeight(place) ? "const" : "in",
                                    m_writer.nameOf(buffer), nameOf(languageTypeOf(buffer)),
                                    fmt::join(sizesOf(buffer), ", "),
                                    !positive.contains(buffer)        ? ""
                                    : isFloat(languageTypeOf(buffer)) ? " range(0.5, 2)"
                                                                      : " range(1, 127)");
        }
        return text;
    }

    const Function& m_function;
    ExpressionWriter m_writer;
    WalkLimit m_limit;
    std::string m_stages;
    std::map<Node, Node> m_values;      ///< What each buffer is computed from.
    std::map<Node, Node> m_elementwise; ///< Those of `m_values` that are not reduced.
    std::set<Node> m_read;
};

} // namespace

std::string workloadTextOf(const Function& function) {
    std::string text = ModuleTranslator(function).translate();
    try {
        (void)parseWorkload(text);
    } catch (const Error& error) {
        throw Error("the language refuses it: " + error.cause());
    }
    return text;
}

} // namespace hone::tvm
