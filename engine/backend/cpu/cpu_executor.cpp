#include "engine/backend/cpu/code_profiler.h"
#include "engine/backend/cpu/loaded_kernel.h"
#include "engine/backend/host.h"
#include "engine/measure/bench.h"
#include "engine/measure/event_counters.h"
#include "engine/measure/guarded_buffer.h"
#include "engine/measure/kernel_memory.h"
#include "engine/support/system_limits.h"
#include "engine/target/cache_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

namespace hone {
namespace {

/// Has each tensor twice. Kernels are timed in ordinary memory, and checked in guarded buffers,
/// where one that touches a guard page or changes an input ends the process.
struct CpuExecutor final : Executor {
    explicit CpuExecutor(const MeasureTask& measured) : Executor(measured) {
        const TestData data = timedData();
        for (int slot = 0; slot < countOf(stages); ++slot) {
            const Int bytes = tensorBytes(tensor(slot));
            blocks.push_back(tensor(slot).role == Role::Constant ? Block::forState(bytes)
                                                                 : Block::forCaller(bytes));
            guarded.emplace_back("'" + tensor(slot).name + "'");
            if (tensor(slot).role != Role::Output)
                data.store(stages[slot], tensor(slot).type, blocks[slot].data());
        }
    }

    std::unique_ptr<Kernel> load(const CompiledKernel& kernel) override;
    KernelProfile profile(const Program& scheduled) override;
    void checkLoadable(const CompiledKernel& kernel) const;

    /// Gives the guarded inputs `data`, and the guarded outputs poison.
    void prepareCheck(const TestData& data) {
        const TestData* before = std::exchange(checkedData, &data);
        for (int slot = 0; slot < countOf(stages); ++slot) {
            const Stage& stage = tensor(slot);
            const bool isInput = stage.role != Role::Output;
            if (isInput && before && (before == &data || data.shares(stages[slot], *before)))
                continue;
            // Aligned for its elements and no better, which is all that a kernel may count on.
            guarded[slot].reset(tensorBytes(stage), bytesOf(stage.type));
            if (isInput) {
                data.store(stages[slot], stage.type, guarded[slot].data());
                guarded[slot].makeReadOnly();
            }
        }
    }

    /// `memory` is `blocks` or `guarded`.
    [[nodiscard]] std::string mismatchIn(const auto& memory, const Reference& reference) const {
        std::string fault;
        for (int slot = 0; slot < countOf(stages) && fault.empty(); ++slot)
            if (tensor(slot).role == Role::Output)
                fault = reference.mismatch(stages[slot], tensor(slot).type, memory[slot].data());
        return fault;
    }

    ThreadPool pool = makeThreadPool(task.target.threads);
    std::vector<Block> blocks;
    std::deque<GuardedBuffer> guarded;
    GuardedBuffer persistent{"its persistent memory"};
    GuardedBuffer scratch{"its scratch memory"};
    const TestData* checkedData = nullptr; ///< What the guarded inputs hold.
};

class CpuKernel final : public Executor::Kernel {
public:
    CpuKernel(CpuExecutor& executor, const CompiledKernel& kernel)
        : m_host(executor), m_kernel(kernel), m_code(kernel.object) {}

    Executor::Checked check(const Reference& reference, bool /*timed*/) override {
        m_host.prepareCheck(reference.data());
        m_host.persistent.reset(m_kernel.persistentBytes, cacheLineBytes);
        m_host.scratch.reset(m_kernel.scratchBytes, cacheLineBytes);
        std::vector<void*> tensors;
        const hone_call call =
            prepare(m_host.guarded, m_host.persistent.data(), m_host.scratch.data(), tensors);
        std::string fault = m_host.scratch.damage();
        m_host.scratch.reset(m_kernel.scratchBytes, cacheLineBytes);
        const double seconds = secondsOf([&] { m_code.compute(call); });

        const auto inspect = [&](const GuardedBuffer& buffer) {
            fault = fault.empty() ? buffer.damage() : fault;
        };
        inspect(m_host.persistent);
        inspect(m_host.scratch);
        std::ranges::for_each(m_host.guarded, inspect);
        return {fault.empty() ? m_host.mismatchIn(m_host.guarded, reference) : fault, seconds};
    }

    double sample(Int calls, bool warmUp) override {
        setUpCalls();
        if (warmUp)
            m_code.compute(m_call);
        return timeCalls(calls);
    }

    /// `profiler` holds this kernel.
    KernelProfile profile(const cpu::CodeProfiler& profiler) {
        // Flushes, or other programs, may leave the kernel little of the time.
        constexpr std::uint32_t enoughSamples = 2000; // They give a share to about one point.
        constexpr double longestSeconds = 3 * profileSeconds;
        setUpCalls();
        const Target& target = m_host.task.target;
        const std::vector<pid_t> threads = threadsOf(m_host.pool.get(), target.threads);
        EventCounters counters(threads, hardwareEvents());
        ThreadSampler sampler(threads, profiler.edgesAt(m_code.computeAddress()));
        std::vector<double> times;
        Int allCalls = 0;
        const auto setCounting = [&](bool counting) {
            sampler.setCounting(false);
            counters.setCounting(counting);
            sampler.setCounting(counting);
        };
        const auto watchOneSample = [&] {
            if (target.cold) {
                setCounting(false);
                setUpCalls();
            }
            if (target.cold || times.empty())
                setCounting(true);
            const Int calls = target.cold || times.empty() ? 1 : callsInSample(times.back());
            times.push_back(timeCalls(calls));
            allCalls += calls;
        };
        for (double spent = 0;
             spent < (sampler.progress() < enoughSamples ? longestSeconds : profileSeconds);)
            spent += secondsOf(watchOneSample);
        setCounting(false);
        KernelProfile profile = profiler.sampled(sampler.finish());
        profile.seconds = median(times);
        profile.counters = counters.perCall(allCalls);
        return profile;
    }

    std::string mismatch(const Reference& reference) override {
        return m_host.mismatchIn(m_host.blocks, reference);
    }

private:
    /// Creates the state for timing if there is none yet, and flushes caches that are to be cold.
    void setUpCalls() {
        if (m_state.empty()) {
            Block persistent = Block::forState(m_kernel.persistentBytes);
            Block scratch = Block::forState(m_kernel.scratchBytes);
            m_call = prepare(m_host.blocks, persistent.data(), scratch.data(), m_tensors);
            m_state.push_back(std::move(persistent));
            m_state.push_back(std::move(scratch));
        }
        if (m_host.task.target.cold) {
            std::ranges::for_each(m_host.blocks, &Block::flush);
            std::ranges::for_each(m_state, &Block::flush);
        }
    }

    /// The mean seconds of `calls` in a row.
    [[nodiscard]] double timeCalls(Int calls) const {
        const double seconds = secondsOf([&] {
            for (Int call = 0; call < calls; ++call)
                m_code.compute(m_call);
        });
        return seconds / static_cast<double>(calls);
    }

    /// Runs the kernel's `prepare`, and returns the call for `compute`, which points to `tensors`.
    /// As in an exported library, the first gets the constants alone, and the second gets no
    /// constant that it has no use for.
    hone_call prepare(const auto& memory, void* persistent, void* scratch,
                      std::vector<void*>& tensors) const {
        const auto isConstant = [&](int slot) {
            return m_host.tensor(slot).role == Role::Constant;
        };
        for (int slot = 0; slot < countOf(memory); ++slot)
            tensors.push_back(isConstant(slot) ? memory[slot].data() : nullptr);
        const hone_call call{tensors.data(), persistent, scratch, hone_pool_run, m_host.pool.get()};
        m_code.prepare(call);
        for (int slot = 0; slot < countOf(memory); ++slot)
            tensors[slot] =
                !isConstant(slot) || m_kernel.usedByCompute[slot] ? memory[slot].data() : nullptr;
        return call;
    }

    CpuExecutor& m_host;
    CompiledKernel m_kernel;
    LoadedKernel m_code;
    // The state for timing, which the first sample creates.
    std::vector<Block> m_state;
    std::vector<void*> m_tensors;
    hone_call m_call{};
};

void CpuExecutor::checkLoadable(const CompiledKernel& kernel) const {
    if (kernel.usedByCompute.size() != stages.size())
        throw Error("the kernel was built for another workload");
    // The check and the timing each have a copy of the state.
    static const double usableBytes = usableMemoryBytes();
    if (const Int bytes = kernel.persistentBytes + kernel.scratchBytes;
        2 * static_cast<double>(bytes) > usableBytes)
        throw Error(fmt::format("the kernel needs {} MiB of its own, which is too much for memory",
                                bytes >> 20));
}

std::unique_ptr<Executor::Kernel> CpuExecutor::load(const CompiledKernel& kernel) {
    checkLoadable(kernel);
    return std::make_unique<CpuKernel>(*this, kernel);
}

KernelProfile CpuExecutor::profile(const Program& scheduled) {
    const cpu::CodeProfiler profiler(scheduled, task.target);
    checkLoadable(profiler.kernel());
    return CpuKernel(*this, profiler.kernel()).profile(profiler);
}

} // namespace

std::unique_ptr<Executor> makeCpuExecutor(const MeasureTask& task) {
    return std::make_unique<CpuExecutor>(task);
}

void runOnHost(const CompiledKernel& kernel, const std::vector<void*>& tensors) {
    const LoadedKernel code(kernel.object);
    const Block persistent = Block::forState(kernel.persistentBytes);
    const Block scratch = Block::forState(kernel.scratchBytes);
    const ThreadPool pool = makeThreadPool(availableCores());
    const hone_call call{tensors.data(), persistent.data(), scratch.data(), hone_pool_run,
                         pool.get()};
    code.prepare(call);
    code.compute(call);
}

} // namespace hone
