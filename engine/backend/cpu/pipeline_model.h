#pragma once
#include "engine/backend/cpu/disassembly.h"
#include "engine/backend/kernel_profile.h"

#include <llvm/ADT/StringMap.h>

namespace hone::cpu {

/// LLVM's machine code analyser, MCA, which simulates a processor's pipeline.
class PipelineModel {
public:
    /// `processor` must outlive it.
    explicit PipelineModel(const Processor& processor);

    /// Fills in the model, the cycles and the busiest unit of `loop`, which is the `mixOf` `body`.
    /// Leaves them empty if LLVM has no model of the processor, or of one of the instructions.
    void simulate(const CodeBody& body, HotLoop& loop) const;

private:
    [[nodiscard]] llvm::MCInst asModelled(llvm::MCInst instruction) const;
    [[nodiscard]] bool servesLoads(unsigned resource) const;

    const Processor& m_processor;
    std::string m_name; ///< Empty without a model.
    unsigned m_dispatchWidth = 0;
    bool m_widened = false; ///< The processor's vector units are twice as wide as the model's.
    llvm::StringMap<unsigned> m_opcodes;
};

} // namespace hone::cpu
