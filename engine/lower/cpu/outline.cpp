#include "engine/lower/cpu/context.h"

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

/// Rebases the Reads of `body` on pointer arguments. Returns a call with those, and with the outer
/// variables that are still needed.
Call separateArguments(Block& body, int firstInner) {
    Call call;
    std::map<std::pair<int, Index>, int> pointers;
    const auto isOuter = [&](int variable) {
        return variable != laneVariable && variable < firstInner;
    };
    const auto passVariablesOf = [&](const Index& index) {
        for (const int variable : variablesOf(index)) {
            if (isOuter(variable) && std::ranges::count(call.variables, variable) == 0)
                call.variables.push_back(variable);
        }
    };
    const auto rebase = [&](const Expr& read) {
        const Index& offset = read->indices.front();
        // A pointer cannot point into the middle of a byte.
        const Int unit = isNibble(read->type) ? 2 : 1;
        Index outer;
        for (const Term& term : offset.terms()) {
            if (const Index part(term); term.coefficient % unit == 0 && !part.usesPosition() &&
                                        std::ranges::all_of(variablesOf(part), isOuter))
                outer = outer + part;
        }
        const auto [entry, isNew] =
            pointers.try_emplace({read->source, outer}, countOf(call.pointers));
        if (isNew)
            call.pointers.push_back(readOf(read->source, read->type,
                                           {outer + floorDiv(offset.constant(), unit) * unit}));
        Node node = *read;
        node.source = entry->second;
        node.indices.front() = offset - call.pointers[entry->second]->indices.front();
        return Expr(std::move(node));
    };
    const auto separate = [&](const Expr& node) {
        if (node->indices.empty())
            return node;
        Expr result = node->op == Op::Read ? rebase(node) : node;
        std::ranges::for_each(guardsOn(result), passVariablesOf);
        passVariablesOf(result->indices.front());
        return result;
    };
    forEachExpr(body, [&](Expr& expr) { expr = rewrite(expr, separate); });
    return call;
}

bool haveSameCode(const Function& a, const Function& b) {
    return a.type == b.type && a.pointerCount == b.pointerCount &&
           a.variableCount == b.variableCount && a.ranges == b.ranges && a.body == b.body;
}

std::vector<CodePlace> originsIn(const Function& function) {
    std::vector<CodePlace> origins{function.origin};
    forEachStatement(function.body, [&](const Statement& one) { origins.push_back(one.origin); });
    return origins;
}

} // namespace

Call outline(Context& context, Block body, ScalarType type, int firstInner, CodePlace origin) {
    Kernel& kernel = context.kernel;
    Call call = separateArguments(body, firstInner);
    Function function{type, countOf(call.pointers), countOf(call.variables)};
    function.origin = origin;
    for (const Expr& pointer : call.pointers)
        function.tensors.push_back(pointer->source);
    std::vector<int> used{laneVariable};
    std::ranges::copy(call.variables, std::back_inserter(used));
    for (int variable = firstInner; variable < countOf(kernel.ranges); ++variable)
        used.push_back(variable);
    std::vector<Index> renamed(kernel.ranges.size());
    for (const int variable : used) {
        renamed[variable] = Index::variable(countOf(function.ranges));
        function.ranges.push_back(kernel.ranges[variable]);
    }
    forEachExpr(body, [&](Expr& expr) { expr = substitute(expr, renamed); });
    forEachStatement(body, [&](Statement& statement) {
        if (auto* loop = std::get_if<For>(&statement.node))
            loop->variable += function.variableCount + 1 - firstInner;
    });
    function.body = std::move(body);
    kernel.ranges.resize(firstInner);

    const auto same = std::ranges::find_if(kernel.functions, [&](const Function& known) {
        if (context.sharing == Sharing::All)
            return haveSameCode(known, function);
        return known.tensors == function.tensors && haveSameCode(known, function) &&
               originsIn(known) == originsIn(function);
    });
    call.function = static_cast<int>(same - kernel.functions.begin());
    if (same == kernel.functions.end())
        kernel.functions.push_back(std::move(function));
    return call;
}

} // namespace hone::loop
