#pragma once
#include "gui/look.h"

namespace hone::gui {

enum class Glyph : std::uint8_t {
    Add,
    Play,
    Pause,
    Stop,
    Extend,
    Export,
    Open,
    Database,
    Search,
    Filter,
    Star,
    FullStar,
    Note,
    Rename,
    Delete,
    Overlay,
    Pin,
    Fork,
    Explain,
    Copy,
    Close,
    Warning,
    Check,
    Workload,
    Processor,
};

/// A line drawing that is sharp at any scale, in a colour of whichever theme is in force.
[[nodiscard]] QIcon iconOf(Glyph glyph, ColourRole colour = &Colours::text);

[[nodiscard]] QIcon applicationIcon();

} // namespace hone::gui
