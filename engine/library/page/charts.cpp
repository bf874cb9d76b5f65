#include "engine/library/page/charts.h"

#include "engine/library/profile/icicle.h"
#include "engine/library/profile/profile.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hone::page {
namespace {

using picture::Align;
using picture::Drawing;
using picture::Ink;
using picture::Rect;

constexpr picture::Lettering chartLettering;

/// Maps values to pixels.
class Ruler {
public:
    Ruler(const Chart& chart, double Chart::Dot::* value, double from, double to)
        : m_isLogarithmic((value == &Chart::Dot::x ? chart.x : chart.y).isLogarithmic),
          m_from(from), m_to(to) {
        std::vector<double> values;
        for (const Chart::Series& series : chart.series) {
            for (const Chart::Dot& dot : series.dots)
                values.push_back(flattened(dot.*value));
        }
        const auto [low, high] = std::ranges::minmax(values);
        const double margin = std::max(0.04 * (high - low), 0.05);
        m_low = m_isLogarithmic ? low - margin : 0;
        m_high = m_isLogarithmic ? high + margin : high > 0 ? 1.04 * high : 1;
    }

    [[nodiscard]] double pixelOf(double value) const {
        return m_from + (m_to - m_from) * (flattened(value) - m_low) / (m_high - m_low);
    }

    /// Round values, at least `gap` pixels apart.
    [[nodiscard]] std::vector<double> ticks(double gap) const {
        const double least = (m_high - m_low) * gap / std::abs(m_to - m_from);
        const double power = std::pow(10, std::floor(std::log10(least)));
        const double round = power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
        const double doubling = std::log10(2);
        const double step = !m_isLogarithmic     ? round
                            : m_high - m_low > 3 ? std::ceil(least)
                                                 : doubling * std::ceil(least / doubling);
        std::vector<double> values;
        for (auto at = std::lround(std::ceil(m_low / step));
             step * static_cast<double>(at) <= m_high; ++at) {
            const double flat = step * static_cast<double>(at);
            values.push_back(m_isLogarithmic ? std::pow(10, flat) : flat);
        }
        return values;
    }

private:
    [[nodiscard]] double flattened(double value) const {
        return m_isLogarithmic ? std::log10(value) : value;
    }

    bool m_isLogarithmic;
    double m_from;
    double m_to;
    double m_low = 0;
    double m_high = 1;
};

/// "0.25", "40000" or "268M".
std::string tickText(double value) {
    if (value < 1e6)
        return fmt::format("{:g}", value);
    const double thousands = std::min(std::floor(std::log10(value) / 3 + 1e-9), 5.0);
    return fmt::format("{:.3g}{}", value / std::pow(1000, thousands),
                       " kMGTP"[std::lround(thousands)]);
}

/// Returns where it ends.
double addChartLegend(const Chart& chart, picture::Point at, Drawing& drawing) {
    const double left = at.x;
    for (const Chart::Series& series : chart.series) {
        if (series.name.empty())
            continue;
        const std::string name = chartLettering.elided(series.name, drawing.width - left - 24);
        const double width = chartLettering.widthOf(name);
        if (at.x > left && at.x + width + 24 > drawing.width)
            at = {left, at.y + 18};
        if (series.isJoined)
            drawing.shapes.push_back({.ink = series.ink,
                                      .stroke = 2,
                                      .dashed = series.isDashed,
                                      .points = {{at.x, at.y + 8}, {at.x + 14, at.y + 8}}});
        else
            drawing.shapes.push_back(
                {.rect = {at.x + 4, at.y + 5, 7, 7}, .ink = series.ink, .fill = 0.7, .radius = 4});
        drawing.shapes.push_back({.rect = {at.x + 20, at.y, width, 16}, .text = name});
        at.x += width + 34;
    }
    return at.y + 20;
}

void addSeries(const Chart::Series& series, const Ruler& x, const Ruler& y, Drawing& drawing) {
    picture::Shape line{
        .ink = series.ink, .stroke = series.isDashed ? 1.2 : 2, .dashed = series.isDashed};
    std::vector<Rect> labels;
    for (const Chart::Dot& dot : series.dots) {
        const picture::Point at{x.pixelOf(dot.x), y.pixelOf(dot.y)};
        line.points.push_back(at);
        if (const double size = 2 * dot.radius; size > 0)
            drawing.shapes.push_back({.rect = {at.x - dot.radius, at.y - dot.radius, size, size},
                                      .ink = series.ink,
                                      .fill = series.isJoined ? 1 : 0.55,
                                      .radius = dot.radius,
                                      .tip = dot.tip});
        const double width = chartLettering.widthOf(dot.label);
        const Rect label{std::min(at.x - width / 2, drawing.width - width), at.y + dot.radius,
                         width, 14};
        const auto isInTheWay = [&](const Rect& other) {
            return other.x < label.right() + 16 && label.x < other.right() + 16 &&
                   std::abs(other.y - label.y) < 14;
        };
        if (!dot.label.empty() && std::ranges::none_of(labels, isInTheWay))
            drawing.shapes.push_back(
                {.rect = labels.emplace_back(label), .text = dot.label, .align = Align::Centre});
    }
    if (series.isJoined && !line.points.empty())
        drawing.shapes.push_back(std::move(line));
}

Drawing drawChart(const Chart& chart, double width) {
    const Rect area{52, 26, width - 66, std::clamp(0.3 * width, 190.0, 260.0)};
    const Ruler x(chart, &Chart::Dot::x, area.x, area.right());
    const Ruler y(chart, &Chart::Dot::y, area.bottom(), area.y);
    Drawing drawing{.width = width, .description = chart.y.title + " against " + chart.x.title};
    const auto addText = [&](Rect rect, std::string text, Align align) {
        drawing.shapes.push_back(
            {.rect = rect, .ink = Ink::Muted, .text = std::move(text), .align = align});
    };
    const auto addRule = [&](picture::Point from, picture::Point to) {
        drawing.shapes.push_back(
            {.ink = Ink::Border, .stroke = 1, .opacity = 0.6, .points = {from, to}});
    };
    for (const double tick : y.ticks(36)) {
        addRule({area.x, y.pixelOf(tick)}, {area.right(), y.pixelOf(tick)});
        addText({0, y.pixelOf(tick) - 8, area.x - 6, 16}, tickText(tick), Align::Right);
    }
    for (const double tick : x.ticks(60)) {
        if (chart.x.isWhole && std::abs(tick - std::round(tick)) > 1e-6)
            continue;
        addRule({x.pixelOf(tick), area.y}, {x.pixelOf(tick), area.bottom()});
        addText({x.pixelOf(tick), area.bottom() + 3, 0, 16}, tickText(tick), Align::Centre);
    }
    addText({0, 0, width, 16}, chart.y.title, Align::Left);
    addText({area.x, area.bottom() + 20, area.width, 16}, chart.x.title, Align::Centre);
    for (const Chart::Series& series : chart.series)
        addSeries(series, x, y, drawing);
    drawing.height = addChartLegend(chart, {area.x, area.bottom() + 42}, drawing);
    return drawing;
}

} // namespace

Html chartOf(Chart chart) {
    const auto isOff = [](const Chart::Scale& scale, double value) {
        return !std::isfinite(value) || value < 0 || (scale.isLogarithmic && value == 0);
    };
    for (Chart::Series& series : chart.series)
        std::erase_if(series.dots, [&](const Chart::Dot& dot) {
            return isOff(chart.x, dot.x) || isOff(chart.y, dot.y);
        });
    std::erase_if(chart.series, [](const Chart::Series& series) { return series.dots.empty(); });
    if (chart.series.empty())
        return {};
    return figureOf([&](double width) { return drawChart(chart, width); });
}

Ink inkOfCurve(int curve) {
    constexpr std::array inks{Ink::Blue, Ink::Teal, Ink::Purple, Ink::Pink, Ink::Green, Ink::Brown};
    return inks.at(curve % inks.size());
}

Html icicleOf(const std::vector<NestProfile>& nest) {
    constexpr double row = 20;
    const std::vector<IcicleCell> cells = layOutIcicle(nest);
    return figureOf([&](double width) {
        Drawing drawing{.width = width, .description = "Shares of the time, over the loop nest"};
        for (const IcicleCell& cell : cells) {
            const NestProfile& line = nest[cell.line];
            const Rect rect{cell.left * width, cell.depth * row, cell.width * width - 1, row - 1};
            if (rect.width < 0.5)
                continue;
            const std::string text = line.label + "  " + formatShare(line.share);
            drawing.height = std::max(drawing.height, rect.bottom() + 1);
            drawing.shapes.push_back({.rect = rect,
                                      .ink = inkOfCurve(line.place.stage),
                                      .fill = line.place.loop < 0 ? 0.5 : 0.22,
                                      .radius = 2,
                                      .tip = text});
            if (rect.width > 36)
                drawing.shapes.push_back({.rect = {rect.x + 4, rect.y, rect.width - 8, rect.height},
                                          .text = chartLettering.elided(text, rect.width - 8),
                                          .tip = text});
        }
        return drawing;
    });
}

} // namespace hone::page
