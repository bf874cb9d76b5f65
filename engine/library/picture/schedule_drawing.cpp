#include "engine/library/picture/schedule_drawing.h"

#include "engine/library/picture/plane.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hone::picture {
namespace {

// In pixels.
constexpr double pageMargin = 10;
constexpr double planeGap = 16;
constexpr double shortestLength = 80; ///< Of the longest side in a zone.

/// Tensors that are drawn at one scale.
struct Zone {
    int level = 0; ///< Its place in Scales.
    std::string title;
    std::vector<Plane> planes;
    // Set by `arrange`.
    Rect rect;
    double scale = 1;

    [[nodiscard]] double length() const {
        return static_cast<double>(std::ranges::max(listOf(planes, &Plane::length)));
    }
    [[nodiscard]] double weight() const { return level == 0 ? 1.3 : 1; }
};

/// Keeps a very skinny tensor from setting a scale at which the others would vanish.
void squeezeSkinny(Zone& zone) {
    Int breadth = 64;
    for (const Plane& plane : zone.planes)
        breadth = std::max(breadth, plane.breadth());
    for (Plane& plane : zone.planes)
        plane.squeeze(12 * breadth);
}

Zone zoneOf(const Tiling& tiling, const Cut& cut, int level, Int longest) {
    Zone zone{level, cut.name};
    for (const TiledTensor& tensor : tiling.tensors) {
        const auto patch = cut.patches.find(tensor.stage);
        if (patch == cut.patches.end() || tensor.isBehindPanel)
            continue;
        const bool isBuffer =
            (tensor.isPanel && level == 1) || volumeOf(tensor.whole) < volumeOf(patch->second);
        zone.planes.emplace_back(tiling, tensor, isBuffer ? tensor.whole : patch->second, longest);
    }
    return zone;
}

std::vector<Zone> zonesOf(const Tiling& tiling) {
    std::vector<Zone> zones{{0, "Whole tensors"}};
    for (const TiledTensor& tensor : tiling.tensors)
        zones[0].planes.emplace_back(tiling, tensor, tensor.whole);
    const auto magnify = [&](Zone zone, double least) {
        if (!zone.planes.empty() && least * zone.length() <= zones.back().length())
            zones.push_back(std::move(zone));
    };
    if (!tiling.blocks.empty())
        magnify(zoneOf(tiling, tiling.blocks.back(), 1, std::numeric_limits<Int>::max()), 4);
    if (zones.size() > 1)
        std::erase_if(zones[0].planes, [](const Plane& plane) { return plane.tensor().isPanel; });
    constexpr Int longestTile = 128;
    Int longest = 1;
    for (const Runs& runs : tiling.tile.patches.at(tiling.stage))
        longest = std::clamp(runs.hull().size(), longest, longestTile);
    magnify(zoneOf(tiling, tiling.tile, 2, longest), 2.5);
    std::ranges::for_each(zones, squeezeSkinny);
    return zones;
}

class Page {
public:
    Page(const Tiling& tiling, const DrawingOptions& options)
        : m_tiling(tiling), m_options(options), m_lettering(options.lettering),
          m_line(m_lettering.lineHeight), m_width(std::max(options.width - 2 * pageMargin, 120.0)) {
    }

    ScheduleDrawing draw() && {
        const std::string heading =
            m_tiling.formula + (m_tiling.site.empty() ? "" : ", " + m_tiling.site);
        const std::string lit =
            m_options.lit ? m_options.lit->name + " of " + factsOf(*m_options.lit) : "";
        addText({pageMargin, pageMargin}, m_width, lit.empty() ? heading : lit,
                {.ink = lit.empty() ? Ink::Text : litInk, .bold = lit.empty(), .tip = heading});
        const double top = pageMargin + 1.5 * m_line;
        // The legend is drawn once only to learn its height.
        const std::size_t before = m_shapes.size();
        const double legendHeight = addLegend(0);
        m_shapes.resize(before);

        std::vector<Zone> zones = zonesOf(m_tiling);
        // In a small view, the legend and then the magnified zones go below its edge.
        double bottom = top;
        for (const double limit : {m_options.height - legendHeight - pageMargin,
                                   m_options.height + planeGap / 2, 2 * m_options.height}) {
            bottom = arrange(zones, top, limit);
            if (bottom <= limit)
                break;
        }
        ScheduleDrawing result;
        for (const Zone& zone : zones) {
            const double times = zone.scale / zones[0].scale;
            addText({zone.rect.x, zone.rect.y}, zone.rect.width,
                    times < 1.5 ? zone.title : fmt::format("{}, {:.0f}× larger", zone.title, times),
                    {.ink = Ink::Muted});
            const double rule = zone.rect.y + m_line + 1;
            m_shapes.push_back({.ink = Ink::Border,
                                .stroke = 1,
                                .points = {{zone.rect.x, rule}, {zone.rect.right(), rule}}});
            flow(zone, zone.scale, true);
            result.scales.at(zone.level) = zone.scale;
        }
        const double height = addLegend(bottom) + pageMargin;
        result.drawing = {m_width + 2 * pageMargin, height, std::move(m_description),
                          std::move(m_shapes)};
        result.drawing.description.insert(0, heading + ". ").append(lit);
        return result;
    }

private:
    void addText(Point at, double width, std::string_view text, Shape style) {
        style.rect = {at.x, at.y, width, m_line};
        style.text = m_lettering.elided(text, width);
        if (!style.text.empty())
            m_shapes.push_back(std::move(style));
    }

    /// Sets the planes in rows, as words are set in lines. Returns the size that they take.
    Point flow(const Zone& zone, double scale, bool draws) {
        const auto captions =
            listOf(zone.planes, [&](const Plane& plane) { return plane.captionAt(scale); });
        const double captionHeight =
            m_line * (std::ranges::max(listOf(captions, countOf<std::vector<std::string>>)) - 1) +
            3;
        const double widestCaption = std::min(zone.rect.width, 36 * m_lettering.letterWidth);
        Point at{0, 1.4 * m_line};
        Point size;
        for (int index = 0; index < countOf(zone.planes); ++index) {
            const Plane& plane = zone.planes[index];
            const std::vector<std::string>& caption = captions[index];
            const double nameWidth =
                1.2 * m_lettering.widthOf(caption[0]) + m_lettering.letterWidth;
            double width = nameWidth + m_lettering.widthOf(caption[1]);
            for (const std::string& line : caption)
                width = std::max(width, m_lettering.widthOf(line));
            width = std::max(std::min(width, widestCaption), plane.sizeAt(scale).x);
            if (at.x > 0 && at.x + width > zone.rect.width)
                at = {0, size.y + planeGap / 2};
            size = {std::max(size.x, at.x + width),
                    std::max(size.y, at.y + captionHeight + plane.sizeAt(scale).y)};
            const Point corner{zone.rect.x + at.x, zone.rect.y + at.y};
            at.x += width + planeGap;
            if (!draws)
                continue;
            const double bytesAt = std::min(nameWidth, width - m_lettering.widthOf(caption[1]));
            addText(corner, bytesAt, caption[0],
                    {.bold = true, .tip = caption[0] + ": " + plane.tensor().note});
            addText({corner.x + bytesAt, corner.y}, width - bytesAt, caption[1],
                    {.ink = Ink::Muted});
            for (int line = 2; line < countOf(caption); ++line)
                addText({corner.x, corner.y + (line - 1) * m_line}, width, caption[line],
                        {.ink = Ink::Muted, .tip = caption[line]});
            plane.draw({corner.x, corner.y + captionHeight}, scale, m_options.lit, m_lettering,
                       m_shapes);
        }
        return size;
    }

    /// Gives `zone` the largest scale at which it fits its rectangle, and then its true height.
    void fit(Zone& zone) {
        const double most = m_options.scales.at(zone.level);
        double low = std::min(most, shortestLength / zone.length());
        double high = most;
        const auto fits = [&](double scale) {
            const Point size = flow(zone, scale, false);
            return size.x <= zone.rect.width + 0.01 && size.y <= zone.rect.height;
        };
        if (fits(most))
            low = most;
        while (high > 1.02 * low) {
            const double middle = std::sqrt(low * high);
            (fits(middle) ? low : high) = middle;
        }
        zone.scale = low;
        zone.rect.height = flow(zone, low, false).y;
    }

    /// Fits `bands` of zones between `top` and `bottom`, and returns where they end. Magnified
    /// zones go first, since they often leave room.
    double fitBands(const std::vector<std::span<Zone>>& bands, double top, double bottom) {
        std::vector<double> heights(bands.size());
        double room = bottom - top;
        for (int band = countOf(bands) - 1; band >= 0; --band) {
            const auto weightOf = [](std::span<Zone> zones) { return zones[0].weight(); };
            const double height =
                room * weightOf(bands[band]) / sumOver(std::span(bands).first(band + 1), weightOf);
            double left = pageMargin;
            for (Zone& zone : bands[band]) {
                const double width =
                    (m_width + planeGap) * zone.weight() / sumOver(bands[band], &Zone::weight);
                zone.rect = {left, 0, width - planeGap, height - planeGap};
                left += width;
                fit(zone);
                heights[band] = std::max(heights[band], zone.rect.height + planeGap);
            }
            room -= heights[band];
        }
        for (int band = 0; band < countOf(bands); top += heights[band++]) {
            for (Zone& zone : bands[band])
                zone.rect.y = top;
        }
        return top;
    }

    /// Tries each zone below and beside the one before it, and keeps the largest drawing.
    double arrange(std::vector<Zone>& zones, double top, double bottom) {
        std::vector<Zone> trial = zones;
        double bestScore = -std::numeric_limits<double>::infinity();
        double end = top;
        for (unsigned besides = 0; besides < 1U << (zones.size() - 1); ++besides) {
            std::vector<std::span<Zone>> bands;
            for (std::size_t at = 0; at < trial.size(); ++at) {
                if (at > 0 && (besides >> (at - 1) & 1U) != 0)
                    bands.back() = {bands.back().data(), bands.back().size() + 1};
                else
                    bands.emplace_back(&trial[at], 1);
            }
            const double reached = fitBands(bands, top, bottom);
            const double score =
                sumOver(trial,
                        [](const Zone& zone) { return zone.weight() * std::log(zone.scale); }) -
                std::max(0.0, reached - bottom) / (2 * m_line);
            if (score > bestScore + 0.01) {
                bestScore = score;
                zones = trial;
                end = reached;
            }
        }
        return end;
    }

    [[nodiscard]] std::string factsOf(const Cut& cut) const {
        std::vector<std::string> sizes;
        for (const TiledTensor& tensor : m_tiling.tensors) {
            const auto patch = cut.patches.find(tensor.stage);
            if (patch != cut.patches.end() && volumeOf(patch->second) <= volumeOf(tensor.whole))
                sizes.push_back(tensor.name + ' ' + sizeText(tensor, patch->second));
        }
        return fmt::format("{} touches {}{}{}{}{}", cut.loop, formatBytes(cut.bytes),
                           cut.note.empty() ? "" : ", ", cut.note, sizes.empty() ? "" : ": ",
                           fmt::join(sizes, ", "));
    }

    /// A swatch of `inks`, a name and up to two lines of facts. Returns where it ends.
    double addLegendRow(double top, const std::vector<Ink>& inks, const std::string& name,
                        const std::string& facts, CodePlace place) {
        const double side = 0.7 * m_line;
        const double part = side / std::max(1, countOf(inks));
        for (int at = 0; at < countOf(inks); ++at)
            m_shapes.push_back({.rect = {pageMargin + at * part, top + 0.15 * m_line, part, side},
                                .ink = inks[at],
                                .fill = 0.35,
                                .stroke = 1});
        const double left = pageMargin + 1.2 * m_line;
        const double right = pageMargin + m_width;
        const bool isRoomy = m_width > 100 * m_lettering.letterWidth;
        std::string_view longest = "Storage order";
        for (const Cut& block : m_tiling.blocks)
            longest = block.name.size() > longest.size() ? std::string_view(block.name) : longest;
        const double factsAt = left + 1.1 * m_lettering.widthOf(longest);
        const std::vector<std::string> lines =
            m_lettering.wrapped(facts, right - factsAt, m_options.height < 32 * m_line ? 1 : 2);
        addText({left, top}, factsAt - left, name, {});
        addText({factsAt, top}, right - factsAt, lines[0], {.ink = Ink::Muted});
        if (const double restAt = isRoomy ? factsAt : left; lines.size() > 1)
            addText({restAt, top + m_line}, right - restAt, facts.substr(lines[0].size() + 1),
                    {.ink = Ink::Muted});
        const Rect row{pageMargin, top, m_width, m_line * countOf(lines)};
        m_shapes.push_back({.rect = row, .tip = facts, .place = place});
        m_description += fmt::format("{}: {}. ", name, facts);
        return row.bottom();
    }

    /// Returns where it ends.
    double addLegend(double top) {
        m_description.clear();
        const auto addRow = [&](const std::vector<Ink>& inks, const std::string& name,
                                const std::string& facts, CodePlace place) {
            top = addLegendRow(top, inks, name, facts, place);
        };
        if (!m_tiling.threads.empty())
            addRow({inkOfThread(0), inkOfThread(1)}, "Threads", m_tiling.threads,
                   m_tiling.parallelLoop);
        for (int level = 0; level < countOf(m_tiling.blocks); ++level) {
            const Cut& block = m_tiling.blocks[level];
            addRow({inkOfBlock(level)}, block.name, factsOf(block), block.place);
        }
        addRow({tileInk}, m_tiling.tile.name, factsOf(m_tiling.tile), m_tiling.tile.place);
        for (const TiledTensor& tensor : m_tiling.tensors) {
            if (tensor.storage.empty())
                continue;
            const double y = top + 0.25 * m_line;
            const double side = 0.7 * m_line;
            m_shapes.push_back({.stroke = 1,
                                .points = {{pageMargin, y},
                                           {pageMargin + side, y},
                                           {pageMargin, y + m_line / 2},
                                           {pageMargin + side, y + m_line / 2}}});
            addRow({}, "Storage order", tensor.name + " is " + tensor.note, tensor.place);
        }
        if (m_tiling.hiddenTensors > 0)
            addRow({}, "Not drawn", fmt::format("{} more of its tensors", m_tiling.hiddenTensors),
                   {});
        return top;
    }

    const Tiling& m_tiling;
    const DrawingOptions& m_options;
    const Lettering& m_lettering;
    double m_line;
    double m_width;
    std::vector<Shape> m_shapes;
    std::string m_description;
};

} // namespace

ScheduleDrawing drawSchedule(const Tiling& tiling, const DrawingOptions& options) {
    return Page(tiling, options).draw();
}

} // namespace hone::picture
