#pragma once
#include "engine/ir/interpreter.h"
#include "engine/schedule/trace.h"
#include "engine/target/target.h"

namespace hone::test {

inline constexpr Int largestInput = 3;

/// Elements as they are stored, by stage number.
using TensorBytes = std::map<int, std::string>;

/// Every input and constant, filled from -3 to 3, or from 1 to 3 if its range is positive.
[[nodiscard]] TensorValues wholeNumberInputs(const Program& workload, std::uint64_t seed);

/// Compiles `scheduled` for `target`, runs it in this process on `wholeNumberInputs` and compares
/// each output with the interpreter's: exactly where the arithmetic is exact, else within a
/// tolerance. Outputs and scratch start poisoned, and every buffer has canaries and a guard page.
/// It runs twice: with its tasks shuffled on one thread, then on real threads.
/// For a GPU it goes through `runShaders` instead.
/// Returns the first fault, or "" if there is none. A compiler's Error passes through.
[[nodiscard]] std::string kernelFault(const Program& workload, const Program& scheduled,
                                      const Target& target, std::uint64_t seed = 1);

/// The same on `given`, which are such numbers or NaN.
[[nodiscard]] std::string kernelFault(const Program& workload, const Program& scheduled,
                                      const Target& target, const TensorValues& given,
                                      std::uint64_t seed);

/// The same for a trace. A fault, or a compiler's Error, comes with the workload and the schedule.
[[nodiscard]] std::string kernelFault(const Trace& trace, const Target& target,
                                      std::uint64_t seed = 1);

/// What the compiled kernel computes from `given`, in the same guarded memory.
/// Throws Error if it writes where it should not.
[[nodiscard]] TensorValues kernelOutputs(const Program& workload, const Program& scheduled,
                                         const Target& target, const TensorValues& given);

/// The same for several sets of inputs, with one compilation, and on a GPU too.
[[nodiscard]] std::vector<TensorValues> outputsForEach(const Program& workload,
                                                       const Program& scheduled,
                                                       const Target& target,
                                                       std::initializer_list<TensorValues> sets);

/// The same on stored elements, which keeps an i64 exact.
[[nodiscard]] std::vector<TensorBytes> bytesForEach(const Program& workload,
                                                    const Program& scheduled, const Target& target,
                                                    const std::vector<TensorBytes>& sets);

} // namespace hone::test
