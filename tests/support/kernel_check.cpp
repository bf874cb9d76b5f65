#include "tests/support/kernel_check.h"

#include "db/error.h"
#include "engine/backend/cpu/compile.h"
#include "engine/backend/cpu/loaded_kernel.h"
#include "engine/ir/printer.h"
#include "engine/schedule/schedule_text.h"
#include "tests/support/dice.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <numeric>
#include <thread>

namespace hone::test {
namespace {

constexpr Int largestInput = 3;

/// Memory that ends at an unreadable page, as closely as its alignment allows.
class Buffer {
public:
    Buffer(Int bytes, Int alignment)
        : m_bytes(bytes), m_page(sysconf(_SC_PAGESIZE)), m_usable(roundUp(bytes, m_page) + m_page),
          m_start(m_usable - roundUp(bytes, alignment)),
          m_base(static_cast<unsigned char*>(
              mmap(nullptr, m_usable + m_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
        if (m_base == MAP_FAILED || mprotect(m_base, m_usable, PROT_READ | PROT_WRITE) != 0)
            throw Error(fmt::format("cannot allocate {} bytes", bytes));
        poison();
    }
    ~Buffer() { munmap(m_base, m_usable + m_page); }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    [[nodiscard]] void* data() const { return m_base + m_start; }
    void poison() { std::memset(m_base, poisonByte, m_usable); }
    void makeReadOnly() { mprotect(m_base, m_usable, PROT_READ); }

    [[nodiscard]] bool canariesAreIntact() const {
        const auto isPoison = [](unsigned char byte) { return byte == poisonByte; };
        return std::all_of(m_base, m_base + m_start, isPoison) &&
               std::all_of(m_base + m_start + m_bytes, m_base + m_usable, isPoison);
    }

    void store(ScalarType type, const std::vector<double>& values) const {
        if (type == ScalarType::F32)
            std::ranges::copy(values, static_cast<float*>(data()));
        else
            std::ranges::copy(values, static_cast<double*>(data()));
    }

    [[nodiscard]] double load(ScalarType type, Int offset) const {
        return type == ScalarType::F32 ? static_cast<const float*>(data())[offset]
                                       : static_cast<const double*>(data())[offset];
    }

private:
    static constexpr unsigned char poisonByte = 0xFF; ///< Makes a NaN of any type.
    Int m_bytes;
    Int m_page;
    Int m_usable;
    Int m_start;
    unsigned char* m_base;
};

struct Pool {
    Dice dice;
    int threads = 1;
    bool concurrent = false;
};

void runShuffled(void* opaque, hone_task task, void* closure, std::int64_t count) {
    Pool& pool = *static_cast<Pool*>(opaque);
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
        return std::max(stageBounds[expr->source], ofNumber(expr->outside.value_or(0)));
    case Op::Negate:
    case Op::Abs:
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
            bound = std::max(bound, wholeBound(literal(value), {}));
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

std::string difference(const Stage& output, const Buffer& buffer, const std::vector<double>& wanted,
                       bool isExact) {
    double squares = 0;
    for (const double want : wanted)
        squares += std::isfinite(want) ? want * want : 0;
    // The 1 allows for a result near zero that comes from terms that cancel.
    const double scale = 1 + std::sqrt(squares / static_cast<double>(wanted.size()));
    const double tolerance = output.type == ScalarType::F32 ? 2e-4 : 1e-11;
    for (Int offset = 0; offset < std::ssize(wanted); ++offset) {
        const double want = wanted[offset];
        const double got = buffer.load(output.type, offset);
        const bool isClose =
            std::isfinite(want) && std::abs(got - want) <= tolerance * (std::abs(want) + scale);
        if (got != want && !(std::isnan(got) && std::isnan(want)) && (isExact || !isClose))
            return fmt::format("element {} of {}[{}] is {}, not {}", offset, output.name,
                               fmt::join(output.shape(), ", "), got, want);
    }
    return "";
}

class KernelRun {
public:
    KernelRun(const Program& workload, const CompiledKernel& compiled, const TensorValues& given,
              Pool pool)
        : m_workload(workload), m_compiled(compiled), m_kernel(compiled.object),
          m_external(externalTensors(workload)), m_persistent(compiled.persistentBytes, 64),
          m_scratch(compiled.scratchBytes, 64), m_pool(pool) {
        for (const int number : m_external) {
            const Stage& tensor = workload[number];
            const int bytes = bytesOf(tensor.type);
            Buffer& buffer = m_tensors.emplace_back(tensor.elementCount() * bytes, bytes);
            if (tensor.role != Role::Output) {
                buffer.store(tensor.type, given.at(number));
                buffer.makeReadOnly();
            }
        }
        call(&LoadedKernel::prepare, [&](int slot) { return roleAt(slot) == Role::Constant; });
        m_persistent.makeReadOnly();
    }

    /// Returns the first fault, or "".
    std::string compute(bool concurrent, Interpreter& interpreter, const std::vector<bool>& exact) {
        m_pool.concurrent = concurrent;
        if (!m_scratch.canariesAreIntact() || !m_persistent.canariesAreIntact())
            return "prepare wrote outside its memory";
        m_scratch.poison();
        for (int slot = 0; slot < countOf(m_external); ++slot) {
            if (roleAt(slot) == Role::Output)
                m_tensors[slot].poison();
        }
        call(&LoadedKernel::compute, [&](int slot) { return m_compiled.usedByCompute[slot]; });
        if (!m_scratch.canariesAreIntact())
            return "compute wrote outside its scratch memory";
        for (int slot = 0; slot < countOf(m_external); ++slot) {
            const int number = m_external[slot];
            if (roleAt(slot) != Role::Output)
                continue;
            if (!m_tensors[slot].canariesAreIntact())
                return "compute wrote outside " + m_workload[number].name;
            std::string fault = difference(m_workload[number], m_tensors[slot],
                                           interpreter.tensor(number), exact[number]);
            if (!fault.empty())
                return fault;
        }
        return "";
    }

private:
    [[nodiscard]] Role roleAt(int slot) const { return m_workload[m_external[slot]].role; }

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
    std::deque<Buffer> m_tensors;
    Buffer m_persistent;
    Buffer m_scratch;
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
                        std::uint64_t seed) {
    const CompiledKernel compiled = compileForCpu(scheduled, target);
    const TensorValues given = wholeNumberInputs(workload, seed);
    Interpreter interpreter(workload, given);
    const std::vector<bool> exact = addsTables(workload, scheduled)
                                        ? std::vector<bool>(workload.size(), false)
                                        : exactStages(workload);
    KernelRun run(workload, compiled, given, {Dice(seed), target.threads});
    if (std::string fault = run.compute(false, interpreter, exact); !fault.empty())
        return fault;
    const std::string fault = run.compute(true, interpreter, exact);
    return fault.empty() ? fault : "in a second run, on real threads, " + fault;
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

} // namespace hone::test
