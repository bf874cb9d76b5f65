#include "engine/measure/output_check.h"

#include "db/error.h"
#include "engine/measure/kernel_memory.h"
#include "engine/measure/timing.h"
#include "engine/target/cache_line.h"

namespace hone {
namespace {

/// Aligned for its elements and no better, which is all that a kernel may count on.
void poison(GuardedBuffer& buffer, const Stage& stage) {
    buffer.reset(tensorBytes(stage), bytesOf(stage.type));
}

} // namespace

KernelArguments::KernelArguments(const Program& workload, const CompiledKernel& kernel,
                                 const std::vector<void*>& tensors) {
    const std::vector<int> stages = externalTensors(workload);
    if (kernel.usedByCompute.size() != stages.size())
        throw Error("the kernel was built for another workload");
    for (int slot = 0; slot < countOf(stages); ++slot) {
        const bool constant = workload[stages[slot]].role == Role::Constant;
        forPrepare.push_back(constant ? tensors[slot] : nullptr);
        forCompute.push_back(!constant || kernel.usedByCompute[slot] ? tensors[slot] : nullptr);
    }
}

OutputCheck::OutputCheck(MeasureTask task, Reference reference)
    : m_task(std::move(task)), m_expected(std::move(reference.outputs)),
      m_stages(externalTensors(m_task.workload)) {
    for (const int number : m_stages) {
        const Stage& stage = m_task.workload[number];
        GuardedBuffer& buffer = m_tensors.emplace_back("'" + stage.name + "'");
        if (stage.role == Role::Output)
            continue;
        poison(buffer, stage);
        storeAs(stage.type, reference.inputs.at(number), buffer.data());
        buffer.makeReadOnly();
    }
}

OutputCheck::Verdict OutputCheck::run(const LoadedKernel& code, const CompiledKernel& kernel,
                                      void* pool) {
    std::vector<void*> tensors;
    for (int slot = 0; slot < countOf(m_stages); ++slot) {
        if (const Stage& stage = m_task.workload[m_stages[slot]]; stage.role == Role::Output)
            poison(m_tensors[slot], stage);
        tensors.push_back(m_tensors[slot].data());
    }
    const KernelArguments arguments(m_task.workload, kernel, tensors);
    m_persistent.reset(kernel.persistentBytes, cacheLineBytes);
    m_scratch.reset(kernel.scratchBytes, cacheLineBytes);

    hone_call call{arguments.forPrepare.data(), m_persistent.data(), m_scratch.data(),
                   hone_pool_run, pool};
    code.prepare(call);
    Verdict verdict{.fault = m_scratch.damage()};
    m_scratch.reset(kernel.scratchBytes, cacheLineBytes);
    call.tensors = arguments.forCompute.data();
    verdict.seconds = secondsOf([&] { code.compute(call); });

    std::vector<const GuardedBuffer*> buffers{&m_persistent, &m_scratch};
    for (const GuardedBuffer& tensor : m_tensors)
        buffers.push_back(&tensor);
    for (const GuardedBuffer* buffer : buffers)
        if (verdict.fault.empty())
            verdict.fault = buffer->damage();
    if (verdict.fault.empty())
        verdict.fault = mismatch(tensors);
    return verdict;
}

std::string OutputCheck::mismatch(const std::vector<void*>& tensors) const {
    for (int slot = 0; slot < countOf(m_stages); ++slot) {
        const auto expected = m_expected.find(m_stages[slot]);
        if (expected == m_expected.end())
            continue;
        const double tolerance =
            m_task.tolerance.value_or(defaultTolerance(m_task.workload[m_stages[slot]].type));
        if (std::string fault = expected->second.mismatch(tensors[slot], tolerance); !fault.empty())
            return fault;
    }
    return {};
}

} // namespace hone
