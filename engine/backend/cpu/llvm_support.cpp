#include "engine/backend/cpu/llvm_support.h"

#include "engine/support/error.h"

#include <llvm-c/Target.h>
#include <llvm/Support/Error.h>

#include <mutex>

namespace hone::cpu {

void initializeLlvm() {
    static std::once_flag once;
    std::call_once(once, [] {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeX86Disassembler();
        LLVMInitializeAArch64TargetInfo();
        LLVMInitializeAArch64Target();
        LLVMInitializeAArch64TargetMC();
        LLVMInitializeAArch64AsmPrinter();
        LLVMInitializeAArch64Disassembler();
        LLVMInitializeARMTargetInfo();
        LLVMInitializeARMTarget();
        LLVMInitializeARMTargetMC();
        LLVMInitializeARMAsmPrinter();
        LLVMInitializeARMDisassembler();
    });
}

void check(LLVMErrorRef error, const std::string& action) {
    if (error)
        throw Error(action + ": " + llvm::toString(llvm::unwrap(error)));
}

} // namespace hone::cpu
