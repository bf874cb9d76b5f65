#include "gui/figures/roofline.h"

#include "engine/library/queries.h"
#include "engine/support/units.h"
#include "gui/text.h"

#include <cmath>

namespace hone::gui {
namespace {

/// A slope for each level, of which the one that holds the tensors joins the flat roof.
void addCeilings(Figure& figure, const std::vector<MemoryLevel>& levels, const MachineLimit& limit,
                 double peak) {
    const auto [left, right] = *figure.x.range;
    Series labels{.kind = Series::Kind::Labels, .ink = Ink::Muted, .backed = true};
    const QString roof = "Roof, " + qt(formatNumber(peak)) + " GFLOP/s for these instructions";
    double share = 0.1;
    for (const MemoryLevel& level : levels) {
        const double rate = level.bytesPerSecond / 1e9;
        const bool home = level.name == limit.level;
        const QString text = qt(level.name) + ": " + qt(formatNumber(rate)) + " GB/s";
        Series line{.kind = Series::Kind::Line,
                    .name = home ? roof : "",
                    .ink = home ? Ink::Accent : Ink::Faint,
                    .size = home ? 2 : 1.2,
                    .marks = {{.x = left, .y = left * rate, .text = text},
                              {.x = peak / rate, .y = peak},
                              {right, peak}}};
        figure.series.insert(home ? figure.series.end() : figure.series.begin(), std::move(line));
        // Each label stands lower than the last, so that close slopes keep theirs apart.
        const double y = peak * std::pow(figure.y.range->low / peak, share += 0.17);
        labels.marks.push_back({.x = y / rate, .y = y, .text = qt(level.name)});
    }
    figure.series.push_back(std::move(labels));
    // The roof is flat all along if the bandwidth of that level was not measured.
    if (std::ranges::count(levels, limit.level, &MemoryLevel::name) == 0)
        figure.series.push_back({.kind = Series::Kind::Line,
                                 .name = roof,
                                 .size = 2,
                                 .marks = {{left, peak}, {right, peak}}});
}

} // namespace

Figure rooflineOver(std::vector<Series> points, const std::vector<MemoryLevel>& levels,
                    const MachineLimit& limit) {
    const double peak = gigaflops(limit.work.flops(), limit.arithmeticSeconds);
    PlotRange height{peak / 30, peak * 1.5};
    PlotRange width{HUGE_VAL, 3e9 * peak / levels.back().bytesPerSecond};
    for (const Series& series : points)
        for (const Mark& mark : series.marks) {
            height = {std::min(height.low, mark.y / 2), std::max(height.high, mark.y * 1.5)};
            if (std::isfinite(mark.x))
                width = {std::min(width.low, mark.x / 3), std::max(width.high, mark.x * 3)};
        }
    width.low = std::min(width.low, 2e9 * height.low / levels.front().bytesPerSecond);
    for (Series& series : points)
        for (Mark& mark : series.marks)
            for (double* x : {&mark.x, &mark.toX})
                *x = std::min(*x, width.high / 1.5);
    // The wheel belongs to the page that the plot is on.
    Figure figure{
        .title = "Roofline",
        .x = {.title = "Executed operations per byte",
              .logarithmic = true,
              .zoomable = false,
              .range = width},
        .y = {
            .title = "Executed GFLOP/s", .logarithmic = true, .zoomable = false, .range = height}};
    addCeilings(figure, levels, limit, peak);
    std::ranges::move(points, std::back_inserter(figure.series));
    return figure;
}

} // namespace hone::gui
