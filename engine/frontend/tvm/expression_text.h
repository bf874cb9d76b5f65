#pragma once
#include "engine/frontend/tvm/node.h"

#include <set>

namespace hone::tvm {

/// Writes TVM's expressions in the workload language, and throws Error where it cannot.
class ExpressionWriter {
public:
    /// A buffer's name as a tensor, given when it is first asked for.
    const std::string& nameOf(const Node& buffer);
    /// A name that no tensor or param has, or ever will.
    std::string newName(std::string wanted);

    /// Forgets the axes of the stage before.
    void beginStage();
    /// The name of an axis of this stage. A variable that is no axis becomes a param.
    std::string addAxis(const Node& variable, std::optional<Int> extent);
    /// Replaces an axis of extent 1 that the stage does not need by 0.
    void fixAtZero(const Node& variable);
    void bind(const Node& variable, const Node& value);
    /// Looks through variables that are bound.
    [[nodiscard]] Node bound(const Node& node) const;
    /// Looks through variables that are bound and casts that change nothing.
    [[nodiscard]] Node resolved(Node node) const;

    [[nodiscard]] std::string text(const Node& expression) { return spell(expression).text; }
    /// Like `text`, but in brackets if it is a sum or a difference.
    [[nodiscard]] std::string term(const Node& expression);

    [[nodiscard]] const std::vector<std::string>& params() const { return m_params; }
    /// The buffers that the stage has read so far.
    [[nodiscard]] const std::set<Node>& reads() const { return m_reads; }
    /// The operands of every root and logarithm, and every divisor, in all stages.
    [[nodiscard]] const std::vector<Node>& positives() const { return m_positives; }

private:
    struct Spelled {
        std::string text;
        int binding = 0; ///< Higher for an operator that binds tighter.
    };
    struct Axis {
        std::string name;
        std::optional<Int> extent;
    };

    Spelled spell(const Node& node);
    Spelled spellResolved(const Node& node);
    std::string operand(const Node& node, int binding);
    std::string variable(const Node& node);
    std::string read(const Node& load);
    Spelled call(const Node& node);
    Spelled power(const Node& base, const Node& exponent);
    Spelled choice(const Node& condition, const Node& yes, const Node& no);
    [[nodiscard]] bool guardsExactly(const Node& condition, const Node& load) const;

    std::map<Node, std::string> m_names; ///< The names of buffers and params.
    std::set<std::string> m_taken;
    std::set<std::string> m_axisNames; ///< The axis names of all stages.
    std::map<Node, Axis> m_axes;
    std::map<Node, Node> m_bound;
    std::vector<std::string> m_params;
    std::set<Node> m_reads;
    std::vector<Node> m_positives;
    int m_choices = 0; ///< How many selects enclose the current expression.
    WalkLimit m_limit;
};

} // namespace hone::tvm
