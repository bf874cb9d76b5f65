#include "gui/figures/profile_figures.h"

#include "engine/schedule/gpu_nest.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"
#include "gui/figures/profile_facts.h"
#include "gui/figures/roofline.h"
#include "gui/text.h"

#include <cmath>

namespace hone::gui {
namespace {

constexpr double halfBar = 0.33;

/// Rows of bars, of which the first is on top.
Figure barRows(const QString& title, const QString& caption, PlotRange width) {
    return {
        .title = title,
        .caption = caption,
        .x = {.format = PlotAxis::Format::None, .zoomable = false, .range = width},
        .y = {.format = PlotAxis::Format::Categories, .reversed = true, .leastPixelsPerUnit = 16},
        .right = {.format = PlotAxis::Format::Categories}};
}

/// The boxes with this name, which are added if there are none. Only the first few are named;
/// the others share a series for each colour.
std::vector<Mark>& boxesOf(Figure& figure, const QString& name, const Tint& tint) {
    constexpr int mostNamed = 8;
    const auto found = std::ranges::find_if(figure.series, [&](const Series& series) {
        return series.name.isEmpty() ? series.ink == tint.ink && series.variant == tint.variant &&
                                           series.opacity == tint.opacity
                                     : series.name == name;
    });
    if (found != figure.series.end())
        return found->marks;
    figure.series.push_back({.kind = Series::Kind::Boxes,
                             .name = countOf(figure.series) < mostNamed ? name : "",
                             .ink = tint.ink,
                             .variant = tint.variant,
                             .opacity = tint.opacity});
    return figure.series.back().marks;
}

std::vector<int> loopsThrough(const Profile& profile, int stage) {
    std::vector<int> lines;
    for (int line = lineOf(profile, {stage}); line >= 0; line = profile.nest[line].parent)
        lines.insert(lines.begin(), line);
    for (int line = 0; line < countOf(profile.nest); ++line)
        if (profile.nest[line].place.stage == stage)
            lines.push_back(line);
    std::erase_if(lines, [&](int line) {
        const NestProfile& loop = profile.nest[line];
        return !loop.isLoop || isUnrolled(loop.kind) || loop.trips <= 1 || loop.tensorBytes.empty();
    });
    return lines;
}

} // namespace

std::optional<Figure> stageRoofline(const Profile& profile,
                                    const std::vector<MemoryLevel>& levels) {
    constexpr double leastShare = 0.002; // Below it, a stage's speed rests on a sample or two.
    constexpr double leastLabelled = 0.05;
    if (levels.empty() || !profile.limit || !(profile.limit->arithmeticSeconds > 0))
        return std::nullopt;
    const std::vector<Tint> tints = stageTints(profile);
    std::vector<Series> points;
    Series labels{.kind = Series::Kind::Labels,
                  .ink = Ink::Text,
                  .alignment = Qt::AlignLeft | Qt::AlignBottom,
                  .backed = true};
    std::vector<StageProfile> stages = profile.stages;
    std::ranges::stable_sort(stages, std::greater(), &StageProfile::share);
    for (const StageProfile& stage : stages) {
        const double flops = stage.work.flops();
        if (!(flops > 0 && stage.seconds > 0) || stage.share < leastShare || !stage.limit)
            continue;
        const double x = stage.work.bytes > 0 ? flops / stage.work.bytes : HUGE_VAL;
        const double rate = gigaflops(flops, stage.seconds);
        const double most = gigaflops(flops, stage.limit->seconds);
        const QString text = qt(stage.name + ": " + stage.limit->textAt(stage.seconds) + '\n' +
                                stage.limit->ratesAt(stage.seconds));
        Series series{.ink = tints[stage.stage].ink, .variant = tints[stage.stage].variant};
        const auto add = [&](Series::Kind kind, Shape shape, double size, const Mark& mark) {
            std::tie(series.kind, series.shape, series.size) = std::tie(kind, shape, size);
            series.marks = {mark};
            points.push_back(series);
        };
        add(Series::Kind::Segments, {}, 1, {x, rate, x, most});
        add(Series::Kind::Dots, Shape::Ring, 7,
            {.x = x,
             .y = most,
             .text = qt("The limit of " + stage.name + ": the " + stage.limit->name)});
        add(Series::Kind::Dots, Shape::Disc, 7 + 8 * std::sqrt(stage.share),
            {.x = x, .y = rate, .id = lineOf(profile, {stage.stage}) + 1, .text = text});
        const auto isClose = [&](const Mark& other) {
            return std::abs(std::log(other.y / rate)) < 0.4 &&
                   (other.x == x || std::abs(std::log(other.x / x)) < 2);
        };
        if (stage.share >= leastLabelled && std::ranges::none_of(labels.marks, isClose))
            labels.marks.push_back({.x = x, .y = rate, .text = qt(stage.name)});
    }
    if (points.empty())
        return std::nullopt;
    points.insert(points.begin(), std::move(labels));
    Figure figure = rooflineOver(std::move(points), levels, *profile.limit);
    figure.caption = "a ring marks each stage's own limit";
    return figure;
}

std::optional<Figure> workingSetFigure(const Profile& profile, int stage) {
    const std::vector<int> lines = loopsThrough(profile, stage);
    if (lines.empty())
        return std::nullopt;
    // The axis is in doublings. A bar's length is its total, which its tensors share in proportion.
    constexpr double origin = 5;
    const auto doublings = [](double bytes) { return std::max(std::log2(bytes), origin + 0.3); };
    const std::vector<Tint> tints = stageTints(profile);
    Figure figure = barRows("Working sets of " + qt(profile.program[stage].name),
                            "an iteration, on a log scale", {});
    double longest = 0;
    for (const int line : lines) {
        const NestProfile& loop = profile.nest[line];
        const double y = countOf(figure.y.categories);
        figure.y.categories.push_back(
            qt(loop.label).section('.', loop.place.stage == stage ? -1 : 0));
        figure.right.categories.push_back(qt(formatBytes(loop.workingSetBytes)));
        const double end = doublings(loop.workingSetBytes);
        double left = origin;
        // Slivers would crowd out of the legend the tensors that matter. The rest go by name, so
        // that a tensor keeps its place from one bar to the next.
        std::map tensors(loop.tensorBytes.begin(), loop.tensorBytes.end());
        const double least = std::min(0.02 * loop.workingSetBytes, loop.tensorBytes.front().second);
        std::erase_if(tensors, [least](const auto& touched) { return touched.second < least; });
        const double drawn = sumOver(std::views::values(tensors), std::identity());
        for (const auto& [tensor, bytes] : tensors) {
            const double right = left + (end - origin) * bytes / drawn;
            const int number = profile.program.find(tensor);
            boxesOf(figure, qt(tensor), number < 0 ? Tint{Ink::Muted} : tints[number])
                .push_back({left, y - halfBar, right, y + halfBar, line + 1, 0,
                            qt(tensor + ": " + formatBytes(bytes))});
            left = right;
        }
        longest = std::max(longest, end);
    }
    const double bottom = countOf(lines) - 0.4;
    Series sizes{.kind = Series::Kind::Segments, .ink = Ink::Text, .dash = Dash::Dashed, .size = 1};
    Series names{.kind = Series::Kind::Labels, .ink = Ink::Muted};
    for (const Profile::Cache& cache : profile.caches) {
        const double x = doublings(cache.bytes);
        sizes.marks.push_back({x, -0.5, x, bottom});
        names.marks.push_back(
            {.x = x, .y = -1.4, .text = qt(cache.name + '\n' + formatBytes(cache.bytes))});
        longest = std::max(longest, x);
    }
    figure.series.insert(figure.series.end(), {sizes, names});
    figure.x.range = {origin, longest + 2};
    figure.y.range = {profile.caches.empty() ? -0.6 : -2.3, bottom};
    return figure;
}

std::optional<Figure> threadFigure(const Profile& profile) {
    const std::vector<KernelProfile::ThreadShare>& threads = profile.kernel.threads;
    if (threads.size() < 2)
        return std::nullopt;
    const std::vector<Tint> tints = stageTints(profile);
    const double mean = sumOver(threads, &KernelProfile::ThreadShare::working) / countOf(threads);
    Figure figure =
        barRows("Threads", qt("at work for " + formatShare(mean) + " of a call"), {0, 1});
    Series waits{
        .kind = Series::Kind::Boxes, .name = "Waiting", .ink = Ink::Faint, .opacity = 0.6F};
    for (const KernelProfile::ThreadShare& thread : threads) {
        const double y = countOf(figure.y.categories);
        figure.y.categories.push_back(QString::number(y));
        figure.right.categories.push_back(qt(formatShare(thread.working)));
        double left = 0;
        for (const auto& [place, share] : thread.workingIn) {
            const bool isStage = place.stage >= 0;
            const QString name = isStage ? qt(profile.program[place.stage].name) : "Between stages";
            boxesOf(figure, name, isStage ? tints[place.stage] : Tint{Ink::Muted})
                .push_back({left, y - halfBar, left + share, y + halfBar, 0, 0,
                            name + ": " + qt(formatShare(share))});
            left += share;
        }
        waits.marks.push_back({left, y - halfBar, 1, y + halfBar, 0, 0,
                               "Waiting: " + qt(formatShare(std::max(0.0, 1 - left)))});
    }
    figure.series.push_back(std::move(waits));
    return figure;
}

} // namespace hone::gui
