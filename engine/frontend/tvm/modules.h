#pragma once
/// The computations that MetaSchedule and Relax store. Each function throws Error, whose cause goes
/// on from "it cannot be done, because", for a module that is damaged or beyond it.
#include "engine/frontend/tvm/node.h"
#include "engine/frontend/workload.h"

namespace hone::tvm {

struct ModuleFacts {
    std::string name;               ///< Of its function, or of the block that works most.
    std::vector<Parameter> buffers; ///< Each with its shape: "1x64x56x56", "4096:float16".
    double flops = 0;               ///< As TVM counts them; 0 if a size is open.
    double bytes = 0;               ///< Of its parameters; likewise.
};

[[nodiscard]] ModuleFacts factsOf(const Function& function);

/// Workload text that computes the same. Sizes that TVM left open are params, whose default is 1.
[[nodiscard]] std::string workloadTextOf(const Function& function);

} // namespace hone::tvm
