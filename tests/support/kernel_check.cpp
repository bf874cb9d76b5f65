#include "tests/support/kernel_check.h"

#include "engine/backend/cpu/compile.h"
#include "engine/backend/cpu/loaded_kernel.h"
#include "engine/ir/printer.h"
#include "engine/measure/guarded_buffer.h"
#include "engine/measure/kernel_memory.h"
#include "engine/schedule/schedule_text.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"
#include "tests/support/dice.h"
#include "tests/support/shader_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <thread>

namespace hone::test {
namespace {

struct Pool {
    Dice dice;
    int threads = 1;
    bool concurrent = false;
    /// A parallel loop deep in a nest would take minutes, so its later turns just run backwards.
    Int shuffledLoopsLeft = 1000;
};

void runShuffled(void* opaque, hone_task task, void* closure, std::int64_t count) {
    Pool& pool = *static_cast<Pool*>(opaque);
    if (--pool.shuffledLoopsLeft < 0) {
        while (count > 0)
            task(closure, --count, pool.threads - 1);
        return;
    }
    std::vector<Int> order(count);
    std::iota(order.begin(), order.end(), 0);
    pool.dice.shuffle(order);
    if (!pool.concurrent) {
        for (const Int number : order)
            task(closure, number, pool.dice.below(pool.threads));
        return;
    }
    std::vector<std::jthread> threads;
    threads.reserve(pool.threads);
    for (int thread = 0; thread < pool.threads; ++thread) {
        threads.emplace_back([&, thread] {
            for (Int position = thread; position < count; position += pool.threads)
                task(closure, order[position], thread);
        });
    }
}

/// A bound on the magnitude of `expr` if it is always a whole number or infinite, else infinity.
double wholeBound(const Expr& expr, const std::vector<double>& stageBounds) {
    const auto ofNumber = [](double number) {
        if (std::isinf(number))
            return 0.0;
        return number == std::trunc(number) ? std::abs(number) : HUGE_VAL;
    };
    const auto operand = [&](int position) {
        return wholeBound(expr->operands[position], stageBounds);
    };
    switch (expr->op) {
    case Op::Literal:
        return ofNumber(expr->literal);
    case Op::Read:
        return std::max(stageBounds[expr->source], ofNumber(expr->outside.value_or(expr->literal)));
    case Op::Negate:
    case Op::Abs:
    case Op::Cast:
        return operand(0);
    case Op::Add:
    case Op::Subtract:
        return operand(0) + operand(1);
    case Op::Multiply:
        return std::max(operand(0), 1.0) * std::max(operand(1), 1.0);
    case Op::Max:
    case Op::Min:
        return std::max(operand(0), operand(1));
    case Op::Select:
        return std::max(operand(1), operand(2));
    default:
        return HUGE_VAL;
    }
}

/// For each stage: whether every order of evaluation gives the same whole numbers, even in f32.
std::vector<bool> exactStages(const Program& workload) {
    std::vector<double> stageBounds;
    std::vector<bool> exact;
    for (int number = 0; number < workload.size(); ++number) {
        const Stage& stage = workload[number];
        double bound = stage.body ? wholeBound(stage.body, stageBounds) : largestInput;
        for (const double value : stage.values)
            bound = std::max(bound, wholeBound(literal(value, stage.type), {}));
        if (stage.reduction == Reduction::Sum)
            bound *= stage.pointCount() / static_cast<double>(stage.elementCount());
        stageBounds.push_back(bound);
        exact.push_back(bound <= 0x1p24);
    }
    return exact;
}

/// Winograd's transforms are the only tables that a schedule adds, and they hold fractions.
bool addsTables(const Program& workload, const Program& scheduled) {
    return scheduled.withRole(Role::Table).size() > workload.withRole(Role::Table).size();
}

std::string difference(const Stage& output, const std::vector<double>& computed,
                       const std::vector<double>& wanted, bool isExact) {
    double squares = 0;
    for (const double want : wanted)
        squares += std::isfinite(want) ? want * want : 0;
    // The 1 allows for a result near zero that comes from terms that cancel.
    const double scale = 1 + std::sqrt(squares / static_cast<double>(wanted.size()));
    const double tolerance = traitsOf(output.type).tolerance;
    for (Int offset = 0; offset < std::ssize(wanted); ++offset) {
        const double want = wanted[offset];
        const double got = computed[offset];
        const bool isClose =
            std::isfinite(want) && std::abs(got - want) <= tolerance * (std::abs(want) + scale);
        if (got != want && !(std::isnan(got) && std::isnan(want)) && (isExact || !isClose))
            return fmt::format("element {} of {}[{}] is {}, not {}", offset, output.name,
                               fmt::join(output.shape(), ", "), got, want);
    }
    return "";
}

TensorBytes packed(const Program& workload, const TensorValues& tensors) {
    TensorBytes bytes;
    for (const auto& [number, values] : tensors)
        bytes[number] = bytesOfValues(workload[number].type, values, 0);
    return bytes;
}

TensorValues valuesOf(const Program& workload, const TensorBytes& tensors) {
    TensorValues values;
    for (const auto& [number, bytes] : tensors)
        values[number] =
            valuesIn(workload[number].type, bytes.data(), workload[number].elementCount());
    return values;
}

/// A kernel with its memory, prepared.
class KernelRun {
public:
    KernelRun(const Program& workload, const CompiledKernel& compiled, const TensorBytes& given,
              const Pool& pool)
        : m_workload(workload), m_compiled(compiled), m_kernel(compiled.object),
          m_external(externalTensors(workload)), m_pool(pool) {
        for (const int number : m_external) {
            const Stage& tensor = workload[number];
            GuardedBuffer& buffer = m_tensors.emplace_back(tensor.name);
            buffer.reset(tensorBytes(tensor), bytesOf(tensor.type));
            if (tensor.role != Role::Output) {
                std::ranges::copy(given.at(number), static_cast<char*>(buffer.data()));
                buffer.makeReadOnly();
            }
        }
        m_persistent.reset(compiled.persistentBytes, 64);
        m_scratch.reset(compiled.scratchBytes, 64);
        call(&LoadedKernel::prepare, [&](int slot) { return at(slot).role == Role::Constant; });
        m_persistent.makeReadOnly();
    }

    /// Returns the damage to memory, or "".
    std::string compute(bool concurrent) {
        m_pool.concurrent = concurrent;
        std::string fault = m_persistent.damage() + m_scratch.damage();
        m_scratch.reset(m_compiled.scratchBytes, 64);
        for (int slot = 0; slot < countOf(m_external); ++slot) {
            if (at(slot).role == Role::Output)
                m_tensors[slot].reset(tensorBytes(at(slot)), bytesOf(at(slot).type));
        }
        call(&LoadedKernel::compute, [&](int slot) { return m_compiled.usedByCompute[slot]; });
        fault += m_scratch.damage();
        for (const GuardedBuffer& tensor : m_tensors)
            fault += tensor.damage();
        return fault;
    }

    [[nodiscard]] TensorBytes outputs() const {
        TensorBytes values;
        for (int slot = 0; slot < countOf(m_external); ++slot) {
            if (at(slot).role != Role::Output)
                continue;
            values[m_external[slot]].assign(static_cast<const char*>(m_tensors[slot].data()),
                                            tensorBytes(at(slot)));
        }
        return values;
    }

    /// Computes, and returns the first fault, or "".
    std::string check(bool concurrent, Interpreter& interpreter, const std::vector<bool>& exact) {
        std::string fault = compute(concurrent);
        for (const auto& [number, values] : valuesOf(m_workload, outputs())) {
            if (fault.empty())
                fault = difference(m_workload[number], values, interpreter.tensor(number),
                                   exact[number]);
        }
        return fault;
    }

private:
    [[nodiscard]] const Stage& at(int slot) const { return m_workload[m_external[slot]]; }

    /// Tensors that the entry may not touch are null.
    void call(void (LoadedKernel::*entry)(const hone_call&) const,
              const std::function<bool(int)>& mayTouch) {
        std::vector<void*> pointers(m_external.size());
        for (int slot = 0; slot < countOf(pointers); ++slot)
            pointers[slot] = mayTouch(slot) ? m_tensors[slot].data() : nullptr;
        (m_kernel.*
         entry)({pointers.data(), m_persistent.data(), m_scratch.data(), runShuffled, &m_pool});
    }

    const Program& m_workload;
    const CompiledKernel& m_compiled;
    LoadedKernel m_kernel;
    std::vector<int> m_external;
    std::deque<GuardedBuffer> m_tensors;
    GuardedBuffer m_persistent{"its persistent memory"};
    GuardedBuffer m_scratch{"its scratch memory"};
    Pool m_pool;
};

} // namespace

TensorValues wholeNumberInputs(const Program& workload, std::uint64_t seed) {
    Dice dice(seed);
    TensorValues given;
    for (const int number : externalTensors(workload)) {
        const Stage& tensor = workload[number];
        if (tensor.role == Role::Output)
            continue;
        given[number].resize(tensor.elementCount());
        for (double& value : given[number])
            value = static_cast<double>(
                dice.between(tensor.testMin > 0 ? 1 : -largestInput, largestInput));
    }
    return given;
}

std::string kernelFault(const Program& workload, const Program& scheduled, const Target& target,
                        const TensorValues& given, std::uint64_t seed) {
    Interpreter interpreter(workload, given);
    const std::vector<bool> exact = addsTables(workload, scheduled)
                                        ? std::vector<bool>(workload.size(), false)
                                        : exactStages(workload);
    if (target.gpu) {
        ShaderRun run = runShaders(generateShaders(scheduled, target), given);
        for (const auto& [number, values] : run.outputs)
            run.fault +=
                difference(workload[number], values, interpreter.tensor(number), exact[number]);
        return run.fault;
    }
    const CompiledKernel compiled = compileForCpu(scheduled, target);
    KernelRun run(workload, compiled, packed(workload, given), {Dice(seed), target.threads});
    if (std::string fault = run.check(false, interpreter, exact); !fault.empty())
        return fault;
    const std::string fault = run.check(true, interpreter, exact);
    return fault.empty() ? fault : "in a second run, on real threads, " + fault;
}

std::string kernelFault(const Program& workload, const Program& scheduled, const Target& target,
                        std::uint64_t seed) {
    return kernelFault(workload, scheduled, target, wholeNumberInputs(workload, seed), seed);
}

std::string kernelFault(const Trace& trace, const Target& target, std::uint64_t seed) {
    std::string fault;
    try {
        fault = kernelFault(trace.input(), trace.result(), target, seed);
    } catch (const Error& error) {
        fault = error.what();
    }
    return fault.empty() ? fault
                         : fmt::format("{}\n\n{}\n{}", fault, printWorkload(trace.input()),
                                       printSchedule(trace));
}

TensorValues kernelOutputs(const Program& workload, const Program& scheduled, const Target& target,
                           const TensorValues& given) {
    return outputsForEach(workload, scheduled, target, {given}).front();
}

std::vector<TensorValues> outputsForEach(const Program& workload, const Program& scheduled,
                                         const Target& target,
                                         std::initializer_list<TensorValues> sets) {
    const auto given = listOf(sets, [&](const TensorValues& set) { return packed(workload, set); });
    return listOf(bytesForEach(workload, scheduled, target, given),
                  [&](const TensorBytes& outputs) { return valuesOf(workload, outputs); });
}

std::vector<TensorBytes> bytesForEach(const Program& workload, const Program& scheduled,
                                      const Target& target, const std::vector<TensorBytes>& sets) {
    const CompiledKernel compiled =
        target.gpu ? CompiledKernel() : compileForCpu(scheduled, target);
    std::vector<TensorBytes> outputs;
    for (const TensorBytes& given : sets) {
        ShaderRun result;
        if (target.gpu) {
            result = runShadersOnBytes(generateShaders(scheduled, target), given);
        } else {
            KernelRun run(workload, compiled, given, {Dice(1), target.threads});
            result.fault = run.compute(true);
            result.bytes = run.outputs();
        }
        if (!result.fault.empty())
            throw Error(result.fault);
        outputs.push_back(std::move(result.bytes));
    }
    return outputs;
}

} // namespace hone::test
