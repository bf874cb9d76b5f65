#pragma once
#include "engine/backend/cpu/vector_memory.h"

// The values that come from indices, and the reads whose indices come from values.
namespace hone::cpu {

/// `index` as an i32 in each of `width` lanes.
[[nodiscard]] llvm::Value* emitIndexValue(Emitter& emitter, const Index& index, int width);

/// Loads `gather`, whose operands have the values `positions`. If these are scalars, all lanes
/// share them, and the load is like any other. A position that is outside is read as 0, and not
/// used.
[[nodiscard]] llvm::Value* emitGather(Emitter& emitter, VectorMemory& memory, const Expr& gather,
                                      const std::vector<llvm::Value*>& positions,
                                      loop::Lanes lanes);

} // namespace hone::cpu
