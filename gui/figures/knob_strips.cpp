#include "gui/figures/knob_strips.h"

#include "gui/text.h"

#include <algorithm>

namespace hone::gui {
namespace {

constexpr std::size_t lanesOfAClosedStrip = 4;
constexpr double stripPadding = 0.75;

struct Lanes {
    std::vector<QString> labels;
    std::vector<int> ofCode;
};

/// The best trial's decision and the most used ones have their own lanes, in the knob's order.
Lanes lanesOf(const KnobColumn& knob, std::span<const int> rows, int bestRow, bool open) {
    std::vector<int> own = knob.order;
    if (!open && own.size() > lanesOfAClosedStrip) {
        std::vector<std::size_t> uses(knob.decisions.size());
        for (const int row : rows)
            if (knob.codes[row] != KnobColumn::absent)
                ++uses[knob.codes[row]];
        if (bestRow >= 0 && knob.codes[bestRow] != KnobColumn::absent)
            uses[knob.codes[bestRow]] = rows.size() + 1;
        std::ranges::stable_sort(own, std::greater(), [&](int code) { return uses[code]; });
        own.resize(lanesOfAClosedStrip - 1);
        std::ranges::sort(own, {}, [&](int code) { return knob.rank[code]; });
    }
    Lanes lanes{.ofCode = std::vector<int>(knob.decisions.size(), countOf(own))};
    for (const int code : own) {
        lanes.ofCode[code] = countOf(lanes.labels);
        lanes.labels.push_back(qt(knob.decisions[code]));
    }
    if (own.size() < knob.decisions.size())
        lanes.labels.push_back(QString("%1 others").arg(knob.decisions.size() - own.size()));
    return lanes;
}

/// Rows that are drawn alike, each with its mark but for the lane.
struct StripLayer {
    Series series;
    std::vector<int> rows;
    std::vector<Mark> marks{};
};

std::vector<StripLayer> stripLayers(const KnobSurvey& survey, std::optional<PlotRange> zoom,
                                    QString& caption) {
    std::size_t drawn = 0;
    std::size_t all = 0;
    const auto choose = [&](std::span<const int> rows, std::size_t most) {
        if (zoom)
            rows = {std::ranges::lower_bound(rows, zoom->low - 2),
                    std::ranges::upper_bound(rows, std::max(zoom->low, zoom->high))};
        std::vector<int> chosen = survey.sample(rows, most);
        drawn += chosen.size();
        all += rows.size();
        return chosen;
    };
    const int best = survey.trials.bestRow();
    std::vector<StripLayer> layers{
        {{.name = "Filtered out", .ink = Ink::Faint, .size = 4}, choose(survey.dimmed, 400)},
        {{.name = "Failed", .ink = Ink::Failure, .shape = Shape::Cross, .size = 5},
         choose(survey.failed, 200)},
        {{.name = "Slow to fast", .ink = Ink::Speed, .size = 8}, choose(survey.passing, 1200)},
        {{.name = "Best", .ink = Ink::Best, .shape = Shape::Diamond, .size = 13},
         best >= 0 ? std::vector{best} : std::vector<int>()}};
    for (StripLayer& layer : layers)
        for (const int row : layer.rows)
            layer.marks.push_back(survey.mark(row, row + 1, 0));
    caption = sampleCaption(drawn, all);
    return layers;
}

} // namespace

int KnobStrips::knobAt(double y) const {
    const auto found = std::ranges::find_if(
        strips, [y](const Strip& strip) { return y >= strip.extent.low && y < strip.extent.high; });
    return found == strips.end() ? -1 : found->knob;
}

KnobStrips knobStrips(const KnobSurvey& survey, int chosen, std::optional<PlotRange> zoom) {
    using Format = PlotAxis::Format;
    const double count = std::max(survey.trials.size(), 10);
    KnobStrips result{
        {.title = "Decisions trial by trial",
         .x = trialAxis(survey.trials),
         .y = {.format = Format::Categories, .reversed = true, .leastPixelsPerUnit = 14},
         .right = {.format = Format::Categories}}};
    Figure& figure = result.figure;
    if (survey.knobs.empty()) {
        figure.placeholder = survey.whyEmpty();
        return result;
    }
    std::vector<StripLayer> layers = stripLayers(survey, zoom, figure.caption);
    const std::vector<int> typical = thinned(survey.passing, 2000);
    Series bands{.kind = Series::Kind::Boxes, .ink = Ink::Text, .opacity = 0.045F};
    Series highlight{.kind = Series::Kind::Boxes, .opacity = 0.12F};
    double top = 0;
    for (const int index : survey.knobs) {
        const KnobColumn& knob = survey.trials.knobs()[index];
        const Lanes lanes = lanesOf(knob, typical, survey.trials.bestRow(), index == chosen);
        const double first = top + stripPadding;
        const double bottom = first + countOf(lanes.labels) - 1 + stripPadding;
        for (int lane = 0; lane < countOf(lanes.labels); ++lane) {
            figure.right.categories.push_back(lanes.labels[lane]);
            figure.right.places.push_back(first + lane);
        }
        figure.y.categories.push_back(survey.labelOf(index));
        figure.y.places.push_back(first);
        if (index == chosen || result.strips.size() % 2 == 0)
            (index == chosen ? highlight : bands).marks.push_back({-count, top, 2 * count, bottom});
        for (StripLayer& layer : layers)
            for (std::size_t place = 0; place < layer.rows.size(); ++place)
                if (const int code = knob.codes[layer.rows[place]]; code != KnobColumn::absent)
                    layer.series.marks.emplace_back(layer.marks[place]).y =
                        first + lanes.ofCode[code];
        result.strips.push_back({index, {std::exchange(top, bottom), bottom}});
    }
    figure.y.range = {0, std::max(top, 14.0)};
    figure.series = {std::move(bands), std::move(highlight)};
    for (StripLayer& layer : layers)
        figure.series.push_back(std::move(layer.series));
    setDisturbedApart(figure);
    return result;
}

} // namespace hone::gui
