#include "engine/export/linking.h"
#include "engine/ir/interpreter.h"
#include "engine/ir/useful_work.h"
#include "engine/measure/reference.h"
#include "engine/measure/task.h"
#include "engine/support/lists.h"
#include "engine/support/stable_hash.h"

#include <fmt/format.h>

#include <random>
#include <ranges>

namespace hone {
namespace {

/// About a second of the interpreter's time, which the kernels of a library share.
constexpr Int pointBudget = 20'000'000;
constexpr Int fewestElements = 16;

/// Expected values by offset.
using Elements = std::map<Int, Exact>;

/// The twin of `fill` in export_check.c.in, so that inputs need not be written out.
Exact drawn(const Stage& tensor, Int indexed, std::uint64_t position, std::uint64_t offset) {
    const std::uint64_t bits = splitMix64(0, (position << 48) + offset);
    if (isFloat(tensor.type)) {
        const double share = static_cast<double>(bits >> 40) / (1 << 24);
        const double value = tensor.testMin + (tensor.testMax - tensor.testMin) * share;
        return convertedTo(tensor.type, convertedTo(promoted(tensor.type), value));
    }
    const std::uint64_t low = encoded(ScalarType::I64, tensor.testMin);
    const std::uint64_t high = encoded(ScalarType::I64, tensor.testMax);
    if (bits % 61 < 2)
        return decoded(ScalarType::I64, bits % 61 == 1 ? high : low);
    if (indexed > 0 && bits % 61 >= 4) {
        const std::array<Int, 4> edges{-1, 0, indexed - 1, indexed};
        const Int inside =
            bits % 61 < 12 ? edges[bits % 61 % 4] : static_cast<Int>((bits >> 8) % indexed);
        if (inside >= static_cast<Int>(low) && inside <= static_cast<Int>(high))
            return inside;
    }
    return decoded(ScalarType::I64,
                   high - low == UINT64_MAX ? bits : low + bits % (high - low + 1));
}

/// `program` must outlive the result.
std::function<Exact(int, Int)> programInputs(const Program& program) {
    return [&program, tensors = externalTensors(program),
            indexed = extentsIndexed(program)](int stage, Int offset) {
        return drawn(program[stage], indexed[stage],
                     std::ranges::lower_bound(tensors, stage) - tensors.begin(), offset);
    };
}

Elements expectedElements(Interpreter& interpreter, const Program& program, int output, Int limit,
                          Int points) {
    const Stage& stage = program[output];
    Elements elements;
    const auto add = [&](Int offset) {
        elements[offset] = exactlyConverted(stage.type, interpreter.exactElement(output, offset));
    };
    if (stage.elementCount() <= limit) {
        for (Int offset = 0; offset < stage.elementCount(); ++offset)
            add(offset);
        return elements;
    }

    const Int lastPoint = interpreter.pointsEvaluated() + points;
    const auto wantsMore = [&] {
        return std::ssize(elements) < limit &&
               (std::ssize(elements) < fewestElements || interpreter.pointsEvaluated() < lastPoint);
    };
    std::mt19937_64 random(output);
    add(stage.elementCount() - 1);
    for (bool onEdges = true; wantsMore(); onEdges = !onEdges)
        add(drawOffset(stage.shape(), onEdges, random));
    return elements;
}

std::string tableOf(const std::string& name, const Elements& elements, ScalarType type) {
    std::string table = fmt::format("static const Element {}[] = {{", name);
    int column = 0;
    for (const auto& [offset, value] : elements) {
        const std::string number = isFloat(type) ? cLiteral(static_cast<double>(value))
                                   : value == INT64_MIN
                                       ? ".whole = INT64_MIN"
                                       : fmt::format(".whole = {}", static_cast<Int>(value));
        table +=
            fmt::format("{}{{{}, {{{}}}}},", column++ % 3 == 0 ? "\n    " : " ", offset, number);
    }
    return table + "\n};\n\n";
}

/// How far ties in rounding may move each of `elements`, whose scale is `scale`. Empty if no
/// further than the tolerance.
std::vector<std::string> tiesOf(const Program& program, int output, const Elements& elements,
                                double scale, double tolerance, Int points) {
    const ScalarType type = program[output].type;
    const Sensitivity sensitivity = sensitivitiesOf(program)[output];
    const bool mayTie = sensitivity.drift > 0 || sensitivity.picks || isWhole(type);
    if (!sensitivity.hasFloats || (!mayTie && !isNarrow(type)))
        return {};
    RoundingBounds bounds(program, programInputs(program),
                          [](ScalarType of) { return traitsOf(of).tolerance; });
    bounds.allowPoints(points / 4);
    std::vector<std::string> ties;
    for (const auto& [offset, exact] : elements) {
        const auto want = static_cast<double>(exact);
        const double share = sensitivity.drift + (isWhole(type) ? tolerance : 0);
        const std::optional<Bounds> own = mayTie ? bounds.element(output, offset) : std::nullopt;
        double tie = 0;
        if (own && std::isfinite(own->high - own->low))
            tie = std::max(own->high - want, want - own->low);
        else if (isFloat(type) || sensitivity.steps)
            tie = stepAt(type, want) + share * (std::abs(want) + scale);
        ties.push_back(cLiteral(tie));
    }
    return ties;
}

std::string_view kindInC(ScalarType type) {
    return type == ScalarType::BF16                        ? "BRAIN_FLOAT"
           : isFloat(type)                                 ? "FLOAT"
           : traitsOf(type).typeClass == TypeClass::Signed ? "SIGNED"
                                                           : "UNSIGNED";
}

std::string checkOfKernel(const ExportRequest& request, Int elementLimit, Int points) {
    const Program& program = request.workload.program;
    Interpreter interpreter(program, programInputs(program));

    Fields fields{{"NAME", request.name}};
    std::map<Role, std::string> arguments;
    const std::vector<int> tensors = externalTensors(program);
    const std::vector<Int> indexed = extentsIndexed(program);
    for (std::size_t position = 0; position < tensors.size(); ++position) {
        const Stage& stage = program[tensors[position]];
        arguments[stage.role] += fmt::format(", data[{}]", position);
        std::string details =
            fmt::format("{}, {}, {}, NULL, 0, 0, 0, NULL", cLiteral(stage.testMin),
                        cLiteral(stage.testMax), indexed[tensors[position]]);
        if (stage.role == Role::Output) {
            const Elements elements =
                expectedElements(interpreter, program, tensors[position], elementLimit, points);
            const auto values = std::views::values(elements);
            const double scale =
                rootMeanSquareOfFinite(std::vector<double>(values.begin(), values.end()));
            const std::string table = fmt::format("{}_expected{}", request.name, position);
            fields["EXPECTED"] += tableOf(table, elements, stage.type);
            const double tolerance = request.tolerance.value_or(
                sensitivitiesOf(program)[tensors[position]].toleranceAs(stage.type));
            const auto ties =
                tiesOf(program, tensors[position], elements, scale, tolerance, points);
            if (!ties.empty())
                fields["EXPECTED"] += fmt::format("static const double {}_ties[] = {{{}}};\n\n",
                                                  table, fmt::join(ties, ", "));
            details =
                fmt::format("0, 0, 0, {}, {}, {}, {}, {}", table, elements.size(), cLiteral(scale),
                            cLiteral(tolerance), ties.empty() ? "NULL" : table + "_ties");
        }
        fields["TENSORS"] += fmt::format("    {{\"{}\", {}, {}, {}, {}}},\n", inertText(stage.name),
                                         kindInC(stage.type), traitsOf(stage.type).bits,
                                         stage.elementCount(), details);
    }
    const std::string created =
        (isFreestanding(request.runtime) ? fmt::format(", &arena, {}_ARENA_BYTES", request.name)
                                         : "") +
        arguments[Role::Constant];
    fields["CREATE_ARGUMENTS"] = created.empty() ? "" : created.substr(2);
    fields["RUN_ARGUMENTS"] = arguments[Role::Input] + arguments[Role::Output];
    fields["SECONDS"] = cLiteral(request.seconds);
    fields["FLOPS"] = cLiteral(flopCount(program));
    return fillTemplate("export_check_kernel.c.in", fields);
}

/// How many doubles hold all the program's tensors.
Int doublesFor(const Program& program) {
    return sumOver<Int>(externalTensors(program), [&](int number) {
        return ceilDiv(tensorBytes(program[number]), Int{sizeof(double)});
    });
}

/// The arena that the library's kernels use in turn, if they need one.
std::string sharedArenaOf(const Library& library) {
    if (!isFreestanding(library.settings().runtime))
        return {};
    std::string members;
    for (const ExportRequest& kernel : library.kernels)
        members += fmt::format("    unsigned char of_{0}[{0}_ARENA_BYTES];\n", kernel.name);
    return "static union {\n" + members + "} arena;\n\n";
}

const char* tunedLabel(const Target& target) {
    if (isSoftwareDriver(target))
        return "tuned on a software driver";
    return target.cold ? "tuned with cold caches" : "tuned";
}

} // namespace

RuntimeOption checkElementsOption() {
    return {.name = "check-elements",
            .type = OptionType::Integer,
            .defaultValue = Int{4096},
            .summary = "The most elements of an output that the check program compares"};
}

std::string checkProgram(const Library& library, const std::string& needs) {
    const Int elementLimit =
        positiveOption(library.settings().runtime, checkElementsOption().name.c_str()).value_or(1);
    Fields fields{{"NAME", library.name},
                  {"FEATURES", inertText(needs)},
                  {"MEASURED_LABEL", codeOf(library.settings().runtime).copiesTensors
                                         ? "measured, with copies"
                                         : "measured"},
                  {"TUNED_LABEL", tunedLabel(library.settings().target)}};
    std::size_t mostTensors = 0;
    Int mostDoubles = 0;
    for (const ExportRequest& kernel : library.kernels) {
        fields["KERNELS"] +=
            checkOfKernel(kernel, elementLimit, pointBudget / std::ssize(library.kernels));
        fields["KERNEL_LIST"] += fmt::format("    &{}_checked,\n", kernel.name);
        mostDoubles = std::max(mostDoubles, doublesFor(kernel.workload.program));
        mostTensors = std::max(mostTensors, externalTensors(kernel.workload.program).size());
    }
    fields["ARENA"] = sharedArenaOf(library);
    fields["MOST_DOUBLES"] = std::to_string(mostDoubles);
    fields["MOST_TENSORS"] = std::to_string(mostTensors);
    return fillTemplate("export_check.c.in", fields);
}

} // namespace hone
