#pragma once
/// Small values that cards show.
#include "gui/plots/figure.h"

namespace hone::gui {

/// A value and what it means.
struct Fact {
    QString value;
    QString meaning;
    bool alarming = false;
};

/// A colour, as a Series names it.
struct Tint {
    Ink ink = Ink::Accent;
    int variant = 0;
    float opacity = 1;
};

/// One part of a whole.
struct Portion {
    QString name;   ///< "Loads".
    QString amount; ///< "12", or "4.2%".
    double size = 0;
    Tint tint{};
};

} // namespace hone::gui
