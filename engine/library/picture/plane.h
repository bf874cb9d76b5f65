#pragma once
#include "engine/library/picture/drawing.h"
#include "engine/library/picture/tiling.h"

#include <limits>

// One tensor of a schedule's picture, seen along two of its axes.
namespace hone::picture {

inline constexpr Ink tileInk = Ink::Orange;
inline constexpr Ink litInk = Ink::Pink;
[[nodiscard]] Ink inkOfBlock(int block);
[[nodiscard]] Ink inkOfThread(int thread);

/// "6×16": the extents of `patch` above 1, in the order in which `tensor` is drawn.
[[nodiscard]] std::string sizeText(const TiledTensor& tensor, const Patch& patch);

/// The size of a tensor's drawing, and what is drawn on it.
class Plane {
public:
    /// Shows the `frame` of `tensor`, along the two axes that the blocks cut most often. An axis
    /// that is longer than `longest` is torn off after a few elements.
    Plane(const Tiling& tiling, const TiledTensor& tensor, Patch frame,
          Int longest = std::numeric_limits<Int>::max());

    [[nodiscard]] const TiledTensor& tensor() const { return *m_tensor; }
    /// The elements that its longer and its shorter side have room for.
    [[nodiscard]] Int length() const;
    [[nodiscard]] Int breadth() const;
    /// Gives no side more room than `longest` elements would take.
    void squeeze(Int longest);
    /// Its name with its bytes, its rows and columns, and whatever is not drawn to scale.
    [[nodiscard]] std::vector<std::string> captionAt(double scale) const;
    /// At `scale` pixels to an element.
    [[nodiscard]] Point sizeAt(double scale) const;
    void draw(Point corner, double scale, const Cut* lit, const Lettering& lettering,
              std::vector<Shape>& shapes) const;

private:
    class Painter;
    struct Side {
        int axis = -1; ///< -1 if the tensor has too few.
        Interval shown;
        bool isTorn = false;
        Int room = 1; ///< In elements: those shown, unless it is squeezed.

        [[nodiscard]] double pixelsAt(double scale) const;
    };

    const Tiling* m_tiling;
    const TiledTensor* m_tensor;
    Patch m_frame;
    Side m_down;
    Side m_across;
    std::vector<int> m_depth; ///< The other axes that have several elements, drawn as a stack.
    int m_sheetsBehind = 0;
};

} // namespace hone::picture
