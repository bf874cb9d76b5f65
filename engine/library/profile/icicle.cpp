#include "engine/library/profile/icicle.h"

#include "engine/library/profile/profile.h"

#include <map>

namespace hone {

std::vector<IcicleCell> layOutIcicle(const std::vector<NestProfile>& nest, int root) {
    std::vector<IcicleCell> cells;
    for (int line = root; line >= 0; line = nest[line].parent)
        cells.insert(cells.begin(), {.line = line, .width = 1});
    for (int depth = 0; depth < countOf(cells); ++depth)
        cells[depth].depth = depth;

    const double whole = root < 0 ? 1 : nest[root].share;
    // By line, the room that is left for its children.
    std::map<int, IcicleCell> rooms{{root, {.depth = countOf(cells), .width = 1}}};
    for (int line = root + 1; line < countOf(nest); ++line) {
        const auto found = rooms.find(nest[line].parent);
        if (found == rooms.end() || !(nest[line].share > 0))
            continue;
        IcicleCell& room = found->second;
        const double width = std::min(nest[line].share / whole, room.width);
        cells.push_back({line, room.depth, room.left, width});
        rooms[line] = {line, room.depth + 1, room.left, width};
        room.left += width;
        room.width -= width;
    }
    return cells;
}

} // namespace hone
