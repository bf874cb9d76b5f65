#pragma once
#include <cstdint>

namespace hone::gui {

/// How one row of a side-by-side diff is shown.
struct RowMark {
    enum class Kind : std::uint8_t { Same, Removed, Added, Gap };
    Kind kind = Kind::Same;
    int line = 0;        ///< Its number in the original text; 0 for a gap.
    int changedFrom = 0; ///< The characters that differ from the row beside it.
    int changedTo = 0;
    bool operator==(const RowMark&) const = default;
};

} // namespace hone::gui
