#pragma once
#include "engine/lower/cpu/kernel.h"

#include <llvm/IR/IRBuilder.h>

// C++ leaves the order of arguments open, so at most one argument of a call may emit instructions.
// Otherwise a kernel's code would depend on the compiler that built Hone.
namespace hone::cpu {

class DebugPlaces;

/// Builds one LLVM function: the integers and control flow that all generated functions need.
class Emitter {
public:
    /// With `places`, instructions get debug locations, at first that of `origin`.
    Emitter(llvm::Function& function, Ranges ranges, DebugPlaces* places, CodePlace origin);

    /// Says where the instructions that follow come from.
    void setOrigin(CodePlace origin);
    [[nodiscard]] CodePlace origin() const { return m_origin; }
    void setTensor(int tensor) { setOrigin({m_origin.stage, m_origin.loop, tensor}); }

    [[nodiscard]] llvm::IRBuilder<>& ir() { return m_ir; }
    [[nodiscard]] llvm::Module& module() const { return *m_function.getParent(); }
    /// A narrow float is held as its bits, and a nibble as the low half of a byte.
    [[nodiscard]] llvm::Type* typeOf(ScalarType type, int width = 1);
    [[nodiscard]] llvm::Constant* constant(double value, ScalarType type, int width = 1);
    /// The address of the element at `offset` from `pointer`, or of the byte that holds it.
    [[nodiscard]] llvm::Value* advance(llvm::Value* pointer, ScalarType type, const Index& offset);

    void bind(int variable, llvm::Value* value) { m_variables[variable] = value; }
    /// The values of `Index::position`, for the gather that is being emitted.
    void bindPositions(std::vector<llvm::Value*> values) { m_positions = std::move(values); }
    /// Null while the variable is not set.
    [[nodiscard]] llvm::Value* variable(int number) const { return m_variables[number]; }
    [[nodiscard]] llvm::Value* integer(const Index& index);
    /// Stack memory that lasts for the whole function.
    [[nodiscard]] llvm::AllocaInst* local(llvm::Type* type);

    void emitFor(const loop::For& loop, const std::function<void()>& emitBody);
    void emitIf(llvm::Value* condition, const std::function<void()>& emitBody);

private:
    llvm::Value* integer(const Atom& atom);
    /// An integer as wide as a pointer if `range` fits that, else 64 bits. A 32-bit processor has
    /// no instruction for a wider division.
    llvm::Type* narrowestFor(Interval range);

    llvm::Function& m_function;
    Ranges m_ranges;
    llvm::IRBuilder<> m_ir;
    std::vector<llvm::Value*> m_variables;
    std::vector<llvm::Value*> m_positions;
    DebugPlaces* m_places;
    CodePlace m_origin;
};

/// A function that returns nothing, with the attributes that all generated functions share.
[[nodiscard]] llvm::Function* declareFunction(llvm::Module& module, const std::string& name,
                                              llvm::ArrayRef<llvm::Type*> parameters,
                                              bool exported);

/// The instructions for `node`, an operation that the processor has, on scalars or vectors `x`.
/// `type` is that of the result. Casts are left to `emitCast`.
[[nodiscard]] llvm::Value* emitOperation(llvm::IRBuilder<>& ir, const Node& node, llvm::Type* type,
                                         llvm::ArrayRef<llvm::Value*> x);

/// Converts a scalar or a vector as the language says. No conversion of a narrow float calls a
/// library.
[[nodiscard]] llvm::Value* emitCast(Emitter& emitter, const Target& target, llvm::Value* value,
                                    ScalarType from, ScalarType to);

/// Gives `kernel` routines for what `target` has no instructions for. Emitting expects this.
void expandMath(loop::Kernel& kernel, const Target& target, bool exactQuotients);

/// Defines a function of the loop IR.
[[nodiscard]] llvm::Function* emitTileFunction(llvm::Module& module, const std::string& name,
                                               const loop::Function& function,
                                               const loop::Routines& routines, const Target& target,
                                               DebugPlaces* places);

/// Defines SYMBOL_prepare, SYMBOL_compute and all that they call. `places` may be null.
void emitKernel(llvm::Module& module, const loop::Kernel& kernel, const Target& target,
                const std::string& symbol, DebugPlaces* places);

} // namespace hone::cpu
