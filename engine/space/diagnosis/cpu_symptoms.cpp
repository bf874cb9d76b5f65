// The symptoms of a stage on a CPU. Each is found by asking the analytic model what the stage would
// take without its cause.
#include "engine/ir/chains.h"
#include "engine/ir/lanes.h"
#include "engine/ir/spelling.h"
#include "engine/ir/subexpressions.h"
#include "engine/space/diagnosis/reuse.h"
#include "engine/space/rules.h"
#include "engine/space/stage_cost.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace hone::space {
namespace {

/// Two units with a latency of four cycles keep this many multiply-adds in flight.
constexpr Int accumulatorsInFlight = 8;
constexpr std::array levelNames{"L1", "L2", "L3", "memory"};

/// The cycles of one stage in a call, over all threads.
struct Cycles {
    double arithmetic = 0;
    double fromL2 = 0;
    double fromFurther = 0;
    double calls = 0;

    [[nodiscard]] double total() const {
        return overlappedCycles(arithmetic, fromL2, fromFurther) + calls;
    }
};

class StageDoctor {
public:
    StageDoctor(Footprints& footprints, const Dataflow& dataflow, const Target& target,
                const StageCost& cost)
        : m_footprints(footprints), m_dataflow(dataflow), m_program(footprints.program()),
          m_target(target), m_cost(cost), m_number(cost.stage), m_stage(m_program[m_number]),
          m_extents(cost.extents.front()), m_tile(cost.tile),
          m_lanes(lanesOf(target, laneTypeOf(m_stage))),
          m_reuses(reusesOf(footprints, dataflow, m_number)), m_accesses(cost.accesses) {
        m_tile.unrolling = cost.unrolling;
        // The cells of a tile share the functions that do not depend on both of its axes.
        for (const Expr& call : transcendentalsOf(m_stage.body))
            m_accesses.operations -= operationsOf(call) - operationsPerCell(call);
        m_accesses.operations = std::max(m_accesses.operations, 1.0);
        m_now = withTraffic(&Reuse::crowdedSet, levelNames.size());
        m_now.arithmetic = arithmeticOf(m_accesses) * spillFactor();
    }

    [[nodiscard]] StageDiagnosis diagnosis() && {
        findSpills();
        findStrides();
        findTail();
        findPoorTile();
        findMisses();
        findAliasing();
        findRecomputation();
        findRepeatedCalls();
        findExtraPasses();
        return {m_number, findThreadFaults() / cyclesPerSecond, std::move(m_symptoms)};
    }

private:
    void add(Cause cause, CodePlace place, double waste, std::string message) {
        if (waste >= leastWaste)
            m_symptoms.push_back({cause, place, waste, std::move(message)});
    }

    [[nodiscard]] CodePlace statement(int tensor = -1) const {
        return {m_number, countOf(m_stage.loops), tensor};
    }
    [[nodiscard]] const std::string& axisName(int axis) const { return m_stage.axes[axis].name; }
    [[nodiscard]] Int vectors() const { return ceilDiv(m_tile.columns, m_lanes); }
    [[nodiscard]] bool folds() const { return m_tile.vectorAxis >= m_stage.rank(); }

    [[nodiscard]] std::string tileText() const {
        return fmt::format("{}'s {}x{} register tile", m_stage.name, m_tile.rows, m_tile.columns);
    }

    /// The share that the stage would save if its arithmetic took `factor` of what it does.
    [[nodiscard]] double savedByArithmetic(double factor) const {
        Cycles then = m_now;
        then.arithmetic *= factor;
        return 1 - then.total() / m_now.total();
    }

    [[nodiscard]] double arithmeticOf(const Accesses& accesses) const {
        return m_cost.visits * TileModel(m_stage, accesses, m_extents, m_target, false)
                                   .cycles(m_tile, m_cost.blocks);
    }

    /// The operations of `call` itself, without those of its operands.
    [[nodiscard]] static double operationsOf(const Expr& call) {
        return operationCount(call) - operationCount(call->operands.front());
    }

    [[nodiscard]] double operationsPerCell(const Expr& call) const {
        const auto sharers = [&](int axis, Int count) {
            return axis >= 0 && !uses(call, axis) ? real(count) : 1;
        };
        return operationsOf(call) / sharers(m_tile.rowAxis, m_tile.rows) /
               sharers(m_tile.vectorAxis, vectors());
    }

    /// `m_now` with the traffic that follows from each reuse's `set`, served by at most `furthest`
    /// levels.
    [[nodiscard]] Cycles withTraffic(double Reuse::* set, int furthest) const {
        Cycles cycles{.arithmetic = m_now.arithmetic, .calls = m_cost.visits * callCycles};
        const auto fetch = [&](double bytes, int level) {
            const std::array sizes{Int{0}, m_target.l1Bytes, m_target.l2Bytes, m_target.l3Bytes};
            (level <= 1 ? cycles.fromL2 : cycles.fromFurther) +=
                bytes * cyclesPerByte(m_target, real(sizes.at(level)));
        };
        for (const Reuse& reuse : m_reuses)
            fetch(reuse.bytes, std::min(levelHolding(m_target, reuse.*set), furthest - 1));
        std::vector<int> tensors = m_program.sources(m_number);
        tensors.push_back(m_number);
        for (const int tensor : tensors) {
            const std::optional<LoopPlace> site = siteOf(m_program, tensor);
            const auto& touched = m_footprints.bytesTouched(m_dataflow, site);
            const double between = m_footprints.workingSet(m_dataflow, site);
            const auto own = touched.find(tensor);
            fetch(own == touched.end() ? 0 : own->second * m_footprints.visitsOf(tensor),
                  levelHolding(m_target, between / (site ? 1 : m_target.threads)));
        }
        return cycles;
    }

    /// The registers that the tile needs across a reduction loop; 0 without such a loop.
    [[nodiscard]] Int registers() const {
        if (m_cost.reductionTrips <= m_cost.blocks)
            return 0;
        return TileModel(m_stage, m_accesses, m_extents, m_target, false).registersOf(m_tile);
    }

    /// A spilled accumulator is loaded and stored in each step, which takes the time of four
    /// operations.
    [[nodiscard]] double spillFactor() const {
        constexpr double operationsPerSpill = 4;
        const double spilled = real(std::max<Int>(0, registers() - m_target.vectorRegisters));
        return 1 + operationsPerSpill * spilled /
                       (real(m_tile.rows * vectors()) * m_accesses.operations);
    }

    void findSpills() {
        add(Cause::Spills, statement(), savedByArithmetic(1 / spillFactor()),
            fmt::format("{} needs {} vector registers, and the processor has {}. The rest live on "
                        "the stack.",
                        tileText(), registers(), m_target.vectorRegisters));
    }

    /// `m_accesses` with contiguous vectors, in all tensors or in `only`.
    [[nodiscard]] Accesses contiguous(int only = -1) const {
        Accesses accesses = m_accesses;
        const auto mend = [&](Access& access) {
            if (access.uses(m_tile.vectorAxis) && (only < 0 || only == access.read->source))
                access.strides[m_tile.vectorAxis] = 1;
        };
        std::ranges::for_each(accesses.operands, mend);
        std::ranges::for_each(accesses.epilogue, mend);
        mend(accesses.result);
        return accesses;
    }

    void findStrides() {
        std::vector<Access> all = m_accesses.operands;
        std::ranges::copy(m_accesses.epilogue, std::back_inserter(all));
        all.push_back(m_accesses.result);
        std::erase_if(all, [&](const Access& access) {
            return !access.uses(m_tile.vectorAxis) || access.strides[m_tile.vectorAxis] == 1;
        });
        if (all.empty())
            return;
        const Access worst = std::ranges::min(all, {}, [&](const Access& access) {
            return arithmeticOf(contiguous(access.read->source));
        });
        const int tensor = worst.read->source;
        const Int stride = std::abs(worst.strides[m_tile.vectorAxis]);
        const std::string apart =
            stride == Access::irregular ? "at uneven distances"
            : stride == 1               ? "in reverse order"
                          : formatBytes(real(stride * bytesOf(worst.read->type))) + " apart";
        add(Cause::StridedAccess, statement(tensor),
            savedByArithmetic(arithmeticOf(contiguous()) / arithmeticOf(m_accesses)),
            fmt::format(
                "{}'s vectors run along {}, where the elements of {} lie {}. So each vector "
                "is {} in pieces.",
                m_stage.name, axisName(m_tile.vectorAxis), m_program[tensor].name, apart,
                tensor == m_number ? "stored" : "loaded"));
    }

    /// The arithmetic if every tile were as good as a full one with full and contiguous vectors.
    [[nodiscard]] double arithmeticOfFullTiles() const {
        Tile full = m_tile;
        full.columns = m_tile.vectorAxis < 0 ? 1 : vectors() * m_lanes;
        std::vector<Int> extents = m_extents;
        double part = 1;
        for (const auto& [axis, size] :
             {std::pair(full.rowAxis, full.rows), std::pair(full.vectorAxis, full.columns)}) {
            if (axis >= 0) {
                extents[axis] = roundUp(extents[axis], size);
                part *= real(m_extents[axis]) / real(extents[axis]);
            }
        }
        const Accesses accesses = contiguous();
        return m_cost.visits * part *
               TileModel(m_stage, accesses, extents, m_target, false).cycles(full, m_cost.blocks);
    }

    void findTail() {
        std::vector<std::string> parts;
        if (m_tile.vectorAxis >= 0 && m_tile.columns % m_lanes != 0) {
            parts.push_back(fmt::format("Each tile's {} elements along {} fill {} of {} lanes.",
                                        m_tile.columns, axisName(m_tile.vectorAxis), m_tile.columns,
                                        vectors() * m_lanes));
        }
        for (const auto& [axis, size] : {std::pair(m_tile.vectorAxis, m_tile.columns),
                                         std::pair(m_tile.rowAxis, m_tile.rows)}) {
            if (axis >= 0 && m_extents[axis] % size != 0) {
                parts.push_back(fmt::format("The last tile along {} has {} of {}.", axisName(axis),
                                            m_extents[axis] % size, size));
            }
        }
        if (parts.empty())
            return;
        add(Cause::Tail, statement(),
            savedByArithmetic(arithmeticOfFullTiles() / arithmeticOf(contiguous())),
            fmt::format("{} does not fit the work. {} A partial tile takes longer for each "
                        "element than a full one.",
                        tileText(), fmt::join(parts, " ")));
    }

    /// Compares the tile with the best one along the same vector axis.
    void findPoorTile() {
        const bool scalar = m_tile.vectorAxis < 0 && m_lanes > 1;
        if (hasHints(m_stage) || (!scalar && m_stage.reduction == Reduction::None))
            return;
        const Accesses accesses = contiguous();
        const TileModel model(m_stage, accesses, m_extents, m_target, false);
        const double steps = productOver(std::span(m_extents).subspan(m_stage.rank()), real);
        const bool storesOften = m_cost.blocks > 1 && steps / m_cost.blocks < 16;
        const double own =
            std::min(arithmeticOfFullTiles(), arithmeticOf(accesses)) / m_cost.visits;
        double best = own;
        for (const Tile& tile : model.candidates() | std::views::join) {
            if (scalar || tile.vectorAxis == m_tile.vectorAxis)
                best = std::min(best, model.cycles(tile, storesOften ? 1 : m_cost.blocks));
        }
        // A tile that loads less also draws less from L2.
        Cycles then = m_now;
        then.arithmetic *= best / own;
        then.fromL2 *= best / own;
        const double waste = 1 - then.total() / m_now.total();
        const Int cells = m_tile.rows * vectors();
        const Int accumulators = cells * (folds() ? 1
                                                  : std::min(chainsOf(m_stage, cells, steps),
                                                             static_cast<Int>(m_cost.unrolling)));
        if (m_tile.rows > 1 && cells >= m_target.vectorRegisters / 2 && !storesOften)
            return; // No larger tile fits, so the difference is within the model's error.
        if (scalar) {
            add(Cause::ScalarCode, statement(), waste,
                fmt::format("{} is computed one number at a time, where a vector holds {}.",
                            m_stage.name, m_lanes));
        } else if (storesOften) {
            add(Cause::SumsInMemory, statement(m_number), waste,
                fmt::format("{} loads and stores its partial results {} times, since a reduction "
                            "loop lies outside a spatial one.",
                            m_stage.name, m_cost.blocks));
        } else if (accumulators < accumulatorsInFlight && steps >= 16) {
            add(Cause::FewAccumulators, statement(), waste,
                fmt::format("{} has {} {}, so each step waits for the result of the last. About {} "
                            "keep the arithmetic units busy.",
                            tileText(), accumulators,
                            accumulators == 1 ? "accumulator" : "accumulators",
                            accumulatorsInFlight));
        } else {
            add(Cause::SmallTile, statement(), waste,
                fmt::format("{} uses each value that it loads too few times, so it waits for "
                            "loads.",
                            tileText()));
        }
    }

    /// The reuse whose bytes take longest, by `cyclesOf` a byte.
    [[nodiscard]] const Reuse& costliest(const auto& cyclesOf) const {
        return *std::ranges::max_element(
            m_reuses, {}, [&](const Reuse& reuse) { return reuse.bytes * cyclesOf(reuse); });
    }

    void findMisses() {
        if (m_reuses.empty())
            return;
        const double now = withTraffic(&Reuse::workingSet, levelNames.size()).total();
        // A block in L2 is the usual design, so L1 is to blame only if a good tile waits for L2.
        const Cycles inL2 = withTraffic(&Reuse::workingSet, 2);
        const bool waitsForL2 =
            inL2.fromL2 > inL2.arithmetic &&
            std::ranges::count(m_symptoms, Cause::SmallTile, &Symptom::cause) == 0;
        const double then = (waitsForL2 ? withTraffic(&Reuse::workingSet, 1) : inL2).total();
        const Reuse& worst = costliest([&](const Reuse& reuse) {
            const int level = levelHolding(m_target, reuse.workingSet);
            return level > (waitsForL2 ? 0 : 1) ? level * level : 0;
        });
        const int level = levelHolding(m_target, worst.workingSet);
        const int outgrown = std::min(level - 1, 1);
        if (level == 0)
            return;
        add(Cause::CacheMisses, {worst.loop.stage, worst.loop.position, worst.tensor},
            (now - then) / m_now.total(),
            fmt::format("One iteration of {} touches {}, and {} holds {}. So the next one fetches "
                        "{} from {} again: {} in each call.",
                        loopName(m_program, worst.loop), formatBytes(worst.workingSet),
                        levelNames.at(outgrown),
                        formatBytes(real(outgrown == 0 ? m_target.l1Bytes : m_target.l2Bytes)),
                        m_program[worst.tensor].name, levelNames.at(level),
                        formatBytes(worst.bytes)));
    }

    void findAliasing() {
        if (m_reuses.empty())
            return;
        const Reuse& worst = costliest([&](const Reuse& reuse) {
            return cyclesPerByte(m_target, reuse.crowdedSet) -
                   cyclesPerByte(m_target, reuse.workingSet);
        });
        const int level = levelHolding(m_target, worst.workingSet);
        if (levelHolding(m_target, worst.crowdedSet) == level)
            return;
        add(Cause::Aliasing, {worst.loop.stage, worst.loop.position, worst.crowdedTensor},
            1 - withTraffic(&Reuse::workingSet, levelNames.size()).total() / m_now.total(),
            fmt::format("The rows of {} lie {} apart, so they fall on the same few cache sets and "
                        "evict each other. One iteration of {} touches only {}, yet does not stay "
                        "in {}.",
                        m_program[worst.crowdedTensor].name, formatBytes(real(worst.crowdedStride)),
                        loopName(m_program, worst.loop), formatBytes(worst.workingSet),
                        levelNames.at(level)));
    }

    void findRecomputation() {
        const std::optional<LoopPlace> site = siteOf(m_program, m_number);
        const double times = m_cost.visits * productOver(m_extents, real) / m_stage.pointCount();
        if (!site)
            return;
        add(Cause::Recomputation, {m_number}, 1 - 1 / times,
            fmt::format("{} is computed in each iteration of {}, so each of its elements is "
                        "computed {} times.",
                        m_stage.name, loopName(m_program, *site), formatNumber(times)));
    }

    /// A function of the operands is evaluated again by each loop that it does not depend on,
    /// unless the loop lies inside all that it does depend on.
    void findRepeatedCalls() {
        for (const Expr& call : transcendentalsOf(m_stage.body)) {
            double times = 1;
            bool moves = false;
            for (int position = countOf(m_stage.loops) - 1; position >= 0; --position) {
                const Loop& loop = m_stage.loops[position];
                const double trips = m_footprints.tripsOf({m_number, position});
                if (loop.kind == LoopKind::Unrolled || loop.kind == LoopKind::Vector)
                    continue;
                times *= moves && !uses(call, loop.axis) ? trips : 1;
                moves = moves || (trips > 1 && uses(call, loop.axis));
            }
            const double part = operationsPerCell(call) / m_accesses.operations;
            add(Cause::Recomputation, statement(), savedByArithmetic(1 - part * (1 - 1 / times)),
                fmt::format("{} evaluates {} of the same value {} times, since it does not keep "
                            "the results.",
                            m_stage.name, spellingOf(call->op).text, formatNumber(times)));
        }
    }

    /// An intermediate may be a pass over memory that the workload does not need.
    void findExtraPasses() {
        if (m_stage.role != Role::Intermediate)
            return;
        const double bytes = resultBytes(m_stage, m_footprints.boxOf(m_number));
        if (m_stage.reduction == Reduction::None && m_stage.body->op == Op::Read) {
            // A copy usually wins some of its time back in its reader.
            add(Cause::Copying, {m_number}, 0.5,
                fmt::format("{} only copies {}: {} in each call.", m_stage.name,
                            m_program[m_stage.body->source].name,
                            formatBytes(bytes * m_cost.visits)));
        } else if (bytes / m_target.threads > real(m_target.l2Bytes)) {
            Cycles then = m_now;
            then.fromFurther -=
                std::min(then.fromFurther, m_cost.visits * bytes * cyclesPerByte(m_target, bytes));
            add(Cause::RoundTrip, {m_number}, 1 - then.total() / m_now.total(),
                fmt::format("{} writes {} before any of it is read, and L2 holds {}.", m_stage.name,
                            formatBytes(bytes), formatBytes(real(m_target.l2Bytes))));
        }
    }

    /// Returns the cycles that the stage takes with its threads.
    double findThreadFaults() {
        const double work = m_now.total();
        const double threads = m_target.threads;
        if (m_target.threads == 1)
            return work;
        std::vector<LoopPlace> loops = loopsAround(m_program, m_number);
        const int root = loops.empty() ? m_number : loops.front().stage;
        std::erase_if(loops, [&](LoopPlace loop) {
            return m_program[loop.stage].loops[loop.position].kind != LoopKind::Parallel;
        });
        if (loops.empty()) {
            add(Cause::IdleThreads, {root}, 1 - (work / threads + launchCycles) / work,
                fmt::format("{} has no parallel loop, so one of {} threads computes it.",
                            m_program[root].name, threads));
            return work;
        }
        const LoopPlace first = loops.front();
        const double starts = first.stage != m_number
                                  ? 0
                                  : m_footprints.visitsOf(first) / m_footprints.tripsOf(first);
        const double cycles = work / m_cost.busyThreads + starts * launchCycles;
        const double tasks = productOver(
            loops, [&](LoopPlace loop) { return std::ceil(m_footprints.tripsOf(loop)); });
        const double wholeTasks =
            productOver(loops, [&](LoopPlace loop) { return m_footprints.tripsOf(loop); });
        add(Cause::IdleThreads, {first.stage, first.position},
            (work / m_cost.busyThreads - work / threads) / cycles,
            fmt::format("{} has {} {}{} for {} threads, so on average only {} work.",
                        loopName(m_program, first), tasks, tasks == 1 ? "task" : "tasks",
                        wholeTasks < tasks ? ", not all of them full," : "", threads,
                        formatNumber(m_cost.busyThreads)));
        if (m_program.attached(m_number).empty()) {
            add(Cause::ThreadStarts, {first.stage, first.position},
                1 - std::min(work, work / m_cost.busyThreads + launchCycles) / cycles,
                fmt::format("{} starts and joins the threads {} in each call, each time for only "
                            "about {} of work.",
                            loopName(m_program, first),
                            starts > 1 ? fmt::format("{:.0f} times", starts) : "once",
                            formatSeconds(work / std::max(starts, 1.0) / cyclesPerSecond)));
        }
        return cycles;
    }

    Footprints& m_footprints;
    const Dataflow& m_dataflow;
    const Program& m_program;
    const Target& m_target;
    const StageCost& m_cost;
    int m_number;
    const Stage& m_stage;
    const std::vector<Int>& m_extents;
    Tile m_tile;
    Int m_lanes;
    std::vector<Reuse> m_reuses;
    Accesses m_accesses;
    Cycles m_now;
    std::vector<Symptom> m_symptoms;
};

} // namespace

std::vector<StageDiagnosis> cpuDiagnosisOf(const Program& scheduled, const Target& target) {
    Footprints footprints(scheduled);
    const Dataflow dataflow(scheduled);
    return listOf(stageCostsOf(scheduled, target), [&](const StageCost& cost) {
        interruptionPoint();
        return StageDoctor(footprints, dataflow, target, cost).diagnosis();
    });
}

} // namespace hone::space
