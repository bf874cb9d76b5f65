#include "engine/ir/interpreter.h"

#include "engine/ir/evaluator.h"
#include "engine/ir/limits.h"

#include <cassert>
#include <cmath>

namespace hone {
namespace {

struct InF64 {
    using Value = Exact;

    static Exact exact(Exact value) { return value; }
    static Exact literal(double value, ScalarType type) {
        return isWhole(type) ? cast(value, type) : value;
    }
    static Exact apply(Op op, std::span<const Exact> operands, ScalarType type) {
        return evaluate(op, operands, type);
    }
    static Exact cast(Exact value, ScalarType type) { return exactlyConverted(type, value); }
    static Exact gather(std::span<const Exact> operands, const std::vector<Int>& extents,
                        Exact outside, const auto& at) {
        std::array<Int, limits::maxAxes> positions{};
        for (int number = 0; number < countOf(extents); ++number) {
            if (operands[number] < 0 || operands[number] >= extents[number])
                return outside;
            positions[number] = static_cast<Int>(operands[number]);
        }
        return at(positions);
    }
    static Exact reduce(const Stage& stage, const auto& next) {
        const Op op = combinerOf(stage.reduction);
        Exact result = *next();
        while (const std::optional<Exact> term = next())
            result = evaluate(op, std::array{result, *term}, stage.accumulatorType());
        return result;
    }
};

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
    case Op::Sin:
        return std::sin(a);
    case Op::Cos:
        return std::cos(a);
    case Op::Sigmoid:
        return std::exp(std::min(a, 0.0)) / (1 + std::exp(-std::abs(a)));
    case Op::Rsqrt:
        return 1 / std::sqrt(a);
    case Op::Floor:
        return std::floor(a);
    case Op::Ceil:
        return std::ceil(a);
    case Op::Round:
        return std::nearbyint(a);
    case Op::Pow:
        return std::pow(a, b);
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
    case Op::Less:
        return a < b ? 1 : 0;
    case Op::LessEqual:
        return a <= b ? 1 : 0;
    case Op::Equal:
        return a == b ? 1 : 0;
    case Op::NotEqual:
        return a != b ? 1 : 0;
    case Op::And:
        return a != 0 && b != 0 ? 1 : 0;
    case Op::Or:
        return a != 0 || b != 0 ? 1 : 0;
    default:
        assert(op == Op::Not);
        return a == 0 ? 1 : 0;
    }
}

Exact evaluate(Op op, std::span<const Exact> operands, ScalarType type) {
    const Exact a = operands.front();
    const Exact b = operands.back();
    if (op == Op::Select)
        return a != 0 ? operands[1] : b;
    if (isFloat(type)) {
        const std::array ends{static_cast<double>(a), static_cast<double>(b)};
        return evaluate(op, std::span(ends).first(operands.size()));
    }
    if (op == Op::And || op == Op::Or || op == Op::Not)
        return evaluate(op, std::array{static_cast<double>(a), static_cast<double>(b)});
    // A comparison needs only the order of its operands, which doubles might not keep.
    if (isCondition(op))
        return evaluate(op, std::array{a < b ? -1.0 : a > b ? 1.0 : a == b ? 0.0 : NAN, 0.0});
    if (op == Op::Max || op == Op::Min)
        return op == Op::Max ? std::max(a, b) : std::min(a, b);
    const auto x = static_cast<std::uint64_t>(static_cast<Int>(a));
    const auto y = static_cast<std::uint64_t>(static_cast<Int>(b));
    if (op == Op::Negate || op == Op::Abs)
        return decoded(type, op == Op::Abs && a >= 0 ? x : -x);
    assert(op == Op::Add || op == Op::Subtract || op == Op::Multiply);
    return decoded(type, op == Op::Add ? x + y : op == Op::Subtract ? x - y : x * y);
}

struct Interpreter::State : Evaluator<InF64> {
    using Evaluator::Evaluator;
};

Interpreter::Interpreter(Program workload, std::function<Exact(int, Int)> given)
    : m_state(std::make_unique<State>(std::move(workload), std::move(given))) {}

Interpreter::Interpreter(Program workload, const TensorValues& given)
    : Interpreter(std::move(workload),
                  [&given](int stage, Int offset) { return given.at(stage).at(offset); }) {}

Interpreter::~Interpreter() = default;

Exact Interpreter::exactElement(int stage, Int offset) {
    return m_state->element(stage, offset);
}

double Interpreter::element(int stage, Int offset) {
    return static_cast<double>(exactElement(stage, offset));
}

std::vector<double> Interpreter::tensor(int stage) {
    std::vector<double> values(m_state->program()[stage].elementCount());
    for (Int offset = 0; offset < std::ssize(values); ++offset)
        values[offset] = element(stage, offset);
    return values;
}

Int Interpreter::pointsEvaluated() const {
    return m_state->points();
}

} // namespace hone
