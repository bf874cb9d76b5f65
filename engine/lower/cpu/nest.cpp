// The outer loops of each stage: those that are parallel or hold other stages.
#include "engine/lower/cpu/context.h"
#include "engine/lower/guards.h"
#include "engine/schedule/gpu_nest.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"
#include "engine/target/cache_line.h"

#include <algorithm>
#include <utility>

namespace hone {
namespace {

using namespace loop;
using Home = Buffer::Home;

/// Leaves unused memory after each thread's scratch, so that no core's prefetcher takes lines from
/// another core. A prefetcher runs about eight strides ahead, which is two whole buffers if a loop
/// crosses one in four strides.
void keepThreadsApart(Kernel& kernel) {
    constexpr Int pageBytes = 4096;
    constexpr Int buffersOverrun = 2;
    constexpr Int widestGap = Int{4} << 20;
    Int gap = 0;
    for (const Buffer& buffer : kernel.buffers) {
        if (buffer.home == Home::ThreadScratch)
            gap = std::max(gap, std::min(buffersOverrun * buffer.bytes, widestGap));
    }
    kernel.sharedScratchBytes = roundUp(kernel.sharedScratchBytes, pageBytes);
    kernel.threadScratchBytes =
        roundUp(kernel.threadScratchBytes, pageBytes) + roundUp(gap, pageBytes);
}

/// On a CPU the fallback overwrites the elements whose guard fails, so the guarded stage can store
/// its own result without a select.
Program withoutChoices(const GuardedProgram& guarded) {
    Program program = guarded.program;
    for (const auto& [number, fallback] : guarded.fallbacks) {
        Stage stage = program[number];
        stage.epilogue = fallback.ownEpilogue;
        program.replace(number, std::move(stage));
    }
    return program;
}

/// Appends a stage without a body for each one whose own buffer cannot hold its partial results.
/// It gets memory only if the schedule needs it.
std::map<int, int> addPartials(Program& program) {
    std::map<int, int> partials;
    for (int number = 0, count = program.size(); number < count; ++number) {
        const Stage stage = program[number];
        if (stage.roundsPartialResults() && program.isLive(number))
            partials[number] =
                program.append({.name = stage.name + ".partial",
                                .type = stage.accumulatorType(),
                                .axes = {stage.axes.begin(), stage.axes.begin() + stage.rank()},
                                .storage = stage.storage});
    }
    return partials;
}

class Nest {
public:
    Nest(const GuardedProgram& guarded, const Target& target, Sharing sharing)
        : m_program(guarded.program), m_fallbacks(guarded.fallbacks),
          m_firstOfGuards(guarded.firstAdded), m_emitted(withoutChoices(guarded)),
          m_dataflow(m_program), m_threaded(target.threads > 1),
          m_context{m_emitted, target, sharing} {
        for (const auto& [number, fallback] : m_fallbacks)
            m_guarded[fallback.direct] = number;
        m_context.partials = addPartials(m_emitted);
    }

    Kernel lower() && {
        Kernel& kernel = m_context.kernel;
        kernel.program = m_program;
        kernel.ranges.resize(laneVariable + 1);
        kernel.buffers.resize(m_emitted.size());
        m_context.layouts.resize(m_emitted.size());
        for (int stage = 0; stage < m_program.size(); ++stage) {
            if (m_program[stage].role != Role::Intermediate)
                m_context.layouts[stage].emplace(m_program[stage], wholeRegion(m_program[stage]));
            kernel.scheduledStages.push_back(stage);
        }
        for (const auto& [owner, partial] : m_context.partials) {
            kernel.program.append(m_emitted[partial]);
            kernel.scheduledStages.push_back(owner);
        }
        const std::vector<int> order = withMonitorsEarly();
        for (const Site::Kind kind : {Site::Kind::Creation, Site::Kind::Root}) {
            for (const int stage : order) {
                if (m_program[stage].site.kind == kind)
                    emitStage(stage, {},
                              kind == Site::Kind::Root ? kernel.compute : kernel.prepare);
            }
        }
        placeBuffers();
        return std::move(kernel);
    }

private:
    /// Each monitor runs as soon as it can, so that the rewrite finds the data in the caches.
    [[nodiscard]] std::vector<int> withMonitorsEarly() const {
        std::vector<int> order = m_dataflow.order();
        std::vector<int> turns(m_program.size());
        for (int position = 0; position < countOf(order); ++position) {
            int& turn = turns[order[position]];
            for (const int source : m_program.sources(order[position]))
                turn = std::max(turn, turns[source]);
            turn = order[position] < m_firstOfGuards ? position + 1 : turn;
        }
        std::ranges::stable_sort(order, {}, [&](int stage) { return turns[stage]; });
        return order;
    }

    void emitStage(int number, const Regions& regions, Block& out) {
        if (m_guarded.contains(number))
            return;
        const OriginScope scope(out, {number});
        const Stage& stage = m_program[number];
        const Box region = regionOf(m_program, regions, number);
        const Layout& layout = m_context.layouts[number].emplace(stage, region);
        Int& bytes = m_context.kernel.buffers[number].bytes;
        bytes = std::max(bytes, bytesOf(stage.type, layout.elementCount()));
        if (const auto found = m_context.partials.find(number); found != m_context.partials.end())
            m_context.layouts[found->second].emplace(m_emitted[found->second], region);
        emitOwnLoops(number, region, regions, out);
        if (const auto found = m_fallbacks.find(number); found != m_fallbacks.end()) {
            If any = flaggedBy(found->second.anyFails, region);
            emitOwnLoops(found->second.direct, region, regions, any.body);
            out.push_back({std::move(any)});
        }
    }

    void emitOwnLoops(int number, const Box& region, const Regions& regions, Block& out) {
        // A guard does little of the work, so its borders get no code of their own.
        const Int copies =
            std::exchange(m_context.copies,
                          number < m_firstOfGuards ? m_context.copies : mostCopiesForBorders + 1);
        emitLoops({number, 0}, withReductionAxes(m_program[number], region), regions, {}, out);
        m_context.copies = copies;
    }

    /// A branch that is taken unless `flag`, a read that is the same all over `box`, is zero.
    [[nodiscard]] If flaggedBy(const Expr& flag, const Box& box) const {
        const std::vector<Index> coordinates = listOf(box, &Span::base);
        return {operation(Op::NotEqual,
                          {m_context.valueAt(flag, coordinates), literal(0, flag->type)})};
    }

    void emitInner(LoopPlace place, const Box& box, Block& out) {
        const auto guarded = m_guarded.find(place.stage);
        if (guarded == m_guarded.end())
            return emitInnerLoops(m_context, place.stage, place.stage, place.position, box, out);
        If failed = flaggedBy(m_fallbacks.at(guarded->second).fails, box);
        emitInnerLoops(m_context, place.stage, guarded->second, place.position, box, failed.body);
        out.push_back({std::move(failed)});
    }

    [[nodiscard]] bool isParallel(LoopPlace place) const {
        const std::vector<Loop>& loops = m_program[place.stage].loops;
        return m_threaded && place.position < countOf(loops) &&
               loops[place.position].kind == LoopKind::Parallel;
    }

    /// Whether this loop or one inside it is parallel, holds another stage, or decides whether a
    /// guard's fallback runs.
    [[nodiscard]] bool isOuter(LoopPlace place) const {
        if (const auto guarded = m_guarded.find(place.stage); guarded != m_guarded.end())
            return place.position < m_fallbacks.at(guarded->second).outerLoops;
        for (; place.position < countOf(m_program[place.stage].loops); ++place.position) {
            if (isParallel(place) || !m_dataflow.stagesAt(place).empty())
                return true;
        }
        return false;
    }

    /// The iterations of the adjacent parallel loops from `place` on, taken together.
    [[nodiscard]] Int taskCount(LoopPlace place, const Box& box) const {
        Int count = 1;
        for (; isParallel(place); ++place.position) {
            const Loop& loop = m_program[place.stage].loops[place.position];
            count *= ceilDiv(box[loop.axis].extent, loop.step);
        }
        return count;
    }

    /// Among parallel loops, `task` numbers the iterations of those from `place` on.
    void emitLoops(LoopPlace place, const Box& box, const Regions& regions,
                   const std::optional<Index>& task, Block& out) {
        const OriginScope scope(out, {place.stage, place.position});
        if (!isOuter(place)) {
            emitInner(place, box, out);
        } else if (task && isParallel(place)) {
            emitCases(place, box, regions, *task, out);
        } else if (const Int count = taskCount(place, box); count > 1) {
            For tasks{m_context.newVariable({0, count - 1}), 0, count, {}, true};
            emitCases(place, box, regions, Index::variable(tasks.variable), tasks.body);
            out.push_back({std::move(tasks)});
        } else {
            emitLoop(m_context, place.stage, m_program[place.stage].loops[place.position], box, out,
                     [&](const Box& inner, Block& body) {
                         emitIteration(place, inner, regions, {}, body);
                     });
        }
    }

    void emitCases(LoopPlace place, const Box& box, const Regions& regions, const Index& task,
                   Block& out) {
        const Loop& loop = m_program[place.stage].loops[place.position];
        const Int inner = taskCount({place.stage, place.position + 1}, box);
        const std::vector<Piece> pieces = affordablePieces(m_context, place.stage, loop, box);
        const Int copies = std::exchange(m_context.copies, m_context.copies * countOf(pieces));
        for (const Piece& piece : pieces) {
            Case emitted{m_context.newVariable(piece.iterations), floorDiv(task, inner),
                         piece.iterations};
            const Index iteration =
                simplify(Index::variable(emitted.variable), m_context.kernel.ranges);
            emitIteration(place, narrow(box, loop, piece, iteration), regions,
                          floorMod(task, inner), emitted.body);
            out.push_back({std::move(emitted)});
        }
        m_context.copies = copies;
    }

    /// The stages computed at `place`, then the loops inside it.
    void emitIteration(LoopPlace place, const Box& box, Regions regions,
                       const std::optional<Index>& task, Block& out) {
        if (const std::vector<int> attached = m_dataflow.stagesAt(place); !attached.empty()) {
            narrowRegions(m_program, m_dataflow, place, box, m_context.kernel.ranges, regions);
            for (const int stage : attached)
                emitStage(stage, regions, out);
        }
        emitLoops({place.stage, place.position + 1}, box, regions, task, out);
    }

    [[nodiscard]] Home homeOf(int intermediate) const {
        if (m_program[intermediate].site.kind == Site::Kind::Creation)
            return Home::Persistent;
        return isInParallelLoop(m_program, intermediate) ? Home::ThreadScratch : Home::Scratch;
    }

    void placeBuffers() {
        Kernel& kernel = m_context.kernel;
        Int position = 0;
        for (const int stage : externalTensors(m_program))
            kernel.buffers[stage] = {.home = Home::Caller, .position = position++};
        for (const int stage : m_program.withRole(Role::Table))
            kernel.buffers[stage].home = Home::Table;
        const auto place = [&](Buffer& buffer, Home home) {
            buffer.home = home;
            Int& used = home == Home::Persistent ? kernel.persistentBytes
                        : home == Home::Scratch  ? kernel.sharedScratchBytes
                                                 : kernel.threadScratchBytes;
            buffer.position = used;
            used += roundUp(buffer.bytes, cacheLineBytes);
        };
        for (const int stage : m_dataflow.order()) {
            if (m_program[stage].role == Role::Intermediate)
                place(kernel.buffers[stage], homeOf(stage));
        }
        for (const auto& [owner, partial] : m_context.partials)
            place(kernel.buffers[partial],
                  isInParallelLoop(m_program, owner) ? Home::ThreadScratch : Home::Scratch);
        if (m_threaded && kernel.threadScratchBytes > 0)
            keepThreadsApart(kernel);
    }

    const Program& m_program;
    const std::map<int, Fallback>& m_fallbacks;
    int m_firstOfGuards;
    std::map<int, int> m_guarded; ///< Maps a fallback's stage to the stage that it stands in for.
    Program m_emitted;
    Dataflow m_dataflow;
    bool m_threaded;
    Context m_context;
};

/// Counts the code and the tensors of each guard as those of the stage that it guards.
void moveOriginsToSchedule(Kernel& kernel, const GuardedProgram& guarded) {
    for (int& stage : kernel.scheduledStages)
        stage = guarded.inSchedule({stage}).stage;
    if (guarded.firstAdded == kernel.program.size())
        return;
    const auto move = [&](auto& code) { code.origin = guarded.inSchedule(code.origin); };
    forEachStatement(kernel.compute, move);
    forEachStatement(kernel.prepare, move);
    for (Function& function : kernel.functions) {
        move(function);
        forEachStatement(function.body, move);
        for (int& tensor : function.tensors)
            tensor = kernel.scheduledStages[tensor];
    }
}

} // namespace

loop::Kernel lower(const Program& scheduled, const Target& target, Sharing sharing) {
    if (isForGpu(scheduled))
        throw Error("this schedule is one for a GPU, and the target is a CPU",
                    "choose the target vulkan");
    const GuardedProgram guarded = expandGuards(scheduled, target);
    Kernel kernel = Nest(guarded, target, sharing).lower();
    moveOriginsToSchedule(kernel, guarded);
    return kernel;
}

} // namespace hone
