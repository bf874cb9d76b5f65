#pragma once
#include "engine/ir/program.h"

#include <map>

namespace hone {

/// Row-major elements by stage number.
using TensorValues = std::map<int, std::vector<double>>;

/// What an Op that takes operands, other than Cast, makes of them in f64. A condition is 1 or 0.
[[nodiscard]] double evaluate(Op op, std::span<const double> operands);
/// The same for a result of `type`. Integers are exact, and wrap.
[[nodiscard]] Exact evaluate(Op op, std::span<const Exact> operands, ScalarType type);

/// The meaning of a workload, element by element in f64 and exact integers. Only a cast rounds, be
/// it written or implied by a stage's stored type. It ignores schedules and shares no code with
/// lowering, so it can judge kernels. Elements are computed on demand and remembered.
class Interpreter {
public:
    /// `given` holds every input and constant, and outlives the interpreter.
    Interpreter(Program workload, const TensorValues& given);
    /// `given` yields their elements, by stage number and row-major offset.
    Interpreter(Program workload, std::function<Exact(int, Int)> given);
    ~Interpreter();

    /// The element at row-major `offset`.
    [[nodiscard]] Exact exactElement(int stage, Int offset);
    /// These round an i64 to the nearest double.
    [[nodiscard]] double element(int stage, Int offset);
    [[nodiscard]] std::vector<double> tensor(int stage);
    /// How many times a body has been evaluated, for callers with a budget.
    [[nodiscard]] Int pointsEvaluated() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace hone
