#include "engine/library/picture/tiling.h"

#include "engine/ir/printer.h"
#include "engine/ir/spelling.h"
#include "engine/schedule/gpu_nest.h"
#include "engine/schedule/step.h"
#include "engine/support/lists.h"
#include "engine/target/hardware.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace hone::picture {
namespace {

constexpr int mostTensors = 8;
constexpr int mostBlocks = 4;

bool isCopy(const Stage& stage) {
    return stage.role == Role::Intermediate && stage.reduction == Reduction::None &&
           stage.body->op == Op::Read;
}

bool isPanel(const Patcher& patcher, int stage) {
    return patcher.siteOf(stage) && isCopy(patcher.program()[stage]);
}

bool hasPlace(const Program& program, CodePlace place) {
    return place.stage >= 0 && place.stage < program.size() && program.isLive(place.stage) &&
           program[place.stage].isComputed();
}

std::string loopText(const Program& program, LoopPlace place) {
    const Loop& loop = program[place.stage].loops[place.position];
    return toText(LoopRef{place.stage, loop.axis, loop.step}, program);
}

std::string siteText(const Patcher& patcher, int stage) {
    if (const std::optional<LoopPlace> site = patcher.siteOf(stage))
        return "in each " + loopText(patcher.program(), *site);
    return patcher.program()[stage].site.kind == Site::Kind::Creation ? "once, at creation" : "";
}

/// `stage` with its last loop, after each stage around it with the loop that holds the next.
std::vector<LoopPlace> nestAround(const Patcher& patcher, int stage) {
    std::vector<LoopPlace> nest{{stage, countOf(patcher.program()[stage].loops) - 1}};
    while (const std::optional<LoopPlace> site = patcher.siteOf(nest.front().stage))
        nest.insert(nest.begin(), *site);
    return nest;
}

std::string cacheNote(double bytes, const Target& target) {
    if (!hardwareOf(target).hasThreads)
        return {};
    int level = 0;
    for (const Int size : {target.l1Bytes, target.l2Bytes, target.l3Bytes}) {
        if (++level; bytes <= static_cast<double>(size))
            return fmt::format("fits L{}", level);
    }
    return "fits no cache";
}

Cut cutAt(Patcher& patcher, LoopPlace loop, const Patch& own, const Target& target) {
    const Program& program = patcher.program();
    Cut cut{.place = {loop.stage, loop.position},
            .loop = loop.position < 0 ? program[loop.stage].name : loopText(program, loop),
            .patches = patcher.touched(loop, own)};
    cut.bytes = patcher.bytesOf(cut.patches);
    cut.note = cacheNote(cut.bytes, target);
    return cut;
}

/// The last loop outside the tile: inside it, all loops reduce or are unrolled.
int tilePosition(const Stage& stage) {
    int position = countOf(stage.loops) - 1;
    for (; position >= 0; --position) {
        const Loop& loop = stage.loops[position];
        if (loop.kind == LoopKind::Thread ||
            (!stage.axes[loop.axis].reduces && !isUnrolled(loop.kind)))
            break;
    }
    return position;
}

/// The name of the block that ends at `place`, or null if the next loop belongs to it. `walked`
/// has the axes of the loops since the last block.
const char* blockEndingAt(const Patcher& patcher, LoopPlace place, const std::set<int>& walked) {
    const Program& program = patcher.program();
    const std::vector<Loop>& loops = program[place.stage].loops;
    const LoopKind kind = loops[place.position].kind;
    const bool isLast = place.position + 1 == countOf(loops);
    if (kind == LoopKind::Workgroup || kind == LoopKind::Parallel) {
        if (!isLast && loops[place.position + 1].kind == kind)
            return nullptr;
        return kind == LoopKind::Parallel ? "Task" : "Workgroup tile";
    }
    if (const std::vector<int> held = patcher.dataflow().stagesAt(place); !held.empty())
        return program[held.front()].staging == Staging::None ? "Cache block"
                                                              : "Shared-memory step";
    const bool endsBand = !isLast && walked.contains(loops[place.position + 1].axis) &&
                          std::ranges::count(loops, LoopKind::Thread, &Loop::kind) == 0;
    return kind == LoopKind::Serial && endsBand ? "Cache block" : nullptr;
}

std::vector<Cut> blocksOf(Patcher& patcher, int stage, const Target& target) {
    const Stage& definition = patcher.program()[stage];
    const bool hasThreads = std::ranges::count(definition.loops, LoopKind::Thread, &Loop::kind) > 0;
    std::vector<Cut> blocks;
    for (const auto& [host, last] : nestAround(patcher, stage)) {
        const int end = host == stage && !hasThreads ? tilePosition(definition) : last + 1;
        double volume = volumeOf(patcher.visitOf(host));
        std::set<int> walked;
        for (LoopPlace place{host, 0}; place.position < end; ++place.position) {
            const Patch own = patcher.narrowed(place, true);
            if (volumeOf(own) < volumeOf(patcher.narrowed({host, place.position - 1}, true)))
                walked.insert(patcher.program()[host].loops[place.position].axis);
            const char* name = blockEndingAt(patcher, place, walked);
            if (!name || volumeOf(own) == volume)
                continue;
            volume = volumeOf(own);
            walked.clear();
            blocks.push_back(cutAt(patcher, place, own, target));
            blocks.back().name = name;
        }
    }
    if (countOf(blocks) > mostBlocks)
        blocks.erase(blocks.begin() + 1, blocks.end() - (mostBlocks - 1));
    return blocks;
}

void addTile(Tiling& tiling, Patcher& patcher, const Target& target) {
    const Stage& stage = patcher.program()[tiling.stage];
    const LoopPlace place{tiling.stage, tilePosition(stage)};
    const bool hasCores = hardwareOf(target).hasThreads;
    // A GPU's thread keeps what its unrolled loops give it, though other threads lie between.
    std::vector<bool> fixed;
    for (const Loop& loop : stage.loops)
        fixed.push_back(countOf(fixed) <= place.position && (hasCores || !isUnrolled(loop.kind)));
    Cut tile = cutAt(patcher, place, patcher.narrowed(tiling.stage, fixed), target);
    tile.name = hasCores ? "Register tile" : "Thread tile";
    if (hasCores && !stage.loops.empty() && stage.loops.back().kind == LoopKind::Vector &&
        stage.loops.back().axis < stage.rank()) {
        tiling.vectorAxis = stage.loops.back().axis;
        tiling.lanes = std::max<Int>(1, target.vectorBytes / bytesOf(stage.accumulatorType()));
    }
    tiling.tile = std::move(tile);
}

/// Names an axis that has no name after the longest axis of `reader` that walks it.
std::string axisNameOf(const Stage& reader, const Index& index, int axis) {
    int longest = -1;
    for (int each = 0; each < countOf(reader.axes); ++each) {
        if (index.uses(each) &&
            (longest < 0 || reader.axes[each].extent > reader.axes[longest].extent))
            longest = each;
    }
    return longest >= 0 && index.isLinearIn(longest) ? reader.axes[longest].name
                                                     : fmt::format("dim{}", axis + 1);
}

void describeCopy(TiledTensor& tensor, const Program& program) {
    const Stage& stage = program[tensor.stage];
    std::ranges::stable_sort(tensor.axisOrder, {}, [&](int axis) {
        int last = -1;
        for (int at = 0; at < countOf(stage.body->indices); ++at)
            last = stage.body->indices[at].uses(axis) ? at : last;
        return last;
    });
    for (int axis = 0; stage.storage.levels.empty() && axis < stage.rank(); ++axis)
        tensor.storage.push_back({axis, 1});
    tensor.note = fmt::format("copied from {}{}", program[stage.body->source].name,
                              stage.staging == Staging::None ? "" : " to shared memory");
}

TiledTensor tensorOf(Patcher& patcher, int number, int reader) {
    const Program& program = patcher.program();
    const Stage& stage = program[number];
    TiledTensor tensor{.stage = number,
                       .name = stage.name,
                       .elementBytes = traitsOf(stage.type).bits / 8.0,
                       .whole = patcher.bufferOf(number),
                       .axisOrder = numbersBetween(0, stage.rank()),
                       .isPanel = isPanel(patcher, number),
                       .storage = stage.storage.levels,
                       .place = {stage.isComputed() ? number : -1}};
    const std::vector<Expr> reads = program[reader].reads();
    const auto read = std::ranges::find(reads, number, [](const Expr& e) { return e->source; });
    for (const int axis : tensor.axisOrder) {
        const std::string& name = stage.axes[axis].name;
        tensor.axisNames.push_back(name.empty() && read != reads.end()
                                       ? axisNameOf(program[reader], (*read)->indices[axis], axis)
                                       : name);
    }
    if (isCopy(stage))
        describeCopy(tensor, program);
    else if (stage.isComputed())
        tensor.note = stage.staging == Staging::None ? "computed" : "computed in shared memory";
    if (const std::string site = siteText(patcher, number); !site.empty())
        tensor.note += ' ' + site;
    else if (!isCopy(stage))
        tensor.note = stage.isComputed() ? "computed whole" : "given";
    for (const auto& level : tensor.storage)
        tensor.note += fmt::format("{} {}:{}", &level == tensor.storage.data() ? ", stored as" : "",
                                   stage.axes[level.axis].name, level.step);
    return tensor;
}

void addTensors(Tiling& tiling, Patcher& patcher) {
    const Program& program = patcher.program();
    const std::vector<int>& operands = program.sources(tiling.stage);
    std::set<int> seen;
    const auto add = [&](int tensor, int reader) {
        if (!seen.insert(tensor).second)
            return;
        if (countOf(seen) > mostTensors) {
            ++tiling.hiddenTensors;
            return;
        }
        tiling.tensors.push_back(tensorOf(patcher, tensor, reader));
        tiling.tensors.back().isBehindPanel =
            tensor != tiling.stage && std::ranges::count(operands, tensor) == 0;
    };
    add(tiling.stage, tiling.stage);
    for (const int operand : operands) {
        if (isPanel(patcher, operand))
            add(program[operand].body->source, operand);
        add(operand, tiling.stage);
    }
}

/// Adds the boxes of the tasks from `first` up to `end`, which number the iterations of `loops`.
void addTaskBoxes(std::span<const Loop> loops, Patch box, Int first, Int end,
                  std::vector<Patch>& boxes) {
    const auto tripsOf = [&](const Loop& loop) {
        return ceilDiv(box[loop.axis].count(), loop.step);
    };
    const Int inner = productOver<Int>(loops.subspan(1), tripsOf);
    const Interval whole = box[loops[0].axis].hull();
    while (first < end) {
        const Int row = first / inner;
        const Int fullRows = first % inner == 0 ? (end - first) / inner : 0;
        const Int next = std::min(end, (row + std::max<Int>(fullRows, 1)) * inner);
        box[loops[0].axis].runs = {
            {whole.min + row * loops[0].step,
             std::min(whole.max, whole.min + ceilDiv(next, inner) * loops[0].step - 1)}};
        if (fullRows > 0)
            boxes.push_back(box);
        else
            addTaskBoxes(loops.subspan(1), box, first - row * inner, next - row * inner, boxes);
        first = next;
    }
}

/// Deals out the tasks as the runtime's pool does: consecutive ones, and most to the first thread.
void addShares(Tiling& tiling, Patcher& patcher, LoopPlace first, int threads) {
    const std::vector<Loop>& all = patcher.program()[first.stage].loops;
    int end = first.position;
    while (end < countOf(all) && all[end].kind == LoopKind::Parallel)
        ++end;
    const auto loops = std::span(all).subspan(first.position, end - first.position);
    const Patch box = patcher.narrowed({first.stage, first.position - 1});
    const Int tasks = productOver<Int>(
        loops, [&](const Loop& loop) { return ceilDiv(box[loop.axis].count(), loop.step); });
    const Int busy = std::min<Int>(tasks, threads);
    const Int fewest = tasks / busy;
    tiling.parallelLoop = {first.stage, end - 1};
    tiling.threads = fmt::format(
        "{} task{} on {} threads, {}{} each", tasks, tasks == 1 ? "" : "s",
        busy < threads ? fmt::format("{} of {}", busy, threads) : std::to_string(threads), fewest,
        tasks % busy == 0 ? "" : fmt::format(" or {}", fewest + 1));
    for (Int thread = 0, begin = 0; thread < busy; ++thread) {
        const Int next = begin + fewest + (thread < tasks % busy ? 1 : 0);
        std::vector<Patch> boxes;
        addTaskBoxes(loops, box, std::exchange(begin, next), next, boxes);
        const auto touched =
            listOf(boxes, [&](const Patch& own) { return patcher.touched(first, own); });
        for (TiledTensor& tensor : tiling.tensors) {
            std::vector<Patch>& share = tensor.shares.emplace_back();
            for (const Patches& patches : touched) {
                if (const auto patch = patches.find(tensor.stage); patch != patches.end())
                    share.push_back(patch->second);
            }
        }
    }
    // Halos may overlap, but a tensor that the threads read alike is not divided.
    constexpr double mostOverlap = 1.4;
    const Patches together = patcher.touched(first, box);
    for (TiledTensor& tensor : tiling.tensors) {
        const auto patch = together.find(tensor.stage);
        const double total = sumOver(tensor.shares, [](const std::vector<Patch>& share) {
            return sumOver(share, [](const Patch& each) { return volumeOf(each); });
        });
        if (patch == together.end() || patcher.siteOf(tensor.stage) ||
            total > mostOverlap * volumeOf(patch->second))
            tensor.shares.clear();
    }
}

} // namespace

std::vector<int> picturedStages(const Patcher& patcher) {
    const Program& program = patcher.program();
    std::vector<int> stages = patcher.dataflow().order();
    std::erase_if(stages, [&](int stage) { return isPanel(patcher, stage); });
    std::vector<std::pair<bool, double>> weights(program.size());
    for (const int stage : stages) {
        double nodes = 0;
        forEachNode(program[stage].body, [&](const Expr&) { ++nodes; });
        weights[stage] = {!runsAtCreation(program, stage), nodes * program[stage].pointCount()};
    }
    std::ranges::stable_sort(stages, std::greater(), [&](int stage) { return weights[stage]; });
    return stages;
}

int stageShowing(const Patcher& patcher, CodePlace place, int current) {
    const Program& program = patcher.program();
    if (!hasPlace(program, place))
        return current;
    if (hasPlace(program, {current})) {
        for (const auto& [host, last] : nestAround(patcher, current)) {
            if (host == place.stage && (host == current || (place.loop >= 0 && place.loop <= last)))
                return current;
        }
    }
    int stage = place.stage;
    while (isPanel(patcher, stage)) {
        const std::vector<int>& readers = program.consumers(stage);
        stage = std::ranges::count(readers, current) > 0 ? current : readers.front();
    }
    return stage;
}

Tiling tilingOf(Patcher& patcher, int stage, const Target& target) {
    const Program& program = patcher.program();
    const Stage& definition = program[stage];
    const auto axes = listOf(std::span(definition.axes).first(definition.rank()), &Axis::name);
    Tiling tiling{.stage = stage,
                  .formula = fmt::format("{}[{}] {}= {}", definition.name, fmt::join(axes, ", "),
                                         definition.reduction == Reduction::Sum
                                             ? "+"
                                             : spellingOf(definition.reduction),
                                         toText(definition.body, definition, program)),
                  .site = siteText(patcher, stage),
                  .blocks = blocksOf(patcher, stage, target)};
    addTensors(tiling, patcher);
    addTile(tiling, patcher, target);
    for (const auto& [host, last] : nestAround(patcher, stage)) {
        const std::vector<Loop>& loops = program[host].loops;
        const auto position = static_cast<int>(
            std::ranges::find(loops, LoopKind::Parallel, &Loop::kind) - loops.begin());
        if (position <= last && target.threads > 1 && tiling.threads.empty())
            addShares(tiling, patcher, {host, position}, target.threads);
    }
    return tiling;
}

std::optional<Cut> iterationAt(Patcher& patcher, CodePlace place, const Target& target) {
    if (!hasPlace(patcher.program(), place))
        return std::nullopt;
    const std::vector<Loop>& loops = patcher.program()[place.stage].loops;
    const LoopPlace loop{place.stage, std::clamp(place.loop, -1, countOf(loops) - 1)};
    // The threads of a workgroup fill its shared memory together.
    const bool allThreads = !patcher.dataflow().stagesInside(loop).empty();
    Cut cut = cutAt(patcher, loop, patcher.narrowed(loop, allThreads), target);
    cut.name = loop.position < 0 ? "One visit" : "One iteration";
    return cut;
}

} // namespace hone::picture
