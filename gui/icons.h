#pragma once
#include "gui/look.h"

namespace hone::gui {

struct Glyph {
    const char* outline; ///< An SVG path on a grid of 16 by 16.
    bool filled = false;
};

namespace glyphs {
inline constexpr Glyph add{"M8 3v10M3 8h10"};
inline constexpr Glyph play{"M4.5 3l8.5 5-8.5 5z", true};
inline constexpr Glyph pause{"M4 3.5h2v9h-2zM10 3.5h2v9h-2z", true};
inline constexpr Glyph stop{"M4 4h8v8h-8z", true};
inline constexpr Glyph extend{"M3 4l4 4-4 4M8.5 4l4 4-4 4"};
inline constexpr Glyph upload{"M8 10v-8M5 5l3-3 3 3M2.5 9.5v4h11v-4"};
inline constexpr Glyph open{"M2 3.5h4.5l1.5 2h6v7.5h-12z"};
inline constexpr Glyph database{
    "M3 4c0-2.6 10-2.6 10 0s-10 2.6-10 0v8c0 2.6 10 2.6 10 0v-8M3 8c0 2.6 10 2.6 10 0"};
inline constexpr Glyph search{"M2.5 7a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0M10.3 10.3l3.4 3.4"};
inline constexpr Glyph filter{"M2.5 3h11l-4.2 5.2v5l-2.6-1.4v-3.6z"};
inline constexpr Glyph star{"M8 2l1.8 4 4.4.4-3.3 2.9 1 4.3-3.9-2.3-3.9 2.3 1-4.3-3.3-2.9 4.4-.4z"};
inline constexpr Glyph fullStar{star.outline, true};
inline constexpr Glyph note{"M2.5 3h11v8h-6l-3 2.7v-2.7h-2zM5.5 6h5M5.5 8.3h3"};
inline constexpr Glyph rename{"M2.7 13.3l.7-3 7.8-7.8 2.3 2.3-7.8 7.8zM9.7 4l2.3 2.3"};
inline constexpr Glyph bin{"M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9M6.7 7v4M9.3 7v4"};
inline constexpr Glyph overlay{"M8 2.5l6 3.2-6 3.2-6-3.2zM2 9.8l6 3.2 6-3.2"};
inline constexpr Glyph pin{"M5 2.5h6M6 2.5v4l-2 3h8l-2-3v-4M8 9.5v4.5"};
inline constexpr Glyph fork{
    "M8 14v-4.5l-4-3.5v-3.5M8 9.5l4-3.5v-3.5M2.3 4l1.7-1.7 1.7 1.7M10.3 4l1.7-1.7 1.7 1.7"};
inline constexpr Glyph explain{"M2.5 2.5v11M6.2 2.5v4.5M9.8 7v3M13.5 10v3.5"};
inline constexpr Glyph profile{"M2.5 3h11M2.5 6.3h7M12 6.3h1.5M4.5 9.7h5M4.5 13h2.5"};
inline constexpr Glyph copy{"M5.5 5.5h8v8h-8zM2.5 10.5v-8h8"};
inline constexpr Glyph close{"M4 4l8 8M12 4l-8 8"};
inline constexpr Glyph folded{"M6 3l5 5-5 5"};
inline constexpr Glyph unfolded{"M3 6l5 5 5-5"};
inline constexpr Glyph warning{"M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1"};
inline constexpr Glyph check{"M3 8.5l3.3 3.3 6.7-7.5"};
inline constexpr Glyph workload{"M2.5 2.5h11v11h-11zM8 2.5v11M2.5 8h11"};
inline constexpr Glyph processor{
    "M4 4h8v8h-8zM6.5 4v-2M9.5 4v-2M6.5 12v2M9.5 12v2M4 6.5h-2M4 9.5h-2M12 6.5h2M12 9.5h2"};
} // namespace glyphs

/// A line drawing that is sharp at any scale, in a colour of whichever theme is in force.
[[nodiscard]] QIcon iconOf(Glyph glyph, ColourRole colour = &Colours::text);

[[nodiscard]] QIcon applicationIcon();

} // namespace hone::gui
