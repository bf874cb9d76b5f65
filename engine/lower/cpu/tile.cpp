// The inner loops of a stage. A reduction keeps a tile of accumulators in registers across the
// innermost loops, from the first reduction loop after which every spatial loop is unrolled or a
// vector. Reduction loops further out add their partial results in the stage's own buffer.
// A sum that is too long for one accumulator is added in parts, each in registers of its own.
#include "engine/ir/chains.h"
#include "engine/ir/lanes.h"
#include "engine/lower/cpu/context.h"
#include "engine/lower/values.h"
#include "engine/support/lists.h"
#include "engine/target/cache_line.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace hone::loop {
namespace {

/// A loop's iteration with fewer vector operations than this is not worth a call of its own.
constexpr double leastWorkOfCall = 1000;
/// A tile that takes this many reduction steps has time to fetch its destination meanwhile.
constexpr double leastStepsToPrefetch = 32;

/// One vector of a register tile. Its registers hold parts of its result.
struct Cell {
    std::vector<Index> coordinates;
    Lanes lanes;
    std::vector<int> registers;
    Int updates = 0;
};

class InnerLoops {
public:
    InnerLoops(Context& context, int number, int destination)
        : m_context(context), m_number(number), m_destination(destination),
          m_stage(context.program[number]), m_type(m_stage.accumulatorType()) {
        if (!m_stage.loops.empty() && m_stage.loops.back().kind == LoopKind::Vector) {
            m_vectorAxis = m_stage.loops.back().axis;
            m_width = lanesOf(context.target, m_type);
        }
        // Adding to -0 changes no value, so the first term of a transform costs no addition.
        const bool sparse = std::ranges::any_of(readsOf(m_stage.body), [&](const Expr& read) {
            return m_context.program[read->source].sparse;
        });
        m_ofMagnitudes =
            isFloat(m_type) && m_stage.reduction == Reduction::Max && m_stage.body->op == Op::Abs;
        m_identity = literal(m_ofMagnitudes ? 0 : identityOf(m_stage.reduction), m_type);
        m_start =
            sparse && m_stage.reduction == Reduction::Sum ? literal(-0.0, m_type) : m_identity;
    }

    /// Emits the loops that are too coarse to be part of a function, and calls for the rest.
    void emitCalls(int depth, const Box& box, Block& out) {
        if (!startsFunction(depth, box)) {
            const OriginScope scope(out, {m_number, depth});
            emitLoop(m_context, m_number, m_stage.loops[depth], box, out,
                     [&](const Box& inner, Block& body) { emitCalls(depth + 1, inner, body); });
            return;
        }
        const int firstInner = countOf(m_context.kernel.ranges);
        m_registerCount = 0;
        m_prefetched.clear();
        Block body;
        emit(depth, box, body);
        setActiveLanes(m_width);
        const CodePlace around{m_number, depth - 1};
        out.push_back({outline(m_context, std::move(body), m_type, firstInner, around), around});
    }

private:
    [[nodiscard]] bool isStraightLine(int depth) const {
        return depth == countOf(m_stage.loops) || m_stage.loops[depth].kind == LoopKind::Unrolled ||
               m_stage.loops[depth].kind == LoopKind::Vector;
    }

    [[nodiscard]] bool startsFunction(int depth, const Box& box) const {
        if (isStraightLine(depth) || startsTile(depth, box))
            return true;
        const Loop& loop = m_stage.loops[depth];
        const Int iterations = ceilDiv(box[loop.axis].extent, loop.step);
        return iterations > 1 &&
               volumeOf(box) / static_cast<double>(iterations * m_width) < leastWorkOfCall;
    }

    [[nodiscard]] bool startsTile(int depth, const Box& box) const {
        if (m_stage.reduction == Reduction::None || m_inTile)
            return false;
        if (depth == countOf(m_stage.loops) || m_stage.loops[depth].kind == LoopKind::Vector)
            return true;
        if (!m_stage.axes[m_stage.loops[depth].axis].reduces)
            return false;
        for (int position = depth; position < countOf(m_stage.loops); ++position) {
            const Loop& loop = m_stage.loops[position];
            if (!m_stage.axes[loop.axis].reduces && !isStraightLine(position) &&
                box[loop.axis].extent > loop.step)
                return false;
        }
        return true;
    }

    void emit(int depth, const Box& box, Block& out) {
        const OriginScope scope(out, {m_number, depth});
        if (startsTile(depth, box)) {
            emitTile(depth, box, out);
        } else if (depth == countOf(m_stage.loops)) {
            emitPoint(box, 0, 1, out);
        } else if (m_stage.loops[depth].kind == LoopKind::Vector) {
            const Int extent = box[m_vectorAxis].extent;
            for (Int first = 0; first < extent; first += m_width)
                emitPoint(box, first, static_cast<int>(std::min<Int>(m_width, extent - first)),
                          out);
        } else if (const std::optional<Loop> parts = loopOverParts(depth, box)) {
            emitLoop(m_context, m_number, *parts, box, out,
                     [&](const Box& inner, Block& body) { emitPart(depth, inner, body); });
        } else {
            emitLoop(m_context, m_number, m_stage.loops[depth], box, out,
                     [&](const Box& inner, Block& body) { emit(depth + 1, inner, body); });
        }
    }

    /// How many terms the loops from `depth` on add to one register.
    [[nodiscard]] Int termsFrom(int depth, Box box) const {
        Int terms = 1;
        for (const Loop& loop : std::span(m_stage.loops).subspan(depth)) {
            Int& extent = box[loop.axis].extent;
            if (m_stage.axes[loop.axis].reduces && loop.kind != LoopKind::Vector)
                terms *= ceilDiv(extent, loop.step);
            extent = std::min(extent, loop.step);
        }
        return terms;
    }

    /// A loop over runs of the iterations of the one at `depth`, if its sum is too long.
    [[nodiscard]] std::optional<Loop> loopOverParts(int depth, const Box& box) const {
        // The most terms of a part, where the loops allow it, and the most parts.
        constexpr Int partSize = longestSum / 4;
        Loop loop = m_stage.loops[depth];
        const Int iterations = ceilDiv(box[loop.axis].extent, loop.step);
        if (!m_inTile || m_stage.reduction != Reduction::Sum || isWhole(m_type) ||
            !m_stage.axes[loop.axis].reduces || iterations == 1)
            return std::nullopt;
        const Int terms = termsFrom(depth, box);
        if (terms <= longestSum)
            return std::nullopt;
        const Int parts = std::min({ceilDiv(terms, partSize), iterations, partSize});
        loop.step *= ceilDiv(iterations, parts);
        return loop;
    }

    /// Sums `box` in registers of its own, and adds those to the tile's.
    void emitPart(int depth, const Box& box, Block& out) {
        std::vector<Cell> cells = std::exchange(m_cells, {});
        auto numbers = std::exchange(m_cellNumbers, {});
        Block updates;
        emit(depth, box, updates);
        std::swap(cells, m_cells);
        m_cellNumbers = std::move(numbers);
        for (const Cell& cell : cells)
            emitStart(cell, out);
        std::ranges::move(updates, std::back_inserter(out));
        for (const Cell& cell : cells) {
            const Expr part = accumulator(emitMerge(cell, out));
            const int target = registerFor(cell.coordinates, cell.lanes, 0);
            out.push_back({Assign{target, combine(target, part), {m_width, m_width}}});
        }
    }

    void setActiveLanes(int active) { m_context.kernel.ranges[laneVariable] = {0, active - 1}; }

    /// The body at one point, or at `active` lanes from `first` on along the vector axis.
    void emitPoint(const Box& box, Int first, int active, Block& out) {
        const OriginScope scope(out, {m_number, countOf(m_stage.loops)});
        m_context.countPoint(m_number);
        setActiveLanes(active);
        std::vector<Index> coordinates = listOf(box, &Span::base);
        if (m_vectorAxis >= 0)
            coordinates[m_vectorAxis] =
                coordinates[m_vectorAxis] + first + Index::variable(laneVariable);
        const Lanes lanes{m_width, active};
        Expr value = m_context.valueAt(m_stage.body, coordinates);
        emitPrefetches(value, out);
        emitOutputPrefetches(coordinates, out);
        coordinates.resize(m_stage.rank());
        if (!m_inTile) {
            if (const Expr place = m_context.placeOf(m_destination, coordinates))
                out.push_back({Store{
                    place, value ? cast(place->type, value) : literal(0, place->type), lanes}});
            return;
        }
        const int target = registerFor(coordinates, lanes, first);
        if (!value || value == m_identity)
            return;
        if (foldsLanes() && active < m_width)
            value = operation(Op::Select,
                              {nonNegative(Index(active - 1) - Index::variable(laneVariable)),
                               value, m_identity});
        out.push_back({Assign{target, combine(target, value), lanes}});
    }

    [[nodiscard]] bool foldsLanes() const { return m_vectorAxis >= m_stage.rank(); }

    [[nodiscard]] Expr accumulator(int number) const { return registerOf(number, m_type); }

    [[nodiscard]] Expr combine(int target, const Expr& value) const {
        return combined(m_stage.reduction, term(accumulator(target)), term(value));
    }

    /// In a maximum of absolute values, wraps `value` in Abs. That tells the back end that it is
    /// not negative, and the larger of two such values takes a single instruction.
    [[nodiscard]] Expr term(const Expr& value) const {
        return m_ofMagnitudes && value->op != Op::Abs ? operation(Op::Abs, {value}) : value;
    }

    /// The register for the lanes from `first` on.
    int registerFor(const std::vector<Index>& coordinates, Lanes lanes, Int first) {
        const auto [entry, isNew] = m_cellNumbers.try_emplace(coordinates, countOf(m_cells));
        if (isNew)
            m_cells.push_back({coordinates, foldsLanes() ? Lanes{} : lanes});
        Cell& cell = m_cells[entry->second];
        const Int part = foldsLanes() ? first / m_width : cell.updates++ % m_chains;
        while (countOf(cell.registers) <= part)
            cell.registers.push_back(m_registerCount++);
        return cell.registers[part];
    }

    /// Fetches the cache line that lies `bytes` after `read`, unless this function does already.
    void emitPrefetch(const Expr& read, Int bytes, Block& out) {
        const Int bits = traitsOf(read->type).bits;
        const Index offset = substitute(read->indices.front(), laneVariable, 0) + 8 * bytes / bits;
        const Index line = offset - floorMod(offset.constant(), 8 * cacheLineBytes / bits);
        if (m_prefetched.emplace(read->source, line).second)
            out.push_back({Store{readOf(read->source, read->type, {offset})}});
    }

    void emitPrefetches(const Expr& value, Block& out) {
        for (const Prefetch& prefetch : m_stage.prefetches) {
            for (const Expr& read : readsOf(value)) {
                if (read->source == prefetch.source && !isGather(*read))
                    emitPrefetch(read, prefetch.bytes, out);
            }
        }
    }

    void emitOutputPrefetches(const std::vector<Index>& coordinates, Block& out) {
        for (const auto& [source, bytes] : m_stage.prefetches) {
            if (!coversOutput(m_stage, m_context.program[source]))
                continue;
            if (const Expr place = m_context.placeOf(source, coordinates))
                emitPrefetch(place, bytes, out);
        }
    }

    void emitTile(int depth, const Box& box, Block& out) {
        const OriginScope scope(out, {m_number, depth - 1});
        m_inTile = true;
        m_cells.clear();
        m_cellNumbers.clear();
        const Box steps(box.begin() + m_stage.rank(), box.end());
        Int cells = 1;
        for (int axis = 0; axis < m_stage.rank(); ++axis)
            cells *= ceilDiv(box[axis].extent, axis == m_vectorAxis ? m_width : 1);
        m_chains = chainsOf(m_stage, cells, volumeOf(steps));
        Block updates;
        emit(depth, box, updates);
        m_inTile = false;

        const bool prefetches = volumeOf(steps) >= leastStepsToPrefetch && !foldsLanes() &&
                                m_stage.site.kind == Site::Kind::Root;
        for (const Cell& cell : m_cells) {
            emitStart(cell, out);
            setActiveLanes(cell.lanes.active);
            if (const Expr place = m_context.placeOf(m_destination, cell.coordinates);
                place && prefetches)
                emitPrefetch(place, 0, out);
        }
        std::ranges::move(updates, std::back_inserter(out));
        emitResults(box, out);
    }

    void emitStart(const Cell& cell, Block& out) const {
        for (const int target : cell.registers)
            out.push_back({Assign{target, m_start, {m_width, m_width}}});
    }

    /// Combines a cell's registers in pairs, and returns the one that holds the result.
    int emitMerge(const Cell& cell, Block& out) const {
        std::vector<int> parts = cell.registers;
        for (std::size_t next = 0; next + 1 < parts.size(); next += 2) {
            const int kept = parts[next];
            out.push_back(
                {Assign{kept, combine(kept, accumulator(parts[next + 1])), {m_width, m_width}}});
            parts.push_back(kept);
        }
        return parts.back();
    }

    /// Combines a cell's registers, and also their lanes if the vector runs along the reduction.
    int emitFold(const Cell& cell, Block& out) {
        const int merged = emitMerge(cell, out);
        if (!foldsLanes())
            return merged;
        out.push_back({Assign{
            m_registerCount, term(accumulator(merged)), {m_width, m_width}, m_stage.reduction}});
        return m_registerCount++;
    }

    /// Adds the earlier blocks of the reduction, applies the epilogue after the last, and stores.
    void emitResults(const Box& box, Block& out) {
        // These are negative in the first block of the reduction, and in all but the last.
        Index before = -1;
        Index after;
        for (int axis = m_stage.rank(); axis < countOf(box); ++axis) {
            before = before + box[axis].base;
            after = after + box[axis].base + (box[axis].extent - m_stage.axes[axis].extent);
        }
        const auto partial = m_context.partials.find(m_destination);
        const bool isOnlyBlock = bounds(before, m_context.kernel.ranges).max < 0 &&
                                 bounds(after, m_context.kernel.ranges).min >= 0;
        if (partial != m_context.partials.end() && !isOnlyBlock)
            return emitResultsThrough(partial->second, before, after, out);
        Block addEarlier;
        Block convert;
        Block finish;
        Block stores;
        for (const Cell& cell : m_cells) {
            setActiveLanes(cell.lanes.active);
            const Expr place = m_context.placeOf(m_destination, cell.coordinates);
            if (!place)
                continue;
            const int total = emitFold(cell, out);
            addEarlier.push_back({Assign{total, combine(total, cast(m_type, place)), cell.lanes}});
            const int stored = place->type == m_type ? total : m_registerCount++;
            if (stored != total)
                convert.push_back(
                    {Assign{stored, cast(place->type, accumulator(total)), cell.lanes}});
            stores.push_back({Store{place, registerOf(stored, place->type), cell.lanes}});
            if (!m_stage.epilogue)
                continue;
            const Expr value = withAccumulator(
                m_context.valueAt(m_stage.storedValue(), cell.coordinates), accumulator(total));
            emitPrefetches(value, finish);
            finish.push_back({Assign{stored, value, cell.lanes}});
        }
        emitIf({before}, std::move(addEarlier), m_context.kernel.ranges, out);
        std::ranges::move(convert, std::back_inserter(out));
        emitIf({after}, std::move(finish), m_context.kernel.ranges, out);
        std::ranges::move(stores, std::back_inserter(out));
    }

    /// The same where all blocks but the last go to the buffer of `partial`.
    void emitResultsThrough(int partial, const Index& before, const Index& after, Block& out) {
        Int& bytes = m_context.kernel.buffers[partial].bytes;
        bytes = std::max(bytes, bytesOf(m_type, m_context.layouts[partial]->elementCount()));
        Block addEarlier;
        Block keep;
        Block finish;
        for (const Cell& cell : m_cells) {
            setActiveLanes(cell.lanes.active);
            const Expr place = m_context.placeOf(m_destination, cell.coordinates);
            if (!place)
                continue;
            const Expr kept = m_context.placeOf(partial, cell.coordinates);
            const int total = emitFold(cell, out);
            addEarlier.push_back({Assign{total, combine(total, kept), cell.lanes}});
            keep.push_back({Store{kept, accumulator(total), cell.lanes}});
            const Expr value = m_context.valueAt(m_stage.storedValue(), cell.coordinates);
            finish.push_back(
                {Store{place, withAccumulator(value, accumulator(total)), cell.lanes}});
        }
        emitIf({before}, std::move(addEarlier), m_context.kernel.ranges, out);
        emitIf({Index(-1) - after}, std::move(keep), m_context.kernel.ranges, out);
        emitIf({after}, std::move(finish), m_context.kernel.ranges, out);
    }

    Context& m_context;
    int m_number;
    int m_destination;
    const Stage& m_stage;
    ScalarType m_type;           ///< Of the body, and so of the accumulators.
    bool m_ofMagnitudes = false; ///< Whether the stage takes the largest of absolute values.
    Expr m_identity;
    Expr m_start; ///< The first value of each accumulator.
    int m_vectorAxis = -1;
    int m_width = 1;
    int m_registerCount = 0;
    Int m_chains = 1;
    bool m_inTile = false;
    std::vector<Cell> m_cells;
    std::map<std::vector<Index>, int> m_cellNumbers;
    std::set<std::pair<int, Index>> m_prefetched;
};

} // namespace

void emitInnerLoops(Context& context, int stage, int destination, int depth, const Box& box,
                    Block& out) {
    InnerLoops(context, stage, destination).emitCalls(depth, box, out);
}

} // namespace hone::loop
