// The loops of a dispatch. A loop that is bound to workgroups or threads is not emitted: its
// iteration is computed from their numbers. Every thread runs each loop and reaches each barrier,
// even in a partial tile.
#include "engine/ir/chains.h"
#include "engine/ir/conditions.h"
#include "engine/lower/gpu/builder.h"
#include "engine/support/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace hone::gpu {
namespace {

using Sink = std::function<void(Store, Block&)>;

/// One computation of a stage's region.
struct Visit {
    const GpuStage& shape;
    const Stage& stage;
    Sink sink;
    std::vector<Index> bases;         ///< Where the region starts on each axis.
    std::vector<Index> threadOffsets; ///< What the thread's number adds on each axis.
    std::vector<Index> conditions;    ///< One is negative in a thread that has no work here.
    std::vector<Expr> registers;      ///< The thread's accumulators.
};

/// The position that a thread's enclosing loops have reached.
struct Cursor {
    std::vector<Index> offsets;
    Int slot = -1; ///< In a reduction: the result that is being updated.
};

/// Values that wait in registers on their way to shared memory.
struct Fetched {
    std::vector<Store> stores;
    std::size_t next = 0;
};

void storeNow(Store store, Block& out) {
    out.push_back({std::move(store)});
}

Expr identityValue(const Stage& stage) {
    return literal(identityOf(stage.reduction), stage.accumulatorType());
}

class LoopLowering {
public:
    LoopLowering(const Program& program, const GpuNest& nest)
        : m_program(program), m_nest(nest), m_builder(program, nest),
          m_iterations(nest.host.trips.size()) {}

    Kernel lower() && {
        for (const GpuStage& producer : m_nest.attached) {
            const Stage& stage = m_program[producer.stage];
            const Int buffers = stage.staging == Staging::DoubleBuffered ? 2 : 1;
            m_builder.kernel.shared[producer.stage] = {stage.name, stage.type,
                                                       buffers * producer.tileElements};
        }
        Block body;
        emitStage(m_nest.host, m_nest.host.region, storeNow, body);
        m_builder.kernel.body = std::move(body);
        return std::move(m_builder.kernel);
    }

private:
    using Iteration = std::function<void(const Index&, Block&)>;

    void emitStage(const GpuStage& shape, const Box& region, const Sink& sink, Block& out) {
        const loop::OriginScope scope(out, {shape.stage});
        const Stage& stage = m_program[shape.stage];
        const Cursor start{std::vector<Index>(stage.axes.size())};
        Visit visit{shape, stage, sink, start.offsets, start.offsets};
        std::ranges::transform(region, visit.bases.begin(), &Span::base);
        const Index thread = Index::variable(threadVariable);
        if (!shape.spread) {
            visit.conditions = {Index(shape.threads - 1) - thread};
            for (int loop = 0; loop < countOf(stage.loops); ++loop) {
                const auto& [axis, step, kind] = stage.loops[loop];
                if (kind == LoopKind::Thread)
                    visit.threadOffsets[axis] =
                        visit.threadOffsets[axis] + m_builder.iterationOf(shape, loop) * step;
            }
            return emitLoops(visit, 0, start, out);
        }
        const auto elements = static_cast<Int>(volumeOf(region));
        const auto emitPass = [&](const Index& pass, Block& body) {
            const Index number = pass * shape.threads + thread;
            visit.conditions = {Index(elements - 1) - number};
            Int stride = elements;
            for (int axis = 0; axis < stage.rank(); ++axis) {
                stride /= region[axis].extent;
                visit.threadOffsets[axis] = m_builder.named(
                    stage.axes[axis].name, floorMod(floorDiv(number, stride), region[axis].extent));
            }
            emitLoops(visit, stage.rank(), start, body);
        };
        const Int passes = ceilDiv(elements, shape.threads);
        if (shape.site < 0)
            emitPass(Index::variable(workgroupVariable), out);
        else
            repeat("pass", passes, isPipelined(stage.staging) ? 0 : passes, emitPass, out);
    }

    /// The first `rolled` of `trips` iterations as a loop, and the others written out.
    void repeat(const std::string& name, Int trips, Int rolled, const Iteration& emit, Block& out) {
        const bool repeated = std::exchange(m_builder.repeats, m_builder.repeats || trips > 1);
        if (rolled > 1) {
            const Index variable = m_builder.newVariable(name, {0, rolled - 1});
            loop::For counted{countOf(m_builder.kernel.ranges) - 1, 0, rolled};
            emit(variable, counted.body);
            out.push_back({std::move(counted)});
        }
        for (Int iteration = rolled > 1 ? rolled : 0; iteration < trips; ++iteration)
            emit(iteration, out);
        m_builder.repeats = repeated;
    }

    void emitLoops(Visit& visit, int position, const Cursor& cursor, Block& out) {
        const loop::OriginScope scope(out, {visit.shape.stage, position});
        const Stage& stage = visit.stage;
        if (stage.reduction != Reduction::None && cursor.slot < 0 &&
            position == visit.shape.firstReduction)
            return emitReduction(visit, cursor, out);
        if (position == countOf(stage.loops))
            return cursor.slot < 0 ? emitElement(visit, cursor, stage.body, {}, out)
                                   : emitTerm(visit, cursor, out);
        const Loop& loop = stage.loops[position];
        const bool reduces = stage.axes[loop.axis].reduces;
        Int trips = visit.shape.trips[position];
        // A sum that is too long for one accumulator is added in parts, in registers of their own.
        const Int part = iterationsOfAPart(visit, position);
        const std::vector<Expr> totals = visit.registers;
        if (part > 0)
            startAccumulators(visit, "part", out);
        const auto emitInside = [&](const Index& iteration, Block& body) {
            Cursor inner = cursor;
            inner.offsets[loop.axis] = cursor.offsets[loop.axis] + iteration * loop.step;
            if (cursor.slot >= 0 && !reduces && isUnrolled(loop.kind))
                inner.slot = cursor.slot * visit.shape.trips[position] + iteration.constant();
            emitLoops(visit, position + 1, inner, body);
            if (part > 0)
                m_builder.when({floorMod(iteration, part) - (part - 1)},
                               addedTo(totals, visit.registers), body);
        };
        const std::vector<const GpuStage*> attached = attachedAt(visit.shape, position);
        const auto emitIteration = [&](const Index& iteration, Block& body) {
            if (visit.shape.site < 0)
                m_iterations[position] = iteration;
            emitAttached(attached, body);
            emitInside(iteration, body);
        };
        if (loop.kind == LoopKind::Thread)
            return emitIteration(0, out);
        if (loop.kind == LoopKind::Workgroup)
            return emitIteration(m_builder.iterationOf(visit.shape, position), out);

        // Where its start is known, a loop ends with its axis, and a reduction's partial last
        // iteration is written out, so that the others test nothing.
        Int rolled = trips;
        if (const Index& start = cursor.offsets[loop.axis]; start.isConstant()) {
            const Int left = visit.shape.extents[loop.axis] - start.constant();
            trips = std::min(trips, ceilDiv(left, loop.step));
            rolled = reduces ? std::min(trips, left / loop.step) : trips;
        }
        const auto emitAll = [&](const Iteration& emit) {
            repeat(stage.axes[loop.axis].name, trips, isUnrolled(loop.kind) ? 0 : rolled, emit,
                   out);
        };
        if (!attached.empty() && isPipelined(m_program[attached.front()->stage].staging))
            emitPipeline(attached, trips, emitAll, emitInside, out);
        else
            emitAll(emitIteration);
        if (part > 0) {
            m_builder.when({}, addedTo(totals, visit.registers), out);
            visit.registers = totals;
        }
    }

    /// How many iterations of the loop at `position` make one part of its sum; 0 if it needs none.
    [[nodiscard]] static Int iterationsOfAPart(const Visit& visit, int position) {
        // Parts double the registers that accumulators take, so the limit is twice a CPU's. That
        // is as accurate, since a GPU has no reduction blocks that add to the error.
        constexpr double longest = 2 * longestSum;
        const Stage& stage = visit.stage;
        const auto termsOf = [&](int loop) {
            const auto& [axis, step, kind] = stage.loops[loop];
            return stage.axes[axis].reduces && kind != LoopKind::Thread
                       ? static_cast<double>(visit.shape.trips[loop])
                       : 1;
        };
        double terms = 1;
        for (int loop = position; loop < countOf(stage.loops); ++loop)
            terms *= termsOf(loop);
        if (stage.reduction != Reduction::Sum || termsOf(position) == 1 || terms <= longest)
            return 0;
        return static_cast<Int>(std::ceil(termsOf(position) / std::sqrt(terms)));
    }

    void startAccumulators(Visit& visit, const std::string& name, Block& out) {
        visit.registers.clear();
        const Expr identity = identityValue(visit.stage);
        for (Int slot = 0; slot < visit.shape.accumulators; ++slot) {
            visit.registers.push_back(m_builder.newRegister(name, identity->type));
            out.push_back({Assign{visit.registers.back()->source, identity}});
        }
    }

    /// Moves each of `parts` into its total.
    [[nodiscard]] static Block addedTo(const std::vector<Expr>& totals,
                                       const std::vector<Expr>& parts) {
        Block moves;
        for (std::size_t slot = 0; slot < totals.size(); ++slot) {
            moves.push_back(
                {Assign{totals[slot]->source, operation(Op::Add, {totals[slot], parts[slot]})}});
            moves.push_back({Assign{parts[slot]->source, literal(0, parts[slot]->type)}});
        }
        return moves;
    }

    [[nodiscard]] std::vector<const GpuStage*> attachedAt(const GpuStage& shape,
                                                          int position) const {
        std::vector<const GpuStage*> attached;
        for (const GpuStage& producer : m_nest.attached) {
            if (shape.site < 0 && producer.site == position)
                attached.push_back(&producer);
        }
        return attached;
    }

    /// Moves a staged tile to the region that the current iteration needs, in buffer `buffer`.
    const Box& moveTile(const GpuStage& producer, const Index& buffer) {
        Tile& tile =
            m_builder.tiles[producer.stage] = {producer.region, buffer * producer.tileElements};
        for (Span& span : tile.region)
            span.base = simplify(substitute(span.base, m_iterations), m_builder.kernel.ranges);
        return tile.region;
    }

    void emitAttached(const std::vector<const GpuStage*>& attached, Block& out) {
        if (attached.empty())
            return;
        if (m_builder.repeats)
            synchronise(out);
        for (const GpuStage* producer : attached) {
            const auto isShared = [&](const Expr& read) {
                return m_nest.findAttached(read->source);
            };
            if (std::ranges::any_of(m_program[producer->stage].reads(), isShared))
                synchronise(out);
            emitStage(*producer, moveTile(*producer, 0), storeNow, out);
        }
        synchronise(out);
    }

    /// Computes the attached stages' values for `iteration` of their loop into registers.
    void fetch(const std::vector<const GpuStage*>& attached, const Index& iteration,
               Fetched& fetched, Block& out) {
        m_iterations[attached.front()->site] = iteration;
        fetched.next = 0;
        const Sink keep = [&](Store store, Block& body) {
            if (fetched.next == fetched.stores.size())
                fetched.stores.push_back(
                    {store.place, m_builder.newRegister("next", store.place->type)});
            body.push_back(
                {Assign{fetched.stores[fetched.next++].value->source, std::move(store.value)}});
        };
        for (const GpuStage* producer : attached)
            emitStage(*producer, moveTile(*producer, 0), keep, out);
    }

    [[nodiscard]] Block delivered(const Fetched& fetched, const Index& buffer) const {
        Block stores;
        for (const auto& [place, value, lanes] : fetched.stores) {
            Node moved = *place;
            moved.indices.front() =
                moved.indices.front() + buffer * m_nest.findAttached(place->source)->tileElements;
            stores.push_back({Store{Expr(std::move(moved)), value}, {place->source}});
        }
        return stores;
    }

    /// Software pipelining: each iteration starts loading the next one's values before it computes.
    void emitPipeline(const std::vector<const GpuStage*>& attached, Int trips,
                      const std::function<void(const Iteration&)>& emitAll,
                      const Iteration& emitInside, Block& out) {
        const bool doubled = m_program[attached.front()->stage].staging == Staging::DoubleBuffered;
        Fetched fetched;
        const auto deliverFirstBuffer = [&](Block& body) {
            if (m_builder.repeats)
                synchronise(body);
            m_builder.when({}, delivered(fetched, 0), body);
            synchronise(body);
        };
        fetch(attached, 0, fetched, out);
        if (doubled)
            deliverFirstBuffer(out);
        emitAll([&](const Index& iteration, Block& body) {
            if (!doubled)
                deliverFirstBuffer(body);
            const Index hasNext = Index(trips - 2) - iteration;
            if (bounds(hasNext, m_builder.kernel.ranges).max >= 0) {
                Block ahead;
                fetch(attached,
                      iteration.isConstant()
                          ? iteration + 1
                          : m_builder.newVariable("ahead", {1, trips - 1}, iteration + 1),
                      fetched, ahead);
                m_builder.when({hasNext}, std::move(ahead), body);
            }
            const Index buffer = doubled ? m_builder.named("buffer", floorMod(iteration, 2)) : 0;
            m_iterations[attached.front()->site] = iteration;
            for (const GpuStage* producer : attached)
                moveTile(*producer, buffer);
            emitInside(iteration, body);
            if (doubled && hasNext != -1) {
                m_builder.when({hasNext}, delivered(fetched, Index(1) - buffer), body);
                synchronise(body);
            }
        });
    }

    /// The point at `cursor`. For each axis from `first` up to `end`, it adds to `inside` an index
    /// that is negative where the point lies beyond that axis.
    [[nodiscard]] Point pointOf(const Visit& visit, const Cursor& cursor, int first, int end,
                                std::vector<Index>& inside) const {
        std::vector<Index> exact;
        for (int axis = 0; axis < countOf(visit.bases); ++axis) {
            const Index offset = cursor.offsets[axis] + visit.threadOffsets[axis];
            exact.push_back(visit.bases[axis] + offset);
            if (axis >= first && axis < end)
                inside.push_back(Index(visit.shape.extents[axis] - 1) - offset);
        }
        return m_builder.pointAt(visit.stage, std::move(exact));
    }

    void emitTerm(const Visit& visit, const Cursor& cursor, Block& out) {
        const Stage& stage = visit.stage;
        std::vector<Index> inside;
        const Point point = pointOf(visit, cursor, stage.rank(), countOf(stage.axes), inside);
        if (!loop::settle(inside, m_builder.kernel.ranges))
            return;
        Expr term = m_builder.valueAt(visit.shape.stage, stage.body, point);
        if (!term && stage.reduction == Reduction::Sum)
            return;
        const Expr& result = visit.registers[cursor.slot];
        term = term ? term : literal(0, result->type);
        if (!inside.empty())
            term = operation(Op::Select,
                             {allNonNegative(reducedGuards(inside)), term, identityValue(stage)});
        out.push_back({Assign{result->source, combined(stage.reduction, result, term)}});
    }

    /// Stores `expr`, whose Accumulator, if it has one, is the register `result`.
    void emitElement(const Visit& visit, const Cursor& cursor, const Expr& expr, const Expr& result,
                     Block& out) {
        std::vector<Index> inside = visit.conditions;
        const Point point = pointOf(visit, cursor, 0, visit.stage.rank(), inside);
        const Expr place = m_builder.placeOf(visit.shape, point, std::move(inside));
        if (!place)
            return;
        const Expr value = withAccumulator(
            m_builder.valueAt(visit.shape.stage, cast(place->type, expr), point), result);
        visit.sink({place, value ? value : literal(0, place->type)}, out);
    }

    void emitReduction(Visit& visit, const Cursor& cursor, Block& out) {
        const loop::OriginScope scope(out, {visit.shape.stage, visit.shape.firstReduction - 1});
        const Stage& stage = visit.stage;
        startAccumulators(visit, "acc", out);
        emitLoops(visit, visit.shape.firstReduction, {cursor.offsets, 0}, out);
        combineThreads(m_builder, visit.shape, visit.registers, out, [&](Block& body) {
            for (Int slot = 0; slot < visit.shape.accumulators; ++slot)
                emitElement(visit, cursorOf(visit, cursor, slot), stage.storedValue(),
                            visit.registers[slot], body);
        });
    }

    /// `cursor`, moved on to the element of the register tile that has the number `slot`.
    [[nodiscard]] static Cursor cursorOf(const Visit& visit, Cursor cursor, Int slot) {
        for (int loop = countOf(visit.stage.loops) - 1; loop > visit.shape.firstReduction; --loop) {
            const auto& [axis, step, kind] = visit.stage.loops[loop];
            if (visit.stage.axes[axis].reduces || !isUnrolled(kind))
                continue;
            cursor.offsets[axis] = cursor.offsets[axis] + slot % visit.shape.trips[loop] * step;
            slot /= visit.shape.trips[loop];
        }
        return cursor;
    }

    const Program& m_program;
    const GpuNest& m_nest;
    Builder m_builder;
    std::vector<Index> m_iterations; ///< Of the host's loops.
};

} // namespace

Kernel lower(const Program& program, const GpuNest& nest, const Gpu& gpu) {
    Kernel kernel = LoopLowering(program, nest).lower();
    const std::string& name = program[nest.host.stage].name;
    loop::forEachExpr(kernel.body, [&](const Expr& expr) {
        forEachNode(expr, [&](const Expr& node) {
            if (isFloat(node->type))
                kernel.floatTypes.insert(promoted(node->type));
            kernel.usesI64 |= node->type == ScalarType::I64;
        });
    });
    if (kernel.floatTypes.contains(ScalarType::F64) && !gpu.f64)
        throw Error(fmt::format("'{}' computes in f64, which this device lacks", name));
    if (kernel.usesI64 && !gpu.i64)
        throw Error(fmt::format("'{}' computes in i64, which this device lacks", name),
                    "use i32, or another target");
    kernel.operations = checkedOperations(kernel, nest.host.threads, name, gpu);
    return kernel;
}

} // namespace hone::gpu
