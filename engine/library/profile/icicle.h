#pragma once
#include <vector>

namespace hone {

struct NestProfile;

/// A rectangle of an icicle chart, which is one unit wide.
struct IcicleCell {
    int line = 0;  ///< Its place in the nest.
    int depth = 0; ///< Its row, from 0 at the top.
    double left = 0;
    double width = 0;
    bool operator==(const IcicleCell&) const = default;
};

/// Puts each line of `nest` under its parent, in the nest's order and as wide as its share, so the
/// room that children leave is their parent's own time. Lines that took no time have no cell.
/// With a `root`, that line and those around it fill the width, and only what it holds follows.
[[nodiscard]] std::vector<IcicleCell> layOutIcicle(const std::vector<NestProfile>& nest,
                                                   int root = -1);

} // namespace hone
