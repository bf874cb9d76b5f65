#include "engine/space/accesses.h"
#include "engine/space/rules.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::space {

const KnobKind algorithmKnob{
    "STAGE.algorithm",
    "Whether the convolution STAGE is rewritten: fewer multiplications against more passes over "
    "the data.",
    {{"direct", "Adds up every term of STAGE as it is written."},
     {"winograd-N", "Computes STAGE by Winograd's algorithm, in tiles of N outputs along each "
                    "axis. Larger tiles multiply less and transform more."},
     {"phases", "Computes each phase of the stride of STAGE apart, and skips the terms that are "
                "always zero."}}};

const KnobKind flattenKnob{
    "STAGE.flatten",
    "Whether the short rows of STAGE are joined: fuller tiles against a pointer for each row.",
    {{"no", "Keeps the axes of STAGE apart."},
     {"AXES", "Joins AXES into one axis, so that a tile can span several rows."}}};

const KnobKind splitReductionKnob{"STAGE.split_reduction",
                                  "Whether the long reduction of STAGE is cut into parts: work for "
                                  "more threads and accumulators against a second pass.",
                                  {{"none", "Reduces each element of STAGE in one go."},
                                   {"N", "Reduces N parts side by side, and then combines them."}}};

namespace {

/// `data[position + dilation * tap]`, with three taps.
struct Window {
    int position = 0;
    int tap = 0;
    Int dilation = 1;
};

/// The sliding windows of `data` under `weights`, ordered by position axis.
std::vector<Window> windowsOf(const Stage& stage, const Expr& data, const Expr& weights) {
    std::vector<Window> windows;
    for (int position = 0; position < stage.rank(); ++position) {
        for (int tap = stage.rank(); tap < countOf(stage.axes); ++tap) {
            const auto mentions = [&](const Index& index) {
                return index.uses(position) || index.uses(tap);
            };
            if (stage.axes[tap].extent != 3 || uses(weights, position) || !uses(weights, tap) ||
                std::ranges::count_if(data->indices, mentions) != 1)
                continue;
            const Index& index = *std::ranges::find_if(data->indices, mentions);
            const bool alone = index.terms().size() == 2 && index.coefficientOf(position) == 1;
            if (const Int dilation = index.coefficientOf(tap);
                alone && dilation > 0 && stage.axes[position].extent > dilation)
                windows.push_back({position, tap, dilation});
        }
    }
    return windows;
}

/// Costs are in multiply-adds. Winograd's transforms take several per point, and slower ones.
Offer winogradOffer(const Stage& stage, int number, const Expr& data, const Expr& weights,
                    std::vector<Window> windows, Int outputs) {
    Offer offer{{fmt::format("winograd-{}", outputs), {real(outputs)}}};
    double products = stage.pointCount();
    double growth = 1;
    for (int at = 0; at < countOf(windows); ++at) {
        const Window window = windows[at];
        const Int extent = stage.axes[window.position - (countOf(offer.choice.steps))].extent;
        const Int tiles = window.dilation * ceilDiv(ceilDiv(extent, window.dilation), outputs);
        products *= real(tiles * (outputs + 2)) / real(3 * extent);
        growth *= real(outputs + 2) / 3;
        if (window.dilation == 1)
            continue;
        offer.choice.steps.push_back(
            {"factor", {AxisRef{number, window.position}, window.dilation}});
        for (Window& other : windows) {
            other.position += other.position > window.position ? 1 : 0;
            ++other.tap;
        }
    }
    Step step{"winograd", {outputs}};
    for (const Window& window : windows) {
        step.arguments.emplace_back(AxisRef{number, window.position});
        step.arguments.emplace_back(AxisRef{number, window.tap});
    }
    offer.choice.steps.push_back(std::move(step));

    double inputs = 1;
    double filters = 1;
    double weightCount = growth;
    for (int axis = 0; axis < countOf(stage.axes); ++axis) {
        const double extent = real(stage.axes[axis].extent);
        inputs *= stage.axes[axis].reduces ? extent : 1;
        filters *= uses(data, axis) ? 1 : extent;
        weightCount *= uses(weights, axis) ? extent : 1;
    }
    inputs /= windows.size() == 1 ? 3 : 9;
    offer.cost = products * (1 + 14 / inputs + 14 / filters) + 8 * weightCount;
    return offer;
}

void offerWinograd(const Stage& stage, int number, std::vector<Offer>& offers) {
    if (stage.reduction != Reduction::Sum || stage.body->op != Op::Multiply ||
        !isContraction(stage) || !isFloat(stage.accumulatorType()))
        return;
    for (const int side : {0, 1}) {
        const Expr& data = stage.body->operands[side];
        const Expr& weights = stage.body->operands[1 - side];
        if (data->op != Op::Read || weights->op != Op::Read || isGather(*data) ||
            isGather(*weights))
            return;
        std::vector<Window> windows = windowsOf(stage, data, weights);
        // A third axis would round too much for f32.
        if (windows.size() > 2)
            windows.erase(windows.begin(), windows.end() - 2);
        if (windows.empty())
            continue;
        for (const Int outputs : {2, 4})
            offers.push_back(winogradOffer(stage, number, data, weights, windows, outputs));
        return;
    }
}

/// A `split_phases` step, if a select tests a position plus a tap for a multiple of some stride.
std::optional<Step> findPhases(const Stage& stage, int number) {
    std::optional<Step> found;
    forEachNode(stage.body, [&](const Expr& node) {
        if (node->op != Op::NonNegative)
            return;
        for (const auto& [atom, coefficient] : node->indices.front().terms()) {
            if (atom.kind != Atom::Kind::Mod || atom.operand().terms().size() != 2)
                continue;
            const Atom& position = atom.operand().terms()[0].atom;
            const Atom& tap = atom.operand().terms()[1].atom;
            if (tap.kind == Atom::Kind::Variable && position.number < stage.rank() &&
                tap.number >= stage.rank())
                found = Step{"split_phases",
                             {AxisRef{number, static_cast<int>(position.number)},
                              AxisRef{number, static_cast<int>(tap.number)}, atom.number}};
        }
    });
    return found;
}

void offerPhases(Program program, int number, std::vector<Offer>& offers) {
    Offer offer{{"phases", {8}}};
    while (const std::optional<Step> step = findPhases(program[number], number)) {
        std::optional<Program> next = tryStep(program, *step);
        if (!next)
            break;
        program = std::move(*next);
        offer.choice.steps.push_back(*step);
    }
    offer.cost = program[number].pointCount();
    if (!offer.choice.steps.empty())
        offers.push_back(std::move(offer));
}

/// Splitting gives threads work where there are few results, and gives a very long sum more
/// accumulators that can run side by side.
void chooseReductionSplit(Walk& walk, int number) {
    const Stage stage = walk.program()[number];
    const double steps = stage.pointCount() / real(stage.elementCount());
    const Int threads = walk.target().threads;
    // The lengths of the parts that are offered lie between these.
    constexpr double longestPart = 1 << 21;
    constexpr double shortestPart = 1 << 13;
    constexpr double mostParts = 1 << 16;
    const bool starves =
        threads > 1 && stage.elementCount() < (isContraction(stage) ? 512 : 4) * threads;
    const bool isLong = stage.reduction == Reduction::Sum && steps > 8 * shortestPart;
    if (steps < 4096 || !(starves || isLong))
        return;
    // The outermost axis that is long enough, or else the longest.
    const double needed = std::min(steps / longestPart, mostParts);
    const double enough = 2 * std::max(needed, real(threads));
    const auto axes = std::span(stage.axes).subspan(stage.rank());
    const auto chosen = std::ranges::max_element(
        axes, {}, [&](const Axis& one) { return std::min(real(one.extent), enough); });
    const int axis = stage.rank() + static_cast<int>(chosen - axes.begin());
    const Int extent = chosen->extent;
    const Int fewest =
        std::min(roundUp(static_cast<Int>(8 * needed) + 1, threads), std::max<Int>(2, extent / 2));
    const auto most = static_cast<Int>(std::min(steps / shortestPart, mostParts));
    std::vector<Offer> offers{{{"none", {1}}, {}, starves || steps >= longestPart ? 1.0 : -1.0}};
    for (const Int wanted : {fewest, 4 * fewest, most >= 8 * fewest ? most : 1}) {
        Int parts = wanted;
        while (parts < 2 * wanted && extent % parts != 0)
            ++parts;
        parts = extent % parts == 0 ? parts : wanted;
        if (parts > 1 && 2 * parts <= extent)
            offers.push_back(
                {{std::to_string(parts), {real(parts)}},
                 {{{"split_reduction", {AxisRef{number, axis}, ceilDiv(extent, parts)}}}}});
    }
    if (offers.size() > 1)
        walk.decide(splitReductionKnob.of(stage.name), std::move(offers));
}

/// Rows too short for a good tile can be joined, at the price of a pointer for each row.
void chooseFlattening(Walk& walk, int number) {
    const Stage stage = walk.program()[number];
    const std::vector<Expr> reads = readsOf(stage.body);
    std::vector<Offer> offers{{{"no", {1}}, {}, 1}};
    for (int inner = stage.rank() - 1; inner > 0; --inner) {
        const bool alike = std::ranges::all_of(
            reads, [&](const Expr& read) { return uses(read, inner) == uses(read, inner - 1); });
        const Int extent = stage.axes[inner].extent;
        if (alike && extent > 1 && extent < 32 && stage.axes[inner - 1].extent > 1)
            offers.push_back(
                {{stage.axes[inner - 1].name + "," + stage.axes[inner].name, {real(inner + 1)}},
                 {{{"flatten", {AxisRef{number, inner - 1}, AxisRef{number, inner}}}}},
                 extent <= 4 ? 0.0 : 2.0});
    }
    if (offers.size() > 1)
        walk.decide(flattenKnob.of(stage.name), std::move(offers));
}

} // namespace

void chooseRewrite(Walk& walk, int number, bool withWinograd) {
    const Stage stage = walk.program()[number];
    std::vector<Offer> offers{{{"direct", {1}}, {}, stage.pointCount()}};
    if (withWinograd)
        offerWinograd(stage, number, offers);
    offerPhases(walk.program(), number, offers);
    if (offers.size() > 1)
        walk.decide(algorithmKnob.of(stage.name), std::move(offers));
}

void chooseAlgorithm(Walk& walk, int number) {
    const Stage stage = walk.program()[number];
    // Hints describe the axes as they were written.
    if (stage.reduction == Reduction::None || hasHints(stage))
        return;
    chooseRewrite(walk, number, /*withWinograd=*/true);
    if (hasHints(walk.program()[number]))
        return;
    if (isContraction(stage) && stage.role == Role::Output)
        chooseFlattening(walk, number);
    chooseReductionSplit(walk, number);
}

} // namespace hone::space
