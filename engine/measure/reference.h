#pragma once
#include "engine/ir/interpreter.h"
#include "engine/measure/expected_output.h"
#include "engine/measure/task.h"

#include <random>

namespace hone {

/// Random values for each input and constant, within its range and exact in its type.
/// The same `draw` gives the same values.
/// Those in `given` keep their values.
[[nodiscard]] TensorValues drawInputs(const Program& workload, int draw = 0,
                                      const GivenInputs& given = {});

/// Inputs, and the outputs that they must give.
struct Reference {
    TensorValues inputs;
    std::map<int, ExpectedOutput> outputs; ///< By stage number.
};

/// Computes in f64 on the cores that it may use. If that would take more than `budgetSeconds`, it
/// settles for the outputs' edges and a random sample. Throws Error if no draw of inputs gives a
/// telling output.
[[nodiscard]] Reference computeReference(const Program& workload, double budgetSeconds = 1,
                                         const GivenInputs& given = {});
/// The same with the task's own inputs.
[[nodiscard]] Reference computeReference(const MeasureTask& task);

/// An element at random. With `onEdges`, each coordinate is the first, the last or any, with equal
/// chances.
[[nodiscard]] Int drawOffset(const std::vector<Int>& shape, bool onEdges, std::mt19937_64& random);

} // namespace hone
