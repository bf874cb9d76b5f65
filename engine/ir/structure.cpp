#include "engine/ir/structure.h"

#include "engine/ir/spelling.h"
#include "engine/support/stable_hash.h"

#include <bit>
#include <cmath>

namespace hone {
namespace {

/// An unambiguous text of all that the hash covers. Stored hashes depend on every byte of it.
class Signature {
public:
    /// Without `sizes`, it leaves out the numbers that a workload's parameters may set.
    explicit Signature(const Program& program, bool sizes = true) : m_sizes(sizes) {
        for (int stage = 0; stage < program.size(); ++stage)
            addStage(program[stage]);
    }

    [[nodiscard]] const std::string& text() const { return m_text; }

private:
    void addWord(std::string_view word) { m_text.append(word).push_back(' '); }
    void addInteger(Int number) { addWord(std::to_string(number)); }
    void addSize(Int number) { addInteger(m_sizes ? number : 0); }
    void addReal(double number) { addSize(std::bit_cast<Int>(number)); }

    void addIndex(const Index& index) {
        static constexpr auto atomWords =
            std::to_array({"axis", "div", "mod", "min", "max", "position"});
        addInteger(index.constant());
        addInteger(countOf(index.terms()));
        for (const auto& [atom, coefficient] : index.terms()) {
            addInteger(coefficient);
            addWord(atomWords[static_cast<std::size_t>(atom.kind)]);
            addInteger(atom.number);
            for (int operand = 0; atom.operands && operand < countOf(*atom.operands); ++operand)
                addIndex(atom.operand(operand));
        }
    }

    void addNode(const Node& node, ScalarType stored) {
        if (node.type != stored && !isCondition(node.op))
            addWord(nameOf(node.type));
        if (node.op == Op::Literal) {
            addWord("literal");
            addReal(node.literal);
        } else if (node.op == Op::Read) {
            addWord("read");
            addInteger(node.source);
            if (isGather(node)) {
                addWord("gather");
                addInteger(countOf(node.operands));
                addReal(node.literal);
            }
        } else if (node.op == Op::IndexValue) {
            addWord("index");
        } else if (node.op == Op::NonNegative) {
            addWord("nonnegative");
        } else if (node.op == Op::Cast) {
            addWord("cast");
        } else {
            addWord(spellingOf(node.op).text);
            addInteger(countOf(node.operands));
        }
        for (const Index& index : node.indices) {
            if (m_sizes)
                addIndex(index);
        }
        if (node.outside) {
            addWord("else");
            addReal(*node.outside);
        }
    }

    void addStage(const Stage& stage) {
        addWord("stage");
        addWord(spellingOf(stage.role));
        addWord(nameOf(stage.type));
        addWord(spellingOf(stage.reduction));
        addReal(stage.testMin);
        addReal(stage.testMax);
        for (const Axis& axis : stage.axes) {
            addWord(axis.reduces ? "reduce" : "spatial");
            addSize(axis.extent);
            for (const HintSpelling& hint : hintSpellings) {
                if (axis.*hint.flag)
                    addWord(hint.text);
            }
        }
        for (const double value : stage.values)
            addReal(value);
        forEachNode(stage.body, [&](const Expr& node) { addNode(*node, stage.type); });
    }

    bool m_sizes;
    std::string m_text;
};

} // namespace

std::string structuralHash(const Program& workload) {
    return hexDigest(Signature(workload).text());
}

bool structurallyEqual(const Program& a, const Program& b) {
    return Signature(a).text() == Signature(b).text();
}

std::optional<double> sizeDistance(const Program& a, const Program& b) {
    if (Signature(a, false).text() != Signature(b, false).text())
        return std::nullopt;
    double octaves = 0;
    for (int number = 0; number < a.size(); ++number) {
        const Stage& ours = a[number];
        const Stage& theirs = b[number];
        for (int axis = 0; axis < countOf(ours.axes); ++axis) {
            octaves += std::abs(std::log2(static_cast<double>(ours.axes[axis].extent) /
                                          static_cast<double>(theirs.axes[axis].extent)));
        }
        octaves += ours.body == theirs.body ? 0 : 1;
    }
    return octaves;
}

} // namespace hone
