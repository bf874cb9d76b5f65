#include "engine/space/rules.h"
#include "engine/space/stage_cost.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

/// How many computing stages, and how many copying stages, get features of their own.
constexpr std::size_t computingSlots = 4;
constexpr std::size_t copyingSlots = 2;
constexpr int operandSlots = 2;
constexpr int loopSlots = 4;
constexpr std::size_t copyWidth = 8;
constexpr std::size_t operandWidth = 6;
constexpr std::size_t loopWidth = 2;
constexpr std::size_t stageWidth =
    copyWidth + 9 + operandSlots * operandWidth + loopSlots * loopWidth;

class FeatureWriter {
public:
    FeatureWriter(const Program& program, std::span<const StageCost> stages) : m_program(program) {
        for (const StageCost& stage : stages)
            m_cycles += stage.cycles;
        add(stages.size());
        for (const auto part :
             {&StageCost::arithmeticCycles, &StageCost::l2Cycles, &StageCost::furtherCycles})
            add(sumOver(stages, part) / m_cycles);
    }

    /// Describes the first `slots` of `stages`, in `width` values each.
    void addSlots(const std::vector<const StageCost*>& stages, std::size_t slots,
                  std::size_t width) {
        for (std::size_t slot = 0; slot < slots; ++slot) {
            const std::size_t end = m_values.size() + width;
            if (slot < stages.size())
                addPlacing(*stages[slot]);
            if (slot < stages.size() && width == stageWidth)
                addLoops(*stages[slot]);
            m_values.resize(end, NAN);
        }
    }

    std::vector<float> finish() && { return std::move(m_values); }

private:
    void add(auto value) { m_values.push_back(static_cast<float>(value)); }

    [[nodiscard]] double bytesTouched(const StageCost& cost, std::size_t depth) const {
        double bytes = space::bytesRead(m_program, cost.accesses.result.read, cost.extents[depth]);
        for (const space::Access& operand : cost.accesses.operands)
            bytes += space::bytesRead(m_program, operand.read, cost.extents[depth]);
        return bytes;
    }

    void addPlacing(const StageCost& cost) {
        const Stage& stage = m_program[cost.stage];
        for (const double part : {cost.cycles, cost.l2Cycles, cost.furtherCycles})
            add(part / m_cycles);
        add(stage.site.kind == Site::Kind::InLoop ? cost.visits : 0);
        add(bytesTouched(cost, 0));
        add(cost.busyThreads);
        add(cost.tile.rows);
        add(cost.tile.columns);
    }

    void addLoops(const StageCost& cost) {
        const Stage& stage = m_program[cost.stage];
        double tasks = 0;
        int parallelAxis = -1;
        std::vector<std::size_t> rolled; // The loops that repeat, innermost first.
        for (std::size_t depth = stage.loops.size(); depth-- > 0;) {
            const Loop& loop = stage.loops[depth];
            const Int trips = ceilDiv(cost.extents[depth][loop.axis], loop.step);
            if (trips > 1 && (loop.kind == LoopKind::Serial || loop.kind == LoopKind::Parallel))
                rolled.push_back(depth);
            if (trips > 1 && loop.kind == LoopKind::Parallel) {
                tasks = std::max(tasks, 1.0) * space::real(trips);
                parallelAxis = std::max(parallelAxis, loop.axis);
            }
        }
        add(cost.arithmeticCycles / stage.pointCount());
        add(cost.accesses.operations);
        add(cost.tile.vectorAxis);
        add(cost.tile.rowAxis);
        add(cost.unrolling);
        add(cost.blocks);
        add(tasks);
        add(parallelAxis);
        add(stage.prefetches.empty() ? 0 : stage.prefetches.front().bytes);
        for (int slot = 0; slot < operandSlots; ++slot)
            addOperand(cost, slot);
        for (int slot = 0; slot < std::min(loopSlots, countOf(rolled)); ++slot) {
            add(stage.loops[rolled[slot]].axis);
            add(bytesTouched(cost, rolled[slot]));
        }
    }

    void addOperand(const StageCost& cost, int slot) {
        if (slot >= countOf(cost.accesses.operands)) {
            m_values.insert(m_values.end(), operandWidth, NAN);
            return;
        }
        const space::Access& operand = cost.accesses.operands[slot];
        const Stage& source = m_program[operand.read->source];
        for (const int axis :
             {cost.tile.vectorAxis, cost.tile.rowAxis, countOf(operand.strides) - 1})
            add(operand.uses(axis) ? std::abs(operand.strides[axis]) * bytesOf(source.type) : 0);
        add(source.isComputed() ? 1 + static_cast<int>(source.site.kind) : 0);
        add(source.storage.levels.size());
        add(operand.read->outside.has_value());
    }

    const Program& m_program;
    double m_cycles = 1;
    std::vector<float> m_values;
};

} // namespace

Features space::cpuFeaturesOf(const Program& scheduled, const Target& target) {
    const std::vector<StageCost> costs = stageCostsOf(scheduled, target);
    std::vector<const StageCost*> computing;
    std::vector<const StageCost*> copying;
    for (const StageCost& cost : costs) {
        const Stage& stage = scheduled[cost.stage];
        const bool copies = stage.role != Role::Output && stage.reduction == Reduction::None &&
                            stage.body->op == Op::Read;
        (copies ? copying : computing).push_back(&cost);
    }
    // Sorted by work, which no schedule changes, so that a stage keeps its slot across trials.
    std::ranges::stable_sort(computing, std::greater(), [&](const StageCost* cost) {
        return scheduled[cost->stage].pointCount() * std::max(1.0, cost->accesses.operations);
    });
    std::ranges::stable_sort(
        copying, {}, [&](const StageCost* cost) { return scheduled[cost->stage].body->source; });
    FeatureWriter writer(scheduled, costs);
    writer.addSlots(computing, computingSlots, stageWidth);
    writer.addSlots(copying, copyingSlots, copyWidth);
    return {sumOver(costs, &StageCost::cycles) / space::cyclesPerSecond,
            std::move(writer).finish()};
}

} // namespace hone
