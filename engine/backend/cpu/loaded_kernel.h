#pragma once
#include "resources/runtime/hone_kernel.h"

#include <memory>
#include <string>

namespace hone {

/// A kernel's object, compiled with the default symbol, linked into this process while it lives.
class LoadedKernel {
public:
    /// Throws Error if `object` does not link.
    explicit LoadedKernel(const std::string& object);
    ~LoadedKernel();

    void prepare(const hone_call& call) const { m_prepare(&call); }
    void compute(const hone_call& call) const { m_compute(&call); }

private:
    struct Linker;
    std::unique_ptr<Linker> m_linker;
    hone_entry m_prepare = nullptr;
    hone_entry m_compute = nullptr;
};

} // namespace hone
