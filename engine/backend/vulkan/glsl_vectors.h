#pragma once
#include "engine/lower/gpu/kernel.h"

#include <set>

namespace hone::glsl {

/// Scalar loads, or stores, among which to find those that make up whole aligned vectors under
/// one condition. A vector therefore touches no memory that the scalars would not.
class Neighbours {
public:
    /// An access, as one component of a vector.
    struct Part {
        int source = 0;
        std::vector<Index> indices; ///< The vector's offset in vectors, then the guards.
        Int width = 1;
        Int component = 0;
    };

    void add(const Expr& access);
    /// The vector of `width` that holds `access`, if all its components were added.
    [[nodiscard]] std::optional<Part> find(const Expr& access, Int width) const;

private:
    std::set<std::pair<int, std::vector<Index>>> m_accesses;
};

/// Calls `visit` on each load of the block's own statements.
void forEachLoad(const gpu::Block& block, const std::function<void(const Expr&)>& visit);

[[nodiscard]] Neighbours loadsOf(const gpu::Block& block);

/// The stores from statement `first` up to the next barrier, branch or loop, whose position is
/// written to `end`.
[[nodiscard]] Neighbours storesFrom(const gpu::Block& block, std::size_t first, std::size_t& end);

/// Shared memory has one type an array: for each, the widest vector that is read from it or, if
/// none is, written to it.
[[nodiscard]] std::map<int, Int> sharedWidths(const gpu::Kernel& kernel, Int widest);

} // namespace hone::glsl
