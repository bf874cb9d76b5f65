#include "engine/ir/interpreter.h"

#include <array>
#include <bitset>
#include <cassert>
#include <cmath>
#include <unordered_map>

namespace hone {
namespace {

/// Remembered elements, in pages that exist only once they are touched.
class Memo {
public:
    static constexpr Int pageSize = 64;
    struct Page {
        std::bitset<pageSize> known;
        std::array<double, pageSize> values{};
    };

    /// Stays valid as other pages are added.
    Page& pageOf(Int offset) {
        if (offset / pageSize != m_lastNumber) {
            m_lastNumber = offset / pageSize;
            m_last = &m_pages[m_lastNumber];
        }
        return *m_last;
    }

private:
    std::unordered_map<Int, Page> m_pages;
    Int m_lastNumber = -1;
    Page* m_last = nullptr;
};

struct Instruction {
    const Node* node = nullptr;
    Index offset; ///< Of a Read, row-major.
};

/// A stage's body in postfix order, with room to run it. No stage reads itself, so one is enough.
struct Frame {
    const double* given = nullptr;
    std::vector<Int> shape;
    std::vector<Instruction> code;
    std::vector<Int> point;
    std::vector<double> stack;
    Memo memo;
};

Index rowMajorOffset(const Node& read, const Stage& source) {
    Index offset;
    for (int axis = 0; axis < countOf(read.indices); ++axis)
        offset = offset * source.axes[axis].extent + read.indices[axis];
    return offset;
}

/// Moves to the next point of the reduction axes. After the last, returns to the first.
bool advance(std::vector<Int>& point, const Stage& stage) {
    for (int axis = countOf(point) - 1; axis >= 0 && stage.axes[axis].reduces; --axis) {
        if (++point[axis] < stage.axes[axis].extent)
            return true;
        point[axis] = 0;
    }
    return false;
}

Op combinerOf(Reduction reduction) {
    if (reduction == Reduction::Sum)
        return Op::Add;
    return reduction == Reduction::Max ? Op::Max : Op::Min;
}

bool holds(Op op, double a, double b) {
    switch (op) {
    case Op::Less:
        return a < b;
    case Op::LessEqual:
        return a <= b;
    case Op::Equal:
        return a == b;
    case Op::NotEqual:
        return a != b;
    case Op::And:
        return a != 0 && b != 0;
    case Op::Or:
        return a != 0 || b != 0;
    default:
        assert(op == Op::Not);
        return a == 0;
    }
}

} // namespace

double evaluate(Op op, std::span<const double> operands) {
    const double a = operands.front();
    const double b = operands.back();
    switch (op) {
    case Op::Negate:
        return -a;
    case Op::Exp:
        return std::exp(a);
    case Op::Log:
        return std::log(a);
    case Op::Sqrt:
        return std::sqrt(a);
    case Op::Tanh:
        return std::tanh(a);
    case Op::Erf:
        return std::erf(a);
    case Op::Erfc:
        return std::erfc(a);
    case Op::Expm1:
        return std::expm1(a);
    case Op::Log1p:
        return std::log1p(a);
    case Op::Abs:
        return std::abs(a);
    case Op::Add:
        return a + b;
    case Op::Subtract:
        return a - b;
    case Op::Multiply:
        return a * b;
    case Op::Divide:
        return a / b;
    case Op::Max:
        return std::isnan(a) || a > b ? a : b;
    case Op::Min:
        return std::isnan(a) || a < b ? a : b;
    case Op::Select:
        return a != 0 ? operands[1] : b;
    default:
        return holds(op, a, b) ? 1 : 0;
    }
}

struct Interpreter::State {
    Program program;
    std::vector<Frame> frames;
    Int points = 0;

    double element(int stage, Int offset) {
        Frame& frame = frames[stage];
        if (frame.given != nullptr)
            return frame.given[offset];
        Memo::Page& page = frame.memo.pageOf(offset);
        const Int slot = offset % Memo::pageSize;
        if (!page.known[slot]) {
            page.values[slot] = compute(program[stage], frame, offset);
            page.known[slot] = true;
        }
        return page.values[slot];
    }

    double compute(const Stage& stage, Frame& frame, Int offset) {
        for (int axis = countOf(frame.shape) - 1; axis >= 0; --axis) {
            frame.point[axis] = offset % frame.shape[axis];
            offset /= frame.shape[axis];
        }
        double result = runBody(frame);
        while (advance(frame.point, stage))
            result = evaluate(combinerOf(stage.reduction), std::array{result, runBody(frame)});
        return result;
    }

    double runBody(Frame& frame) {
        ++points;
        double* top = frame.stack.data();
        for (const Instruction& instruction : frame.code) {
            const Node& node = *instruction.node;
            top -= node.operands.size();
            if (node.op == Op::Read)
                *top = read(instruction, frame.point);
            else if (node.op == Op::Literal)
                *top = node.literal;
            else if (node.op == Op::NonNegative)
                *top = evaluate(node.indices[0], frame.point) >= 0 ? 1 : 0;
            else
                *top = evaluate(node.op, {top, node.operands.size()});
            ++top;
        }
        return frame.stack.front();
    }

    double read(const Instruction& instruction, std::span<const Int> point) {
        const Node& node = *instruction.node;
        if (node.outside) {
            for (int axis = 0; axis < countOf(node.indices); ++axis) {
                const Int index = evaluate(node.indices[axis], point);
                if (index < 0 || index >= frames[node.source].shape[axis])
                    return *node.outside;
            }
        }
        return element(node.source, evaluate(instruction.offset, point));
    }
};

Interpreter::Interpreter(Program workload, const TensorValues& given)
    : m_state(std::make_unique<State>(State{.program = std::move(workload)})) {
    const Program& program = m_state->program;
    m_state->frames.resize(program.size());
    for (int number = 0; number < program.size(); ++number) {
        const Stage& stage = program[number];
        Frame& frame = m_state->frames[number];
        frame.shape = stage.shape();
        if (!stage.body) {
            const std::vector<double>& values =
                stage.role == Role::Table ? stage.values : given.at(number);
            assert(std::ssize(values) == stage.elementCount());
            frame.given = values.data();
        }
        forEachNode(stage.body, [&](const Expr& node) {
            frame.code.push_back({.node = &*node});
            if (node->op == Op::Read)
                frame.code.back().offset = rowMajorOffset(*node, program[node->source]);
        });
        frame.point.resize(stage.axes.size());
        frame.stack.resize(frame.code.size());
    }
}

Interpreter::~Interpreter() = default;

double Interpreter::element(int stage, Int offset) {
    return m_state->element(stage, offset);
}

std::vector<double> Interpreter::tensor(int stage) {
    std::vector<double> values(m_state->program[stage].elementCount());
    for (Int offset = 0; offset < std::ssize(values); ++offset)
        values[offset] = element(stage, offset);
    return values;
}

Int Interpreter::pointsEvaluated() const {
    return m_state->points;
}

} // namespace hone
