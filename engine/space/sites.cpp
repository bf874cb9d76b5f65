#include "engine/ir/lanes.h"
#include "engine/space/accesses.h"
#include "engine/space/footprints.h"
#include "engine/space/rules.h"
#include "engine/support/lists.h"

#include <algorithm>

namespace hone::space {

const KnobKind siteKnob{
    "STAGE.site",
    "Where STAGE is computed. Further in, it stays in a nearer cache, but overlaps are computed "
    "again.",
    {{"whole", "Computes all of STAGE before anything reads it."},
     {"once", "Computes STAGE from the constants once, at creation, and not in each call."},
     {"per-LOOP", "Computes STAGE inside LOOP, only the part that one step reads, so that it stays "
                  "in the cache."}}};

namespace {

/// How many loops of `stage` lie outside its register tile and innermost reduction loops.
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
    const std::vector<int>& consumers = program.consumers(stage);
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

/// Whether `host` reads `stage` before it reads any stage that depends on `stage`.
bool isReadFirstBy(const Program& program, int stage, int host) {
    const std::vector<int>& sources = program.sources(host);
    const auto own = std::ranges::find(sources, stage);
    return own != sources.end() && std::none_of(sources.begin(), own, [&](int earlier) {
               return dependsOn(program, earlier, stage, host);
           });
}

/// Counts `host` and all stages computed inside its loops.
int stagesWithin(const Program& program, int host) {
    const auto within = [&](int producer) { return stagesWithin(program, producer); };
    return 1 + sumOver<int>(program.attached(host), within);
}

/// "per-k-block" for a loop over blocks, "per-i" for a loop over tiles or elements.
std::string siteName(const Program& program, LoopPlace place, int stage) {
    const Stage& host = program[place.stage];
    const Loop& loop = host.loops[place.position];
    const bool overBlocks = host.axes[loop.axis].reduces ||
                            std::any_of(host.loops.begin() + place.position + 1,
                                        host.loops.begin() + outerLoopCount(host),
                                        [&](const Loop& inner) { return inner.axis == loop.axis; });
    return "per-" + (isReadFirstBy(program, stage, place.stage) ? "" : host.name + ".") +
           host.axes[loop.axis].name + (overBlocks ? "-block" : "");
}

/// The cycles of computing `stage` over `box` and reading it back, `visits` times.
double costOf(const Program& program, const Target& target, int number, const Box& box,
              double visits) {
    const Stage& stage = program[number];
    const std::vector<Int> extents = extentsOf(box);
    const double lanes = lanesOf(target, laneTypeOf(stage));
    const double bytes = resultBytes(stage, box);
    const double vectors = std::max(volumeOf(box) / lanes, 1.0);
    double cycles = callCycles + vectors * std::max(1.0, operationCount(stage.body)) / 2 +
                    2 * bytes * cyclesPerByte(target, 2 * bytes);
    for (const Expr& read : readsOf(stage.body)) {
        const Stage& source = program[read->source];
        const double touched = bytesRead(program, read, extents);
        // Data that is produced or read again nearby need stay cached only that long.
        const bool nearby = !program.isConstant(read->source) &&
                            (source.isComputed() || program.consumers(read->source).size() > 1);
        cycles += touched *
                  (1.0 / 64 + cyclesPerByte(target, nearby ? 2 * touched : sizeInBytes(source)));
    }
    return cycles * visits;
}

/// The bytes that pass between threads if `number` is computed whole: its result, and the computed
/// stages that it reads, which then run in parallel loops of their own.
double sharedBytes(const Program& program, int number) {
    double bytes = sizeInBytes(program[number]);
    for (const Expr& read : readsOf(program[number].body)) {
        if (program[read->source].isComputed() && !program.isConstant(read->source))
            bytes += sizeInBytes(program[read->source]);
    }
    return bytes;
}

bool cutsHintedAxis(const Stage& stage, const Box& box) {
    for (int axis = 0; axis < stage.rank(); ++axis) {
        if (box[axis].extent < stage.axes[axis].extent && isHinted(stage.axes[axis]))
            return true;
    }
    return false;
}

} // namespace

std::vector<Offer> sitesFor(const Program& program, const Target& target, int stage) {
    Footprints footprints(program);
    const Box whole = footprints.boxOf(stage);
    const bool threaded = target.threads > 1;
    const double sharing =
        threaded ? launchCycles + handOverCycles(sharedBytes(program, stage), target.threads) : 0;
    std::vector<Offer> sites{
        {{"whole", {volumeOf(whole)}}, {}, costOf(program, target, stage, whole, 1) + sharing}};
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
        const double cost = costOf(program, target, stage, box, visits) +
                            (inParallel || !threaded ? 0 : sharing + launchCycles * visits);
        const Step step{"compute_at",
                        {StageRef{stage}, LoopRef{place.stage, loop.axis, loop.step}}};
        sites.push_back({{siteName(program, place, stage), {volumeOf(box)}}, {{step}}, cost});
    }
    return sites;
}

void chooseSite(Walk& walk, int stage) {
    // A guard reads the whole stage before the guarded stage begins.
    if (!walk.program().watchers(stage).empty())
        return;
    int root = walk.program().consumers(stage).front();
    while (const std::optional<LoopPlace> site = siteOf(walk.program(), root))
        root = site->stage;
    if (stagesWithin(walk.program(), root) > mostFusedStages)
        return;
    std::vector<Offer> offers = sitesFor(walk.program(), walk.target(), stage);
    if (offers.size() > 1)
        walk.decide(siteKnob.of(walk.program()[stage].name), std::move(offers));
}

} // namespace hone::space
