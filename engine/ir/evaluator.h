#pragma once
#include "engine/ir/program.h"

#include <array>
#include <bitset>
#include <limits>
#include <unordered_map>

namespace hone {

/// The element of an input or a constant, by stage number and row-major offset.
using InputReader = std::function<Exact(int stage, Int offset)>;

/// Thrown by an Evaluator that has reached its limit. What it has finished stays remembered.
struct OutOfPoints {};

/// Walks a workload's definitions, computing elements on demand and remembering them.
/// `Arithmetic` says what a value is, with these members:
///
///     Value exact(Exact)                                   an input, or a condition on indices
///     Value literal(double, ScalarType)
///     Value apply(Op, std::span<const Value>, ScalarType)
///     Value cast(Value, ScalarType)
///     Value gather(operands, extents, outside, at)         `at(positions)` gives an element
///     Value reduce(const Stage&, next)                     `next()` gives terms, and then nothing
template <typename Arithmetic>
class Evaluator {
public:
    using Value = typename Arithmetic::Value;

    Evaluator(Program workload, InputReader given, Arithmetic arithmetic = {})
        : m_program(std::move(workload)), m_given(std::move(given)),
          m_arithmetic(std::move(arithmetic)), m_frames(m_program.size()) {
        for (int number = 0; number < m_program.size(); ++number) {
            const Stage& stage = m_program[number];
            Frame& frame = m_frames[number];
            frame.shape = stage.shape();
            forEachNode(stage.body, [&](const Expr& node) {
                frame.code.push_back({&*node, node->op == Op::Read ? offsetOf(*node) : Index()});
            });
            frame.point.resize(stage.axes.size());
            frame.stack.resize(frame.code.size());
        }
    }

    [[nodiscard]] const Program& program() const { return m_program; }
    /// How many times a body has been evaluated.
    [[nodiscard]] Int points() const { return m_points; }
    void allowPoints(Int more) { m_limit = m_points + more; }

    [[nodiscard]] Value element(int number, Int offset) {
        const Stage& stage = m_program[number];
        if (stage.role == Role::Table)
            return m_arithmetic.literal(stage.values[offset], stage.type);
        if (!stage.isComputed())
            return m_arithmetic.exact(m_given(number, offset));
        Frame& frame = m_frames[number];
        if (offset / pageSize != frame.lastPageNumber) {
            frame.lastPageNumber = offset / pageSize;
            frame.lastPage = &frame.pages[frame.lastPageNumber];
        }
        Page& page = *frame.lastPage;
        const Int slot = offset % pageSize;
        if (!page.known[slot]) {
            const Value result = compute(stage, frame, offset);
            page.values[slot] =
                stage.type == stage.body->type ? result : m_arithmetic.cast(result, stage.type);
            page.known[slot] = true;
        }
        return page.values[slot];
    }

private:
    static constexpr Int pageSize = 64;

    /// Remembered elements. A page exists only once it is touched.
    struct Page {
        std::bitset<pageSize> known;
        std::array<Value, pageSize> values{};
    };

    struct Instruction {
        const Node* node = nullptr;
        Index offset; ///< Of a Read, row-major.
    };

    /// A stage's body in postfix order, with room to run it. No stage reads itself, so one is
    /// enough.
    struct Frame {
        std::vector<Int> shape;
        std::vector<Instruction> code;
        std::vector<Int> point;
        std::vector<Value> stack;
        std::unordered_map<Int, Page> pages;
        Int lastPageNumber = -1;
        Page* lastPage = nullptr;
    };

    [[nodiscard]] Index offsetOf(const Node& read) const {
        Index offset;
        for (int axis = 0; axis < countOf(read.indices); ++axis)
            offset = offset * m_program[read.source].axes[axis].extent + read.indices[axis];
        return offset;
    }

    /// Moves to the next point of the reduction axes. False after the last.
    static bool advance(std::vector<Int>& point, const Stage& stage) {
        for (int axis = countOf(point) - 1; axis >= 0 && stage.axes[axis].reduces; --axis) {
            if (++point[axis] < stage.axes[axis].extent)
                return true;
            point[axis] = 0;
        }
        return false;
    }

    Value compute(const Stage& stage, Frame& frame, Int offset) {
        std::ranges::fill(frame.point, 0);
        for (int axis = countOf(frame.shape) - 1; axis >= 0; --axis) {
            frame.point[axis] = offset % frame.shape[axis];
            offset /= frame.shape[axis];
        }
        if (stage.reduction == Reduction::None)
            return runBody(frame);
        bool more = true;
        return m_arithmetic.reduce(stage, [&]() -> std::optional<Value> {
            if (!more)
                return std::nullopt;
            const Value term = runBody(frame);
            more = advance(frame.point, stage);
            return term;
        });
    }

    Value runBody(Frame& frame) {
        if (++m_points > m_limit)
            throw OutOfPoints();
        Value* top = frame.stack.data();
        for (const Instruction& instruction : frame.code) {
            const Node& node = *instruction.node;
            top -= node.operands.size();
            if (isGather(node))
                *top = m_arithmetic.gather(
                    {top, node.operands.size()}, node.extents,
                    m_arithmetic.literal(node.literal, node.type),
                    [&](std::span<const Int> at) { return read(instruction, frame.point, at); });
            else if (node.op == Op::Read)
                *top = read(instruction, frame.point, {});
            else if (node.op == Op::IndexValue)
                *top = m_arithmetic.exact(evaluate(node.indices[0], frame.point));
            else if (node.op == Op::Literal)
                *top = m_arithmetic.literal(node.literal, node.type);
            else if (node.op == Op::NonNegative)
                *top = m_arithmetic.exact(evaluate(node.indices[0], frame.point) >= 0 ? 1 : 0);
            else if (node.op == Op::Cast)
                *top = m_arithmetic.cast(*top, node.type);
            else
                *top = m_arithmetic.apply(node.op, {top, node.operands.size()}, node.type);
            ++top;
        }
        return frame.stack.front();
    }

    Value read(const Instruction& instruction, std::span<const Int> point,
               std::span<const Int> positions) {
        const Node& node = *instruction.node;
        for (int axis = 0; node.outside && axis < countOf(node.indices); ++axis) {
            const Int index = evaluate(node.indices[axis], point, positions);
            if (index < 0 || index >= m_frames[node.source].shape[axis])
                return m_arithmetic.literal(*node.outside, node.type);
        }
        return element(node.source, evaluate(instruction.offset, point, positions));
    }

    Program m_program;
    InputReader m_given;
    Arithmetic m_arithmetic;
    std::vector<Frame> m_frames;
    Int m_points = 0;
    Int m_limit = std::numeric_limits<Int>::max();
};

} // namespace hone
