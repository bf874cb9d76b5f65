#include "engine/backend/cpu/gathers.h"

namespace hone::cpu {

llvm::Value* emitIndexValue(Emitter& emitter, const Index& index, int width) {
    llvm::IRBuilder<>& ir = emitter.ir();
    const auto inLane = [&](int lane) {
        return ir.CreateTrunc(emitter.integer(substitute(index, loop::laneVariable, lane)),
                              ir.getInt32Ty());
    };
    if (width == 1)
        return inLane(0);
    llvm::Value* all = ir.CreateVectorSplat(width, inLane(0));
    if (!index.isLinearIn(loop::laneVariable)) {
        for (int lane = 1; lane < width; ++lane)
            all = ir.CreateInsertElement(all, inLane(lane), lane);
        return all;
    }
    std::vector<llvm::Constant*> steps(width);
    for (int lane = 0; lane < width; ++lane)
        steps[lane] =
            ir.getInt32(static_cast<std::uint32_t>(lane * index.coefficientOf(loop::laneVariable)));
    return ir.CreateAdd(all, llvm::ConstantVector::get(steps));
}

llvm::Value* emitGather(Emitter& emitter, VectorMemory& memory, const Expr& gather,
                        const std::vector<llvm::Value*>& positions, loop::Lanes lanes) {
    llvm::IRBuilder<>& ir = emitter.ir();
    llvm::Value* inside = nullptr;
    std::vector<llvm::Value*> safe;
    for (llvm::Value* position : positions) {
        llvm::Type* type = position->getType();
        // As unsigned numbers, the negative positions come after all others.
        const Int most = type->getScalarSizeInBits() == 32 ? Int{1} << 31 : INT64_MAX;
        llvm::Value* fits = ir.CreateICmpULT(
            position, llvm::ConstantInt::get(type, std::min(gather->extents[safe.size()], most)));
        inside = inside ? ir.CreateAnd(inside, fits) : fits;
        safe.push_back(ir.CreateSelect(fits, position, llvm::Constant::getNullValue(type)));
    }
    const Expr read = readOf(gather->source, gather->type, gather->indices, gather->outside);
    const auto loadAt = [&](std::vector<llvm::Value*> scalars, const Expr& part, loop::Lanes some) {
        for (llvm::Value*& scalar : scalars)
            scalar = ir.CreateZExt(scalar, ir.getInt64Ty());
        emitter.bindPositions(std::move(scalars));
        return memory.load(part, some);
    };
    llvm::Value* outside = emitter.constant(gather->literal, gather->type, lanes.width);
    if (!positions.front()->getType()->isVectorTy())
        return ir.CreateSelect(inside, loadAt(safe, read, lanes), outside);
    llvm::Value* all = outside;
    for (int lane = 0; lane < lanes.active; ++lane) {
        std::vector<llvm::Value*> scalars = safe;
        for (llvm::Value*& scalar : scalars)
            scalar = ir.CreateExtractElement(scalar, lane);
        const Expr one = mapIndices(
            read, [&](const Index& index) { return substitute(index, loop::laneVariable, lane); });
        all = ir.CreateInsertElement(all, loadAt(scalars, one, {}), lane);
    }
    return ir.CreateSelect(inside, all, outside);
}

} // namespace hone::cpu
