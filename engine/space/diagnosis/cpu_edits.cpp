// Edits of a CPU's schedule, by the cause that they are meant to remove. They are only proposals:
// `editsAgainst` keeps those that do remove it.
#include "engine/ir/subexpressions.h"
#include "engine/space/diagnosis/rearrange.h"
#include "engine/space/footprints.h"
#include "engine/space/rules.h"
#include "engine/space/stage_cost.h"
#include "engine/support/error.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::space {
namespace {

bool isStraight(const Loop& loop) {
    return loop.kind == LoopKind::Unrolled || loop.kind == LoopKind::Vector;
}

/// `stage`'s loops with `tile` innermost, and one loop of each reduction axis just outside it.
std::vector<Loop> loopsWithTile(const Stage& stage, const Tile& tile) {
    std::vector<Loop> outer;
    std::vector<Loop> reducing;
    std::vector<Loop> inner;
    for (const Loop& loop : stage.loops) {
        if (!isStraight(loop))
            outer.push_back(loop);
        else if (loop.kind == LoopKind::Unrolled && stage.axes[loop.axis].reduces &&
                 loop.axis != tile.vectorAxis && stage.loops.back().axis != loop.axis)
            inner.push_back(loop);
    }
    for (int axis = 0; axis < countOf(stage.axes); ++axis) {
        const auto last = std::ranges::find(outer.rbegin(), outer.rend(), axis, &Loop::axis);
        const bool keepsStep = std::ranges::count(inner, axis, &Loop::axis) > 0;
        const Int step = axis == tile.vectorAxis ? tile.columns
                         : axis == tile.rowAxis  ? tile.rows
                                                 : 1;
        if (stage.axes[axis].reduces) {
            if (last != outer.rend() || !keepsStep)
                reducing.push_back({axis, keepsStep ? last->step : step});
            if (last != outer.rend())
                outer.erase(std::next(last).base());
        } else if (last != outer.rend() && last->kind == LoopKind::Serial) {
            last->step = step;
        } else {
            outer.push_back({axis, step});
        }
    }
    if (tile.rowAxis >= 0)
        inner.push_back({tile.rowAxis, 1, LoopKind::Unrolled});
    if (tile.vectorAxis >= 0)
        inner.push_back({tile.vectorAxis, 1, LoopKind::Vector});
    outer.insert(outer.end(), reducing.begin(), reducing.end());
    outer.insert(outer.end(), inner.begin(), inner.end());
    return outer;
}

/// `loops` with `block` at `position`, in place of the rolled loops of its axis that are coarser.
std::vector<Loop> loopsWithBlock(const std::vector<Loop>& loops, int position, Loop block) {
    std::vector<Loop> result(loops.begin(), loops.begin() + position);
    result.push_back(block);
    for (auto loop = loops.begin() + position; loop != loops.end(); ++loop) {
        const auto next = std::ranges::find(loop + 1, loops.end(), block.axis, &Loop::axis);
        const bool stepsTiles = next == loops.end() || isStraight(*next);
        if (loop->axis != block.axis || loop->step < block.step || stepsTiles)
            result.push_back(*loop);
    }
    return result;
}

class Editor {
public:
    Editor(const Trace& trace, const Target& target, int stage)
        : m_trace(trace), m_program(trace.result()), m_target(target), m_number(stage),
          m_stage(m_program[stage]), m_extents(extentsOf(Footprints(m_program).boxOf(stage))) {}

    [[nodiscard]] std::vector<ScheduleEdit> edits() && { return std::move(m_edits); }

    /// The best few register tiles, along the present vector axis and along others.
    void changeTile() {
        constexpr std::size_t shapesEach = 5;
        if (hasHints(m_stage))
            return;
        const Accesses accesses = accessesOf(m_program, m_number);
        const TileModel model(m_stage, accesses, m_extents, m_target, false);
        const auto cycles = [&](const Tile& tile) { return model.cycles(tile); };
        std::vector<Tile> tiles;
        for (std::vector<Tile>& shapes : model.candidates()) {
            std::ranges::stable_sort(shapes, {}, cycles);
            shapes.resize(std::min(shapes.size(), shapesEach));
            std::ranges::copy_if(shapes, std::back_inserter(tiles),
                                 [](const Tile& tile) { return tile.vectorAxis >= 0; });
        }
        std::ranges::stable_sort(tiles, {}, cycles);
        tiles.resize(std::min(tiles.size(), 3 * shapesEach));
        for (const Tile& tile : tiles) {
            const std::string rows = tile.rowAxis < 0 ? "" : axisName(tile.rowAxis) + ",";
            offerLoops(fmt::format("{}x{} tiles of {} on {}{}", tile.rows, tile.columns,
                                   m_stage.name, rows, axisName(tile.vectorAxis)),
                       loopsWithTile(m_stage, tile));
        }
    }

    /// Blocks of each axis, just outside the loop at `position`.
    void addBlocks(int position) {
        while (position > 0 && m_stage.loops[position].kind == LoopKind::Parallel &&
               m_stage.loops[position - 1].kind == LoopKind::Parallel)
            --position;
        for (int axis = 0; axis < countOf(m_extents); ++axis) {
            for (Int parts = 2; parts <= 64 && m_extents[axis] >= 16 * parts; parts *= 2) {
                const Loop block{axis, ceilDiv(m_extents[axis], parts)};
                offerLoops(fmt::format("{} blocks of {}.{}", parts, m_stage.name, axisName(axis)),
                           loopsWithBlock(m_stage.loops, position, block));
            }
        }
    }

    /// No parallel loop, and an outermost one along each spatial axis.
    void changeThreads() {
        std::vector<Loop> serial = m_stage.loops;
        for (Loop& loop : serial)
            loop.kind = loop.kind == LoopKind::Parallel ? LoopKind::Serial : loop.kind;
        offerLoops(fmt::format("{} on one thread", m_stage.name), serial);
        for (int axis = 0; axis < m_stage.rank(); ++axis) {
            for (const Int tasks : {m_target.threads, 4 * m_target.threads}) {
                const Loop task{axis, ceilDiv(m_extents[axis], tasks), LoopKind::Parallel};
                if (m_extents[axis] >= tasks)
                    offerLoops(
                        fmt::format("{} tasks along {}.{}", tasks, m_stage.name, axisName(axis)),
                        loopsWithBlock(serial, 0, task));
            }
        }
    }

    void changeSite() {
        if (m_stage.role != Role::Intermediate)
            return;
        Stage whole = m_stage;
        whole.site = {};
        Program program = m_program;
        program.replace(m_number, std::move(whole));
        offerSites(m_stage.name, {}, program, m_number);
    }

    /// A copy of `tensor` in the order of the stage's loops.
    void pack(int tensor) {
        const std::vector<Expr> reads = m_stage.reads();
        const auto read =
            std::ranges::find(reads, tensor, [](const Expr& one) { return one->source; });
        if (read == reads.end())
            return;
        const int copy = m_program.size();
        const Step step{"pack", {StageRef{m_number}, Int{read - reads.begin() + 1}}};
        attempt([&] {
            const Program packed =
                applyStep(applyStep(m_program, step), storageFor(m_stage, *read, copy));
            const std::string what = m_program[tensor].name + " packed";
            if (!m_program.isConstant(tensor))
                return offerSites(what, {step}, packed, copy);
            const Step once{"precompute", {StageRef{copy}}};
            offer(what + " once", {step, once}, withNewLoops(applyStep(packed, once), copy));
        });
    }

    /// Each function of the stage's operands, as a stage of its own.
    void extractCalls() {
        for (Int call = 1; call <= countOf(transcendentalsOf(m_stage.body)); ++call) {
            const Step step{"extract", {StageRef{m_number}, call}};
            attempt([&] {
                offerSites(fmt::format("function {} of {} kept", call, m_stage.name), {step},
                           applyStep(m_program, step), m_program.size());
            });
        }
    }

private:
    [[nodiscard]] const std::string& axisName(int axis) const { return m_stage.axes[axis].name; }

    /// An edit that turns out to be illegal is left out.
    static void attempt(const std::function<void()>& edit) {
        interruptionPoint();
        try {
            edit();
        } catch (const Error&) {
            return;
        }
    }

    void offer(const std::string& description, const std::vector<Step>& added,
               const Program& wanted) {
        m_edits.push_back({{}, description, rearranged(m_trace, added, wanted)});
    }

    /// With the loops that the analytic model would choose for `stage` at its site.
    [[nodiscard]] Program withNewLoops(Program program, int stage) const {
        if (!program.attached(stage).empty())
            return program;
        setLoops(program, stage, defaultLoops(program[stage].axes));
        const Assignment nothing;
        Walk walk(program, m_target, nothing, nullptr);
        chooseLoops(walk, stage, false);
        return walk.program();
    }

    void offerSites(const std::string& what, const std::vector<Step>& added, const Program& program,
                    int stage) {
        for (const Offer& site : sitesFor(program, m_target, stage)) {
            attempt([&] {
                const Program moved = applyChoice(program, site.choice).program;
                offer(what + " " + site.decision.name, added, withNewLoops(moved, stage));
            });
        }
    }

    /// Packed copies follow the order of their reader's loops.
    void offerLoops(const std::string& description, std::vector<Loop> loops) {
        attempt([&] {
            Program program = m_program;
            setLoops(program, m_number, std::move(loops));
            for (const Expr& read : m_stage.reads()) {
                const Stage& source = m_program[read->source];
                if (source.storage.levels.empty() || source.body->op != Op::Read ||
                    storageFor(m_stage, read, read->source).arguments.size() <
                        source.storage.levels.size())
                    continue;
                program = applyStep(program, storageFor(program[m_number], read, read->source));
                program = withNewLoops(program, read->source);
            }
            offer(description, {}, program);
        });
    }

    const Trace& m_trace;
    const Program& m_program;
    const Target& m_target;
    int m_number;
    const Stage& m_stage;
    std::vector<Int> m_extents;
    std::vector<ScheduleEdit> m_edits;
};

} // namespace

std::vector<ScheduleEdit> cpuEditsAgainst(const Symptom& symptom, const Trace& trace,
                                          const Target& target) {
    const CodePlace& place = symptom.place;
    Editor editor(trace, target, place.stage);
    switch (symptom.cause) {
    case Cause::StridedAccess:
        editor.pack(place.tensor);
        editor.changeTile();
        break;
    case Cause::CacheMisses:
        editor.addBlocks(place.loop);
        break;
    case Cause::Aliasing:
        editor.pack(place.tensor);
        editor.addBlocks(place.loop);
        editor.changeTile();
        break;
    case Cause::IdleThreads:
    case Cause::ThreadStarts:
        editor.changeThreads();
        break;
    case Cause::Recomputation:
        editor.extractCalls();
        editor.changeSite();
        break;
    case Cause::Copying:
    case Cause::RoundTrip:
        editor.changeSite();
        break;
    default:
        editor.changeTile();
    }
    return std::move(editor).edits();
}

} // namespace hone::space
