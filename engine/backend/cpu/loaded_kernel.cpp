#include "engine/backend/cpu/loaded_kernel.h"

#include "engine/backend/cpu/compile.h"
#include "engine/backend/cpu/llvm_support.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>

#include <bit>

namespace hone {

struct LoadedKernel::Linker {
    LLVMOrcLLJITRef jit = nullptr;

    ~Linker() {
        if (jit)
            LLVMConsumeError(LLVMOrcDisposeLLJIT(jit));
    }

    [[nodiscard]] hone_entry find(const char* suffix) const {
        LLVMOrcExecutorAddress address = 0;
        const std::string name = std::string(defaultKernelSymbol) + suffix;
        cpu::check(LLVMOrcLLJITLookup(jit, &address, name.c_str()), "cannot link the kernel");
        return std::bit_cast<hone_entry>(address);
    }
};

LoadedKernel::LoadedKernel(const std::string& object) : m_linker(std::make_unique<Linker>()) {
    cpu::initializeLlvm();
    cpu::check(LLVMOrcCreateLLJIT(&m_linker->jit, nullptr), "cannot start LLVM's linker");
    LLVMMemoryBufferRef copy =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "kernel");
    cpu::check(
        LLVMOrcLLJITAddObjectFile(m_linker->jit, LLVMOrcLLJITGetMainJITDylib(m_linker->jit), copy),
        "cannot load the kernel");
    m_prepare = m_linker->find("_prepare");
    m_compute = m_linker->find("_compute");
}

LoadedKernel::~LoadedKernel() = default;

} // namespace hone
