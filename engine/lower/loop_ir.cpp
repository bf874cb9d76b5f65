#include "engine/lower/loop_ir.h"

#include "engine/ir/printer.h"

#include <fmt/format.h>

namespace hone::loop {
namespace {

std::string variableName(int variable) {
    return variable == laneVariable ? "lane" : fmt::format("i{}", variable);
}

std::string valueText(const Expr& value) {
    const auto leafText = [](const Expr& leaf) {
        if (leaf->op == Op::Accumulator)
            return fmt::format("r{}", leaf->source);
        std::string text =
            fmt::format("p{}[{}]", leaf->source, hone::toText(leaf->indices.front(), variableName));
        if (!leaf->operands.empty())
            text += fmt::format(" if ({})", valueText(leaf->operands.front()));
        if (leaf->outside)
            text += fmt::format(" else {}", *leaf->outside);
        return text;
    };
    return hone::toText(value, leafText, variableName);
}

std::string lanesText(Lanes lanes) {
    if (lanes.width == 1)
        return {};
    return lanes.active == lanes.width
               ? fmt::format("  # {} lanes", lanes.width)
               : fmt::format("  # {} of {} lanes", lanes.active, lanes.width);
}

struct Heading {
    const Program& program;

    [[nodiscard]] std::string elementText(const Pointer& pointer) const {
        return fmt::format("{}[{}]", program[pointer.stage].name,
                           hone::toText(pointer.offset, variableName));
    }

    std::string operator()(const For& loop) const {
        return fmt::format("{}for {} in {}..{}:", loop.parallel ? "parallel " : "",
                           variableName(loop.variable), loop.range.min, loop.range.max);
    }
    std::string operator()(const Case& choice) const {
        return fmt::format("when {} = {} is in {}..{}:", variableName(choice.variable),
                           hone::toText(choice.value, variableName), choice.range.min,
                           choice.range.max);
    }
    std::string operator()(const Flagged& branch) const {
        return fmt::format("if {}:", elementText(branch.flag));
    }
    std::string operator()(const If& branch) const {
        return fmt::format("if {}:", valueText(branch.condition));
    }
    std::string operator()(const Assign& assign) const {
        const std::string value = valueText(assign.value);
        return fmt::format("r{} = {}{}", assign.target,
                           assign.fold == Reduction::None ? value : "across_lanes(" + value + ")",
                           lanesText(assign.lanes));
    }
    std::string operator()(const Store& store) const {
        if (!store.value)
            return "prefetch " + valueText(store.place);
        return valueText(store.place) + " = " + valueText(store.value) + lanesText(store.lanes);
    }
    std::string operator()(const Call& call) const {
        std::vector<std::string> arguments;
        for (const Pointer& pointer : call.pointers)
            arguments.push_back("&" + elementText(pointer));
        for (const int variable : call.variables)
            arguments.push_back(variableName(variable));
        return fmt::format("tile{}({})", call.function, fmt::join(arguments, ", "));
    }
};

void print(const Block& block, const Program& program, std::size_t indent, std::string& text) {
    for (const Statement& statement : block) {
        text += std::string(indent, ' ') + std::visit(Heading{program}, statement.node) + "\n";
        if (const Block* body = bodyOf(statement))
            print(*body, program, indent + 2, text);
    }
}

} // namespace

const Block* bodyOf(const Statement& statement) {
    return std::visit(
        [](const auto& node) -> const Block* {
            if constexpr (requires { node.body; })
                return &node.body;
            else
                return nullptr;
        },
        statement.node);
}

void forEachStatement(const Block& block, const std::function<void(const Statement&)>& visit) {
    for (const Statement& statement : block) {
        visit(statement);
        if (const Block* body = bodyOf(statement))
            forEachStatement(*body, visit);
    }
}

std::string toText(const Kernel& kernel) {
    const Program& program = kernel.program;
    std::string text = "compute:\n";
    print(kernel.compute, program, 2, text);
    if (!kernel.prepare.empty())
        text += "\nprepare:\n";
    print(kernel.prepare, program, 2, text);
    for (int number = 0; number < countOf(kernel.functions); ++number) {
        const Function& function = kernel.functions[number];
        std::vector<std::string> parameters;
        for (int pointer = 0; pointer < function.pointerCount; ++pointer)
            parameters.push_back(fmt::format("p{}", pointer));
        for (int variable = 1; variable <= function.variableCount; ++variable)
            parameters.push_back(variableName(variable));
        text += fmt::format("\ntile{}({}):\n", number, fmt::join(parameters, ", "));
        print(function.body, program, 2, text);
    }
    return text;
}

} // namespace hone::loop
