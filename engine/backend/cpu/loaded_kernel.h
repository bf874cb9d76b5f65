#pragma once
#include "engine/backend/backend.h"
#include "resources/runtime/hone_kernel.h"

namespace hone {

/// A kernel's object, compiled with the default symbol, linked into this process while it lives.
class LoadedKernel {
public:
    /// Throws Error if `object` does not link.
    explicit LoadedKernel(const std::string& object);

    void prepare(const hone_call& call) const { m_prepare(&call); }
    void compute(const hone_call& call) const { m_compute(&call); }
    [[nodiscard]] std::uintptr_t computeAddress() const {
        return reinterpret_cast<std::uintptr_t>(m_compute);
    }

private:
    std::shared_ptr<void> m_linker; ///< Owns the code.
    hone_entry m_prepare = nullptr;
    hone_entry m_compute = nullptr;
};

[[nodiscard]] std::unique_ptr<Executor> makeCpuExecutor(const MeasureTask& task);

/// Measures in this process, with the target's vectors and threads. Each rate is the best of
/// many short samples, because noise only ever slows a sample down.
[[nodiscard]] Roof probeRoof(const Target& target);

} // namespace hone
