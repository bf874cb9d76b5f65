#include "engine/backend/vulkan/device_kernel.h"
#include "engine/backend/vulkan/dispatch_profile.h"
#include "engine/measure/bench.h"

#include <algorithm>

namespace hone {
namespace {

/// Tensors stay in the device's memory, so no time includes a copy.
struct DeviceExecutor final : Executor {
    /// The bytes of each input and constant, by slot.
    using Inputs = std::map<int, std::string>;

    DeviceExecutor(const MeasureTask& measured, VulkanDevice& open)
        : Executor(measured), device(open) {
        for (int slot = 0; slot < countOf(stages); ++slot)
            buffers.emplace_back(device, "'" + tensor(slot).name + "'", tensorBytes(tensor(slot)));
        timedInputs = inputsOf(timedData());
    }

    std::unique_ptr<Kernel> load(const CompiledKernel& kernel) override;
    KernelProfile profile(const Program& scheduled) override;

    [[nodiscard]] bool keepsNonFinite() const override {
        return std::ranges::all_of(stages, [&](int stage) {
            const ScalarType type = promoted(task.workload[stage].type);
            return isWhole(type) || (device.gpu()->preserved_widths & 8 * bytesOf(type)) != 0;
        });
    }

    [[nodiscard]] Inputs inputsOf(const TestData& data) const {
        Inputs inputs;
        for (int slot = 0; slot < countOf(stages); ++slot) {
            if (tensor(slot).role != Role::Output) {
                inputs[slot].resize(buffers[slot].bytes());
                data.store(stages[slot], tensor(slot).type, inputs[slot].data());
            }
        }
        return inputs;
    }

    /// The timed inputs are uploaded only if the buffers have lost them.
    void upload(const Inputs& inputs) {
        const bool timed = &inputs == &timedInputs;
        if (!std::exchange(holdsTimedInputs, false) || !timed) {
            for (const auto& [slot, bytes] : inputs) {
                buffers[slot].poison();
                buffers[slot].upload(bytes.data());
            }
        }
        holdsTimedInputs = timed;
    }

    [[nodiscard]] std::string faultAfter(const DeviceKernel& code, const Reference& reference) {
        std::string fault = device.takeComplaints();
        if (fault.empty())
            fault = code.damage();
        for (int slot = 0; slot < countOf(stages) && fault.empty(); ++slot) {
            if (tensor(slot).role != Role::Output)
                continue;
            output.resize(buffers[slot].bytes());
            buffers[slot].download(output.data());
            fault = reference.mismatch(stages[slot], tensor(slot).type, output.data());
        }
        // What one kernel has spoilt must not fail the next.
        holdsTimedInputs = holdsTimedInputs && fault.empty();
        return fault;
    }

    VulkanDevice& device;
    std::deque<DeviceBuffer> buffers; ///< By slot.
    Inputs timedInputs;
    bool holdsTimedInputs = false;
    std::string output; ///< Where an output is compared.
};

class LoadedShaders final : public Executor::Kernel {
public:
    LoadedShaders(DeviceExecutor& executor, CompiledShaders compiled)
        : m_host(executor), m_compiled(std::move(compiled)),
          m_code(executor.device, m_compiled, executor.buffers) {}

    Executor::Checked check(const Reference& reference, bool timed) override {
        if (timed)
            m_host.upload(m_host.timedInputs);
        else
            m_host.upload(m_host.inputsOf(reference.data()));
        for (int slot = 0; slot < countOf(m_host.buffers); ++slot)
            if (m_host.tensor(slot).role == Role::Output)
                m_host.buffers[slot].poison();
        // Other data gets a fresh kernel, so that the state made from the timed constants survives.
        std::optional<DeviceKernel> remade;
        DeviceKernel& code = timed || m_compiled.shaders.creation.empty()
                                 ? m_code
                                 : remade.emplace(m_host.device, m_compiled, m_host.buffers);
        code.run(); // Its time may hold the driver's compilation.
        m_hasRun = m_hasRun || timed;
        if (std::string fault = m_host.faultAfter(code, reference); !fault.empty() || !timed)
            return {std::move(fault)};
        // A GPU lowers its clock while the host compiles and compares.
        constexpr double clockRiseSeconds = 0.03;
        for (double spent = 0; !isSoftwareDriver(m_host.task.target) && spent < clockRiseSeconds;)
            spent += secondsOf([&] { code.run(); });
        return {.seconds = code.run()};
    }

    double sample(Int calls, bool warmUp) override {
        constexpr Int mostCalls = 256; // Recording more would take longer than running them.
        m_host.upload(m_host.timedInputs);
        return m_code.run(std::min(calls, mostCalls), !std::exchange(m_hasRun, true) || warmUp);
    }

    std::string mismatch(const Reference& reference) override {
        return m_host.faultAfter(m_code, reference);
    }

private:
    DeviceExecutor& m_host;
    CompiledShaders m_compiled;
    DeviceKernel m_code;
    bool m_hasRun = false;
};

std::unique_ptr<Executor::Kernel> DeviceExecutor::load(const CompiledKernel& kernel) {
    CompiledShaders compiled = unpackShaders(kernel);
    // A device cannot guard a page as a processor does.
    for (const Dispatch& dispatch : allDispatches(compiled.shaders))
        for (const ShaderBinding& binding : dispatch.bindings)
            if (binding.written && timedInputs.contains(binding.buffer))
                throw Error("the kernel writes to its input '" + tensor(binding.buffer).name + "'");
    upload(timedInputs);
    return std::make_unique<LoadedShaders>(*this, std::move(compiled));
}

KernelProfile DeviceExecutor::profile(const Program& scheduled) {
    upload(timedInputs);
    const CompiledShaders compiled = compileShaders(generateShaders(scheduled, task.target));
    DeviceKernel code(device, compiled, buffers);
    return profileDispatches(scheduled, device, code);
}

} // namespace

std::unique_ptr<Executor> makeDeviceExecutor(const MeasureTask& task, VulkanDevice& device) {
    return std::make_unique<DeviceExecutor>(task, device);
}

} // namespace hone
