#include "engine/library/picture/plane.h"

#include "engine/support/lists.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace hone::picture {
namespace {

// In pixels.
constexpr double thinnestSide = 8;
constexpr double thinnestPatch = 2;
constexpr double sheetOffset = 3;
constexpr double finestGrid = 4;

constexpr Int tornLength = 20;
constexpr Int mostSheetsBehind = 3;

double real(Int number) {
    return static_cast<double>(number);
}

const Patch* patchOf(const Cut& cut, const TiledTensor& tensor) {
    const auto found = cut.patches.find(tensor.stage);
    return found == cut.patches.end() ? nullptr : &found->second;
}

/// Whether `patch` reaches beyond `frame`, as an outer block does beyond a buffer.
bool exceeds(const Patch& patch, const Patch& frame) {
    return !std::ranges::equal(patch, frame, [](const Runs& inner, const Runs& outer) {
        return inner.hull().min >= outer.hull().min && inner.hull().max <= outer.hull().max;
    });
}

} // namespace

Ink inkOfBlock(int block) {
    constexpr std::array inks{Ink::Blue, Ink::Teal, Ink::Purple, Ink::Red};
    return inks.at(block % inks.size());
}

Ink inkOfThread(int thread) {
    return thread % 2 == 0 ? Ink::Green : Ink::Brown;
}

std::string sizeText(const TiledTensor& tensor, const Patch& patch) {
    std::vector<Int> extents;
    for (const int axis : tensor.axisOrder) {
        if (tensor.whole[axis].count() > 1)
            extents.push_back(patch[axis].count());
    }
    return extents.empty() ? "1" : fmt::format("{}", fmt::join(extents, "×"));
}

Plane::Plane(const Tiling& tiling, const TiledTensor& tensor, Patch frame, Int longest)
    : m_tiling(&tiling), m_tensor(&tensor), m_frame(std::move(frame)) {
    const auto interestOf = [&](int axis) {
        const Int extent = m_frame[axis].hull().size();
        std::set<Int> sizes{1, extent};
        const auto add = [&](const Cut& cut) {
            if (const Patch* patch = patchOf(cut, tensor))
                sizes.insert(std::min(extent, (*patch)[axis].count()));
        };
        std::ranges::for_each(tiling.blocks, add);
        add(tiling.tile);
        const Patch* tile = patchOf(tiling.tile, tensor);
        return std::tuple(tile && (*tile)[axis].count() > 1, sizes.size(), extent, axis);
    };
    std::vector<int> drawn = tensor.axisOrder;
    std::erase_if(drawn, [&](int axis) { return tensor.whole[axis].count() == 1; });
    std::ranges::sort(drawn, std::greater(), interestOf);
    drawn.resize(std::min<std::size_t>(drawn.size(), 2));
    for (const int axis : tensor.axisOrder) {
        const Interval whole = m_frame[axis].hull();
        if (std::ranges::count(drawn, axis) > 0) {
            const bool isTorn = whole.size() > std::max(longest, tornLength);
            m_down = std::exchange(
                m_across,
                {axis, {whole.min, isTorn ? whole.min + tornLength - 1 : whole.max}, isTorn});
        } else if (whole.size() > 1) {
            m_depth.push_back(axis);
            m_sheetsBehind = static_cast<int>(
                std::min(mostSheetsBehind, (m_sheetsBehind + 1) * whole.size() - 1));
        }
    }
    // A vector stands upright if it runs along any axis of the result but the last.
    const std::vector<std::string>& names = tiling.tensors.front().axisNames;
    if (drawn.size() == 1 && names.size() > 1 &&
        std::count(names.begin(), names.end() - 1, tensor.axisNames[drawn[0]]) > 0)
        std::swap(m_down, m_across);
    squeeze(std::numeric_limits<Int>::max());
}

double Plane::Side::pixelsAt(double scale) const {
    return std::max(thinnestSide, scale * real(room));
}

Int Plane::length() const {
    return std::max(m_down.room, m_across.room);
}

Int Plane::breadth() const {
    return std::min(m_down.room, m_across.room);
}

void Plane::squeeze(Int longest) {
    for (Side* side : {&m_down, &m_across})
        side->room = std::min(side->shown.size(), longest);
}

std::vector<std::string> Plane::captionAt(double scale) const {
    const auto axisText = [&](int axis) {
        return fmt::format("{} {}", m_tensor->axisNames[axis], m_frame[axis].count());
    };
    std::vector<std::string> sides;
    std::vector<std::string> notes;
    if (!m_depth.empty())
        notes.push_back(fmt::format("deep: {}", fmt::join(listOf(m_depth, axisText), " × ")));
    for (const Side& side : {m_down, m_across}) {
        if (side.axis < 0)
            continue;
        sides.push_back(axisText(side.axis));
        if (side.room < side.shown.size())
            notes.push_back(m_tensor->axisNames[side.axis] + " squeezed");
        else if (side.shown.size() > 1 &&
                 side.pixelsAt(scale) > 1.5 * scale * real(side.shown.size()))
            notes.push_back(m_tensor->axisNames[side.axis] + " stretched");
    }
    std::vector<std::string> lines{
        m_tensor->name, formatBytes(volumeOf(m_frame) * m_tensor->elementBytes),
        sides.empty() ? "1 element" : fmt::format("{}", fmt::join(sides, " × "))};
    if (!notes.empty())
        lines.push_back(fmt::format("{}", fmt::join(notes, ", ")));
    return lines;
}

Point Plane::sizeAt(double scale) const {
    const double behind = sheetOffset * m_sheetsBehind;
    return {m_across.pixelsAt(scale) + behind, m_down.pixelsAt(scale) + behind};
}

class Plane::Painter {
public:
    Painter(const Plane& plane, Point corner, double scale, const Lettering& lettering,
            std::vector<Shape>& shapes)
        : m_plane(plane), m_tiling(*plane.m_tiling), m_tensor(*plane.m_tensor),
          m_lettering(lettering), m_shapes(shapes),
          m_face{corner.x, corner.y + sheetOffset * plane.m_sheetsBehind,
                 plane.m_across.pixelsAt(scale), plane.m_down.pixelsAt(scale)} {}

    void paint(const Cut* lit) {
        paintSheets();
        paintShares();
        const Patch* outer = &m_plane.m_frame;
        Ink outerInk = Ink::Muted;
        const int count = countOf(m_tiling.blocks);
        for (int level = 0; level <= count; ++level) {
            const Cut& cut = level < count ? m_tiling.blocks[level] : m_tiling.tile;
            const Patch* patch = patchOf(cut, m_tensor);
            if (!patch || exceeds(*patch, m_plane.m_frame))
                continue;
            const Ink ink = level < count ? inkOfBlock(level) : tileInk;
            paintGrid(*patch, *outer, outerInk);
            paintPatch(cut, *patch, {.ink = ink, .fill = level < count ? 0.2 : 0.45, .stroke = 1});
            outer = patch;
            outerInk = ink;
        }
        paintElements();
        paintOrder();
        paintTears();
        std::ranges::move(m_shareNames, std::back_inserter(m_shapes));
        if (const Patch* patch = lit ? patchOf(*lit, m_tensor) : nullptr) {
            const double fill = exceeds(m_plane.m_frame, *patch) ? 0.45 : 0.15;
            for (const Rect& rect : rectsOf(*patch))
                m_shapes.push_back({.rect = rect, .ink = litInk, .fill = fill, .stroke = 2});
        }
    }

private:
    [[nodiscard]] double pitchOf(const Side& side) const {
        return (&side == &m_plane.m_across ? m_face.width : m_face.height) /
               real(side.shown.size());
    }

    /// The pixel at which `position` begins.
    [[nodiscard]] double pixelOf(const Side& side, Int position) const {
        const Int offset = std::clamp(position - side.shown.min, Int{0}, side.shown.size());
        return (&side == &m_plane.m_across ? m_face.x : m_face.y) + real(offset) * pitchOf(side);
    }

    /// The first and last pixel of each run. Runs that would touch are joined.
    [[nodiscard]] std::vector<std::pair<double, double>> stretchesOf(const Side& side,
                                                                     const Patch& patch) const {
        std::vector<std::pair<double, double>> stretches;
        for (const Interval& run :
             side.axis < 0 ? std::vector{side.shown} : patch[side.axis].runs) {
            if (run.max < side.shown.min || run.min > side.shown.max)
                continue;
            const double begin = pixelOf(side, run.min);
            const double end = std::max(pixelOf(side, run.max + 1), begin + thinnestPatch);
            if (!stretches.empty() && begin < stretches.back().second + 1)
                stretches.back().second = end;
            else
                stretches.emplace_back(begin, end);
        }
        return stretches;
    }

    [[nodiscard]] std::vector<Rect> rectsOf(const Patch& patch) const {
        std::vector<Rect> rects;
        for (const auto& [top, bottom] : stretchesOf(m_plane.m_down, patch)) {
            for (const auto& [left, right] : stretchesOf(m_plane.m_across, patch))
                rects.push_back({left, top, right - left, bottom - top});
        }
        return rects;
    }

    [[nodiscard]] std::string factsOf(const Patch& patch) const {
        const auto axisText = [&](int axis) {
            return fmt::format("{} {}", m_tensor.axisNames[axis], patch[axis].count());
        };
        return fmt::format("{}[{}], {}", m_tensor.name,
                           fmt::join(listOf(m_tensor.axisOrder, axisText), ", "),
                           formatBytes(volumeOf(patch) * m_tensor.elementBytes));
    }

    /// A few sheets stand for the whole stack, so this is approximate. The front one is 0.
    [[nodiscard]] int threadOfSheet(int sheet) const {
        const int threads = countOf(m_tensor.shares);
        return std::min(threads - 1, sheet * threads / (m_plane.m_sheetsBehind + 1));
    }

    /// Whether the threads divide the stack, and not the sheets.
    [[nodiscard]] bool isDividedInDepth() const {
        return m_tensor.shares.size() > 1 && !m_tensor.shares[0].empty() &&
               std::ranges::any_of(m_plane.m_depth, [&](int axis) {
                   return m_tensor.shares[0][0][axis].count() < m_tensor.whole[axis].count();
               });
    }

    void paintSheets() {
        for (int sheet = m_plane.m_sheetsBehind; sheet >= 0; --sheet) {
            const Rect rect{m_face.x + sheet * sheetOffset, m_face.y - sheet * sheetOffset,
                            m_face.width, m_face.height};
            m_shapes.push_back({.rect = rect, .ink = Ink::Paper, .fill = 1});
            if (sheet > 0 && isDividedInDepth())
                m_shapes.push_back(
                    {.rect = rect, .ink = inkOfThread(threadOfSheet(sheet)), .fill = 0.35});
            m_shapes.push_back({.rect = rect,
                                .ink = Ink::Muted,
                                .fill = 0.05,
                                .stroke = 1,
                                .opacity = 0.7,
                                .tip = factsOf(m_tensor.whole) + '\n' + m_tensor.note,
                                .place = m_tensor.place});
        }
    }

    /// Those in the front sheet, if the whole tensor is in view.
    void paintShares() {
        if (exceeds(m_tensor.whole, m_plane.m_frame))
            return;
        for (int thread = 0; thread < countOf(m_tensor.shares); ++thread) {
            const std::string name = fmt::format("thread {}", thread);
            for (const Patch& patch : m_tensor.shares[thread]) {
                const auto isBehind = [&](int axis) {
                    return patch[axis].hull().min > m_plane.m_frame[axis].hull().min;
                };
                if (std::ranges::any_of(m_plane.m_depth, isBehind))
                    continue;
                for (const Rect& rect : rectsOf(patch)) {
                    m_shapes.push_back({.rect = rect,
                                        .ink = inkOfThread(thread),
                                        .fill = 0.13,
                                        .stroke = 1,
                                        .opacity = 0.6,
                                        .tip = fmt::format("Share of {}: {}\n{}", name,
                                                           m_tiling.threads, factsOf(patch)),
                                        .place = m_tiling.parallelLoop});
                    paintShareName(rect, name, thread);
                }
            }
        }
    }

    void paintShareName(const Rect& rect, std::string name, int thread) {
        if (m_lettering.widthOf(name) + 6 > rect.width)
            name = std::to_string(thread);
        if (m_lettering.widthOf(name) + 6 <= rect.width && m_lettering.lineHeight <= rect.height)
            m_shareNames.push_back({.rect = {rect.x + 3, rect.bottom() - m_lettering.lineHeight,
                                             rect.width - 6, m_lettering.lineHeight},
                                    .ink = inkOfThread(thread),
                                    .text = std::move(name),
                                    .align = Align::Right});
    }

    void paintPatch(const Cut& cut, const Patch& patch, Shape shape) {
        shape.tip = fmt::format("{}: one iteration of {}\n{}\nAll tensors: {}{}{}", cut.name,
                                cut.loop, factsOf(patch), formatBytes(cut.bytes),
                                cut.note.empty() ? "" : ", ", cut.note);
        shape.place = cut.place;
        for (const Rect& rect : rectsOf(patch)) {
            // Blocks lie on each other, and their colours must not mix.
            m_shapes.push_back({.rect = rect, .ink = Ink::Paper, .fill = 0.85});
            shape.rect = rect;
            m_shapes.push_back(shape);
        }
    }

    /// Lines across `area` at every `step` positions of `side`, unless they would be too close.
    void paintLines(const Side& side, const Patch& area, Int step, const Shape& style) {
        const std::vector<Rect> rects = rectsOf(area);
        if (side.axis < 0 || rects.size() != 1 || real(step) * pitchOf(side) < finestGrid)
            return;
        const Interval range = area[side.axis].hull();
        for (Int at = range.min + step; at <= std::min(range.max, side.shown.max); at += step) {
            const double pixel = pixelOf(side, at);
            m_shapes.push_back(style);
            m_shapes.back().points =
                &side == &m_plane.m_across
                    ? std::vector<Point>{{pixel, rects[0].y}, {pixel, rects[0].bottom()}}
                    : std::vector<Point>{{rects[0].x, pixel}, {rects[0].right(), pixel}};
        }
    }

    /// The other blocks of the size of `patch` in `outer`.
    void paintGrid(const Patch& patch, const Patch& outer, Ink ink) {
        for (const Side* side : {&m_plane.m_down, &m_plane.m_across}) {
            if (side->axis >= 0 && patch[side->axis].tiles && patch[side->axis].runs.size() == 1)
                paintLines(*side, outer, patch[side->axis].count(),
                           {.ink = ink, .stroke = 1, .opacity = 0.3});
        }
    }

    /// Where they are large enough to see: single elements, and the vectors of the tile.
    void paintElements() {
        const Side& down = m_plane.m_down;
        const Side& across = m_plane.m_across;
        if (std::min(pitchOf(down), pitchOf(across)) < finestGrid / 2)
            return;
        const Patch* tile = patchOf(m_tiling.tile, m_tensor);
        const bool hasVectors = m_tensor.stage == m_tiling.stage && m_tiling.vectorAxis >= 0;
        for (const Side* side : {&down, &across}) {
            paintLines(*side, m_plane.m_frame, 1, {.ink = Ink::Paper, .stroke = 1, .opacity = 0.5});
            if (hasVectors && tile)
                paintLines(*side, *tile, side->axis == m_tiling.vectorAxis ? m_tiling.lanes : 1,
                           {.ink = tileInk, .stroke = 1});
        }
    }

    /// A path through the first panels in the order of memory. It skips rows that are too close.
    void paintOrder() {
        const auto isDrawn = [&](const Storage::Level& level) {
            return (level.axis == m_plane.m_down.axis || level.axis == m_plane.m_across.axis) &&
                   m_tensor.whole[level.axis].count() > level.step;
        };
        std::vector<Storage::Level> levels;
        std::ranges::copy_if(m_tensor.storage, std::back_inserter(levels), isDrawn);
        if (levels.empty())
            return;
        const bool runsAcross = levels.back().axis == m_plane.m_across.axis;
        const Side& fast = runsAcross ? m_plane.m_across : m_plane.m_down;
        const Side& slow = runsAcross ? m_plane.m_down : m_plane.m_across;
        const auto panelOf = [&](const Side& side) {
            Int length = side.shown.size();
            for (const Storage::Level& level : levels)
                length = level.axis == side.axis && level.step > 1 ? level.step : length;
            paintLines(side, m_plane.m_frame, length, {.stroke = 1, .opacity = 0.5});
            return real(std::min(length, side.shown.size())) * pitchOf(side);
        };
        const double width = panelOf(fast);
        const double depth = panelOf(slow);
        const double pitch = pitchOf(slow) >= finestGrid ? pitchOf(slow) : 1.5 * finestGrid;
        const int rows = static_cast<int>(std::min(depth / pitch + 0.01, 6.0));
        if (width < 2 * finestGrid || rows < 1)
            return;
        const auto pointAt = [&](double along, double deep) {
            return runsAcross ? Point{m_face.x + along, m_face.y + deep}
                              : Point{m_face.x + deep, m_face.y + along};
        };
        Shape path{.stroke = 1, .opacity = 0.7};
        const double end = width - 2;
        double deep = 0;
        for (int row = 0; row < rows; ++row) {
            deep = (row + 0.5) * pitch;
            path.points.insert(path.points.end(), {pointAt(2, deep), pointAt(end, deep)});
        }
        path.points.insert(path.points.end(), {pointAt(end - 4, deep - 2.5), pointAt(end, deep),
                                               pointAt(end - 4, deep + 2.5)});
        m_shapes.push_back(std::move(path));
    }

    void paintTears() {
        const Point corner{m_face.right(), m_face.bottom()};
        for (const auto& [isTorn, from] :
             {std::pair(m_plane.m_down.isTorn, Point{m_face.x, corner.y}),
              std::pair(m_plane.m_across.isTorn, Point{corner.x, m_face.y})}) {
            if (isTorn)
                m_shapes.push_back(
                    {.ink = Ink::Paper, .stroke = 4, .dashed = true, .points = {from, corner}});
        }
    }

    const Plane& m_plane;
    const Tiling& m_tiling;
    const TiledTensor& m_tensor;
    const Lettering& m_lettering;
    std::vector<Shape>& m_shapes;
    std::vector<Shape> m_shareNames; ///< They go over the blocks.
    Rect m_face;                     ///< The front sheet.
};

void Plane::draw(Point corner, double scale, const Cut* lit, const Lettering& lettering,
                 std::vector<Shape>& shapes) const {
    Painter(*this, corner, scale, lettering, shapes).paint(lit);
}

} // namespace hone::picture
