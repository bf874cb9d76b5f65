// The loops of a memory-bound stage: a map, a stencil, a reduction without reuse, or rows with
// their reductions. Neighbouring threads touch neighbouring memory.
//
// The *line* is the reduction's last axis, or the row. A row and its reductions all give a thread
// the same elements; once they are unrolled, each element is therefore loaded once.
#include "engine/ir/lanes.h"
#include "engine/ir/size.h"
#include "engine/space/gpu/questions.h"

#include <algorithm>
#include <ranges>

namespace hone::space {

const KnobKind loadWidthKnob{"STAGE.load_width",
                             "How wide the global loads of STAGE are. Wider ones take fewer "
                             "instructions, but more registers in each thread.",
                             {{"N", "Has a thread move N elements with each load."}}};

const KnobKind threadUnrollKnob{
    "STAGE.unroll",
    "How far a thread's loop over the reduction or row of STAGE is unrolled: more loads in flight "
    "against more registers and code.",
    {{"N", "Takes N steps in each pass of the innermost loop."},
     {"all", "Unrolls the whole loop. A fused row is then read once, and stays in registers."}}};

const KnobKind reductionThreadsKnob{"STAGE.reduction_threads",
                                    "How many threads share one reduction or row of STAGE: more of "
                                    "the device at work against more to combine.",
                                    {{"N", "Gives each reduction or row to N threads."}}};

const KnobKind workgroupKnob{
    "STAGE.workgroup",
    "The threads of a workgroup that work on different results of STAGE. Wide shapes coalesce, and "
    "tall ones share rows.",
    {{"MxN", "Puts N threads along the fastest axis of STAGE, by M along the others."}}};

const KnobKind combineKnob{
    "STAGE.combine",
    "How the threads of one row of STAGE combine their results. Which is faster depends on the "
    "device.",
    {{"subgroups", "Combines them by subgroup operations, which need few barriers."},
     {"shared", "Combines them through shared memory."}}};

namespace {

/// A shorter line is left to one thread.
constexpr Int shortestSharedLine = 16;
constexpr Int mostLineInRegisters = 64;
constexpr Int mostHintedNodes = 65536;

class StreamPlanner {
public:
    StreamPlanner(Walk& walk, const GpuMachine& machine, const GpuJob& job)
        : m_program(walk.program()), m_machine(machine), m_questions(walk, job),
          m_number(job.stage), m_stage(m_program[job.stage]), m_attached(job.rows.attached),
          m_threads(m_stage.axes.size(), 1) {
        m_nodes = sizeOf(m_stage.body).nodes + sizeOf(m_stage.epilogue).nodes;
        for (const int producer : m_attached)
            m_nodes += sizeOf(m_program[producer].body).nodes;
        sortAxes(job.rows.line);
        findDirection();
    }

    void run() {
        if (m_stage.axes.empty())
            return;
        chooseLoadWidth();
        chooseLineThreads();
        chooseThreadTile();
        chooseWorkgroup();
        chooseUnrolling();
        m_questions.settle(loopsKnob, steps());
        chooseCombination();
    }

private:
    void sortAxes(int rowLine) {
        Int hintedPoints = 1;
        for (int axis = countOf(m_stage.axes) - 1; axis >= 0; --axis) {
            const Int extent = m_stage.axes[axis].extent;
            if (isUnrolledByHint(m_stage, axis) && m_nodes * extent <= mostHintedNodes) {
                m_hinted.insert(m_hinted.begin(), axis);
                m_nodes *= extent;
                hintedPoints *= extent;
            } else if (axis == rowLine || (m_stage.axes[axis].reduces && m_line < 0)) {
                m_line = axis;
                m_length = extent;
            } else if (m_stage.axes[axis].reduces) {
                m_window.push_back(axis);
            } else if (extent > 1) {
                m_across.push_back(axis);
                m_results *= real(extent);
            }
        }
        m_sharesLine = m_length >= shortestSharedLine && hintedPoints == 1;
    }

    [[nodiscard]] Int strideOf(const Address& address, int axis) const {
        const Int stride = strideAlong(address, axis, countOf(m_stage.axes));
        return stride == 0 ? 2 * Access::irregular : stride;
    }

    /// Finds the axis along which the largest tensor is contiguous.
    void findDirection() {
        const std::vector<Interval> ranges = m_stage.axisRanges();
        m_result = m_largest = addressOf(m_program, resultOf(m_program, m_number), ranges);
        Int most = 0;
        for (const Expr& read : readsOf(m_stage.body)) {
            const Int elements = m_program[read->source].elementCount();
            if (elements > most)
                m_largest = addressOf(m_program, read, ranges);
            most = std::max(most, elements);
        }
        const auto byStride = [&](int axis) { return strideOf(m_largest, axis); };
        m_alongLine = m_sharesLine && std::ranges::all_of(m_across, [&](int axis) {
                          return byStride(m_line) < byStride(axis);
                      });
        // In a transposition, the tile's second axis is the source's contiguous one.
        const auto nearest = std::ranges::min_element(m_across, {}, byStride);
        m_transposes = !m_alongLine && m_attached.empty() && nearest != m_across.begin() &&
                       byStride(*nearest) == 1;
        if (m_transposes)
            std::rotate(m_across.begin() + 1, nearest, nearest + 1);
    }

    /// About half the nodes of such a stage are loads, which make more code than arithmetic does.
    [[nodiscard]] Int mostNodes() const { return m_machine.mostNodes / 3; }

    [[nodiscard]] bool mayTile(std::size_t position) const {
        return m_attached.empty() && position < m_across.size() &&
               !m_stage.axes[m_across[position]].noSplitAtInner;
    }

    [[nodiscard]] int vectorAxis() const {
        return m_alongLine ? m_line : mayTile(0) ? m_across.front() : -1;
    }

    [[nodiscard]] Int widthOn(int axis) const { return axis == vectorAxis() ? m_width : 1; }
    /// The points along `axis` that one thread has in a workgroup's tile.
    [[nodiscard]] Int ownedOn(int axis) const {
        return widthOn(axis) * (axis == m_tileAxis ? m_tile : 1);
    }
    [[nodiscard]] Int lineThreads() const { return m_line < 0 ? 1 : m_threads[m_line]; }
    [[nodiscard]] double resultsInVectors() const {
        return m_results / real(m_alongLine ? 1 : m_width);
    }

    /// Threads that reduce together need shared memory, which may lower the limit.
    [[nodiscard]] Int threadLimit() const {
        constexpr Int roundingBytes = 256;
        const Int bytesEach = (2 * countOf(m_attached) + m_width) * bytesOf(laneTypeOf(m_stage));
        return powerOfTwoBelow(std::min(mostThreads(m_machine.gpu),
                                        (m_machine.gpu.sharedBytes - roundingBytes) / bytesEach));
    }

    void chooseLoadWidth() {
        Int widest = 1;
        for (const Address* address : {&m_largest, &m_result}) {
            if (vectorAxis() >= 0 && 4 * m_nodes <= mostNodes())
                widest = std::max(widest, widthAlong(*address, vectorAxis(), m_stage.axisRanges(),
                                                     widestAccess(laneTypeOf(m_stage))));
        }
        std::vector<Offer> offers;
        for (Int width = 1; width <= widest; width *= 2)
            offers.push_back(sizeOffer(width, -real(width)));
        m_width = m_questions.askSize(loadWidthKnob, std::move(offers));
    }

    void chooseLineThreads() {
        if (!m_sharesLine)
            return;
        const Int vectors = m_length / widthOn(m_line);
        const double toFill = 4 * m_machine.busyThreads / resultsInVectors();
        double ideal = std::min({toFill, real(vectors) / 8, 32.0});
        if (m_alongLine) {
            // Four vectors a thread keep enough loads in flight.
            const double streaming =
                std::min(real(vectors) / 4, m_attached.empty() ? 256.0 : 512.0);
            ideal = std::max({streaming, real(m_machine.subgroup), std::min(toFill, 256.0)});
        }
        if (m_machine.software)
            ideal = std::min(toFill, real(m_machine.subgroup));
        std::vector<Offer> offers;
        for (Int count = 1; count <= std::min(threadLimit(), powerOfTwoAbove(vectors)); count *= 2)
            offers.push_back(sizeOffer(count, octaves(real(count), std::max(ideal, 1.0)) +
                                                  4 * (overhang(vectors, count) - 1)));
        m_threads[m_line] = m_questions.askSize(reductionThreadsKnob, std::move(offers));
    }

    /// Gives each thread more rows, which share loads or, in a transposition, form vectors.
    void chooseThreadTile() {
        const std::size_t position = m_across.size() > 1 ? 1 : 0;
        if (lineThreads() > 1 || !mayTile(position))
            return;
        m_tileAxis = m_across[position];
        const Int extent = m_stage.axes[m_tileAxis].extent / widthOn(m_tileAxis);
        const double ideal = m_transposes || m_line >= 0 ? 4 : 2;
        std::vector<Offer> offers;
        for (Int count = 1; count <= std::min<Int>(8, extent) &&
                            (count == 1 || count * m_width * m_nodes <= mostNodes());
             count *= 2) {
            const double starved = m_machine.starvation(resultsInVectors() / real(2 * count));
            offers.push_back(sizeOffer(count, starved * overhang(extent, count) *
                                                  (1 + 0.2 * octaves(real(count), ideal))));
        }
        m_tile = m_questions.askSize(threadTileKnob, std::move(offers));
    }

    /// Gives `most.columns` threads to the first of `m_across`, and up to `most.rows` to the other
    /// axes in turn. Returns how many were used.
    Sizes distribute(Sizes most) {
        Sizes taken;
        for (const int axis : m_across) {
            const bool first = axis == m_across.front();
            const Int room = first ? most.columns : most.rows / taken.rows;
            const Int wanted = ceilDiv(m_stage.axes[axis].extent, ownedOn(axis));
            m_threads[axis] = wanted <= room ? wanted : powerOfTwoBelow(room);
            (first ? taken.columns : taken.rows) *= m_threads[axis];
        }
        return taken;
    }

    [[nodiscard]] double costOfWorkgroup(Sizes shape) const {
        const Int threads = shape.product() * lineThreads();
        double workgroups = 1;
        for (const int axis : m_across)
            workgroups *= real(ceilDiv(m_stage.axes[axis].extent, m_threads[axis] * ownedOn(axis)));
        const bool oneRow = shape.product() == 1 && threads >= m_machine.subgroup;
        const double idealColumns = m_transposes ? 8 : std::max(32.0, real(shape.columns));
        const double shapeCost = m_alongLine ? 0 : octaves(real(shape.columns), idealColumns);
        return std::max(workgroups, real(m_machine.units)) *
               real(roundUp(threads, m_machine.subgroup)) *
               (1 + (oneRow ? 0 : 0.05 + 0.05 * octaves(real(threads), 256)) + 0.05 * shapeCost);
    }

    void chooseWorkgroup() {
        std::vector<Offer> offers;
        std::map<std::string, Sizes> requests;
        const Int fewest = std::max(lineThreads(), std::min(m_machine.subgroup, threadLimit()));
        for (Int total = fewest; total <= std::max(fewest, std::min<Int>(threadLimit(), 512));
             total *= 2) {
            const Int room = total / lineThreads();
            for (const Int columns : {room, Int{32}, Int{8}}) {
                if (columns > room || (columns < room && (m_across.size() < 2 || m_alongLine)))
                    continue;
                const Sizes request{room / distribute({1, columns}).columns, columns};
                const Sizes shape = distribute(request);
                offers.push_back(sizeOffer(shape, costOfWorkgroup(shape)));
                requests.try_emplace(offers.back().decision.name, request);
            }
        }
        m_rowsAtOnce =
            distribute(requests[m_questions.ask(workgroupKnob, std::move(offers)).name]).product();
    }

    /// The steps that a thread takes along the line.
    [[nodiscard]] Int lineSteps() const {
        return ceilDiv(m_length, lineThreads() * widthOn(m_line));
    }

    /// Unrolls steps along the line first, and then whole axes of a window.
    void chooseUnrolling() {
        if (m_line < 0)
            return;
        const Int most = std::max<Int>(1, std::min(mostNodes() / (m_nodes * m_width * m_tile),
                                                   mostLineInRegisters / widthOn(m_line)));
        std::vector<Offer> offers;
        for (Int count = 1; count < lineSteps() && count <= std::min<Int>(most, 8); count *= 2)
            offers.push_back(sizeOffer(count, 1 + octaves(real(count), 4)));
        Int whole = lineSteps();
        for (std::size_t axes = 0; whole <= most; whole *= m_stage.axes[m_window[axes++]].extent) {
            const bool all = axes == m_window.size();
            offers.push_back(sizeOffer(whole, all ? 0 : 0.5));
            if (all) {
                offers.back().decision.name = "all";
                break;
            }
        }
        m_unrolling = m_questions.askSize(threadUnrollKnob, std::move(offers));
    }

    [[nodiscard]] Int lineBlock() const {
        return std::min(m_unrolling, lineSteps()) * lineThreads() * widthOn(m_line);
    }

    void addLine(LoopList& loops, int axis) const {
        loops.add(axis, lineBlock(), LoopKind::Serial);
        loops.add(axis, lineThreads() * widthOn(m_line), LoopKind::Unrolled);
    }

    /// `axes` and `line` are a stage's counterparts of `m_across` and `m_line`. The last loop added
    /// varies fastest.
    void addThreads(LoopList& loops, const std::vector<int>& axes, int line) const {
        if (line >= 0 && !m_alongLine)
            loops.add(line, 1, LoopKind::Thread);
        for (int at = countOf(axes) - 1; at >= 0; --at) {
            const int axis = m_across[at];
            loops.add(axes[at], at == 0 ? widthOn(axis) : ownedOn(axis), LoopKind::Thread);
        }
        if (m_alongLine)
            loops.add(line, m_width, LoopKind::Thread);
    }

    [[nodiscard]] LoopList producerLoops(const Stage& producer) const {
        LoopList loops;
        std::vector<int> rows;
        for (int axis = 0; axis < producer.rank(); ++axis) {
            if (producer.axes[axis].extent > 1)
                rows.insert(rows.begin(), axis);
            else
                loops.add(axis, 1, LoopKind::Serial);
        }
        addLine(loops, producer.rank());
        addThreads(loops, rows, producer.rank());
        loops.add(producer.rank(), 1, LoopKind::Vector);
        return loops;
    }

    [[nodiscard]] std::vector<Step> steps() const {
        using enum LoopKind;
        LoopList loops;
        for (int axis = 0; axis < m_stage.rank(); ++axis) {
            const bool hinted = std::ranges::count(m_hinted, axis) > 0;
            const Int whole = m_stage.axes[axis].extent;
            loops.add(axis,
                      hinted           ? whole
                      : axis == m_line ? roundUp(whole, lineBlock())
                                       : m_threads[axis] * ownedOn(axis),
                      Workgroup);
        }
        // Attached stages need a loop to be computed in.
        if (m_stage.rank() == 0 && !m_attached.empty())
            loops.add(m_line, roundUp(m_length, lineBlock()), Serial);
        std::vector<Step> sharing;
        for (const int producer : m_attached) {
            sharing.push_back({"share", {StageRef{producer}, loops.last(m_number)}});
            producerLoops(m_program[producer]).arrange(m_program, producer, sharing);
        }
        Int inside = lineSteps();
        for (const int axis : m_window)
            inside *= m_stage.axes[axis].extent;
        for (const int axis : m_window | std::views::reverse) {
            loops.add(axis, 1, inside <= m_unrolling ? Unrolled : Serial);
            inside /= m_stage.axes[axis].extent;
        }
        if (m_line >= 0)
            addLine(loops, m_line);
        if (!m_across.empty())
            loops.add(m_across.front(), m_threads[m_across.front()] * widthOn(m_across.front()),
                      Unrolled);
        addThreads(loops, m_across, m_line);
        for (const int axis : m_hinted)
            loops.add(axis, 1, Unrolled);
        if (m_across.size() > 1)
            loops.add(m_across[1], 1, Unrolled);
        if (vectorAxis() >= 0)
            loops.add(vectorAxis(), 1, Vector);
        std::vector<Step> all;
        loops.arrange(m_program, m_number, all);
        std::ranges::move(sharing, std::back_inserter(all));
        return all;
    }

    void chooseCombination() {
        const auto isI64 = [&](int number) {
            return m_program[number].accumulatorType() == ScalarType::I64;
        };
        if (lineThreads() == 1 || m_rowsAtOnce > 1 || !m_machine.gpu.subgroupArithmetic ||
            isI64(m_number) || std::ranges::any_of(m_attached, isI64))
            return;
        Offer bySubgroups{{"subgroups", {1}}};
        for (const int producer : m_attached)
            bySubgroups.choice.steps.push_back({"subgroup_reduce", {StageRef{producer}}});
        if (m_stage.reduction != Reduction::None)
            bySubgroups.choice.steps.push_back({"subgroup_reduce", {StageRef{m_number}}});
        m_questions.ask(combineKnob, {bySubgroups, {{"shared", {2}}, {}, 1}});
    }

    Program m_program;
    const GpuMachine& m_machine;
    Questions m_questions;
    int m_number;
    const Stage& m_stage;
    std::vector<int> m_attached;
    Int m_nodes = 1;           ///< The nodes of one point, including loops that hints unroll.
    std::vector<int> m_across; ///< The spatial axes that threads divide, the fastest first.
    std::vector<int> m_window; ///< The reduction's other axes, the innermost first.
    std::vector<int> m_hinted;
    int m_line = -1;
    Int m_length = 1;
    double m_results = 1;
    bool m_sharesLine = false;
    bool m_alongLine = false; ///< Whether memory is contiguous along the line.
    bool m_transposes = false;
    Address m_largest;
    Address m_result;

    Int m_width = 1;
    std::vector<Int> m_threads; ///< By axis.
    int m_tileAxis = -1;
    Int m_tile = 1;
    Int m_rowsAtOnce = 1;
    Int m_unrolling = 1;
};

} // namespace

void chooseStreamLoops(Walk& walk, const GpuMachine& machine, const GpuJob& job) {
    StreamPlanner(walk, machine, job).run();
}

} // namespace hone::space
