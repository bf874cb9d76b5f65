#pragma once
#include "engine/backend/cpu/compile.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/ValueHandle.h>

#include <map>

namespace hone::cpu {

/// Carries CodePlaces through LLVM as debug locations, which change no instruction. Each place has
/// a line number of its own.
class DebugPlaces {
public:
    explicit DebugPlaces(llvm::Module& module);

    /// The first place that is asked for in a function is also that of its prologue.
    [[nodiscard]] llvm::DebugLoc locationOf(llvm::Function& function, CodePlace place);

    /// Calls `runPasses` on the finished module. An instruction that they hoist or merge gets the
    /// place where it then runs, and a load keeps its tensor.
    void optimise(const std::function<void()>& runPasses);

    /// The module's text. It loses its debug locations.
    [[nodiscard]] LinkedListing takeIr();
    /// The module's `assembly`, without what the debug locations have added to it.
    [[nodiscard]] LinkedListing link(std::string_view assembly) const;
    /// Reads the symbols and the line table of the module's object.
    [[nodiscard]] AnnotatedKernel link(CompiledKernel kernel) const;

private:
    [[nodiscard]] CodePlace placeOf(const llvm::Instruction& instruction) const;

    llvm::Module& m_module;
    llvm::DIBuilder m_builder;
    llvm::DIFile* m_file;
    std::vector<CodePlace> m_places{1}; ///< By line. LLVM uses line 0 for code that has none.
    std::map<CodePlace, int> m_lines;
};

} // namespace hone::cpu
