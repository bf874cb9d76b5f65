#pragma once
#include "engine/ir/code_place.h"

#include <string>
#include <string_view>
#include <vector>

// A picture as plain shapes, in pixels from the top left, for any painter and any theme.
namespace hone::picture {

/// What a colour means. Each painter has a colour for each.
enum class Ink : std::uint8_t {
    Text,
    Muted,
    Border,
    Paper,
    Blue,
    Teal,
    Purple,
    Pink,
    Green,
    Brown,
    Orange, ///< What matters most: the register tile, or the best trial.
    Red,
};

struct Point {
    double x = 0;
    double y = 0;
};

struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    [[nodiscard]] double right() const { return x + width; }
    [[nodiscard]] double bottom() const { return y + height; }
    [[nodiscard]] bool holds(Point at, double margin = 0) const {
        return at.x >= x - margin && at.x <= right() + margin && at.y >= y - margin &&
               at.y <= bottom() + margin;
    }
};

enum class Align : std::uint8_t { Left, Centre, Right };

/// A line through `points` if it has any, else its `text` if it has any, else a box.
struct Shape {
    Rect rect;
    Ink ink = Ink::Text;
    double fill = 0;    ///< A box's opacity.
    double stroke = 0;  ///< The width of a line, or of a box's outline.
    double opacity = 1; ///< Of that stroke.
    double radius = 0;  ///< Of a box's corners.
    bool dashed = false;
    std::vector<Point> points;
    std::string text; ///< One line, never markup, in the middle of the height of `rect`.
    Align align = Align::Left;
    bool bold = false;
    std::string tip; ///< Plain text for whoever points at `rect`.
    CodePlace place; ///< The loop that it stands for.
};

/// The size of text, for a layout that has no font.
struct Lettering {
    double lineHeight = 16;
    double letterWidth = 6.6; ///< Somewhat above the average.

    [[nodiscard]] double widthOf(std::string_view text) const;
    /// With an ellipsis in place of what does not fit.
    [[nodiscard]] std::string elided(std::string_view text, double width) const;
    /// Broken at blanks. The last of `mostLines` is elided.
    [[nodiscard]] std::vector<std::string> wrapped(std::string_view text, double width,
                                                   int mostLines) const;
};

struct Drawing {
    double width = 0;
    double height = 0;
    std::string description;   ///< For screen readers.
    std::vector<Shape> shapes; ///< Later ones cover earlier ones.

    /// The topmost that has a tip there, or null. Small ones reach a little further.
    [[nodiscard]] const Shape* shapeAt(Point point) const;
};

} // namespace hone::picture
