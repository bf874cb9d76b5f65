#include "engine/lower/outline.h"

#include <algorithm>
#include <map>

namespace hone::loop {
namespace {

std::vector<int> variablesOf(const Index& index) {
    std::vector<int> found;
    for (const Term& term : index.terms()) {
        if (term.atom.kind == Atom::Kind::Variable) {
            found.push_back(static_cast<int>(term.atom.number));
            continue;
        }
        for (const Index& operand : *term.atom.operands)
            std::ranges::copy(variablesOf(operand), std::back_inserter(found));
    }
    return found;
}

/// `block` with each value and each loop variable replaced.
Block mapBlock(Block block, const std::function<Expr(const Expr&)>& value,
               const std::function<int(int)>& variable) {
    for (Statement& statement : block) {
        if (auto* loop = std::get_if<For>(&statement.node)) {
            loop->variable = variable(loop->variable);
            loop->body = mapBlock(std::move(loop->body), value, variable);
        } else if (auto* branch = std::get_if<If>(&statement.node)) {
            branch->condition = value(branch->condition);
            branch->body = mapBlock(std::move(branch->body), value, variable);
        } else if (auto* assign = std::get_if<Assign>(&statement.node)) {
            assign->value = value(assign->value);
        } else if (auto* store = std::get_if<Store>(&statement.node)) {
            store->value = value(store->value);
            store->place = value(store->place);
        }
    }
    return block;
}

class Outliner {
public:
    explicit Outliner(int firstInner) : m_firstInner(firstInner) {}

    /// Rebases a Read on a pointer argument, and notes the outer variables that are still needed.
    Expr separate(const Expr& node) {
        Expr result = node->op == Op::Read ? rebase(node) : node;
        for (const Index& index : result->indices) {
            for (const int variable : variablesOf(index)) {
                if (isOuter(variable) && std::ranges::count(m_call.variables, variable) == 0)
                    m_call.variables.push_back(variable);
            }
        }
        return result;
    }

    [[nodiscard]] const Call& call() const { return m_call; }

private:
    [[nodiscard]] bool isOuter(int variable) const {
        return variable != laneVariable && variable < m_firstInner;
    }

    Expr rebase(const Expr& read) {
        const Index& offset = read->indices.front();
        Index outer;
        for (const Term& term : offset.terms()) {
            const Index part(term);
            if (std::ranges::all_of(variablesOf(part),
                                    [&](int variable) { return isOuter(variable); }))
                outer = outer + part;
        }
        const auto [entry, isNew] =
            m_pointers.try_emplace({read->source, outer}, countOf(m_call.pointers));
        if (isNew)
            m_call.pointers.push_back({read->source, outer + offset.constant()});
        Node node = *read;
        node.source = entry->second;
        node.indices = {offset - m_call.pointers[entry->second].offset};
        return Expr(std::move(node));
    }

    int m_firstInner;
    Call m_call;
    std::map<std::pair<int, Index>, int> m_pointers;
};

} // namespace

Call outline(const Block& body, ScalarType type, int firstInner, Kernel& kernel) {
    Outliner outliner(firstInner);
    const auto separate = [&](const Expr& value) {
        return rewrite(value, [&](const Expr& node) { return outliner.separate(node); });
    };
    Block separated = mapBlock(body, separate, std::identity());
    Call call = outliner.call();

    Function function{type, countOf(call.pointers), countOf(call.variables)};
    std::vector<int> used{laneVariable};
    std::ranges::copy(call.variables, std::back_inserter(used));
    for (int variable = firstInner; variable < countOf(kernel.ranges); ++variable)
        used.push_back(variable);
    std::vector<Index> renamed(kernel.ranges.size());
    for (const int variable : used) {
        renamed[variable] = Index::variable(countOf(function.ranges));
        function.ranges.push_back(kernel.ranges[variable]);
    }
    function.body = mapBlock(
        std::move(separated), [&](const Expr& value) { return substitute(value, renamed); },
        [&](int variable) { return variable - firstInner + function.variableCount + 1; });
    kernel.ranges.resize(firstInner);

    const auto same = std::ranges::find(kernel.functions, function);
    call.function = static_cast<int>(same - kernel.functions.begin());
    if (same == kernel.functions.end())
        kernel.functions.push_back(std::move(function));
    return call;
}

} // namespace hone::loop
