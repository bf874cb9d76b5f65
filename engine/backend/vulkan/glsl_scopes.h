#pragma once
#include "engine/lower/gpu/kernel.h"

namespace hone::glsl {

/// `name` as the start of an identifier that GLSL allows, whatever follows it.
[[nodiscard]] std::string identifierOf(std::string_view name);

/// The nested blocks of `main` while it is being written. A value is computed once and gets a
/// name; an index is computed outside every loop that does not change it.
class Scopes {
public:
    Scopes(const gpu::Kernel& kernel, CodePlace origin);

    /// Says where the next lines come from. One that is moved to an outer block has that block's.
    void setOrigin(CodePlace origin) { m_origin = origin; }
    /// `tensor` is the stage that the line loads or stores, if any.
    void add(const std::string& line, int tensor = -1);
    /// Starts a block below `head`. If that is a loop, `variable` is its counter.
    void open(std::string head, int variable = -1);
    void close();
    [[nodiscard]] LinkedListing finish() &&;

    /// A name for `text`, which is reused if an open block has named the same `text` and `version`.
    [[nodiscard]] std::string value(const std::string& type, const std::string& text,
                                    int version = 0, int tensor = -1);
    [[nodiscard]] std::string variableName(int variable) const;
    /// A name plus a constant, which a load can hold in its instruction. Throws Error if 32 bits
    /// are too few.
    [[nodiscard]] std::string index(const Index& index);
    /// Names, from the current block, for the `Index::position`s of the gather that is being
    /// written.
    void bindPositions(std::vector<std::string> names) { m_positions = std::move(names); }
    /// The condition that none of `indices` is negative.
    [[nodiscard]] std::string allHold(std::span<const Index> indices);

private:
    struct Scope {
        std::string head;
        CodePlace origin;
        LinkedListing lines;
        std::map<std::pair<std::string, int>, std::string> names;
    };
    /// An expression, and the outermost scope in which all its names are defined.
    struct Placed {
        std::string text;
        int depth = 0;
    };

    [[nodiscard]] Placed define(const std::string& type, const Placed& value, int version = 0,
                                std::string name = {}, int tensor = -1);
    [[nodiscard]] Placed variable(int number);
    [[nodiscard]] Placed atom(const Atom& atom);
    [[nodiscard]] Placed terms(const Index& index);
    [[nodiscard]] Placed sum(const Index& index);

    const gpu::Kernel& m_kernel;
    std::vector<Scope> m_scopes;
    CodePlace m_origin;
    std::map<int, int> m_loopDepths; ///< By variable.
    std::vector<std::string> m_positions;
    int m_nameCount = 0;
};

} // namespace hone::glsl
