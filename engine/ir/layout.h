#pragma once
#include "engine/ir/region.h"

namespace hone {

/// Where the elements of one region of a stage lie in its buffer.
class Layout {
public:
    enum class Pitch : std::uint8_t {
        ForCaches, ///< Strides keep off multiples of 512 bytes, at which rows share cache sets.
        Stated,    ///< Rows are padded as the Storage says, and no more.
    };

    /// Inputs, constants, tables and outputs are dense. Intermediates follow their Storage.
    Layout(const Stage& stage, Box region, Pitch pitch = Pitch::ForCaches);

    /// The offset in elements of the element at `coordinates`, which the region holds.
    [[nodiscard]] Index offsetOf(std::span<const Index> coordinates, Ranges ranges) const;
    [[nodiscard]] Int elementCount() const { return m_elementCount; }

private:
    struct Level {
        int axis = 0;
        Int step = 1;
        Int outerStep = 0; ///< 0 at an axis's outermost level.
        Int stride = 1;
    };

    Box m_region;
    std::vector<Level> m_levels;
    std::optional<View> m_view;
    Int m_elementCount = 1;
};

} // namespace hone
