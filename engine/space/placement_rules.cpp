#include "engine/space/accesses.h"
#include "engine/space/footprints.h"
#include "engine/space/rules.h"

#include <algorithm>
#include <cmath>

namespace hone::space {
namespace {

constexpr double callCycles = 30;
constexpr double launchCycles = 3000;

/// A place to compute a stage, and what that costs in cycles.
struct SiteOffer {
    Decision decision;
    std::optional<LoopRef> loop;
    double cost = 0;
};

/// The loops of `stage` outside its register tile and its innermost reduction loops.
int outerLoopCount(const Stage& stage) {
    int count = countOf(stage.loops);
    const auto isOuter = [&](const Loop& loop) {
        return !stage.axes[loop.axis].reduces &&
               (loop.kind == LoopKind::Serial || loop.kind == LoopKind::Parallel);
    };
    while (count > 0 && !isOuter(stage.loops[count - 1]))
        --count;
    return count;
}

/// The loops of several iterations that enclose every consumer of `stage`, outermost first.
std::vector<LoopPlace> enclosingLoops(Footprints& footprints, int stage) {
    const Program& program = footprints.program();
    const std::vector<int>& consumers = footprints.dataflow().consumers(stage);
    std::vector<LoopPlace> loops;
    std::optional<LoopPlace> innermost =
        LoopPlace{consumers.front(), outerLoopCount(program[consumers.front()]) - 1};
    for (; innermost; innermost = siteOf(program, innermost->stage)) {
        for (LoopPlace loop = *innermost; loop.position >= 0; --loop.position) {
            if (footprints.tripsOf(loop) > 1 && std::ranges::all_of(consumers, [&](int consumer) {
                    return runsInside(program, consumer, loop);
                }))
                loops.insert(loops.begin(), loop);
        }
    }
    return loops;
}

/// "per-k-block" for a loop over blocks, "per-i" for a loop over tiles or elements.
std::string siteName(const Program& program, LoopPlace place, int consumer) {
    const Stage& host = program[place.stage];
    const Loop& loop = host.loops[place.position];
    const bool overBlocks = host.axes[loop.axis].reduces ||
                            std::any_of(host.loops.begin() + place.position + 1,
                                        host.loops.begin() + outerLoopCount(host),
                                        [&](const Loop& inner) { return inner.axis == loop.axis; });
    return "per-" + (place.stage == consumer ? "" : host.name + ".") + host.axes[loop.axis].name +
           (overBlocks ? "-block" : "");
}

/// The cycles of computing `stage` over `box` and reading it back, `visits` times.
double costOf(const Footprints& footprints, const Target& target, int number, const Box& box,
              double visits) {
    const Program& program = footprints.program();
    const Stage& stage = program[number];
    const std::vector<Int> extents = extentsOf(box);
    const double lanes = static_cast<double>(target.vectorBytes) / bytesOf(stage.type);
    const double bytes =
        volumeOf(Box(box.begin(), box.begin() + stage.rank())) * bytesOf(stage.type);
    const double vectors = std::max(volumeOf(box) / lanes, 1.0);
    double cycles = callCycles + vectors * std::max(1.0, operationCount(stage.body)) / 2 +
                    2 * bytes * cyclesPerByte(target, 2 * bytes);
    for (const Expr& read : readsOf(stage.body)) {
        const Stage& source = program[read->source];
        const double touched = bytesRead(program, read, extents);
        // What is made or read again nearby need only stay in a cache for that long.
        const bool nearby =
            !footprints.dataflow().isConstant(read->source) &&
            (source.isComputed() || footprints.dataflow().consumers(read->source).size() > 1);
        cycles += touched *
                  (1.0 / 64 + cyclesPerByte(target, nearby ? 2 * touched : sizeInBytes(source)));
    }
    return cycles * visits;
}

bool cutsHintedAxis(const Stage& stage, const Box& box) {
    for (int axis = 0; axis < stage.rank(); ++axis) {
        if (box[axis].extent < stage.axes[axis].extent && isHinted(stage.axes[axis]))
            return true;
    }
    return false;
}

/// The root and each loop at which `stage` is smaller, or private to a thread, without being
/// recomputed many times.
std::vector<SiteOffer> sitesFor(const Program& program, const Target& target, int stage) {
    Footprints footprints(program);
    const Box whole = footprints.boxOf(stage);
    const bool threaded = target.threads > 1;
    const double sharing = threaded ? launchCycles + sizeInBytes(program[stage]) / 8 : 0;
    std::vector<SiteOffer> sites{
        {{"whole", {volumeOf(whole)}}, {}, costOf(footprints, target, stage, whole, 1) + sharing}};
    double outerVolume = volumeOf(whole);
    bool inParallel = false;
    for (const LoopPlace place : enclosingLoops(footprints, stage)) {
        const Loop& loop = program[place.stage].loops[place.position];
        const Box& box = footprints.boxIn(stage, place);
        const double visits = footprints.visitsOf(place);
        const bool entersThreads = !inParallel && loop.kind == LoopKind::Parallel;
        inParallel = inParallel || entersThreads;
        const bool shrinks = volumeOf(box) < outerVolume;
        outerVolume = volumeOf(box);
        if (!(shrinks || entersThreads) || cutsHintedAxis(program[stage], box) ||
            visits * volumeOf(box) > 16 * volumeOf(whole))
            continue;
        const double cost = costOf(footprints, target, stage, box, visits) +
                            (inParallel || !threaded ? 0 : sharing + launchCycles * visits);
        sites.push_back({{siteName(program, place, footprints.dataflow().consumers(stage).front()),
                          {volumeOf(box)}},
                         LoopRef{place.stage, loop.axis, loop.step},
                         cost});
    }
    return sites;
}

/// The levels of a copy in the order in which `reader`'s loops walk it.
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

/// Offers a copy, made by `steps`, at each of its sites.
void offerCopies(const Walk& walk, const std::vector<Step>& steps, const std::string& prefix,
                 std::vector<Offer>& offers) {
    const std::optional<Program> copied = tryStep(walk.program(), steps.front());
    if (!copied)
        return;
    const int copy = walk.program().size();
    constexpr double largestCopy = 1 << 28;
    for (SiteOffer& site : sitesFor(*copied, walk.target(), copy)) {
        if (site.decision.coordinates.front() > largestCopy)
            continue;
        site.decision.name = prefix + site.decision.name;
        offers.push_back({site.decision, {steps}, site.cost});
        if (site.loop)
            offers.back().choice.steps.push_back({"compute_at", {StageRef{copy}, *site.loop}});
    }
}

/// The cycles that reading an operand in place loses: to gathers, to borders, and to rows that
/// lie far apart or in the same cache sets.
double costInPlace(const Stage& reader, const Access& operand, const Target& target,
                   int vectorAxis) {
    const double lanes = static_cast<double>(target.vectorBytes) / bytesOf(reader.type);
    const double cycles = reader.pointCount() / lanes / 2;
    const Int stepBytes = std::abs(operand.strides.back()) * bytesOf(reader.type);
    if (operand.uses(vectorAxis) && operand.strides[vectorAxis] != 1)
        return cycles * 2;
    if (!isContraction(reader))
        return 0;
    return cycles * ((operand.read->outside ? 0.1 : 0) + (stepBytes <= 256       ? 0
                                                          : stepBytes % 512 == 0 ? 0.15
                                                                                 : 0.05));
}

void choosePackingOf(Walk& walk, int number, const Access& operand, const std::string& knob) {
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
    std::vector<Int> extents(reader.axes.size());
    std::ranges::transform(reader.axes, extents.begin(), &Axis::extent);
    const double reuse = operand.reuse(extents);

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

/// Stages that take turns on a row leave memory idle while they compute. So one of them fetches
/// the row of `source` that is needed next, and the row of the output that is written soon.
std::optional<Offer> nextVisitPrefetch(const Program& program, int number, int source) {
    const Stage& stage = program[number];
    const std::vector<int> outputs = program.withRole(Role::Output);
    const auto output = std::ranges::find_if(
        outputs, [&](int other) { return coversOutput(stage, program[other]); });
    if (stage.site.kind != Site::Kind::InLoop || output == outputs.end())
        return std::nullopt;
    const Int bytes =
        static_cast<Int>(volumeOf(Footprints(program).boxOf(number))) * bytesOf(stage.type);
    constexpr double busy = 8;
    return Offer{{"next-visit", {2}},
                 {{{"prefetch", {StageRef{number}, StageRef{source}, bytes}},
                   {"prefetch", {StageRef{number}, StageRef{*output}, Int{64}}}}},
                 operationCount(stage.body) >= busy ? -1.0 : 0.0};
}

} // namespace

void chooseSite(Walk& walk, int stage) {
    std::vector<SiteOffer> sites = sitesFor(walk.program(), walk.target(), stage);
    std::vector<Offer> offers;
    for (const SiteOffer& site : sites) {
        offers.push_back({site.decision, {}, site.cost});
        if (site.loop)
            offers.back().choice.steps.push_back({"compute_at", {StageRef{stage}, *site.loop}});
    }
    if (offers.size() > 1)
        walk.decide(walk.program()[stage].name + ".site", std::move(offers));
}

void choosePacking(Walk& walk, int stage) {
    const Program program = walk.program();
    if (program[stage].reduction == Reduction::None)
        return;
    std::map<int, int> timesRead;
    for (const Access& operand : accessesOf(program, Dataflow(program), stage).operands) {
        const int times = ++timesRead[operand.read->source];
        const std::string name =
            program[operand.read->source].name + (times > 1 ? "." + std::to_string(times) : "");
        const bool moves =
            std::ranges::any_of(operand.strides, [](Int stride) { return stride != 0; });
        if (!operand.table && moves)
            choosePackingOf(walk, stage, operand, program[stage].name + ".pack." + name);
    }
}

void choosePrefetch(Walk& walk, int stage) {
    const Program& program = walk.program();
    int largest = -1;
    double largestBytes = static_cast<double>(walk.target().l2Bytes);
    for (const Expr& read : readsOf(program[stage].body)) {
        const Stage& source = program[read->source];
        const bool streams =
            source.role != Role::Intermediate || source.site.kind == Site::Kind::Creation;
        if (streams && sizeInBytes(source) > largestBytes) {
            largest = read->source;
            largestBytes = sizeInBytes(source);
        }
    }
    if (largest < 0)
        return;
    std::vector<Offer> offers{{{"none", {1}}}};
    for (const Int bytes : {1024, 4096, 16384})
        offers.push_back({{std::to_string(bytes), {static_cast<double>(bytes)}},
                          {{{"prefetch", {StageRef{stage}, StageRef{largest}, bytes}}}}});
    if (const std::optional<Offer> ahead = nextVisitPrefetch(program, stage, largest))
        offers.push_back(*ahead);
    walk.decide(program[stage].name + ".prefetch", std::move(offers));
}

} // namespace hone::space
