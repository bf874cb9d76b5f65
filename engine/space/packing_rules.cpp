#include "engine/ir/lanes.h"
#include "engine/ir/subexpressions.h"
#include "engine/space/accesses.h"
#include "engine/space/rules.h"
#include "engine/support/lists.h"

#include <algorithm>

namespace hone::space {

const KnobKind packKnob{
    "STAGE.pack.TENSOR",
    "Whether and where TENSOR is copied for STAGE: contiguous, aligned reads against the time of "
    "the copy.",
    {{"none", "Reads TENSOR where it lies."},
     {"once",
      "Copies the constant TENSOR into the order in which STAGE reads it, once, at creation."},
     {"whole", "Copies all of TENSOR into contiguous panels in each call, before STAGE begins."},
     {"per-LOOP",
      "Copies TENSOR into contiguous panels inside LOOP, only the part that one step reads."},
     {"padded-whole",
      "Copies all of TENSOR with its border in each call, so that STAGE tests no bounds."},
     {"padded-per-LOOP",
      "Copies TENSOR with its border inside LOOP, so that STAGE tests no bounds."}}};

namespace {

/// Offers a copy, made by `steps`, at each of its sites.
void offerCopies(const Walk& walk, const std::vector<Step>& steps, const std::string& prefix,
                 std::vector<Offer>& offers) {
    const std::optional<Program> copied = tryStep(walk.program(), steps.front());
    if (!copied)
        return;
    const int copy = walk.program().size();
    constexpr double largestCopy = 1 << 28;
    for (Offer& site : sitesFor(*copied, walk.target(), copy)) {
        if (site.decision.coordinates.front() > largestCopy)
            continue;
        site.decision.name = prefix + site.decision.name;
        site.choice.steps.insert(site.choice.steps.begin(), steps.begin(), steps.end());
        offers.push_back(std::move(site));
    }
}

/// The cycles lost by reading an operand unpacked: gathers, borders, and rows that lie far apart or
/// in the same cache sets.
double costInPlace(const Stage& reader, const Access& operand, const Target& target,
                   int vectorAxis) {
    const double lanes = lanesOf(target, laneTypeOf(reader));
    const double cycles = reader.pointCount() / lanes / 2;
    const Int stepBytes = std::abs(operand.strides.back()) * bytesOf(operand.read->type);
    if (operand.uses(vectorAxis) && operand.strides[vectorAxis] != 1)
        return cycles * 2;
    if (!isContraction(reader))
        return 0;
    return cycles * ((operand.read->outside ? 0.1 : 0) + (stepBytes <= 256       ? 0
                                                          : stepBytes % 512 == 0 ? 0.15
                                                                                 : 0.05));
}

void choosePackingOf(Walk& walk, int number, const Access& operand, const KnobName& knob) {
    const Stage reader = walk.program()[number];
    const Stage source = walk.program()[operand.read->source];
    const int vectorAxis =
        reader.loops.back().kind == LoopKind::Vector ? reader.loops.back().axis : -1;
    const std::vector<Expr> reads = reader.reads();
    const Int position = std::ranges::find(reads, operand.read) - reads.begin() + 1;
    const int copy = walk.program().size();
    const bool gathers = operand.uses(vectorAxis) && operand.strides[vectorAxis] != 1;
    const bool window = std::ranges::any_of(
        operand.read->indices, [](const Index& index) { return index.terms().size() > 1; });
    const double reuse = operand.reuse(listOf(reader.axes, &Axis::extent));

    std::vector<Step> packing{{"pack", {StageRef{number}, position}}};
    // Rows that are broadcast along a contiguous reduction need only be moved apart.
    if (operand.constant || operand.uses(vectorAxis) || operand.strides.back() != 1)
        packing.push_back(storageFor(reader, operand.read, copy));
    std::vector<Offer> offers{
        {{"none", {1}}, {}, costInPlace(reader, operand, walk.target(), vectorAxis)}};
    if (operand.constant && (!window || gathers || reuse > 4) &&
        reader.pointCount() / reuse <= 4 * static_cast<double>(source.elementCount())) {
        packing.push_back({"precompute", {StageRef{copy}}});
        offers.push_back(
            {{"once", {2}}, {packing, {"is_constant", {StageRef{operand.read->source}}}}, -1});
    } else if (reuse >= 4 && (gathers || (!window && isContraction(reader) &&
                                          source.role != Role::Intermediate))) {
        offerCopies(walk, packing, "", offers);
    }
    if (operand.read->outside && window && !gathers)
        offerCopies(walk, {{"pad", {StageRef{number}, position}}}, "padded-", offers);
    if (offers.size() > 1 && walk.decide(knob, std::move(offers)) != 0)
        chooseLoops(walk, copy, false);
}

} // namespace

Step storageFor(const Stage& reader, const Expr& read, int copy) {
    std::vector<int> axisOfCopy(reader.axes.size(), -1);
    for (int axis = 0, next = 0; axis < countOf(reader.axes); ++axis)
        axisOfCopy[axis] = uses(read, axis) ? next++ : -1;
    Step step{"store_as"};
    for (const Loop& loop : reader.loops) {
        const int axis = axisOfCopy[loop.axis];
        if (axis < 0)
            continue;
        if (!step.arguments.empty() && std::get<LoopRef>(step.arguments.back()).axis == axis)
            step.arguments.pop_back();
        step.arguments.emplace_back(LoopRef{copy, axis, loop.step});
    }
    return step;
}

void choosePacking(Walk& walk, int stage) {
    const Program program = walk.program();
    if (program[stage].reduction == Reduction::None)
        return;
    std::map<int, int> timesRead;
    for (const Access& operand : accessesOf(program, stage).operands) {
        const int times = ++timesRead[operand.read->source];
        const std::string name =
            program[operand.read->source].name + (times > 1 ? "." + std::to_string(times) : "");
        const bool moves =
            std::ranges::any_of(operand.strides, [](Int stride) { return stride != 0; });
        if (!operand.table && moves && !givesPosition(program[stage], operand.read))
            choosePackingOf(walk, stage, operand, packKnob.of(program[stage].name, name));
    }
}

} // namespace hone::space
