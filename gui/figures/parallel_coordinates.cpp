#include "gui/figures/parallel_coordinates.h"

#include "engine/support/units.h"
#include "gui/text.h"

#include <algorithm>

namespace hone::gui {
namespace {

constexpr double absentHeight = -0.07;
constexpr double brushHalfWidth = 0.07;
constexpr int mostLabelsOnAnAxis = 12;

} // namespace

ParallelCoordinates::ParallelCoordinates(const KnobSurvey& survey, const std::vector<int>& knobs) {
    for (const int index : knobs) {
        const KnobColumn& knob = survey.trials.knobs()[index];
        KnobAxis& axis = m_axes.emplace_back(KnobAxis{index, knob.name});
        for (const int code : knob.order)
            axis.decisions.push_back(knob.decisions[code]);
    }
    for (const TrialEntry& trial : survey.trials.rows()) {
        m_fastest = std::fmin(m_fastest, trial.seconds);
        m_slowest = std::fmax(m_slowest, trial.seconds);
    }
    m_slowest = std::max(m_slowest, 1.01 * m_fastest);
}

double ParallelCoordinates::heightOfTime(double seconds) const {
    return (1 / seconds - 1 / m_slowest) / (1 / m_fastest - 1 / m_slowest);
}

void ParallelCoordinates::addLines(Series& series, const KnobSurvey& survey,
                                   std::span<const int> rows) const {
    for (const int row : rows) {
        Mark mark = survey.mark(row, 0, heightOfTime(survey.trials[row].seconds));
        series.marks.push_back(mark);
        for (const KnobAxis& axis : m_axes) {
            const KnobColumn& knob = survey.trials.knobs()[axis.knob];
            const int code = knob.codes[row];
            mark.x += 1;
            // Lines fan out around a decision, so that a bundle shows how many it holds.
            mark.y = jitterOf(row) * std::min(0.035, axis.step() / 3) +
                     (code == KnobColumn::absent ? absentHeight : axis.heightOf(knob.rank[code]));
            series.marks.push_back(mark);
        }
    }
}

Series ParallelCoordinates::brushes(const KnobSurvey& survey, const TrialFilter& filter) const {
    Series series{.kind = Series::Kind::Boxes, .name = "Brush", .opacity = 0.35F};
    const auto add = [&](double x, double low, double high) {
        series.marks.push_back({x - brushHalfWidth, low, x + brushHalfWidth, high});
    };
    if (const auto [fastest, slowest] = filter.times(survey.speed.flops);
        fastest > 0 || slowest < HUGE_VAL)
        add(0, std::clamp(heightOfTime(slowest), 0.0, 1.0),
            std::clamp(heightOfTime(fastest), 0.0, 1.0));
    for (int place = 0; place < countOf(m_axes); ++place) {
        const KnobAxis& axis = m_axes[place];
        const KnobColumn& knob = survey.trials.knobs()[axis.knob];
        const std::optional<std::vector<bool>> allowed = filter.allowed(knob);
        for (int rank = 0; allowed && rank < countOf(axis.decisions); ++rank)
            if ((*allowed)[knob.order[rank]])
                add(place + 1, rank * axis.step(), (rank + 1) * axis.step());
    }
    return series;
}

Series ParallelCoordinates::labels(const KnobSurvey& survey) const {
    Series series{.kind = Series::Kind::Labels, .ink = Ink::Text, .backed = true};
    for (const double height : {0.0, 0.25, 0.5, 0.75, 1.0}) {
        const double seconds = 1 / std::lerp(1 / m_slowest, 1 / m_fastest, height);
        // The heading has the unit of a rate, but that of a time depends on the time.
        const QString text = survey.speed.quantity == Quantity::Time
                                 ? timeText(seconds)
                                 : qt(formatNumber(survey.speed(seconds)));
        series.marks.push_back({.x = -0.22, .y = height, .text = text});
    }
    for (int place = 0; place < countOf(m_axes); ++place) {
        const KnobAxis& axis = m_axes[place];
        const KnobColumn& knob = survey.trials.knobs()[axis.knob];
        // Where not all fit, the best trial's decision is among those that are named.
        const int stride = (countOf(axis.decisions) - 1) / mostLabelsOnAnAxis + 1;
        const int best = knob.codes[survey.trials.bestRow()];
        for (int rank = best == KnobColumn::absent ? 0 : knob.rank[best] % stride;
             rank < countOf(axis.decisions); rank += stride) {
            const QString name = qt(axis.decisions[rank]);
            series.marks.push_back(
                {.x = place + 1.0,
                 .y = axis.heightOf(rank),
                 .text = name.size() > 17 ? name.left(8) + "…" + name.right(8) : name});
        }
        if (std::ranges::find(knob.codes, KnobColumn::absent) != knob.codes.end())
            series.marks.push_back({.x = place + 1.0, .y = absentHeight, .text = "n/a"});
    }
    return series;
}

Figure ParallelCoordinates::figure(const KnobSurvey& survey, const TrialFilter& filter,
                                   int chosen) const {
    using Kind = Series::Kind;
    Figure figure{
        .title = "Drag along an axis to filter",
        .x = {.format = PlotAxis::Format::Categories,
              .categories = {survey.speed.axis().title},
              .range = PlotRange{-0.45, countOf(m_axes) + 0.5},
              // Low enough that the plot adds no scroll bar to that of whoever chose the axes.
              .leastPixelsPerUnit = pixelsPerAxis / 2.0},
        .y = {.format = PlotAxis::Format::None, .zoomable = false, .range = PlotRange{-0.11, 1.04}},
        .placeholder = survey.whyEmpty()};
    if (!figure.placeholder.isEmpty())
        return figure;
    Series axes{.kind = Kind::Segments, .ink = Ink::Faint, .size = 1.5, .marks = {{0, 0, 0, 1}}};
    Series highlight{.kind = Kind::Boxes, .opacity = 0.08F};
    for (const KnobAxis& axis : m_axes) {
        const double x = countOf(axes.marks);
        axes.marks.push_back({x, 0, x, 1});
        // The stage on one line, and the knob on the next.
        QString label = survey.labelOf(axis.knob).replace(" (", "\n(");
        if (const qsizetype dot = label.indexOf('.'); dot > 0)
            label[dot] = '\n';
        figure.x.categories.push_back(label);
        if (axis.knob == chosen)
            highlight.marks.push_back({x - 0.5, -1, x + 0.5, 2});
    }
    const std::vector<int> behind = survey.sample(survey.dimmed, 100);
    const std::vector<int> inFront = survey.sample(survey.passing, 300);
    figure.caption =
        sampleCaption(behind.size() + inFront.size(), survey.dimmed.size() + survey.passing.size());
    Series dimmed{.kind = Kind::Line,
                  .name = "Filtered out",
                  .ink = Ink::Faint,
                  .size = 0.5,
                  .opacity = 0.6F};
    Series passing{.kind = Kind::Line,
                   .name = "Slow to fast",
                   .ink = Ink::Speed,
                   .size = 0.7,
                   .opacity = 0.7F};
    Series best{.kind = Kind::Line, .name = "Best", .ink = Ink::Best, .size = 3.5};
    addLines(dimmed, survey, behind);
    addLines(passing, survey, inFront);
    addLines(best, survey, std::vector{survey.trials.bestRow()});
    figure.series = {highlight,     dimmed, passing, best, axes, brushes(survey, filter),
                     labels(survey)};
    setDisturbedApart(figure);
    return figure;
}

int ParallelCoordinates::knobAt(double x) const {
    const int place = std::clamp(qRound(x), 0, countOf(m_axes));
    return place == 0 ? -1 : m_axes[place - 1].knob;
}

TrialFilter ParallelCoordinates::brushed(const TrialFilter& filter, QPointF from,
                                         QPointF to) const {
    const double low = std::min(from.y(), to.y());
    const double high = std::max(from.y(), to.y());
    const int knob = knobAt(from.x());
    if (knob < 0) {
        const auto timeAt = [this](double height) {
            return height > 0 && height < 1 ? 1 / std::lerp(1 / m_slowest, 1 / m_fastest, height)
                                            : noValue;
        };
        return filter.withTimes(timeAt(high), timeAt(low));
    }
    const KnobAxis& axis = *std::ranges::find(m_axes, knob, &KnobAxis::knob);
    std::set<std::string> covered;
    for (int rank = 0; rank < countOf(axis.decisions); ++rank)
        if (axis.heightOf(rank) >= low && axis.heightOf(rank) <= high)
            covered.insert(axis.decisions[rank]);
    if (covered.size() == axis.decisions.size())
        covered.clear();
    return filter.withDecisions(axis.name, covered);
}

} // namespace hone::gui
