#pragma once
#include "engine/backend/cpu/emitter.h"

#include <map>
#include <set>

namespace hone::cpu {

/// The loads and stores of a tile function. How an offset depends on the lane picks the
/// instructions.
class VectorMemory {
public:
    VectorMemory(Emitter& emitter, const llvm::Function& function, ScalarType type,
                 const Target& target);

    /// Announces the full-width reads of a run of statements without loops or branches. Strided
    /// reads of neighbouring columns are then loaded as rows and transposed in registers.
    void beginRun(const std::vector<Expr>& reads);

    [[nodiscard]] llvm::Value* load(const Expr& read, loop::Lanes lanes);
    void store(const Expr& place, llvm::Value* value, loop::Lanes lanes);
    void prefetch(const Expr& place);
    /// A condition on indices: one bit if no lane differs, else one for each of `width` lanes.
    [[nodiscard]] llvm::Value* condition(const Expr& condition, int width);

private:
    /// Reads that differ only in the constant of their offset.
    using Family = std::pair<int, Index>;

    llvm::Value* address(const Expr& read, const Index& offset);
    llvm::Value* guardedAddress(const Expr& read, int lane, llvm::Value* otherwise);
    llvm::Value* constantMemory(const Expr& read, int width);
    llvm::Value* maskOf(const Expr& read, loop::Lanes lanes);
    llvm::Value* loadWhereGuarded(const Expr& read, loop::Lanes lanes);
    llvm::Value* loadFirst(ScalarType element, llvm::Value* from, loop::Lanes lanes);
    llvm::Value* loadInPieces(ScalarType element, llvm::Value* from, loop::Lanes lanes);
    llvm::Value* shiftOf(const Index& offset);
    llvm::Value* loadNibbles(const Expr& read, loop::Lanes lanes);
    void storeNibbles(const Expr& place, llvm::Value* value, loop::Lanes lanes);
    llvm::Value* loadEveryOther(const Expr& read, loop::Lanes lanes);
    llvm::Value* loadColumn(const Expr& read, loop::Lanes lanes);
    void transpose(std::vector<llvm::Value*>& rows);

    Emitter& m_emitter;
    llvm::IRBuilder<>& m_ir;
    const llvm::Function& m_function;
    int m_laneBits;
    InstructionSet m_instructionSet;
    int m_mostMaskedBytes;
    bool m_threaded;
    std::map<Family, std::set<Int>> m_columnsWanted;
    std::map<std::pair<Family, Int>, llvm::Value*> m_columnsLoaded;
    std::map<llvm::Constant*, llvm::GlobalVariable*> m_constants;
    std::map<ScalarType, llvm::Value*> m_discards; ///< Where a store goes if its guard fails.
};

} // namespace hone::cpu
